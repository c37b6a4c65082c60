#include "passes/analysis/why.h"

#include <fmt/format.h>

#include <unordered_map>
#include <unordered_set>

namespace graphstep {
namespace {

bool lacksShape(const Fact& fact) {
    return !fact.shapeKnown() && !fact.sequence;
}

/// A list or number short enough to be a shape, an index or a scale, of which some element is not known.
bool lacksElements(const Fact& fact) {
    const auto count = fact.count().constant();
    if (!count || *count == 0 || *count > maxSymbolicElements || fact.rank() > 1 || fact.exact()) return false;
    return !fact.contents || !std::ranges::all_of(fact.contents->symbolic, &Element::known);
}

/// Walks against the data until it finds what is not unknown merely because its inputs are.
class ObstacleSearch {
public:
    explicit ObstacleSearch(const Revision& inferred) : m_at(inferred) {
        for (const Problem& problem : inferred.history().problems())
            if (problem.kind != Problem::Kind::Warning && problem.step <= inferred.step())
                m_problems.emplace(problem.node, &problem);
    }

    Obstacle from(ValueId value) {
        while (value) value = follow(value);
        return std::move(m_found);
    }

private:
    /// The next value to look at, or none once the cause is written.
    ValueId follow(ValueId value) {
        m_found.values.push_back(value);
        const NodeId producer = m_at.value(value).producer;
        m_found.node = producer;
        if (!producer) return endAtVariable(value);
        if (!m_visited.insert(producer).second) return end(" lies on a cycle, so it waits for its own result.");
        m_found.nodes.push_back(producer);
        if (!m_at.reached(producer)) return end(" has not been visited yet.", "Step forward.");
        if (const auto problem = m_problems.find(producer); problem != m_problems.end())
            return problem->second->kind == Problem::Kind::Conflict
                       ? end(" has a conflict: " + problem->second->message + ".", "Resolve the conflict.")
                       : end(" has no rule: " + problem->second->message + ".",
                             "Define its shape, in the window or with --rules.");

        // A weight's shape often follows from the data's, so the data goes first.
        const std::vector<ValueId>& inputs = m_at.node(producer).inputs;
        for (const bool weightsToo : {false, true})
            for (const ValueId input : inputs)
                if (input && lacksShape(m_at.fact(input)) &&
                    (weightsToo || m_at.value(input).kind != Value::Kind::Weight))
                    return input;
        for (const ValueId input : inputs) {
            if (!input || !lacksElements(m_at.fact(input))) continue;
            if (!m_needsElements) m_needsElements = producer;
            return input;
        }
        if (!m_needsElements)
            return end(" has all its inputs' shapes, but they do not decide its output's.", runRemedy);
        m_found.cause << m_at.link(m_needsElements) << " needs elements that ";
        return end(" computes from the data.", runRemedy);
    }

    ValueId endAtVariable(ValueId id) {
        const Value& value = m_at.value(id);
        const bool isWeight = value.kind == Value::Kind::Weight;
        if (value.kind == Value::Kind::Computed) {
            m_found.cause << "Nothing in the model produces " << m_at.link(id) << ".";
        } else if (lacksShape(m_at.fact(id))) {
            m_found.cause << "The file gives no shape for the " << (isWeight ? "weight " : "input ") << m_at.link(id)
                          << ".";
            m_found.remedy = isWeight ? "Load the weights with --weights."
                                      : fmt::format("Give it one, in the window or with --shape {}=…", value.name);
        } else {
            m_found.cause << m_at.link(m_needsElements) << " needs the elements of " << m_at.link(id)
                          << (isWeight ? ", which the file does not have." : ", which the caller supplies.");
            m_found.remedy = isWeight && !(value.weight && value.weight->available())
                                 ? "Load the weights with --weights."
                                 : runRemedy;
        }
        return {};
    }

    ValueId end(const std::string& predicate, const char* remedy = "") {
        m_found.cause << m_at.link(m_found.node) << " (" << m_at.node(m_found.node).source->type << ")" << predicate;
        m_found.remedy = remedy;
        return {};
    }

    static constexpr const char* runRemedy = "Run the model to see the shape for particular inputs.";

    const Revision& m_at;
    std::unordered_map<NodeId, const Problem*> m_problems;
    std::unordered_set<NodeId> m_visited;
    NodeId m_needsElements;  ///< The node whose output's shape waits for elements and not for a shape.
    Obstacle m_found;
};

}  // namespace

std::optional<Obstacle> explainUnknown(const Revision& inferred, ValueId value) {
    if (!lacksShape(inferred.fact(value))) return std::nullopt;
    return ObstacleSearch(inferred).from(value);
}

}  // namespace graphstep
