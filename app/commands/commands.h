#pragma once

#include "app/commands/invocation.h"

#include <functional>

namespace graphstep {

/// What the program around the commands can do for them.
struct CommandHost {
    /// Null if the program has no Qt. A command that is given a picture then goes to `draw` too.
    ImageDecoder decodeImage = nullptr;
    std::ostream* terminal = nullptr;  ///< For progress. Null if there is none.
};

/// Carries out a command line, given without the program's name, and returns the exit status. The window and
/// `render` need Qt, so they go to `draw`.
int runCommandLine(std::vector<std::string> words, std::ostream& out, std::ostream& errors,
                   const std::function<int(const Invocation&)>& draw, const CommandHost& host = {});

/// Standard error, if it is a terminal that can erase a line.
std::ostream* errorTerminal();

}  // namespace graphstep
