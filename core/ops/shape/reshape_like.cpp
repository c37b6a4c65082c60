#include "core/ops/shape/reshape_like.h"

#include "core/ops/lowering.h"
#include "core/ops/rules.h"

namespace graphstep {
namespace {

std::span<const Size> rangeOfAxes(const Sizes& dims, std::optional<std::int64_t> begin,
                                  std::optional<std::int64_t> end) {
    const auto place = [&](std::int64_t bound) { return bound < 0 ? bound + std::ssize(dims) : bound; };
    const std::int64_t first = place(begin.value_or(0));
    const std::int64_t last = place(end.value_or(std::ssize(dims)));
    if (first < 0 || (first >= last && (begin || end)) || last > std::ssize(dims))
        throw Error("a tensor of {} axes has none from {} up to {}", dims.size(), first, last);
    return std::span(dims).subspan(first, last - first);
}

}  // namespace

void ReshapeLike::infer(Inference& facts) const {
    facts.sameType({facts.input(0), facts.output()});
    if (*this == ReshapeLike())
        facts.sameShape({facts.input(1), facts.output()}, "the result is shaped like the second input");
    if (!facts.input(0).rank() || !facts.input(1).rank()) return;
    const Sizes own = facts.input(0).dims();
    const Sizes other = facts.input(1).dims();
    const auto replaced = rangeOfAxes(own, begin, end);
    const auto taken = rangeOfAxes(other, likeBegin, likeEnd);
    facts.equate(product(replaced), product(taken), "reshaping keeps the number of elements");
    Sizes dims(own.data(), replaced.data());
    dims.insert(dims.end(), taken.begin(), taken.end());
    dims.insert(dims.end(), replaced.data() + replaced.size(), own.data() + own.size());
    facts.setShape(facts.output(), dims, "some axes are taken from the other input");
}

void ReshapeLike::lower(Lowering& lowering) const {
    if (const auto& shape = lowering.ports().output().shape)
        lowering.setOutput(0, lowering.reshape(lowering.input(0), *shape));
}

void ReshapeLike::run(Execution& io) const {
    io.setOutput(0, io.input(0).reshaped(io.outputExtents()));
}

}  // namespace graphstep
