#pragma once

#include "core/formats/graph_json/json.h"
#include "core/ir/fact.h"

namespace graphstep::pytorch {

using graph_json::Json;

/// Unknown for a code that has no counterpart.
DType dtypeOfCode(std::int64_t code);
/// Reads SymPy's `srepr`. Unknown for what a Dim cannot say.
Dim sizeSpelled(std::string_view srepr);

/// What an exported program says of one tensor. Strides tell which operators share memory.
struct TensorMeta {
    TensorMeta() = default;
    explicit TensorMeta(const Json& meta);
    static TensorMeta scalar(DType dtype);

    /// The axes from the slowest to the fastest, if the elements fill one block of memory.
    std::optional<Ints> storageOrder() const;
    bool isContiguous() const;
    /// Whether each axis longer than 1 has the same stride.
    bool hasStridesOf(const TensorMeta& other) const;

    Fact fact;
    /// At the sizes of the example that was exported.
    Ints exampleSizes;
    Ints exampleStrides;
    /// In elements. Nothing if it depends on a symbol.
    std::optional<std::int64_t> offset = 0;
    /// A Python number, which gives way to any tensor's type of the same kind.
    bool isNumber = false;
};

}  // namespace graphstep::pytorch
