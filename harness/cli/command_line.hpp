#pragma once

namespace headroom {

// Runs the subcommand that the arguments name, and turns any failure into a message and an exit
// status.
int run_command_line(int argc, char** argv);

}  // namespace headroom
