#include "core/ops/control/call.h"

#include "core/ops/rules.h"

namespace graphstep {

void Call::infer(Inference& facts) const {
    facts.acceptSequences();
    std::vector<Fact> arguments;
    for (int index = 0; index < facts.inputCount(); ++index) arguments.push_back(facts.input(index).fact());
    const auto results = facts.inferRegion(body, std::move(arguments), Inference::Certainty::Runs);
    if (!results) return;
    for (int index = 0; index < results->size(); ++index)
        facts.assign(facts.output(index), (*results)[index], "the function's body gives it");
}

void Call::run(Execution& io) const {
    std::vector<Tensor> arguments;
    for (int index = 0; index < io.inputCount(); ++index) arguments.push_back(io.input(index));
    std::vector<Tensor> results = io.runRegion(body, std::move(arguments));
    for (int index = 0; index < results.size(); ++index) io.setOutput(index, std::move(results[index]));
}

}  // namespace graphstep
