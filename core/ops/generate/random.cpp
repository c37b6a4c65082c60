#include "core/ops/generate/random.h"

#include "core/ops/pointwise.h"

#include <cmath>
#include <numbers>

namespace graphstep {
namespace {

/// SplitMix64. The standard library's distributions differ between implementations.
class SeededDraws {
public:
    explicit SeededDraws(std::int64_t seed) : m_state(seed) {}

    /// In [0, 1), and exact as a float, which therefore cannot round up to 1.
    double uniform() {
        std::uint64_t bits = m_state += 0x9E3779B97F4A7C15;
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
        return static_cast<double>(bits >> 40) * 0x1p-24;
    }
    double normal() {
        const double radius = std::sqrt(-2 * std::log(1 - uniform()));
        return radius * std::cos(2 * std::numbers::pi * uniform());
    }

private:
    std::uint64_t m_state;
};

}  // namespace

void Random::infer(Inference& facts) const {
    const Port output = facts.output();
    if (dtype == DType::Unknown) facts.sameType({facts.input(0), output});
    facts.setType(output, dtype, "it draws numbers of this type");
    if (!shape.present())
        facts.sameShape({facts.input(0), output}, "it draws a number for each element");
    else if (const auto sizes = facts.operand(shape).integers())
        facts.setShape(output, *sizes, "it draws a tensor of this shape");
}

void Random::run(Execution& io) const {
    SeededDraws draws(seed);
    Tensor result = Tensor::allocate(DType::Float64, io.outputExtents());
    const auto values = result.writable<double>();
    if (distribution == Distribution::Bernoulli)
        std::ranges::transform(io.input(0).reals(), values.begin(),
                               [&](double chance) { return draws.uniform() < chance; });
    else if (distribution == Distribution::Normal)
        std::ranges::generate(values, [&] { return first + second * draws.normal(); });
    else
        std::ranges::generate(values, [&] { return first + (second - first) * draws.uniform(); });
    io.setOutput(0, result.cast(io.outputType()));
}

void Multinomial::infer(Inference& facts) const {
    const Port input = facts.input(0);
    facts.setType(facts.output(), dtype, "it draws classes of this type");
    facts.setRank(input, 2, "it takes a row of scores for each item");
    facts.requireAtMost(1, input[1], "there must be a class to draw");
    facts.setShape(facts.output(), {input[0], samples}, "it draws this many classes for each row");
}

void Multinomial::run(Execution& io) const {
    SeededDraws draws(seed);
    Reals scores = io.input(0).reals();
    const std::int64_t classes = io.input(0).extents()[1];
    Tensor result = Tensor::allocate(DType::Int64, io.outputExtents());
    auto drawn = result.writable<std::int64_t>().begin();
    for (std::size_t start = 0; start < scores.size(); start += classes) {
        const auto row = std::span(scores).subspan(start, classes);
        const double largest = std::ranges::max(row);
        double total = 0;
        for (double& score : row) score = total += std::exp(score - largest);
        if (!std::isfinite(total)) throw Error("the scores of row {} give no probabilities", start / classes);
        for (std::int64_t sample = 0; sample < samples; ++sample)
            *drawn++ = std::ranges::upper_bound(row, draws.uniform() * total) - row.begin();
    }
    io.setOutput(0, result.cast(dtype));
}

}  // namespace graphstep
