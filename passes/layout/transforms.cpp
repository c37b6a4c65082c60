#include "passes/layout/transforms.h"

#include "core/ir/topology.h"
#include "core/ops/shape/layout_transform.h"
#include "core/ops/shape/transpose.h"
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
        const bool isWeight = defaults.isFixed(node.inputs[0]);
        const bool free = isWeight || (arriving.shape && !node.transform->movesElements(*arriving.shape));
        transforms.push_back(
            {id, revision.history().firstVisit(id), *node.transform, free ? Dim(0) : arriving.byteCount(), isWeight});
    }
    return transforms;
}

TransposeTotals transposeTotals(const Revision& revision) {
    const GraphPtr graph = revision.graph();
    const InputDefaults defaults(revision, *graph, Topology(*graph));
    TransposeTotals totals;
    for (const NodeId id : graph->nodes()) {
        const Node& node = graph->node(id);
        if (!node.meaning.op || (!node.meaning.op->as<Transpose>() && !node.meaning.op->as<LayoutTransform>()))
            continue;
        const ValueId input = node.inputs[node.meaning.dataInputs[0]];
        if (defaults.isFixed(input)) continue;
        ++totals.count;
        totals.elements = totals.elements + revision.fact(input).count();
        totals.bytes = totals.bytes + revision.fact(input).byteCount();
    }
    for (const auto& [site, history] : revision.history().subgraphs()) {
        const TransposeTotals inner =
            revision.has(site.owner) ? transposeTotals(revision.subgraph(site)) : TransposeTotals();
        totals = {totals.count + inner.count, totals.elements + inner.elements, totals.bytes + inner.bytes};
    }
    return totals;
}

}  // namespace graphstep
