#include "views/tensor/quantization.h"

#include "core/ir/error.h"
#include "core/runtime/quantization.h"

namespace graphstep {
namespace {

/// No tensor if it cannot be had.
Tensor levelParameter(const TensorOrigin& origin, ValueId id, const Progress& progress) {
    try {
        if (const WeightPtr& weight = origin.revision.value(id).weight) return weight->load();
        return origin.executor ? origin.executor->tensor(id, progress) : Tensor();
    } catch (const Error&) {
        return {};
    }
}

}  // namespace

std::optional<Quantization> quantizationOf(const TensorOrigin& origin, const Tensor& levels, const Progress& progress) {
    const Revision& revision = origin.revision;
    const bool isWideReal = isFloat(levels.dtype()) && byteSize(levels.dtype()) > 1;
    if (!revision || !levels || levels.isSequence() || isWideReal) return std::nullopt;
    const auto saidBy = [&](NodeId node) {
        auto found = quantizationAt(revision.node(node), origin.value, levels.extents(),
                                    [&](ValueId id) { return levelParameter(origin, id, progress); });
        if (found) found->node = node;
        return found;
    };
    const Value& value = revision.value(origin.value);
    if (auto found = value.producer ? saidBy(value.producer) : std::nullopt) return found;
    for (std::size_t index = 0; index < revision.history().nodeCount(); ++index) {
        progress.checkpoint();
        if (!revision.has(NodeId(index))) continue;
        if (auto found = saidBy(NodeId(index))) return found;
    }
    auto recorded = recordedQuantization(value.origin ? revision.value(value.origin) : value);
    return recorded && (!value.origin || recorded->scale.count() == 1) ? recorded : std::nullopt;
}

}  // namespace graphstep
