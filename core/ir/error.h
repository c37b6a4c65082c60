#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace graphstep {

/// Something the user can act on: a bad file, flag or model. The message names the place and the cause.
/// Our own bugs are std::logic_error instead.
class Error : public std::runtime_error {
public:
    template <class... Args>
    explicit Error(fmt::format_string<Args...> message, Args&&... args)
        : std::runtime_error(fmt::format(message, std::forward<Args>(args)...)) {}
};

}  // namespace graphstep
