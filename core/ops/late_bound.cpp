#include "core/ops/late_bound.h"

#include "core/ops/rules.h"

namespace graphstep {

void LateBound::infer(Inference& facts) const {
    std::vector<Tensor> values;
    for (const Operand& setting : settings) {
        const Tensor* exact = facts.operand(setting).fact().exact();
        if (!exact) return;
        values.push_back(*exact);
    }
    make(values)->infer(facts);
}

void LateBound::run(Execution& io) const {
    std::vector<Tensor> values;
    values.reserve(settings.size());
    for (const Operand& setting : settings) values.push_back(io.operand(setting));
    make(values)->run(io);
}

}  // namespace graphstep
