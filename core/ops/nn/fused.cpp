#include "core/ops/nn/fused.h"

#include "core/ir/graph.h"
#include "core/ops/rules.h"

namespace graphstep {
namespace {

void stateRangeEnds(Inference& facts, int firstOutput) {
    for (int index = firstOutput; index < facts.outputCount(); ++index)
        facts.assign(facts.output(index), Fact::of(DType::Float32, {1}), "an end of the range is one number");
}

}  // namespace

void Fused::infer(Inference& facts) const {
    facts.acceptSequences();
    const auto count = static_cast<int>(body.graph->inputs.size());
    if (facts.inputCount() < count)
        throw Error("its subgraph takes {} inputs, but it has {}", count, facts.inputCount());
    if (quantized) stateRangeEnds(facts, static_cast<int>(body.graph->outputs.size()));
    std::vector<Fact> inputs(count);
    for (int index = 0; index < count; ++index)
        inputs[index] = quantized ? Fact{DType::Float32, facts.input(index).fact().shape} : facts.input(index).fact();
    auto outputs = facts.inferRegion(body, std::move(inputs), Inference::Certainty::Runs);
    for (int index = 0; outputs && index < outputs->size(); ++index) {
        const Fact& fact = (*outputs)[index];
        facts.assign(facts.output(index), quantized ? Fact{.shape = fact.shape} : fact, "its subgraph gives it");
    }
}

void Fused::run(Execution& io) const {
    if (quantized) throw Error("there is no kernel for a quantized fused operator");
    std::vector<Tensor> inputs(body.graph->inputs.size());
    for (int index = 0; index < inputs.size(); ++index) inputs[index] = io.input(index);
    const std::vector<Tensor> outputs = io.runRegion(body, std::move(inputs));
    for (int index = 0; index < outputs.size(); ++index) io.setOutput(index, outputs[index]);
}

void MinMaxQuantize::infer(Inference& facts) const {
    facts.setType(facts.output(), to, "the type is given");
    facts.sameShape({facts.input(0), facts.output()}, "each element is converted");
    for (int index = 1; index < facts.inputCount(); ++index)
        facts.setShape(facts.input(index), {1}, "an end of the range is one number");
    stateRangeEnds(facts, 1);
}

}  // namespace graphstep
