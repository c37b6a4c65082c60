#include "passes/infer_shape.h"

#include "core/runtime/inputs.h"
#include "passes/shape/loop_invariants.h"
#include "passes/shape/solver.h"
#include "passes/shape/step_words.h"

#include "core/ir/dim/linear.h"
#include "passes/shape/subgraph_shapes.h"
#include <fmt/format.h>

namespace graphstep {
namespace {

/// Turns the file's inputs and the user's options into the facts that inference starts from.
class GivenShapes {
public:
    GivenShapes(const Graph& graph, const InferOptions& options, SolverContext& context)
        : m_graph(graph), m_options(options), m_context(context) {
        for (const auto& [name, shape] : options.shapes) m_shapes[targetOf(name, shape)] = shape;
        for (const ValueId id : graph.inputs) {
            reserveSymbols(graph.value(id).stored.shape.value_or(Shape()));
            if (m_shapes.contains(id)) learnSymbols(graph.value(id).stored, m_shapes[id]);
        }
        for (const auto& [id, shape] : m_shapes) m_overridden = m_overridden || graph.value(id).producer;
        for (const auto& [id, shape] : m_shapes) reserveSymbols(shape);
    }

    void give(ShapeSolver& solver) {
        for (const auto& [id, shape] : m_shapes)
            if (m_graph.value(id).kind == Value::Kind::Weight && !m_graph.value(id).weight)
                solver.give(id, {m_graph.value(id).stored.dtype, shape});
        for (const auto& [id, shape] : m_shapes)
            if (const NodeId node = m_graph.value(id).producer)
                solver.supply(id, {m_graph.value(m_graph.node(node).inputs.front()).stored.dtype, shape});
        for (const ValueId id : m_graph.inputs) {
            Fact fact = m_graph.value(id).stored;
            fact.range = nullptr;  // An input that was cut out of a model may now hold anything.
            const bool chosen = m_shapes.contains(id);
            if (chosen) fact.shape = m_shapes[id];
            if (fact.shape)
                for (Dim& dim : *fact.shape) dim = withValues(dim, !chosen);
            // Beside inputs that the user sized, the graph may yet fix the others' open sizes, such as a state's batch.
            solver.give(id, m_shapes.empty() ? named(id, fact) : fact);
        }
    }

    /// Gives a symbol to each size that is not known.
    Fact named(ValueId id, Fact fact) {
        for (int axis = 0; axis < fact.rank().value_or(0); ++axis) {
            Dim& dim = (*fact.shape)[axis];
            if (dim.known()) continue;
            const std::string name = m_context.uniqueSymbolName(fmt::format("{}_dim{}", m_graph.value(id).name, axis));
            m_inputSymbols.insert(name);
            dim = withValues(Dim::symbol(name), false);
        }
        return fact;
    }

    /// What the file stores for a computed value, in the terms of this run. Nothing if the user changed a size that the
    /// file fixes, since all that it stores then describes another run.
    std::optional<Shape> storedShape(const Value& value) {
        if (m_overridden || !value.stored.shape) return std::nullopt;
        Shape shape = *value.stored.shape;
        // A name that no input has is an exporter's word for unknown, and may stand for 0.
        const auto isOfInputs = [&](const std::string& symbol) { return m_inputSymbols.contains(symbol); };
        for (Dim& dim : shape) dim = std::ranges::all_of(dim.symbols(), isOfInputs) ? withValues(dim, true) : Dim();
        return shape;
    }

    /// Whether the user gave a size that the file rules out.
    bool overridden() const { return m_overridden; }

    void requireSymbolsUsed() const {
        for (const auto& [name, size] : m_options.symbols) {
            if (size < 0) throw Error("the size of '{}' cannot be {}", name, size);
            if (!m_inputSymbols.contains(name))
                throw Error("no input has the symbol '{}'{}{}", name, m_inputSymbols.empty() ? "" : "; they have ",
                            fmt::join(m_inputSymbols, ", "));
        }
    }

private:
    ValueId targetOf(const std::string& name, const Shape& shape) const {
        if (shape.size() > maxRank)
            throw Error("the shape of '{}' has {} axes; the limit is {}", name, shape.size(), maxRank);
        if (std::ranges::any_of(shape, [](const Dim& dim) { return dim.constant().value_or(0) < 0; }))
            throw Error("the shape of '{}' has a negative size", name);
        std::vector<std::string> offered;
        for (const ValueId id : m_graph.inputs) {
            if (m_graph.value(id).name == name) return id;
            offered.push_back(m_graph.value(id).name);
        }
        for (const ValueId id : m_graph.values()) {
            const Value& value = m_graph.value(id);
            if (value.name != name || value.kind != Value::Kind::Weight) continue;
            if (value.weight && Fact::of(value.weight->dtype, value.weight->extents).shape != shape)
                throw Error("'{}' is a weight of {}, so its shape cannot be set", name,
                            extentsText(value.weight->extents));
            return id;
        }
        if (const ValueId id = findInput(m_graph, name); id && m_graph.value(id).kind != Value::Kind::Weight) return id;
        throw Error("the model has no input '{}'; it takes {}", name,
                    offered.empty() ? "none" : fmt::format("{}", fmt::join(offered, ", ")));
    }

    void reserveSymbols(const Shape& shape) {
        for (const Dim& dim : shape)
            for (const std::string& symbol : dim.symbols()) {
                m_inputSymbols.insert(symbol);
                m_context.symbolNames.insert(symbol);
            }
    }

    /// A size given for one input's `batch` is the size of every other input's too.
    void learnSymbols(const Fact& stored, const Shape& chosen) {
        if (!stored.shape) return;
        if (stored.shape->size() != chosen.size()) m_overridden = true;
        for (std::size_t axis = 0; axis < std::min(chosen.size(), stored.shape->size()); ++axis) {
            const Dim& declared = (*stored.shape)[axis];
            if (const auto symbol = declared.symbolName()) {
                if (m_implied.emplace(*symbol, chosen[axis]).first->second != chosen[axis]) m_overridden = true;
            } else if (const auto solved = chosen[axis].constant() ? solveForSymbol(declared, *chosen[axis].constant())
                                                                   : std::nullopt) {
                if (m_implied.insert(*solved).first->second != Dim(solved->second)) m_overridden = true;
            } else if (declared.known() && declared != chosen[axis]) {
                m_overridden = true;
            }
        }
    }

    Dim withValues(const Dim& dim, bool fromFile) const {
        Dim renamed = !fromFile || m_implied.empty() ? dim : dim.substituted([&](const std::string& name) {
            return m_implied.contains(name) ? std::optional(m_implied.at(name)) : std::nullopt;
        });
        if (m_options.symbols.empty()) return renamed;
        return renamed.substituted([&](const std::string& name) {
            return m_options.symbols.contains(name) ? std::optional(Dim(m_options.symbols.at(name))) : std::nullopt;
        });
    }

    const Graph& m_graph;
    const InferOptions& m_options;
    SolverContext& m_context;
    std::map<ValueId, Shape> m_shapes;
    std::map<std::string, Dim> m_implied;
    std::set<std::string> m_inputSymbols;
    bool m_overridden = false;
};

void noteBrokenStructure(const Graph& graph, ShapeSolver& solver) {
    if (const NodeId node = solver.topology().cycle())
        solver.history().addProblem({Problem::Kind::Conflict, node, {}, "it lies on a cycle: it needs its own result"});
    const std::set<ValueId> outputs(graph.outputs.begin(), graph.outputs.end());
    for (const ValueId id : graph.values()) {
        const Value& value = graph.value(id);
        if (value.kind != Value::Kind::Computed || value.producer) continue;
        if (const auto uses = solver.topology().uses(id); !uses.empty() || outputs.contains(id))
            solver.history().addProblem({Problem::Kind::Conflict, uses.empty() ? NodeId() : uses.front().node, id,
                                         fmt::format("nothing in the model produces '{}'", value.name)});
    }
}

void noteStaleShapes(const Graph& graph, GivenShapes& given, ShapeSolver& solver) {
    for (const ValueId id : graph.values()) {
        const Value& value = graph.value(id);
        const Fact& inferred = solver.now().fact(id);
        const auto stored = value.producer && inferred.shape ? given.storedShape(value) : std::nullopt;
        const auto agrees = [](const Dim& a, const Dim& b) {
            return !a.known() || !b.known() || compare(a, b) != Comparison::Different;
        };
        if (!stored || std::ranges::equal(*stored, *inferred.shape, agrees)) continue;
        solver.history().addProblem(
            {.kind = Problem::Kind::Warning,
             .node = value.producer,
             .value = id,
             .message = fmt::format("the file stores the stale shape {} for '{}', which is {}",
                                    value.stored.displayShape(), value.name, inferred.displayShape()),
             .step = solver.history().firstVisit(value.producer)});
    }
}

void solveWholeGraph(const GraphPtr& graph, SolverContext& context, GivenShapes& given, ShapeSolver& solver) {
    given.give(solver);
    noteBrokenStructure(*graph, solver);
    solver.solve();

    // One input at a time, since its symbols may settle the next one's sizes.
    for (const ValueId id : graph->inputs) {
        const Fact fact = solver.now().fact(id);
        if (!fact.shape || fact.shapeKnown()) continue;
        solver.history().beginStep({Step::Kind::Changed, {}, shapeStepWords()});
        solver.give(id, given.named(id, fact));
        solver.solve();
    }
    giveLoopInvariants(graph, context, solver);
    if (solver.knowsAllButData()) solver.nameDataDependentSizes();
}

/// Whether a subgraph fails at every size shows only in an inference that is given none.
void noteFailingSubgraphs(const GraphPtr& graph, const InferOptions& options, const GivenShapes& given,
                          ShapeSolver& solver, const Progress& progress) {
    const std::vector<SubgraphOutcome> outcomes = solver.subgraphOutcomes();
    const std::vector<SubgraphOutcome> failing = failingSubgraphs(outcomes);
    if (options.shapes.empty() && options.symbols.empty())
        return reportFailingSubgraphs(solver.history(), outcomes, failing);
    if (failing.empty() && std::ranges::none_of(outcomes, &SubgraphOutcome::isBranch)) return;

    const InferOptions noSizes;
    SolverContext context{{progress.stop}};
    GivenShapes declared(*graph, noSizes, context);
    ShapeSolver general(graph, context);
    solveWholeGraph(graph, context, declared, general);
    std::vector<SubgraphOutcome> atAnySize = failingSubgraphs(general.subgraphOutcomes());
    // That covers only the sizes that the file allows, so at others the subgraph must be seen to fail.
    if (given.overridden())
        std::erase_if(atAnySize, [&](const SubgraphOutcome& outcome) {
            return std::ranges::count(failing, outcome.site, &SubgraphOutcome::site) == 0;
        });
    reportFailingSubgraphs(solver.history(), outcomes, atAnySize);
}

}  // namespace

HistoryPtr inferShape(const GraphPtr& graph, const InferOptions& options, const Progress& progress) {
    SolverContext context{progress};
    GivenShapes given(*graph, options, context);
    ShapeSolver solver(graph, context);
    solveWholeGraph(graph, context, given, solver);
    given.requireSymbolsUsed();
    noteFailingSubgraphs(graph, options, given, solver, progress);
    noteStaleShapes(*graph, given, solver);
    inferSubgraphs(solver, context);
    return solver.now().sharedHistory();
}

}  // namespace graphstep
