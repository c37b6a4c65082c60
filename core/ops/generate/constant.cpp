#include "core/ops/generate/constant.h"

#include "core/ops/rules.h"

namespace graphstep {

void Constant::infer(Inference& facts) const {
    facts.assign(facts.output(), factOfWeight(*value), "it is a constant");
}

void Constant::run(Execution& io) const {
    io.setOutput(0, value->load());
}

Fact factOfWeight(const Weight& weight) {
    // Floats that shapes depend on are short lists, such as scales. Reading more would touch every bias in the file.
    constexpr std::int64_t longestFloatList = 16;
    const Tensor small = weight.loadIfSmall(isFloat(weight.dtype) ? longestFloatList : maxFoldedElements);
    return small ? Fact::of(small) : Fact::of(weight.dtype, weight.extents);
}

}  // namespace graphstep
