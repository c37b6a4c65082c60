#include "core/ops/control/if.h"

#include "core/ops/control/subgraphs.h"

namespace graphstep {

void If::infer(Inference& facts) const {
    facts.acceptSequences();
    for (const Region* branch : {&thenBranch, &elseBranch})
        if (branch->graph->outputs.size() != facts.outputCount())
            throw Error("it has {} outputs, but a branch gives {}", facts.outputCount(), branch->graph->outputs.size());
    Facts arguments = firstState(facts, facts.inputCount());
    if (!arguments.empty()) arguments.erase(arguments.begin());
    const Port condition = facts.input(0);
    facts.setType(condition, DType::Bool, "a condition is a boolean");
    if (condition.count().constant()) facts.equate(condition.count(), 1, "the condition has one element");
    const auto follow = [&](const std::optional<Facts>& results, std::string_view reason) {
        for (int index = 0; results && index < results->size(); ++index)
            facts.assign(facts.output(index), (*results)[index], reason);
    };
    if (const auto truth = truthOf(condition.fact()))
        return follow(resultsOf(facts, *truth ? thenBranch : elseBranch, arguments, Certainty::Runs),
                      *truth ? "the condition is true, and that branch gives it"
                             : "the condition is false, and that branch gives it");

    const auto yes = resultsOf(facts, thenBranch, arguments, Certainty::MayRun);
    const auto no = resultsOf(facts, elseBranch, arguments, Certainty::MayRun);
    if (!yes && !no) facts.inferRegion(thenBranch, arguments, Certainty::Runs);  // Neither can work, so report why.
    if (!yes || !no) return follow(yes ? yes : no, "only one of the branches can work with these inputs");
    for (int index = 0; index < facts.outputCount(); ++index) {
        facts.assign(facts.output(index), agreement((*yes)[index], (*no)[index]), "both branches give it");
        nameDifferences(facts, index, (*yes)[index], (*no)[index], "it depends on the branch taken");
    }
}

void If::run(Execution& io) const {
    std::vector<Tensor> arguments;
    for (int index = 1; index < io.inputCount(); ++index) arguments.push_back(io.input(index));
    std::vector<Tensor> results = io.runRegion(isTrue(io.input(0)) ? thenBranch : elseBranch, std::move(arguments));
    for (int index = 0; index < results.size(); ++index) io.setOutput(index, std::move(results[index]));
}

}  // namespace graphstep
