#include "core/runtime/open_sizes.h"

#include "core/ops/generate/constant.h"
#include "core/ops/generate/fill.h"
#include "core/ops/rules.h"

#include <set>

namespace graphstep {
namespace {

const Fill* openFillOf(const Node& node) {
    const Fill* fill =
        node.meaning.op && node.outputs.size() == 1 && node.outputs[0] ? node.meaning.op->as<Fill>() : nullptr;
    return fill && fill->zeroIsOpen && fill->shape.literal() &&
                   std::ranges::count(fill->shape.literal().integers(), 0) > 0
               ? fill
               : nullptr;
}

/// Applies the shape rules until nothing more is learned. Conflicts are left for the run to report.
void learnSizes(const Graph& graph, const Topology& topology, std::vector<Fact>& facts) {
    const auto entriesOf = [&](const std::vector<ValueId>& values) {
        std::vector<Inference::Entry> entries;
        entries.reserve(values.size());
        for (const ValueId id : values) entries.push_back({id, id ? facts[id.index()] : Fact()});
        return entries;
    };
    std::set<std::size_t> waiting;
    for (const NodeId id : topology.order()) waiting.insert(topology.position(id));
    while (!waiting.empty()) {
        const Node& node = graph.node(topology.order()[waiting.extract(waiting.begin()).value()]);
        if (!node.meaning.op) continue;
        Inference inference(entriesOf(node.inputs), node.meaning.dataInputs, node.captureCount, entriesOf(node.outputs),
                            nullptr);
        for (const Deduction& deduction : inference.apply(*node.meaning.op).deductions) {
            const ValueId id = deduction.place.value;
            if (facts[id.index()] == inference.factOf(id)) continue;
            facts[id.index()] = inference.factOf(id);
            for (const Use& use : topology.uses(id)) waiting.insert(topology.position(use.node));
            if (const NodeId producer = graph.value(id).producer) waiting.insert(topology.position(producer));
        }
    }
}

}  // namespace

std::vector<std::pair<ValueId, Tensor>> settleOpenFills(const Graph& graph, const Topology& topology,
                                                        const std::vector<std::pair<ValueId, Tensor>>& given) {
    std::vector<NodeId> open = graph.nodes();
    std::erase_if(open, [&](NodeId id) { return !openFillOf(graph.node(id)); });
    if (open.empty()) return {};

    std::vector<Fact> facts(graph.valueCount());
    for (const ValueId id : graph.values())
        if (const WeightPtr& weight = graph.value(id).weight) facts[id.index()] = factOfWeight(*weight);
    for (const auto& [id, tensor] : given)
        if (tensor) facts[id.index()] = Fact::of(tensor);
    learnSizes(graph, topology, facts);

    std::vector<std::pair<ValueId, Tensor>> results;
    for (const NodeId id : open) {
        const ValueId output = graph.node(id).outputs[0];
        const auto extents = facts[output.index()].extents();
        if (!extents) continue;
        Fill settled = *openFillOf(graph.node(id));
        settled.shape = Operand(*extents);
        settled.zeroIsOpen = false;
        results.emplace_back(output, compute(settled, {}));
    }
    return results;
}

}  // namespace graphstep
