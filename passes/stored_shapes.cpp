#include "passes/stored_shapes.h"

namespace graphstep {

StoredShapes::StoredShapes(Revision inferred) : m_inferred(std::move(inferred)) {
    const std::vector<ValueId> values = m_inferred.history().base()->values();
    const auto hasGap = [&](ValueId id) {
        const Fact& fact = m_inferred.fact(id);
        return m_inferred.value(id).stored.shape && (!fact.shapeKnown() || fact.dtype == DType::Unknown);
    };
    const auto asDeclared = [&](ValueId id) { return matchInput(m_inferred.value(id).stored, m_inferred.fact(id)); };
    m_apply = !m_inferred.history().hasConflict() && std::ranges::any_of(values, hasGap) &&
              std::ranges::all_of(m_inferred.inputs(), asDeclared) &&
              std::ranges::none_of(values, [&](ValueId id) { return contradictsInference(id); });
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

bool StoredShapes::contradictsInference(ValueId value) const {
    const Fact& stored = m_inferred.value(value).stored;
    const Fact& inferred = m_inferred.fact(value);
    if (!stored.shape || !inferred.shape) return false;
    if (stored.rank() != inferred.rank()) return true;
    for (int axis = 0; axis < *stored.rank(); ++axis) {
        const Dim was = current((*stored.shape)[axis]);
        const Dim& now = (*inferred.shape)[axis];
        if (!was.known() || !now.known()) continue;
        // A number where the size varies was stored for one input size only.
        if (compare(was, now) == Comparison::Different || (was.constant() && !now.constant())) return true;
    }
    return false;
}

std::optional<Fact> StoredShapes::completed(ValueId value) const {
    const Fact& stored = m_inferred.value(value).stored;
    if (!m_apply || !stored.shape) return std::nullopt;
    Fact fact = m_inferred.fact(value);
    if (fact.dtype == DType::Unknown) fact.dtype = stored.dtype;
    if (!fact.shape) fact.shape = Shape(stored.shape->size());
    for (int axis = 0; axis < *fact.rank() && !m_resized; ++axis)
        if (Dim& dim = (*fact.shape)[axis]; !dim.known()) dim = current((*stored.shape)[axis]);
    return fact == m_inferred.fact(value) ? std::nullopt : std::optional(fact);
}

}  // namespace graphstep
