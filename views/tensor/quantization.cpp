#include "views/tensor/quantization.h"

#include "core/ir/error.h"
#include "core/runtime/quantization.h"

namespace graphstep {
namespace {

/// No tensor if it cannot be had.
Tensor quantizationParameter(const TensorOrigin& origin, ValueId id, const Progress& progress) {
    try {
        if (const WeightPtr& weight = origin.revision.value(id).weight) return weight->load();
        return origin.executor ? origin.executor->tensor(id, progress) : Tensor();
    } catch (const Error&) {
        return {};
    }
}

}  // namespace

std::optional<ShownQuantization> quantizationOf(const TensorOrigin& origin, const Tensor& tensor,
                                                const Progress& progress) {
    const Revision& revision = origin.revision;
    const bool isWideReal = isFloat(tensor.dtype()) && byteSize(tensor.dtype()) > 1;
    if (!revision || !tensor || tensor.isSequence() || isWideReal) return std::nullopt;
    const auto saidBy = [&](NodeId node) {
        auto found = quantizationAt(revision.node(node), origin.value, tensor.extents(),
                                    [&](ValueId id) { return quantizationParameter(origin, id, progress); });
        return found ? std::optional(ShownQuantization{std::move(*found), node}) : std::nullopt;
    };
    const Value& value = revision.value(origin.value);
    if (value.quantization) return ShownQuantization{*value.quantization};
    if (auto found = value.producer ? saidBy(value.producer) : std::nullopt) return found;
    for (std::size_t index = 0; index < revision.history().nodeCount(); ++index) {
        progress.checkpoint();
        if (!revision.has(NodeId(index))) continue;
        if (auto found = saidBy(NodeId(index))) return found;
    }
    return std::nullopt;
}

}  // namespace graphstep
