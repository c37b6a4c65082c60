#pragma once

#include "app/commands/invocation.h"

#include <functional>

namespace graphstep {

/// Carries out a command line, given without the program's name, and returns the exit status. The window and
/// `render` need Qt, so they go to `draw`.
int runCommandLine(std::vector<std::string> words, std::ostream& out, std::ostream& errors,
                   const std::function<int(const Invocation&)>& draw);

}  // namespace graphstep
