#pragma once

#include "core/ir/dim/dim.h"

namespace graphstep {

/// The value that the one symbol of a size such as `16 * n + 1` must have for it to be `extent`. Nothing if there is no
/// such value, or the size is not of that form.
std::optional<std::pair<std::string, std::int64_t>> solveForSymbol(const Dim& size, std::int64_t extent);

}  // namespace graphstep
