#pragma once

#include "core/ir/dim/dim.h"

#include <string>

namespace graphstep {

/// "98.0 KiB", or an expression in bytes.
std::string bytesText(const Dim& bytes);
/// "3.6 G", or the expression.
std::string countText(const Dim& count);

}  // namespace graphstep
