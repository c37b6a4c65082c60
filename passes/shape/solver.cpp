#include "passes/shape/solver.h"

#include "core/base/mapping.h"
#include "core/ir/dim/parser.h"
#include "core/ops/control/call.h"
#include "core/ops/control/if.h"
#include "core/ops/generate/constant.h"
#include "passes/shape/step_words.h"

#include "core/formats/binding/validity.h"
#include <fmt/format.h>

namespace graphstep {
namespace {

/// Facts only grow, so this is never reached by a sound rule; it stops one of a user's that keeps changing its mind.
constexpr int mostStepsOfOneNode = 256;
constexpr int mostRoundsOfOneVisit = 4;
constexpr std::size_t mostAssumptionsOfOneNode = 1024;

std::vector<Inference::Entry> entriesFor(const Revision& now, const std::vector<ValueId>& values) {
    std::vector<Inference::Entry> entries;
    entries.reserve(values.size());
    for (const ValueId value : values) entries.push_back({value, now.fact(value)});
    return entries;
}

void checkPortTypes(const Node& node, Inference& facts, std::vector<Problem>& conflicts) {
    for (int position = 0; position < node.portCount(); ++position) {
        const PortSpec* spec = node.meaning.signature->inputs.at(position, node.portCount());
        if (!spec || spec->types.empty() || !node.inputs[position]) continue;
        const DType dtype = facts.factOf(node.inputs[position]).dtype;
        if (dtype == DType::Unknown || std::ranges::find(spec->types, dtype) != spec->types.end()) continue;
        std::vector<std::string_view> allowed;
        for (const DType type : spec->types) allowed.push_back(nameOf(type));
        conflicts.push_back({.message = fmt::format("the input '{}' is {}, but must be {}", node.inputName(position),
                                                    nameOf(dtype), fmt::join(allowed, " or "))});
    }
}

/// The steps that learned what the deductions read, in order.
std::vector<StepId> stepsBehind(const std::vector<Deduction>& deductions, const History& history) {
    std::vector<StepId> steps;
    for (const Deduction& deduction : deductions)
        for (const Place& place : deduction.reads())
            if (const StepId earlier = history.learnedAt(place);
                earlier && earlier != StepId(0) && (steps.empty() || steps.back() != earlier))
                steps.push_back(earlier);
    std::ranges::sort(steps);
    steps.erase(std::ranges::unique(steps).begin(), steps.end());
    return steps;
}

/// The end of a long scoped name is what tells it from its neighbours.
std::string shortNodeName(const std::string& name) {
    constexpr std::size_t longest = 24;
    const auto cut = name.size() > longest ? name.find('/', name.size() - longest) : name.find_first_not_of('/');
    return cut == std::string::npos ? name : name.substr(name[cut] == '/' ? cut + 1 : cut);
}

}  // namespace

std::string SolverContext::uniqueSymbolName(const std::string& wanted) {
    const std::string stem = symbolNameFor(wanted);
    std::string name = stem;
    for (std::size_t suffix = 2; !symbolNames.insert(name).second; ++suffix) name = fmt::format("{}_{}", stem, suffix);
    return name;
}

ShapeSolver::ShapeSolver(GraphPtr graph, SolverContext& context, std::string path)
    : m_graph(std::move(graph)), m_context(context), m_path(std::move(path)), m_topology(*m_graph),
      m_history(std::make_shared<History>(m_graph)), m_now(m_history), m_states(m_graph->nodeCount()),
      m_lastLearned(m_graph->valueCount()) {
    const BurstOfReads burst;
    for (const ValueId id : m_graph->values()) {
        const Value& value = m_graph->value(id);
        if (value.weight) {
            m_history->setFact(id, factOfWeight(*value.weight));
            if (value.producer) m_states[value.producer.index()].settled = true;
        } else if (value.kind == Value::Kind::Weight) {
            m_history->setFact(id, value.stored);
        }
    }
    for (const NodeId id : m_topology.order()) wake(id);
}

void ShapeSolver::give(ValueId value, Fact fact) {
    m_history->setFact(value, std::move(fact));
    wake(m_graph->value(value).producer);
    for (const Use& use : m_topology.uses(value)) wake(use.node);
}

void ShapeSolver::supply(ValueId value, Fact fact) {
    m_states[m_graph->value(value).producer.index()].settled = true;
    give(value, std::move(fact));
}

void ShapeSolver::wake(NodeId node) {
    if (!node || node == m_current || m_graph->node(node).removed) return;
    NodeState& state = m_states[node.index()];
    if (state.waiting || state.settled) return;
    state.waiting = true;
    m_waiting.push(m_topology.position(node));
}

void ShapeSolver::solve() {
    while (!m_waiting.empty()) {
        const std::size_t position = m_waiting.top();
        m_waiting.pop();
        if (m_path.empty())
            m_context.progress.advance(position, m_topology.order().size());
        else
            m_context.progress.checkpoint();
        m_current = m_topology.order()[position];
        m_states[m_current.index()].waiting = false;
        if (!m_states[m_current.index()].settled) visit(m_current);
        m_current = {};
    }
}

void ShapeSolver::nameDataDependentSizes() {
    const auto known = [&](ValueId value) { return !value || m_now.fact(value).shapeKnown(); };
    const auto holdsOpenSizes = [&](ValueId value) {
        const Fact& fact = m_now.fact(value);
        if (!value || !isInteger(fact.dtype) || fact.rank() > 1 || fact.exact()) return false;
        return !fact.contents || !std::ranges::all_of(fact.contents->symbolic, &Element::known);
    };
    for (const NodeId id : m_topology.order()) {
        const Node& node = m_graph->node(id);
        if (std::ranges::all_of(node.outputs, known) || !std::ranges::all_of(node.inputs, known)) continue;
        const auto operand = std::ranges::find_if(node.inputs, holdsOpenSizes);
        if (operand == node.inputs.end()) continue;
        const std::string reason =
            fmt::format("only a run can determine the elements of {}", m_graph->value(*operand).name);
        for (const ValueId output : node.outputs) {
            Fact fact = m_now.fact(output);
            if (!fact.shape || fact.shapeKnown()) continue;
            Step step{Step::Kind::Changed, id, shapeStepWords()};
            for (int axis = 0; axis < fact.shape->size(); ++axis) {
                Dim& dim = (*fact.shape)[axis];
                if (dim.known()) continue;
                const std::string wanted = fmt::format("{}_dim{}", shortNodeName(m_now.link(id).text), axis);
                dim = Dim::symbol(m_context.uniqueSymbolName(wanted), 0);
                step.deductions.push_back({{output, Place::Aspect::Dim, axis}, reason, Size(dim).formula()});
            }
            m_history->beginStep(std::move(step));
            give(output, std::move(fact));
            solve();
        }
    }
}

void ShapeSolver::visit(NodeId id) {
    const Node& node = m_graph->node(id);
    if (!node.meaning.op) {
        visitUnbound(id);
        return;
    }
    Inference facts(entriesFor(m_now, node.inputs), node.meaning.dataInputs, node.captureCount,
                    entriesFor(m_now, node.outputs), this);
    record(id, facts, applyRule(node, facts));
}

void ShapeSolver::visitUnbound(NodeId id) {
    const Meaning& meaning = m_graph->node(id).meaning;
    const bool unknown = meaning.status == Meaning::Status::Unknown;
    m_states[id.index()].settled = true;
    m_history->beginStep({Step::Kind::Problem, id, shapeStepWords()});
    m_history->addProblem(
        {unknown ? Problem::Kind::UnknownOperator : Problem::Kind::Conflict, id, {}, meaning.problem});
}

/// A rule reads each size once, so what it learns late in one call can settle an equation that it stated earlier.
Inference::Findings ShapeSolver::applyRule(const Node& node, Inference& facts) {
    const auto isOutput = [&](const Deduction& deduction) {
        return deduction.place.value && m_graph->value(deduction.place.value).producer == m_current;
    };
    const auto complete = [](const Inference::Entry& entry) {
        return !entry.value || entry.fact.shapeKnown() || entry.fact.sequence;
    };
    Inference::Findings all;
    for (int round = 0; round < mostRoundsOfOneVisit; ++round) {
        m_regionEntries.clear();
        m_unknownInside.clear();
        m_outcomes.erase(m_current);
        m_arguments.erase(m_current);
        Inference::Findings found = facts.apply(*node.meaning.op);
        const bool finished = found.deductions.empty() || !found.conflicts.empty() ||
                              (std::ranges::all_of(found.deductions, isOutput) &&
                               (!m_regionEntries.empty() || std::ranges::all_of(facts.outputEntries(), complete)));
        all.deductions.insert(all.deductions.end(), std::make_move_iterator(found.deductions.begin()),
                              std::make_move_iterator(found.deductions.end()));
        all.conflicts = std::move(found.conflicts);
        all.assumptions = std::move(found.assumptions);
        all.warnings = std::move(found.warnings);
        if (finished) break;
    }
    checkPortTypes(node, facts, all.conflicts);
    if (all.conflicts.empty())
        for (std::string& message : violationsOf(node, facts)) all.conflicts.push_back({.message = std::move(message)});
    return all;
}

/// Those that say something new.
std::vector<Assumption> ShapeSolver::takeNewAssumptions(const NodeState& state, Inference::Findings& findings) {
    std::vector<Assumption> assumptions;
    for (Assumption& assumption : findings.assumptions) {
        if (state.assumptions.size() + assumptions.size() == mostAssumptionsOfOneNode) {
            findings.warnings.push_back(
                fmt::format("only its first {} assumptions are listed", mostAssumptionsOfOneNode));
            break;
        }
        const auto same = [&](const Assumption& other) {
            return other.relation == assumption.relation &&
                   std::ranges::is_permutation(other.unlessOne, assumption.unlessOne) &&
                   ((other.left == assumption.left && other.right == assumption.right) ||
                    (other.relation == Assumption::Relation::Equal && other.left == assumption.right &&
                     other.right == assumption.left));
        };
        const auto sameAt = [&](std::size_t index) { return same(m_history->assumptions()[index]); };
        if (std::ranges::any_of(state.assumptions, sameAt) || std::ranges::any_of(assumptions, same) ||
            m_leastSizes.implies(assumption))
            continue;
        m_leastSizes.learn(assumption);
        assumptions.push_back(std::move(assumption));
    }
    return assumptions;
}

void ShapeSolver::record(NodeId id, Inference& facts, Inference::Findings findings) {
    NodeState& state = m_states[id.index()];
    std::vector<Assumption> assumptions = takeNewAssumptions(state, findings);
    const bool first = state.visits == 0;
    const bool warns = !findings.warnings.empty() && !std::exchange(state.warned, true);
    if (!first && findings.deductions.empty() && findings.conflicts.empty() && assumptions.empty() && !warns) return;
    state.settled = !findings.conflicts.empty() || ++state.visits >= mostStepsOfOneNode;

    Step step{findings.deductions.empty() ? Step::Kind::Unchanged : Step::Kind::Changed, id, shapeStepWords()};
    if (!findings.conflicts.empty()) step.kind = Step::Kind::Problem;
    step.reliesOn = stepsBehind(findings.deductions, *m_history);
    step.deductions = std::move(findings.deductions);
    m_history->beginStep(std::move(step));
    const StepId now = m_history->lastStep();
    for (const Deduction& deduction : m_history->step(now).deductions)
        if (const ValueId value = deduction.place.value; std::exchange(m_lastLearned[value.index()], now) != now)
            give(value, facts.factOf(value));

    for (Problem& conflict : findings.conflicts) {
        conflict.node = id;
        m_history->addProblem(std::move(conflict));
    }
    for (Assumption& assumption : assumptions) {
        assumption.node = id;
        state.assumptions.push_back(m_history->assumptions().size());
        m_history->addAssumption(std::move(assumption));
    }
    if (warns)
        for (std::string& message : findings.warnings)
            m_history->addProblem({Problem::Kind::Warning, id, {}, std::move(message)});
    if (!first) return;
    for (const std::string& message : m_unknownInside)
        m_history->addProblem({Problem::Kind::UnknownOperator, id, {}, message});
    if (const Meaning& meaning = m_graph->node(id).meaning; meaning.status == Meaning::Status::Partial)
        m_history->addProblem(
            {Problem::Kind::Warning, id, {}, meaning.problem + ", so the node is neither run nor rewritten"});
}

/// Exporters repeat a NonZero for each use of one mask. Such twins compute the same, so they share their symbols.
NodeId ShapeSolver::firstTwinOf(NodeId id) const {
    constexpr std::size_t mostUsesSearched = 256;
    const Node& node = m_graph->node(id);
    // A region may hold a random operator.
    if (node.inputs.empty() || !node.inputs.front() || !node.meaning.op->deterministic() ||
        node.meaning.op->category() == Category::Control)
        return id;
    const auto uses = m_topology.uses(node.inputs.front());
    for (const Use& use : uses.first(std::min(uses.size(), mostUsesSearched))) {
        const Node& other = m_graph->node(use.node);
        const bool understood =
            other.meaning.status == Meaning::Status::Whole && node.meaning.status == Meaning::Status::Whole;
        if (understood && other.inputs == node.inputs && other.meaning.op->equals(*node.meaning.op)) return use.node;
    }
    return id;
}

Dim ShapeSolver::freshSymbol(std::string_view label, std::int64_t least) {
    Dim& symbol = m_context.freshSymbols[fmt::format("{}/{}:{}", m_path, firstTwinOf(m_current).index(), label)];
    if (!symbol.known()) {
        const std::string wanted = fmt::format("{}_{}", shortNodeName(m_now.link(m_current).text), label);
        symbol = Dim::symbol(m_context.uniqueSymbolName(wanted), least);
    }
    return symbol;
}

std::vector<SubgraphOutcome> ShapeSolver::subgraphOutcomes() const {
    std::vector<SubgraphOutcome> all;
    for (const auto& [node, outcomes] : m_outcomes) all.insert(all.end(), outcomes.begin(), outcomes.end());
    return all;
}

const SubgraphArguments* ShapeSolver::argumentsOf(NodeId owner) const {
    const auto found = m_arguments.find(owner);
    return found == m_arguments.end() ? nullptr : &found->second;
}

std::string ShapeSolver::pathInto(NodeId owner, const Graph& subgraph, int entry) const {
    return fmt::format("{}/{}@{}#{}", m_path, owner.index(), fmt::ptr(&subgraph), entry);
}

bool ShapeSolver::knowsAllButData() const {
    const auto hidesSizes = [](const Problem& problem) { return problem.kind != Problem::Kind::Warning; };
    const auto sized = [&](ValueId input) { return m_now.fact(input).shapeKnown(); };
    return std::ranges::none_of(m_history->problems(), hidesSizes) && std::ranges::all_of(m_graph->inputs, sized);
}

void ShapeSolver::noteOutcomes(const GraphPtr& graph, const ShapeSolver& inner) {
    const Node& node = m_graph->node(m_current);
    std::string name = "subgraph";
    for (const auto& [attribute, region] : node.source->regions())
        if (region.graph == graph) name = attribute;
    SubgraphOutcome own{m_current, fmt::format("{}:{}/", m_current.index(), name), "its " + name,
                        node.meaning.op->as<If>() != nullptr};
    const std::vector<Problem>& problems = inner.m_history->problems();
    const auto conflict = std::ranges::find(problems, Problem::Kind::Conflict, &Problem::kind);
    if (conflict != problems.end()) {
        own.conflict = fmt::format("at {}, {}", inner.now().link(conflict->node).text, conflict->message);
    } else {
        for (SubgraphOutcome& nested : inner.subgraphOutcomes()) {
            nested.title = fmt::format("inside it, at {}: {}", inner.now().link(nested.node).text, nested.title);
            nested.site.insert(0, own.site);
            nested.node = m_current;
            m_outcomes[m_current].push_back(std::move(nested));
        }
    }
    // A function always runs, so its conflicts are its node's.
    if (!node.meaning.op->as<Call>()) m_outcomes[m_current].push_back(std::move(own));
}

InferenceHost::RegionResult ShapeSolver::inferRegion(const GraphPtr& graph, std::vector<Fact> inputs,
                                                     std::vector<Fact> captures) {
    SubgraphArguments& arguments = m_arguments[m_current];
    if (arguments.entries++ == 0) arguments.facts = inputs;
    arguments.facts.resize(std::min(arguments.facts.size(), inputs.size()));
    for (std::size_t index = 0; arguments.entries > 1 && index < arguments.facts.size(); ++index)
        arguments.facts[index] = agreement(arguments.facts[index], inputs[index]);

    RegionResult result{std::vector<Fact>(graph->outputs.size())};
    m_context.regionVisitsLeft -= static_cast<std::int64_t>(graph->nodeCount()) + 1;
    if (m_context.regionVisitsLeft < 0) return result;

    // Each entry, such as each iteration of an unrolled loop, gets fresh symbols of its own.
    const int entry = m_regionEntries[graph.get()]++;
    ShapeSolver inner(graph, m_context, pathInto(m_current, *graph, entry));
    inputs.resize(graph->inputs.size());
    captures.resize(graph->captures.size());
    for (std::size_t index = 0; index < inputs.size(); ++index) {
        if (!graph->inputs[index]) continue;
        if (inputs[index].dtype == DType::Unknown)
            inputs[index].dtype = graph->value(graph->inputs[index]).stored.dtype;
        inner.give(graph->inputs[index], std::move(inputs[index]));
    }
    for (std::size_t index = 0; index < captures.size(); ++index)
        inner.give(graph->captures[index], std::move(captures[index]));
    inner.solve();
    noteOutcomes(graph, inner);

    for (std::size_t index = 0; index < result.outputs.size(); ++index)
        result.outputs[index] = inner.now().fact(graph->outputs[index]);
    for (const Problem& problem : inner.history().problems()) {
        const std::string message =
            fmt::format("inside it, at {}: {}", inner.now().link(problem.node).text, problem.message);
        if (problem.kind == Problem::Kind::Conflict) result.conflicts.push_back(message);
        if (problem.kind == Problem::Kind::UnknownOperator &&
            std::ranges::find(m_unknownInside, message) == m_unknownInside.end())
            m_unknownInside.push_back(message);
    }
    result.assumptions = inner.history().assumptions();
    for (Assumption& assumption : result.assumptions) assumption.sides.clear();  // They name the region's own ids.
    return result;
}

}  // namespace graphstep
