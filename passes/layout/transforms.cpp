#include "passes/layout/transforms.h"

#include "core/ir/topology.h"
#include "core/ops/operator.h"
#include "passes/export/input_defaults.h"

namespace graphstep {

std::vector<TransformInfo> listTransforms(const Revision& revision) {
    const GraphPtr graph = revision.graph();
    const InputDefaults defaults(revision, *graph, Topology(*graph));
    std::vector<TransformInfo> transforms;
    for (const NodeId id : graph->nodes()) {
        const Node& node = graph->node(id);
        if (!node.transform) continue;
        const Fact& arriving = revision.fact(node.inputs[0]);
        const bool free =
            defaults.isFixed(node.inputs[0]) || (arriving.shape && !node.transform->movesElements(*arriving.shape));
        transforms.push_back(
            {id, revision.history().firstVisit(id), *node.transform, free ? Dim(0) : arriving.byteCount()});
    }
    return transforms;
}

TransposeTotals transposeTotals(const Revision& revision) {
    const GraphPtr graph = revision.graph();
    const InputDefaults defaults(revision, *graph, Topology(*graph));
    TransposeTotals totals;
    for (const NodeId id : graph->nodes()) {
        const Node& node = graph->node(id);
        const std::string_view family = node.meaning.op ? node.meaning.op->family() : "";
        if (family != "Transpose" && family != "LayoutTransform") continue;
        const ValueId input = node.inputs[node.meaning.dataInputs[0]];
        if (defaults.isFixed(input)) continue;
        ++totals.count;
        totals.elements = totals.elements + revision.fact(input).count();
        totals.bytes = totals.bytes + revision.fact(input).byteCount();
    }
    return totals;
}

}  // namespace graphstep
