#include "passes/rewritten_model.h"

#include "core/formats/binding/binding.h"
#include "core/formats/dialects.h"
#include "core/ir/dialect.h"
#include "core/ir/input_default.h"
#include "core/ir/topology.h"
#include "core/ops/execution.h"
#include "core/ops/shape/layout_transform.h"
#include "passes/export/unstorable_sizes.h"
#include "passes/layout/transform_node.h"

namespace graphstep {
namespace {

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

bool isInAnotherOperatorSet(const Graph& graph, const Graph& original) {
    return graph.dialect != original.dialect || graph.version != original.version;
}

/// A writer would copy these into a file that they do not belong in.
void dropRecords(Graph& graph, bool isOtherDialect) {
    graph.record = {};
    if (isOtherDialect) std::erase_if(graph.inputs, [&](ValueId id) { return id && graph.value(id).removed; });
    const bool keepsScales = dialectNamed(graph.dialect)->quantizesValues.has_value();
    for (const ValueId id : graph.values()) {
        Value& value = graph.value(id);
        if (isOtherDialect) value.source = nullptr;
        if (!keepsScales) value.quantization = nullptr;
        if (!value.weight || value.weight->record.bytes.empty()) continue;
        Weight plain = *value.weight;
        plain.record = {};
        value.weight = std::make_shared<const Weight>(std::move(plain));
    }
}

Graph rewrittenGraph(const Revision& revision, const Dialect* rules, bool storedStillHolds);

/// A subgraph that no pass has edited stays as the file has it.
void rewriteSubgraphs(Graph& graph, const Revision& revision, const Dialect* rules, bool storedStillHolds) {
    std::map<NodeId, std::vector<std::pair<int, Graph>>> edited;
    for (const auto& [site, history] : revision.history().subgraphs())
        if (const Revision inner = revision.subgraph(site); revision.has(site.owner) && inner.isEdited())
            edited[site.owner].emplace_back(site.index, rewrittenGraph(inner, rules, storedStillHolds));
    for (const auto& [id, subgraphs] : edited) {
        Node& owner = graph.node(id) = withSubgraphs(graph.node(id), subgraphs);
        owner.meaning = meaningOf(graph, owner, rules);
    }
}

Graph rewrittenGraph(const Revision& revision, const Dialect* rules, bool storedStillHolds) {
    const History& history = revision.history();
    const bool isHalfDone = history.finishHalfDone && revision.step() < history.lastStep();
    const Revision whole = isHalfDone ? history.finishHalfDone(revision) : revision;
    Graph graph = *whole.graph();
    const std::vector<bool> unstorable = unstorableSizes(whole, graph);
    rewriteSubgraphs(graph, revision, rules, storedStillHolds);
    foldConstantTransforms(graph, whole);
    dropOrphans(graph, *history.original());
    if (isInAnotherOperatorSet(graph, *history.original()))
        dropRecords(graph, graph.dialect != history.original()->dialect);

    for (const ValueId id : graph.values()) {
        Value& value = graph.value(id);
        Fact fact = factToStore(value, whole.fact(id), storedStillHolds);
        if (unstorable[id.index()]) keepDeclaredSizes(fact, value, storedStillHolds);
        value.stored = std::move(fact);
        if (whole.layout(id).defined()) value.storedLayout = whole.layout(id);
    }
    return graph;
}

}  // namespace

Model rewrittenModel(const Model& original, const Revision& revision) {
    Model model = original;
    model.graph =
        std::make_shared<const Graph>(rewrittenGraph(revision, original.rules.get(), !inputsDiffer(revision)));
    if (!isInAnotherOperatorSet(*model.graph, *revision.history().original())) return model;
    if (model.graph->dialect != revision.history().original()->dialect) model.metadata.clear();
    model.record = {};
    model.opsets.clear();
    return model;
}

}  // namespace graphstep
