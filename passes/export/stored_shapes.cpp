#include "passes/export/stored_shapes.h"

#include "core/ir/topology.h"

namespace graphstep {

StoredShapes::StoredShapes(Revision inferred) : m_inferred(std::move(inferred)) {
    const std::vector<ValueId> values = m_inferred.history().base()->values();
    const auto hasGap = [&](ValueId id) {
        const Fact& fact = m_inferred.fact(id);
        return m_inferred.value(id).stored.shape && (!fact.shapeKnown() || fact.dtype == DType::Unknown);
    };
    const auto asDeclared = [&](ValueId id) { return matchInput(m_inferred.value(id).stored, m_inferred.fact(id)); };
    m_apply = !m_inferred.history().hasConflict() && std::ranges::any_of(values, hasGap) &&
              std::ranges::all_of(m_inferred.inputs(), asDeclared);
    if (m_apply) findDoubtful();
}

bool StoredShapes::matchInput(const Fact& declared, const Fact& given) {
    if (!declared.shape) {
        m_resized = m_resized || given.shape;
        return true;
    }
    if (declared.rank() != given.rank()) return false;
    for (int axis = 0; axis < *declared.rank(); ++axis) {
        const Dim& was = (*declared.shape)[axis];
        const Dim& now = (*given.shape)[axis];
        if (const auto symbol = was.symbolName()) {
            if (m_symbols.emplace(*symbol, now).first->second != now) return false;
        } else if (!was.known()) {
            m_resized = m_resized || !now.symbolName();
        } else if (was != now) {
            return false;
        }
    }
    return true;
}

Dim StoredShapes::current(const Dim& stored) const {
    // Any other symbol is an exporter's placeholder, which says nothing.
    if (!std::ranges::all_of(stored.symbols(), [&](const std::string& name) { return m_symbols.contains(name); }))
        return {};
    return stored.substituted([&](const std::string& name) { return std::optional(m_symbols.at(name)); });
}

StoredShapes::Verdict StoredShapes::check(ValueId value) {
    const Fact& stored = m_inferred.value(value).stored;
    const Fact& inferred = m_inferred.fact(value);
    if (!stored.shape || !inferred.shape) return Verdict::Untested;
    if (stored.rank() != inferred.rank()) return Verdict::Contradicted;
    bool confirmed = true;
    bool contradicted = false;
    for (int axis = 0; axis < *stored.rank(); ++axis) {
        const Dim was = current((*stored.shape)[axis]);
        const Dim& now = (*inferred.shape)[axis];
        const Comparison comparison = compare(was, now);
        confirmed = confirmed && comparison == Comparison::Equal;
        // A number where the size varies was stored for one input size only.
        if (comparison != Comparison::Different && !(was.constant() && now.known() && !now.constant())) continue;
        contradicted = true;
        if (was.constant()) m_wrongSizes.insert(*was.constant());
    }
    if (contradicted) return Verdict::Contradicted;
    // An input agrees with itself even if it was edited.
    return confirmed && m_inferred.value(value).kind != Value::Kind::Input ? Verdict::Confirmed : Verdict::Untested;
}

void StoredShapes::findDoubtful() {
    const Graph& graph = *m_inferred.history().base();
    std::vector<Verdict> verdicts(graph.valueCount());
    m_doubtful.resize(graph.valueCount());
    for (const ValueId id : graph.values()) {
        verdicts[id.index()] = check(id);
        if (verdicts[id.index()] == Verdict::Contradicted) m_contradicted.insert(id);
    }
    if (m_contradicted.empty()) return;
    for (const ValueId id : m_contradicted) m_doubtful[id.index()] = true;

    const auto spread = [&](const std::vector<ValueId>& from, const std::vector<ValueId>& to) {
        if (std::ranges::none_of(from, [&](ValueId id) { return id && m_doubtful[id.index()]; })) return;
        for (const ValueId id : to)
            if (id && verdicts[id.index()] != Verdict::Confirmed && !graph.value(id).weight)
                m_doubtful[id.index()] = true;
    };
    // Back to where an edit may have been made, then forward to all that it would have changed.
    const Topology topology(graph);
    for (auto id = topology.order().rbegin(); id != topology.order().rend(); ++id)
        spread(graph.node(*id).outputs, graph.node(*id).inputs);
    for (const NodeId id : topology.order()) spread(graph.node(id).inputs, graph.node(id).outputs);
}

std::optional<Fact> StoredShapes::completed(ValueId value) const {
    const Fact& stored = m_inferred.value(value).stored;
    if (!m_apply || !stored.shape || value.index() >= m_doubtful.size()) return std::nullopt;
    const bool doubtful = m_doubtful[value.index()];
    if (m_contradicted.contains(value) || (doubtful && m_contradicted.size() > 1)) return std::nullopt;
    Fact fact = m_inferred.fact(value);
    if (fact.dtype == DType::Unknown) fact.dtype = stored.dtype;
    if (!fact.shape) fact.shape = Shape(stored.shape->size());
    for (int axis = 0; axis < *fact.rank() && !m_resized; ++axis) {
        const Dim size = current((*stored.shape)[axis]);
        const bool repeatsWrongSize = doubtful && size.constant() && m_wrongSizes.contains(*size.constant());
        if (Dim& dim = (*fact.shape)[axis]; !dim.known() && !repeatsWrongSize) dim = size;
    }
    return fact == m_inferred.fact(value) ? std::nullopt : std::optional(fact);
}

}  // namespace graphstep
