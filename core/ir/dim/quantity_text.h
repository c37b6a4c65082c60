#pragma once

#include "core/ir/dim/dim.h"

#include <string>

namespace graphstep {

/// "98.0 KiB", or an expression in bytes.
std::string bytesText(const Dim& bytes);
/// "3.6 G", or the expression.
std::string countText(const Dim& count);
/// Such as "1 node" and "3 nodes".
std::string counted(std::size_t count, std::string_view noun);

}  // namespace graphstep
