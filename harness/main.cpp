#include <malloc.h>

#include "harness/cli/command_line.hpp"

int main(int argc, char** argv) {
#ifdef M_MXFAST
  // Reports are many small blocks, and merging glibc's "fast" ones later takes longer than they
  // save.
  mallopt(M_MXFAST, 0);
#endif
  return headroom::run_command_line(argc, argv);
}
