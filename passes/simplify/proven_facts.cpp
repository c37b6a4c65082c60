#include "passes/simplify/proven_facts.h"

#include "core/ir/dialect.h"
#include "core/ir/input_default.h"
#include "core/ir/state_variable.h"
#include "core/ir/topology.h"
#include "core/ops/shape/identity.h"
#include "passes/export/input_defaults.h"
#include "passes/export/unstorable_sizes.h"
#include "passes/infer_shape.h"

#include <fmt/format.h>

namespace graphstep::simplifying {
namespace {

using Symbols = std::set<std::string>;

/// Past this many, the sizes on the same axis of inputs of one rank are tried together.
constexpr std::size_t maxSymbolsTriedAlone = 8;

Dim atZero(const Dim& size, const Symbols& symbols) {
    if (!size.known() || size.constant()) return size;
    return size.substituted(
        [&](const std::string& name) { return symbols.contains(name) ? std::optional(Dim(0)) : std::nullopt; });
}

Fact atZero(Fact fact, const Symbols& symbols) {
    if (fact.shape)
        for (Dim& dim : *fact.shape) dim = atZero(dim, symbols);
    if (fact.contents && !fact.exact()) {
        std::vector<Element> elements = fact.contents->symbolic;
        for (Element& element : elements)
            element = {atZero(element.numerator, symbols), atZero(element.denominator, symbols)};
        fact.contents = std::make_shared<const Contents>(Contents{{}, std::move(elements)});
    }
    if (fact.sequence) fact.sequence = std::make_shared<const SequenceFact>(SequenceFact{{}, {fact.dtype}});
    return fact;
}

bool holdsAtZero(const Dim& size, const Dim& found, const Symbols& symbols) {
    return !size.known() || size == found ||
           (found.known() && compare(atZero(size, symbols), found) == Comparison::Equal);
}

bool contentsHoldAtZero(const Fact& fact, const Fact& found, const Symbols& symbols) {
    if (!found.contents) return false;
    if (fact.contents == found.contents || (fact.exact() && found.exact())) return *fact.contents == *found.contents;
    return std::ranges::equal(
        fact.contents->elements(), found.contents->elements(), [&](const Element& a, const Element& b) {
            return !a.known() ||
                   holdsAtZero(a.numerator * b.denominator, b.numerator * atZero(a.denominator, symbols), symbols);
        });
}

/// Drops from a fact what the inference at 0 did not find too.
void keepWhatHolds(Fact& fact, const Fact& found, const Symbols& symbols) {
    if (fact.rank() != found.rank()) fact.shape.reset();
    for (int axis = 0; axis < fact.rank().value_or(0); ++axis)
        if (Dim& dim = (*fact.shape)[axis]; !holdsAtZero(dim, (*found.shape)[axis], symbols)) dim = {};
    if (fact.contents && (!fact.shapeKnown() || !contentsHoldAtZero(fact, found, symbols))) fact.contents = nullptr;
    if (fact.sequence && (!found.sequence || !holdsAtZero(fact.sequence->length, found.sequence->length, symbols)))
        fact.sequence = nullptr;
}

void makeOpenInput(Graph& graph, ValueId id, Fact fact) {
    Value& value = graph.value(id);
    if (value.producer) graph.node(value.producer).removed = true;
    value = {
        .name = value.name, .kind = Value::Kind::Input, .stored = std::move(fact), .quantization = value.quantization};
    graph.inputs.push_back(id);
}

/// Makes an input of each value that a caller, or the call before, may set.
void openReplaceableValues(Graph& graph, const std::vector<Fact>& given) {
    std::set<ValueId> opened;
    for (const ValueId id : graph.values()) {
        const Value& value = graph.value(id);
        if (isInputDefault(value)) {
            makeOpenInput(graph, id, {value.weight->dtype, shapeOfDefaultedInput(value)});
            opened.insert(id);
        } else if (isStateVariable(value)) {
            makeOpenInput(graph, id, Fact::of(value.weight->dtype, value.weight->extents));
        }
        const Operator* op = value.producer ? graph.node(value.producer).meaning.op.get() : nullptr;
        if (!op || id.index() >= given.size()) continue;
        const Fact& fact = given[id.index()];
        if (op->as<DefaultedInput>())
            makeOpenInput(graph, id,
                          {fact.dtype, declaresOpenShape(graph.node(value.producer)) ? std::nullopt : fact.shape});
        else if (const auto* identity = op->as<Identity>(); identity && identity->hasEffect)
            makeOpenInput(graph, id, {fact.dtype, fact.shape});
    }
    for (const NodeId id : opened.empty() ? std::vector<NodeId>() : graph.nodes())
        if (std::ranges::any_of(graph.node(id).inputs, [&](ValueId input) { return opened.contains(input); }))
            graph.node(id).meaning = meaningOf(graph, graph.node(id));
}

/// The symbols of the inputs, in the groups that are set to 0 together.
std::vector<Symbols> symbolGroups(const Graph& graph) {
    Symbols all;
    std::map<std::pair<int, int>, Symbols> byPlace;
    const auto note = [&](const Dim& size, int rank, int axis) {
        for (const std::string& symbol : size.symbols())
            if (all.insert(symbol).second) byPlace[{rank, axis}].insert(symbol);
    };
    for (const ValueId id : graph.inputs) {
        if (!id) continue;
        const Fact& fact = graph.value(id).stored;
        for (int axis = 0; axis < fact.rank().value_or(0); ++axis) note((*fact.shape)[axis], *fact.rank(), axis);
        if (fact.contents)
            for (const Element& element : fact.contents->symbolic) note(element.numerator, 0, 0);
    }
    std::vector<Symbols> groups;
    if (all.size() <= maxSymbolsTriedAlone)
        for (const std::string& symbol : all) groups.push_back({symbol});
    else
        for (auto& [place, symbols] : byPlace) groups.push_back(std::move(symbols));
    return groups;
}

std::size_t conflictsIn(const Revision& inferred) {
    return std::ranges::count(inferred.history().problems(), Problem::Kind::Conflict, &Problem::kind);
}

}  // namespace

ProvenFacts::ProvenFacts(Graph graph, const std::vector<Fact>& given, const Progress& progress) {
    std::erase_if(graph.inputs, [&](ValueId id) { return !id || graph.value(id).removed; });
    for (const ValueId id : graph.values())
        if (Value& value = graph.value(id); !value.producer && !value.weight && id.index() < given.size())
            value.stored = given[id.index()];
    openReplaceableValues(graph, given);
    const Progress quiet{progress.stop};
    const auto general = std::make_shared<const Graph>(std::move(graph));
    m_inferred = Revision(inferShape(general, {}, quiet));

    // Inference has named the sizes that had no symbol.
    const auto empty = std::make_shared<Graph>(*general);
    for (const ValueId id : empty->inputs) empty->value(id).stored = m_inferred.fact(id);
    for (Symbols& symbols : symbolGroups(*empty)) {
        for (const ValueId id : empty->inputs) empty->value(id).stored = atZero(m_inferred.fact(id), symbols);
        const Revision inferred(inferShape(empty, {}, quiet));
        if (conflictsIn(inferred) > conflictsIn(m_inferred)) continue;
        m_mayBeZero.insert(symbols.begin(), symbols.end());
        m_emptyRuns.push_back({std::move(symbols), inferred});
    }
}

std::vector<Fact> ProvenFacts::within(const SubgraphPath& path) const {
    const Revision general = m_inferred.subgraph(path);
    std::vector<Fact> facts(general.history().valueCount());
    for (std::size_t index = 0; index < facts.size(); ++index) facts[index] = general.fact(ValueId(index));
    for (const auto& [symbols, whole] : m_emptyRuns)
        if (const Revision empty = whole.subgraph(path))
            for (std::size_t index = 0; index < facts.size(); ++index)
                keepWhatHolds(facts[index], empty.fact(ValueId(index)), symbols);
    // A runtime would refuse to load a constant that contradicts the spatial sizes that it infers.
    const Graph& graph = *general.history().base();
    const std::vector<bool> disputed = disputedSizes(general, graph, Topology(graph));
    for (std::size_t index = 0; index < facts.size(); ++index) {
        if (!disputed[index]) continue;
        facts[index].contents = nullptr;
        for (int axis = 2; axis < facts[index].rank().value_or(0); ++axis) (*facts[index].shape)[axis] = {};
    }
    return facts;
}

bool ProvenFacts::isAtLeast(const Dim& size, std::int64_t least) const {
    const Dim widened = size.substituted([&](const std::string& name) {
        return m_mayBeZero.contains(name) ? std::optional(Dim::symbol(name + " or 0", 0)) : std::nullopt;
    });
    return widened.lowerBound() >= least;
}

}  // namespace graphstep::simplifying
