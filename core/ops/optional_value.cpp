#include "core/ops/optional_value.h"

#include "core/ops/rules.h"

namespace graphstep {
namespace {

/// At run time, an empty optional is a sequence of no type, which nothing else makes.
bool holdsElement(const Tensor& value) {
    return value && !(value.isSequence() && value.dtype() == DType::Unknown);
}

}  // namespace

void OptionalValue::infer(Inference& facts) const {
    if (action == Action::Test)
        facts.assign(facts.output(), Fact::of(DType::Bool, {}), "it answers yes or no");
    else
        facts.assign(facts.output(), facts.input(0).fact(), "it passes its element on");
}

void OptionalValue::run(Execution& io) const {
    const Tensor& value = io.input(0);
    if (action == Action::Open && !holdsElement(value)) throw Error("the optional value is empty");
    if (action == Action::Test)
        io.setOutput(0, Tensor::scalar(holdsElement(value)));
    else
        io.setOutput(0, value ? value : Tensor::sequence(DType::Unknown, {}));
}

}  // namespace graphstep
