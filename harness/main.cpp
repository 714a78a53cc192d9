#include "harness/cli/command_line.hpp"

int main(int argc, char** argv) { return headroom::run_command_line(argc, argv); }
