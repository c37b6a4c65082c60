#include "core/ops/signal/spectrogram.h"

#include "core/kernels/copy.h"
#include "core/ops/layers.h"
#include "core/ops/math/complex.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/math/unary.h"
#include "core/ops/movement.h"
#include "core/ops/signal/cosine_window.h"

#include <bit>

namespace graphstep {
namespace {

std::int64_t paddedWindow(const Spectrogram& op) {
    return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(op.window)));
}

}  // namespace

void Spectrogram::infer(Inference& facts) const {
    if (window < 2 || window > INT32_MAX || stride < 1)
        throw Error("it cannot take a window of {} every {} samples", window, stride);
    const Port audio = facts.input(0);
    facts.sameType(facts.ports());
    facts.setRank(audio, 2, "audio is samples by channels");
    Size frames = floorDiv(audio[0] - window, stride) + 1;
    if (isAtMost(0, frames.dim()) != true) frames = max(frames, 0);
    facts.setShape(facts.output(), {audio[1], frames, paddedWindow(*this) / 2 + 1},
                   "each whole frame of each channel has half a spectrum");
}

void Spectrogram::run(Execution& io) const {
    const Tensor signal = transposed(io.input(0), {1, 0}).cast(DType::Float64);
    const Extents box{signal.extents()[0], io.outputExtents()[1], window};
    Tensor frames = Tensor::allocate(DType::Float64, box);
    kernels::stridedCopy(box, signal.view(), {0, Ints{signal.extents()[1], box[1] > 1 ? stride : 0, 1}},
                         frames.target(), {0, stridesOf(box)});
    const Tensor hann = compute(CosineWindow{{0.5, -0.5}, Operand(Ints{window}), true, DType::Float64}, {});
    const Tensor spectra = compute(ComplexFourier{.lengths = Operand(Ints{paddedWindow(*this)})},
                                   {compute(Elementwise{BinaryFunction::Mul}, {frames, hann})});
    const Tensor magnitudes = compute(ComplexPart{ComplexPart::Part::Magnitude}, {spectra});
    deliver(io, squared ? compute(Unary{UnaryFunction::Square}, {magnitudes}) : magnitudes);
}

std::string Spectrogram::summary(const PortFacts&) const {
    return fmt::format("{} /{}", window, stride);
}

}  // namespace graphstep
