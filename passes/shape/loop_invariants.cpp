#include "passes/shape/loop_invariants.h"

#include "core/ir/dialect.h"
#include "core/ops/control/switch_merge.h"
#include "passes/shape/step_words.h"

namespace graphstep {
namespace {

/// The Merge at the start of a loop, for one tensor that the loop carries.
struct CarriedTensor {
    NodeId merge;
    ValueId entering;
    ValueId returning;
    ValueId merged;
    /// What is supposed to hold at every iteration. It only ever shrinks.
    std::optional<Fact> supposed;
};

/// States an invariant as a rule would, so that its step has reasons like any other.
struct HoldsInEveryIteration {
    static constexpr std::string_view family = "HoldsInEveryIteration";
    static constexpr Category category = Category::Control;

    Fact invariant;

    void infer(Inference& facts) const {
        facts.assign(facts.output(), invariant, "it holds on entering the loop, and an iteration keeps it");
    }
    bool operator==(const HoldsInEveryIteration&) const = default;
};

std::vector<CarriedTensor> carriedTensors(const Graph& graph, const Topology& topology) {
    std::vector<CarriedTensor> carried;
    for (const NodeId id : topology.order()) {
        const Node& node = graph.node(id);
        if (node.inputs.size() != 2 || !node.inputs[0] || !node.inputs[1] || node.outputs.empty() || !node.outputs[0])
            continue;
        const auto returns = [&](int position) {
            const NodeId producer = graph.value(node.inputs[position]).producer;
            return producer && closesLoop(graph.node(producer), node);
        };
        if (returns(0) != returns(1))
            carried.push_back({id, node.inputs[returns(0) ? 1 : 0], node.inputs[returns(0) ? 0 : 1], node.outputs[0]});
    }
    return carried;
}

/// Supposes that each tensor stays as it enters, and forgets whatever an iteration then changes. False if it forgot
/// something.
bool survivesIteration(const GraphPtr& graph, SolverContext& context, const Revision& known,
                       std::vector<CarriedTensor>& carried) {
    ShapeSolver trial(graph, context);
    for (const ValueId input : graph->inputs) trial.give(input, known.fact(input));
    for (CarriedTensor& tensor : carried) {
        trial.solve();
        Fact entering = trial.now().fact(tensor.entering);
        entering.contents = nullptr;
        tensor.supposed = agreement(tensor.supposed.value_or(entering), entering);
        trial.give(tensor.merged, *tensor.supposed);
    }
    trial.solve();
    bool survives = true;
    for (CarriedTensor& tensor : carried) {
        Fact kept = agreement(*tensor.supposed, trial.now().fact(tensor.returning));
        kept.dtype = tensor.supposed->dtype;
        survives = survives && kept == *tensor.supposed;
        tensor.supposed = std::move(kept);
    }
    return survives;
}

void giveInvariant(const CarriedTensor& tensor, ShapeSolver& solver) {
    const Fact before = solver.now().fact(tensor.merged);
    Inference facts({{tensor.entering, solver.now().fact(tensor.entering)}}, {0}, 0, {{tensor.merged, before}},
                    nullptr);
    Inference::Findings findings = facts.apply(FamilyOperator(HoldsInEveryIteration{*tensor.supposed}));
    if (findings.deductions.empty() || !findings.conflicts.empty()) return;
    Step step{Step::Kind::Changed, tensor.merge, shapeStepWords()};
    step.deductions = std::move(findings.deductions);
    solver.history().beginStep(std::move(step));
    solver.give(tensor.merged, facts.factOf(tensor.merged));
}

}  // namespace

void giveLoopInvariants(const GraphPtr& graph, SolverContext& context, ShapeSolver& solver) {
    constexpr int mostRounds = 12;
    std::vector<CarriedTensor> carried = carriedTensors(*graph, solver.topology());
    for (int round = 0; !carried.empty() && round < mostRounds; ++round) {
        if (!survivesIteration(graph, context, solver.now(), carried)) continue;
        for (const CarriedTensor& tensor : carried) {
            giveInvariant(tensor, solver);
            solver.solve();
        }
        return;
    }
}

}  // namespace graphstep
