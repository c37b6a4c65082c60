#include "core/ops/signal/dft.h"

#include "core/kernels/copy.h"
#include "core/kernels/fourier.h"
#include "core/ops/layers.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/movement.h"

namespace graphstep {
namespace {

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

void Dft::infer(Inference& facts) const {
    const Port input = facts.input(0);
    const Port output = facts.output();
    facts.sameType({input, output});
    const auto rank = facts.commonRank({input, output}, "the transform keeps the rank");
    if (!rank) return;
    const bool givesReals = inverse && oneSided;
    requireSignalParts(facts, input);
    facts.equate(output[-1], givesReals ? 1 : 2, givesReals ? "the signal is real" : "the result is complex");
    const auto chosen = soleInteger(facts.operand(axis), "the axis").constant();
    if (!chosen) return;
    const int along = Axis(*chosen).resolve(*rank);
    if (along == *rank - 1) throw Error("the last axis holds the parts of a number, so it cannot be transformed");
    const Size points = length.present() ? soleInteger(facts.operand(length), "the length")
                        : givesReals     ? 2 * (input[along] - 1)
                                         : input[along];
    facts.requireAtMost(1, points, "the transform's length must be positive");
    facts.equate(output[along], spectrumPoints(points, oneSided && !inverse),
                 oneSided && !inverse ? "half of the spectrum is kept" : "there is a result for each point");
    for (int other = 0; other < *rank - 1; ++other)
        if (other != along) facts.equate(output[other], input[other], "the other axes stay");
}

void Dft::run(Execution& io) const {
    const int along = Axis(io.operand(axis).integers()[0]).resolve(io.input(0).rank());
    const std::int64_t points = inverse              ? io.outputExtents()[along]
                                : io.operand(length) ? io.operand(length).integers()[0]
                                                     : io.input(0).extents()[along];
    deliverFourier(io, io.input(0), {along, points, inverse, inverse && oneSided});
}

void Stft::infer(Inference& facts) const {
    const Port signal = facts.input(0);
    const Port window = facts.input(1);
    facts.sameType({signal, window, facts.output()});
    // Runtimes also take a real signal without its last axis.
    if (signal.rank().value_or(2) != 2) {
        facts.setRank(signal, 3, "a signal is (batch, samples, parts)");
        requireSignalParts(facts, signal);
    }
    facts.setRank(window, 1, "the window is a list");
    Size points = frameLength.present() ? soleInteger(facts.operand(frameLength), "the frame length")
                  : window.present()    ? window[0]
                                        : signal[1];
    facts.equate(window[0], points, "the window is as long as a frame");
    if (!points.known()) points = window[0];
    const Size hop = soleInteger(facts.operand(step), "the frame step");
    facts.requireAtMost(1, hop, "the frame step must be positive");
    facts.requireAtMost(1, points, "the frame length must be positive");
    facts.requireAtMost(points, signal[1], "a frame must fit in the signal");
    facts.setShape(facts.output(),
                   {signal[0], floorDiv(signal[1] - points, hop) + 1, spectrumPoints(points, oneSided), 2},
                   "there is a complex spectrum for each whole frame");
}

void Stft::run(Execution& io) const {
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

}  // namespace graphstep
