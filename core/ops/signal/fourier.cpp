#include "core/ops/signal/fourier.h"

#include "core/kernels/copy.h"
#include "core/kernels/fourier.h"
#include "core/ops/layers.h"
#include "core/ops/math/elementwise.h"

#include <cmath>
#include <numbers>

namespace graphstep {
namespace {

Size singleSizeIn(Inference& facts, const Port& port) {
    facts.equate(port.count(), 1, "a length or axis is one number");
    const Sizes sizes = port.integers().value_or(Sizes());
    return sizes.size() == 1 ? sizes[0] : Size();
}

void requireSignalParts(Inference& facts, const Port& signal) {
    constexpr std::string_view reason = "the last axis holds a real part and perhaps an imaginary one";
    facts.requireAtMost(1, signal[-1], reason);
    facts.requireAtMost(signal[-1], 2, reason);
}

Size spectrumPoints(const Size& length, bool oneSided) {
    return oneSided ? floorDiv(length, 2) + 1 : length;
}

void deliverFourier(Execution& io, const Tensor& signal, const kernels::FourierOptions& options) {
    Tensor result = workspaceFor(io, DType::Float64, io.outputExtents());
    kernels::fourier(signal.cast(DType::Float64).view(), options, result.target());
    deliver(io, result);
}

}  // namespace

void Fourier::infer(Inference& facts) const {
    const Port input = facts.input(0);
    const Port output = facts.output();
    facts.sameType({input, output});
    const auto rank = facts.commonRank({input, output}, "the transform keeps the rank");
    if (!rank) return;
    const bool givesReals = inverse && oneSided;
    requireSignalParts(facts, input);
    facts.equate(output[-1], givesReals ? 1 : 2, givesReals ? "the signal is real" : "the result is complex");
    const auto chosen = singleSizeIn(facts, facts.operand(axis)).constant();
    if (!chosen) return;
    const int along = Axis(*chosen).resolve(*rank);
    if (along == *rank - 1) throw Error("the last axis holds the parts of a number, so it cannot be transformed");
    const Size points = length.present() ? singleSizeIn(facts, facts.operand(length))
                        : givesReals     ? 2 * (input[along] - 1)
                                         : input[along];
    facts.requireAtMost(1, points, "a transform needs a point");
    facts.equate(output[along], spectrumPoints(points, oneSided && !inverse),
                 oneSided && !inverse ? "half of the spectrum is kept" : "there is a result for each point");
    for (int other = 0; other < *rank - 1; ++other)
        if (other != along) facts.equate(output[other], input[other], "the other axes stay");
}

void Fourier::run(Execution& io) const {
    const int along = Axis(io.operand(axis).integers()[0]).resolve(io.input(0).rank());
    const std::int64_t points = inverse              ? io.outputExtents()[along]
                                : io.operand(length) ? io.operand(length).integers()[0]
                                                     : io.input(0).extents()[along];
    deliverFourier(io, io.input(0), {along, points, inverse, inverse && oneSided});
}

void ShortTimeFourier::infer(Inference& facts) const {
    const Port signal = facts.input(0);
    const Port window = facts.input(1);
    facts.sameType({signal, window, facts.output()});
    // Runtimes also take a real signal without its last axis.
    if (signal.rank().value_or(2) != 2) {
        facts.setRank(signal, 3, "a signal is (batch, samples, parts)");
        requireSignalParts(facts, signal);
    }
    facts.setRank(window, 1, "the window is a list");
    Size points = frameLength.present() ? singleSizeIn(facts, facts.operand(frameLength))
                  : window.present()    ? window[0]
                                        : signal[1];
    facts.equate(window[0], points, "the window is as long as a frame");
    if (!points.known()) points = window[0];
    const Size hop = singleSizeIn(facts, facts.operand(step));
    facts.requireAtMost(1, hop, "frames must advance");
    facts.requireAtMost(1, points, "a frame needs a sample");
    facts.requireAtMost(points, signal[1], "a frame must fit in the signal");
    facts.setShape(facts.output(),
                   {signal[0], floorDiv(signal[1] - points, hop) + 1, spectrumPoints(points, oneSided), 2},
                   "there is a complex spectrum for each whole frame");
}

void ShortTimeFourier::run(Execution& io) const {
    const Tensor signal = io.input(0).cast(DType::Float64);
    const std::int64_t samples = signal.extents()[1];
    const std::int64_t parts = signal.rank() == 3 ? signal.extents()[2] : 1;
    const std::int64_t points = io.operand(frameLength) ? io.operand(frameLength).integers()[0]
                                : io.input(1)           ? io.input(1).count()
                                                        : samples;
    const std::int64_t hop = std::min(io.operand(step).integers()[0], samples);
    const Extents extents{signal.extents()[0], io.outputExtents()[1], points, parts};
    Tensor frames = Tensor::allocate(DType::Float64, extents);
    kernels::stridedCopy(extents, signal.view(), {0, Ints{samples * parts, hop * parts, parts, 1}}, frames.target(),
                         {0, Ints{extents[1] * points * parts, points * parts, parts, 1}});
    if (io.input(1))
        frames =
            compute(Elementwise{BinaryFunction::Mul}, {frames, io.input(1).cast(DType::Float64).reshaped({points, 1})});
    deliverFourier(io, frames, {2, points});
}

void CosineWindow::infer(Inference& facts) const {
    facts.setType(facts.output(), dtype, "it is asked for this type");
    facts.setShape(facts.output(), {singleSizeIn(facts, facts.operand(size))}, "the window has the given size");
}

void CosineWindow::run(Execution& io) const {
    Tensor window = Tensor::zeros(DType::Float64, io.outputExtents());
    const auto period = static_cast<double>(periodic ? window.count() : window.count() - 1);
    double position = 0;
    for (double& value : window.writable<double>()) {
        const double angle = 2 * std::numbers::pi * position++ / period;
        for (int k = 0; k < coefficients.size(); ++k) value += coefficients[k] * std::cos(k * angle);
    }
    deliver(io, window);
}

void MelFilters::infer(Inference& facts) const {
    for (const Port& port : facts.inputs()) facts.equate(port.count(), 1, "each setting is one number");
    facts.setType(facts.output(), dtype, "it is asked for this type");
    facts.setShape(facts.output(),
                   {spectrumPoints(singleSizeIn(facts, facts.input(1)), true), singleSizeIn(facts, facts.input(0))},
                   "each filter weights each point of the half spectrum");
}

void MelFilters::run(Execution& io) const {
    Tensor weights = Tensor::zeros(DType::Float64, io.outputExtents());
    const std::int64_t points = weights.extents()[0];
    const std::int64_t filters = weights.extents()[1];
    const auto setting = [&](int index) { return io.input(index).reals()[0]; };
    const auto melOf = [](double hertz) { return 2595 * std::log10(1 + hertz / 700); };
    const double lowest = melOf(setting(3));
    const double spacing = (melOf(setting(4)) - lowest) / static_cast<double>(filters + 2);
    const auto corner = [&](std::int64_t index) {
        const double hertz = 700 * (std::pow(10, (lowest + spacing * static_cast<double>(index)) / 2595) - 1);
        const double point = std::floor((setting(1) + 1) * hertz / setting(2));
        if (std::isnan(point) || point < 0 || point >= static_cast<double>(points))
            throw Error("the frequencies must lie between 0 and half the sample rate");
        return static_cast<std::int64_t>(point);
    };
    for (std::int64_t filter = 0; filter < filters; ++filter) {
        const std::int64_t left = corner(filter);
        const std::int64_t peak = corner(filter + 1);
        const std::int64_t right = corner(filter + 2);
        for (std::int64_t point = left; point <= right; ++point) {
            const std::int64_t foot = point < peak ? left : right;
            weights.writable<double>()[point * filters + filter] =
                point == peak
                    ? 1
                    : static_cast<double>(std::abs(point - foot)) / static_cast<double>(std::abs(peak - foot));
        }
    }
    deliver(io, weights);
}

}  // namespace graphstep
