#include "core/ops/signal/mfcc.h"

#include "core/ops/layers.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/math/matmul.h"
#include "core/ops/math/unary.h"

#include <cmath>
#include <numbers>

namespace graphstep {
namespace {

/// (frequencies, filters): each frequency is shared between the two filters whose peaks lie around it.
Tensor melWeights(const Mfcc& op, std::int64_t frequencies, double rate) {
    const auto melOf = [](double hertz) { return 1127 * std::log1p(hertz / 700); };
    const double spacing = rate / 2 / static_cast<double>(frequencies - 1);
    if (!(rate > 0) || frequencies < 2 || std::floor(op.highestHertz / spacing) >= static_cast<double>(frequencies))
        throw Error("the spectrogram does not reach {} Hz at a sample rate of {}", op.highestHertz, rate);
    const double lowest = melOf(op.lowestHertz);
    const double peakDistance = (melOf(op.highestHertz) - lowest) / static_cast<double>(op.filters + 1);
    Tensor weights = Tensor::zeros(DType::Float64, {frequencies, op.filters});
    const auto last = static_cast<std::int64_t>(op.highestHertz / spacing);
    for (auto point = static_cast<std::int64_t>(1.5 + op.lowestHertz / spacing); point <= last; ++point) {
        const double position = (melOf(static_cast<double>(point) * spacing) - lowest) / peakDistance - 1;
        for (std::int64_t filter = 0; filter < op.filters; ++filter)
            weights.writable<double>()[point * op.filters + filter] =
                std::max(0.0, 1 - std::abs(position - static_cast<double>(filter)));
    }
    return weights;
}

/// (filters, coefficients)
Tensor dctMatrix(const Mfcc& op) {
    Tensor basis = Tensor::allocate(DType::Float64, {op.filters, op.coefficients});
    const auto count = static_cast<double>(op.filters);
    auto next = basis.writable<double>().begin();
    for (std::int64_t filter = 0; filter < op.filters; ++filter)
        for (std::int64_t k = 0; k < op.coefficients; ++k)
            *next++ = std::sqrt(2 / count) *
                      std::cos(std::numbers::pi / count * static_cast<double>(k) * (static_cast<double>(filter) + 0.5));
    return basis;
}

}  // namespace

void Mfcc::infer(Inference& facts) const {
    constexpr std::int64_t maxFilters = 1 << 14;
    if (filters > maxFilters) throw Error("it has {} filters; the limit is {}", filters, maxFilters);
    if (coefficients < 1 || coefficients > filters)
        throw Error("{} filters cannot give {} coefficients", filters, coefficients);
    if (!(lowestHertz >= 0 && lowestHertz < highestHertz))
        throw Error("there are no frequencies from {} to {} Hz", lowestHertz, highestHertz);
    const Port spectra = facts.input(0);
    facts.sameType({spectra, facts.output()});
    facts.setRank(spectra, 3, "a spectrogram is channels by frames by frequencies");
    facts.equate(facts.input(1).count(), 1, "the sample rate is one number");
    facts.setShape(facts.output(), {spectra[0], spectra[1], coefficients}, "each frame has its coefficients");
}

void Mfcc::run(Execution& io) const {
    constexpr double minEnergy = 1e-12;
    const Tensor magnitudes = compute(Unary{UnaryFunction::Sqrt}, {io.input(0).cast(DType::Float64)});
    const Tensor energies =
        compute(MatMul{}, {magnitudes, melWeights(*this, magnitudes.extents()[2], io.input(1).reals()[0])});
    const Tensor floored = compute(Elementwise{.function = BinaryFunction::Max, .scalar = minEnergy}, {energies});
    deliver(io, compute(MatMul{}, {compute(Unary{UnaryFunction::Log}, {floored}), dctMatrix(*this)}));
}

}  // namespace graphstep
