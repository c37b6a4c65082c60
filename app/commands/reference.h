#pragma once

#include <string>
#include <vector>

namespace graphstep {

struct ArgumentReference {
    /// Such as "-o" and "--output". A positional argument has none.
    std::vector<std::string> flags;
    /// Such as "FILE" or "MODEL". A flag that takes no value has none.
    std::string value;
    std::string help;
    bool required = false;
};

struct CommandReference {
    std::string name;  ///< Empty for the window.
    std::string help;
    std::vector<ArgumentReference> arguments;
};

/// What the parser accepts, the window first. The man page and the shells' completions are written from it.
std::vector<CommandReference> commandReference();

}  // namespace graphstep
