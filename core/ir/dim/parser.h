#pragma once

#include "core/ir/dim/dim.h"

namespace graphstep {

/// Gives the value of `name`, or of `name[subscript]`. It may answer with an unknown Dim, or throw Error.
using DimLookup = std::function<Dim(std::string_view name, std::optional<std::int64_t> subscript)>;

/// Evaluates Python's syntax for whole numbers, `+ - * // %`, `min`, `max`, names and subscripts, such as
/// `X[1] // stride[0]`. The result is unknown if a value that it needs is. Throws Error, quoting the text and the
/// place.
Dim evaluateDim(std::string_view text, const DimLookup& lookup);

/// A name that Dim::parse and Python both read as one symbol: itself if it is one already, so "batch size" becomes
/// "batch_size". Different texts may give the same name.
std::string symbolNameFor(std::string_view text);

}  // namespace graphstep
