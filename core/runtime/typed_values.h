#pragma once

#include "core/ir/fact.h"

#include <string_view>

namespace graphstep {

/// Numbers between commas, spaces or brackets. `nan`, `inf`, `true` and `false` count. Throws Error for other words.
Reals numbersIn(std::string_view text);

/// A tensor like `fact`, which one typed number fills and several spell in row-major order. An open size is 1, except
/// that the last of them takes up the numbers. Throws Error if their count or the element type does not suit them.
Tensor typedTensor(std::string_view text, const Fact& fact);

/// `tensor` in that element type. Throws Error if the type is not a float and cannot hold its values.
Tensor convertedExactly(const Tensor& tensor, DType dtype);

/// Bytes, or with K, M, G or T (also spelled MB or MiB) powers of 1024. Throws Error.
std::int64_t byteCountIn(std::string_view text);

}  // namespace graphstep
