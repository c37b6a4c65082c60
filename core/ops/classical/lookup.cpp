#include "core/ops/classical/lookup.h"

#include "core/ops/index/gather.h"
#include "core/ops/math/reduce.h"
#include "core/ops/pointwise.h"
#include "core/ops/rules.h"
#include "core/ops/term.h"

#include <cmath>
#include <map>

namespace graphstep {
namespace {

/// The place of each element among the keys, or their number if it is none of them.
template <class Keys>
Ints placesAmong(const Keys& keys, const Keys& elements) {
    std::map<typename Keys::value_type, std::int64_t> places;
    for (std::int64_t place = 0; const auto& key : keys) places.emplace(key, place++);
    Ints found;
    for (const auto& element : elements)
        found.push_back(places.contains(element) ? places.at(element) : std::ssize(keys));
    return found;
}

/// As keys, all NaNs are one and so are both zeros.
Ints exactKeysOf(const Tensor& numbers) {
    if (!isFloat(numbers.dtype())) return numbers.integers();
    Ints keys;
    for (const double number : numbers.reals())
        keys.push_back(std::isnan(number) ? -1 : std::bit_cast<std::int64_t>(number + 0.0));
    return keys;
}

}  // namespace

void Lookup::infer(Inference& facts) const {
    if (!keys || !values || values.count() != keys.count() + 1) throw Error("it needs one value for each key");
    facts.setType(facts.input(0), keys.dtype(), "the elements have the type of the keys");
    facts.setType(facts.output(), values.dtype(), "it gives its values");
    facts.sameShape({facts.input(0), facts.output()}, elementByElement);
}

LayoutAnswer Lookup::under(const LayoutQuestion& question) const {
    return question.allPortsFollow(makeOperator(*this), worksOnEachElement);
}

void Lookup::lower(Lowering& lowering) const {
    if (keys.dtype() == DType::String) return;
    if (refusesOthers) lowering.differsWhere("an element is none of the keys");
    const Term x = Term(lowering, lowering.input(0)).unsqueeze({-1});
    const Term known = x.constant(keys);
    Term matches = equal(x, known);
    if (isFloat(keys.dtype()))
        matches = matches.apply(BinaryFunction::Or, x.apply(UnaryFunction::IsNaN) & known.apply(UnaryFunction::IsNaN));
    const Term orOther = concat({matches.cast(DType::Float32), x.filled(x.sizes(), x.scalar(1, DType::Float32))}, -1);
    lowering.setOutput(0, x.constant(values).gather(0, x.add(ArgReduce{true, Axis(-1), false}, {orOther})).id());
}

void Lookup::run(Execution& io) const {
    const Tensor& elements = io.input(0);
    const Ints places = keys.dtype() == DType::String ? placesAmong(keys.strings(), elements.strings())
                                                      : placesAmong(exactKeysOf(keys), exactKeysOf(elements));
    if (refusesOthers && std::ranges::count(places, keys.count()) > 0)
        throw Error("an element is none of its categories");
    io.setOutput(0, compute(Gather{}, {values, Tensor::of(elements.extents(), places)}));
}

std::string Lookup::summary(const PortFacts&) const {
    return fmt::format("{} keys", keys.count());
}

}  // namespace graphstep
