#include "core/ops/control/optional_value.h"

#include "core/ops/rules.h"

namespace graphstep {

void OptionalValue::infer(Inference& facts) const {
    facts.acceptSequences();
    if (action == Action::Test)
        facts.assign(facts.output(), Fact::of(DType::Bool, {}), "the result is one boolean");
    else
        facts.assign(facts.output(), facts.input(0).fact(), "it passes its element on");
}

void OptionalValue::run(Execution& io) const {
    const Tensor& value = io.input(0);
    if (action == Action::Open && !value) throw Error("the optional value is empty");
    if (action == Action::Test)
        io.setOutput(0, Tensor::scalar(static_cast<bool>(value)));
    else
        io.setOutput(0, value);
}

}  // namespace graphstep
