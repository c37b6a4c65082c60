#include "core/ops/math/log_cumulative.h"

#include "core/ops/layers.h"
#include "core/ops/rules.h"

#include <cmath>

namespace graphstep {

void LogCumulativeSum::infer(Inference& facts) const {
    facts.sameType(facts.ports());
    facts.sameShape(facts.ports(), "each element gets a running result");
    if (const auto rank = facts.input(0).rank()) axis.resolve(*rank);
}

void LogCumulativeSum::run(Execution& io) const {
    const int at = axis.resolve(io.input(0).rank());
    const Extents lines = asLines(io.input(0), at, at + 1).extents();
    Reals values = io.input(0).reals();
    for (std::int64_t index = 0; index < std::ssize(values); ++index) {
        if (index / lines[2] % lines[1] == 0) continue;
        const double before = values[index - lines[2]];
        double& own = values[index];
        // Equal infinities have no difference.
        own = std::isnan(before)
                  ? before
                  : std::max(own, before) + std::log1p(std::exp(own == before ? 0 : -std::abs(own - before)));
    }
    deliver(io, Tensor::list(values));
}

}  // namespace graphstep
