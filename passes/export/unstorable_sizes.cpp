#include "passes/export/unstorable_sizes.h"

#include "core/ir/dialect.h"
#include "core/ir/error.h"
#include "core/ops/nn/pooling.h"
#include "passes/export/input_defaults.h"

namespace graphstep {
namespace {

/// With ceil_mode, runtimes drop a last window that starts in the padding. ONNX's inference counts it before opset 22.
bool mayCountDroppedWindow(const Node& node, const Fact& data) {
    constexpr int firstOpsetThatDrops = 22;
    const Source& source = *node.source;
    for (const auto& [name, region] : source.regions())
        for (const NodeId inner : region.graph->nodes())
            if (mayCountDroppedWindow(region.graph->node(inner), {})) return true;
    if (!traitsOf(source.dialect).hasOpsets || !source.find("ceil_mode")) return false;
    if (source.domain.empty() && (source.version == 0 || source.version >= firstOpsetThatDrops)) return false;
    const auto* pool = node.meaning.op ? node.meaning.op->as<Pooling>() : nullptr;
    if (!pool) return textOf(*source.find("ceil_mode")) != "0";
    if (pool->rounding == WindowRounding::Down) return false;

    const int axes = static_cast<int>(pool->size.size());
    Shape dims(axes + 2);
    try {
        pool->check(axes);
        if (data.shape) dims = LayoutChange{pool->layout, plainLayout(pool->layout, "NC")}.apply(*data.shape);
    } catch (const Error&) {
        return false;  // InferShape has reported it.
    }
    for (int axis = 0; axis < axes && axis + 2 < dims.size(); ++axis) {
        const kernels::WindowAxis moves = pool->along(axis, axes, pool->size[axis]);
        const std::int64_t reach = (moves.size - 1) * moves.dilation + 1;
        if (reach >= moves.after + moves.stride) continue;
        const Dim end = dims[axis + 2] + moves.before;
        const Dim lastStart = ceilDiv(end + moves.after - reach, moves.stride) * moves.stride;
        // Where the size is a symbol, that inference has no number either.
        if (!end.known() || (end.constant() && lastStart.constant() >= end.constant())) return true;
    }
    return false;
}

}  // namespace

std::vector<bool> disputedSizes(const Revision& revision, const Graph& graph, const Topology& topology) {
    std::vector<bool> disputed(graph.valueCount());
    for (const NodeId id : topology.order()) {
        const Node& node = graph.node(id);
        const bool hasData = !node.inputs.empty() && node.inputs[0];
        const bool inherits =
            std::ranges::any_of(node.inputs, [&](ValueId input) { return input && disputed[input.index()]; });
        if (!inherits && !mayCountDroppedWindow(node, hasData ? revision.fact(node.inputs[0]) : Fact())) continue;
        for (const ValueId output : node.outputs)
            if (output) disputed[output.index()] = true;
    }
    return disputed;
}

std::vector<bool> unstorableSizes(const Revision& revision, const Graph& graph) {
    const Topology topology(graph);
    const InputDefaults defaults(revision, graph, topology);
    std::vector<bool> unstorable = disputedSizes(revision, graph, topology);
    for (const ValueId id : graph.values())
        if (graph.value(id).producer && defaults.sizesMayVary(id)) unstorable[id.index()] = true;
    return unstorable;
}

}  // namespace graphstep
