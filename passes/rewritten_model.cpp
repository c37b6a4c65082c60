#include "passes/rewritten_model.h"

#include "core/ir/input_default.h"
#include "core/ir/topology.h"
#include "core/ops/execution.h"
#include "core/ops/shape/layout_transform.h"
#include "passes/export/unstorable_sizes.h"
#include "passes/layout/rewriter.h"
#include "passes/layout/transform_node.h"

namespace graphstep {
namespace {

/// In the middle of CorrectLayout, the nodes still to come expect their inputs as written. A plan that asks for just
/// that gives them their transforms.
Revision withFrontierClosed(const Revision& revision) {
    const History& history = revision.history();
    if (revision.step() == history.lastStep()) return revision;
    const Graph& base = *history.base();
    const Revision start = revision.at(StepId(0));
    const auto written = [&](ValueId value) {
        if (!value) return Layout();
        const Value& now = revision.value(value);
        return start.layout(value).defined() || now.origin != value ? start.layout(value) : now.change.from;
    };

    std::vector<bool> waiting(base.nodeCount());
    for (std::size_t step = revision.step().index() + 1; step <= history.lastStep().index(); ++step)
        if (const NodeId node = history.step(StepId(step)).node) waiting[node.index()] = true;
    LayoutPlan plan;
    const Topology topology(base);
    for (const NodeId id : topology.order()) {
        if (!waiting[id.index()]) continue;
        NodePlan& own = plan.nodes.emplace_back(NodePlan{id});
        for (const ValueId input : base.node(id).inputs) own.inputs.push_back({written(input)});
    }
    for (const ValueId output : base.outputs) plan.outputs.push_back({written(output)});
    return Revision(rewriteLayouts(revision, plan));
}

void foldConstantTransforms(Graph& graph, const Revision& revision) {
    for (const NodeId id : graph.nodes()) {
        Node& node = graph.node(id);
        if (!node.transform || isInputDefault(graph.value(node.inputs[0]))) continue;
        const WeightPtr weight = graph.value(node.inputs[0]).weight;
        const auto extents = weight && weight->available() ? revision.fact(node.outputs[0]).extents() : std::nullopt;
        if (!extents || std::ranges::find(graph.outputs, node.outputs[0]) != graph.outputs.end()) continue;
        Value& value = graph.value(node.outputs[0]);
        value.kind = Value::Kind::Weight;
        value.producer = {};
        value.weight =
            std::make_shared<const Weight>(Weight{weight->dtype, *extents, [weight, change = *node.transform] {
                                                      return compute(LayoutTransform{change}, {weight->load()});
                                                  }});
        node.removed = true;
    }
}

/// Drops what only the rewrite left without a reader. What had none in the file stays, since it is not ours to judge.
void dropOrphans(Graph& graph, const Graph& original) {
    const auto readers = [](const Graph& counted) {
        std::vector<int> counts(counted.valueCount());
        for (const NodeId id : counted.nodes())
            for (const ValueId input : counted.node(id).inputs)
                if (input) ++counts[input.index()];
        for (const ValueId output : counted.outputs) ++counts[output.index()];
        return counts;
    };
    const std::vector<int> before = readers(original);
    std::vector<int> now = readers(graph);
    std::vector<bool> ordersAnother(graph.nodeCount());
    for (const NodeId id : graph.nodes())
        for (const NodeId earlier : graph.node(id).controlInputs) ordersAnother[earlier.index()] = true;

    std::vector<ValueId> pending;
    for (const ValueId id : graph.values())
        if (now[id.index()] == 0 && (id.index() >= before.size() || before[id.index()] > 0)) pending.push_back(id);
    while (!pending.empty()) {
        Value& value = graph.value(pending.back());
        pending.pop_back();
        if (value.kind == Value::Kind::Weight && !isInputDefault(value)) value.removed = true;
        if (!value.producer || ordersAnother[value.producer.index()]) continue;
        Node& node = graph.node(value.producer);
        if (node.removed ||
            std::ranges::any_of(node.outputs, [&](ValueId output) { return output && now[output.index()] > 0; }))
            continue;
        node.removed = true;
        for (const ValueId output : node.outputs)
            if (output) graph.value(output).removed = true;
        for (const ValueId input : node.inputs)
            if (input && --now[input.index()] == 0) pending.push_back(input);
    }
}

/// Whether the run was inferred for other input sizes than the file states, which outdates all that it stores.
bool inputsDiffer(const Revision& revision) {
    const Revision start = revision.at(StepId(0));
    return std::ranges::any_of(start.inputs(), [&](ValueId input) {
        const auto& stored = start.value(input).stored.shape;
        const auto same = [](const Dim& declared, const Dim& used) { return !declared.known() || declared == used; };
        return stored && !std::ranges::equal(*stored, start.fact(input).shape.value_or(Shape()), same);
    });
}

/// What inference could not tell, the file may still know, unless the value changed.
Fact factToStore(const Value& value, Fact fact, bool storedStillHolds) {
    fact.contents = nullptr;
    if (fact.dtype == DType::Unknown) fact.dtype = value.stored.dtype;
    if (fact.sequence || value.stored.sequence) return value.stored;
    const Fact stored = changedFact(value.stored, value.change);
    if (!fact.shape && stored.shape) fact.shape = Shape(stored.shape->size());
    if (storedStillHolds && fact.rank() == stored.rank())
        for (int axis = 0; axis < fact.rank().value_or(0); ++axis)
            if (!(*fact.shape)[axis].known()) (*fact.shape)[axis] = (*stored.shape)[axis];
    return fact;
}

/// Keeps the rank, and the sizes that the file declared already and that may still be right.
void keepDeclaredSizes(Fact& fact, const Value& value, bool storedStillHolds) {
    const Fact stored = changedFact(value.stored, value.change);
    for (int axis = 0; axis < fact.rank().value_or(0); ++axis) {
        const Dim declared = fact.rank() == stored.rank() ? (*stored.shape)[axis] : Dim();
        Dim& dim = (*fact.shape)[axis];
        if (dim != declared) dim = storedStillHolds && !declared.constant() ? declared : Dim();
    }
}

}  // namespace

Model rewrittenModel(const Model& original, const Revision& revision) {
    const Revision whole = withFrontierClosed(revision);
    auto graph = std::make_shared<Graph>(*whole.graph());
    const std::vector<bool> unstorable = unstorableSizes(whole, *graph);
    foldConstantTransforms(*graph, whole);
    dropOrphans(*graph, *revision.history().base());

    const bool storedStillHolds = !inputsDiffer(revision);
    for (const ValueId id : graph->values()) {
        Value& value = graph->value(id);
        Fact fact = factToStore(value, whole.fact(id), storedStillHolds);
        if (unstorable[id.index()]) keepDeclaredSizes(fact, value, storedStillHolds);
        value.stored = std::move(fact);
        if (whole.layout(id).defined()) value.storedLayout = whole.layout(id);
    }
    Model model = original;
    model.graph = std::move(graph);
    return model;
}

}  // namespace graphstep
