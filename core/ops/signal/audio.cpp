#include "core/ops/signal/audio.h"

#include "core/kernels/copy.h"
#include "core/ops/layers.h"
#include "core/ops/math/complex.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/math/matmul.h"
#include "core/ops/movement.h"
#include "core/ops/signal/fourier.h"

#include <bit>
#include <cmath>
#include <numbers>

namespace graphstep {
namespace {

struct Recording {
    std::int64_t channels = 0;
    std::int64_t rate = 0;
    std::string_view samples;
};

std::int64_t littleEndianAt(std::string_view bytes, std::size_t offset, std::size_t width) {
    if (offset + width > bytes.size()) throw Error("the WAV data is cut short");
    std::int64_t number = 0;
    while (width-- > 0) number = number * 256 + static_cast<unsigned char>(bytes[offset + width]);
    return number;
}

Recording recordingIn(std::string_view file) {
    if (file.size() < 12 || !file.starts_with("RIFF") || file.substr(8, 4) != "WAVE")
        throw Error("its input is not a WAV file");
    Recording recording;
    for (file.remove_prefix(12); !file.empty();) {
        const std::size_t size = littleEndianAt(file, 4, 4);
        const std::string_view chunk = file.substr(8, size);
        if (file.starts_with("fmt ")) {
            if (littleEndianAt(chunk, 0, 2) != 1 || littleEndianAt(chunk, 14, 2) != 16)
                throw Error("the WAV data is not 16-bit PCM");
            recording = {littleEndianAt(chunk, 2, 2), littleEndianAt(chunk, 4, 4)};
        } else if (file.starts_with("data") && recording.channels > 0) {
            if (chunk.size() < size) throw Error("the WAV data is cut short");
            recording.samples = chunk;
            return recording;
        }
        file.remove_prefix(std::min(file.size(), 8 + size + size % 2));
    }
    throw Error("the WAV data has no samples");
}

std::int64_t paddedWindow(const Spectrogram& op) {
    return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(op.window)));
}

/// (frequencies, filters): each frequency is shared between the two filters whose peaks lie around it.
Tensor melShares(const MelCepstrum& op, std::int64_t frequencies, double rate) {
    const auto melOf = [](double hertz) { return 1127 * std::log1p(hertz / 700); };
    const double spacing = rate / 2 / static_cast<double>(frequencies - 1);
    if (!(rate > 0) || frequencies < 2 || std::floor(op.highestHertz / spacing) >= static_cast<double>(frequencies))
        throw Error("the spectrogram does not reach {} Hz at a sample rate of {}", op.highestHertz, rate);
    const double lowest = melOf(op.lowestHertz);
    const double peakDistance = (melOf(op.highestHertz) - lowest) / static_cast<double>(op.filters + 1);
    Tensor shares = Tensor::zeros(DType::Float64, {frequencies, op.filters});
    const auto last = static_cast<std::int64_t>(op.highestHertz / spacing);
    for (auto point = static_cast<std::int64_t>(1.5 + op.lowestHertz / spacing); point <= last; ++point) {
        const double position = (melOf(static_cast<double>(point) * spacing) - lowest) / peakDistance - 1;
        for (std::int64_t filter = 0; filter < op.filters; ++filter)
            shares.writable<double>()[point * op.filters + filter] =
                std::max(0.0, 1 - std::abs(position - static_cast<double>(filter)));
    }
    return shares;
}

/// (filters, coefficients)
Tensor cosineBasis(const MelCepstrum& op) {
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

void DecodeWave::infer(Inference& facts) const {
    if (channels < -1 || samples < -1) throw Error("it cannot give {} samples of {} channels", samples, channels);
    facts.setType(facts.input(0), DType::String, "a file's contents are a string");
    facts.setType(facts.output(0), DType::Float32, "samples are reals");
    facts.setShape(facts.output(0),
                   {samples < 0 ? facts.dataDependent("samples") : samples,
                    channels < 0 ? facts.dataDependent("channels", 1) : channels},
                   "audio is samples by channels");
    facts.setType(facts.output(1), DType::Int32, "the sample rate is an integer");
    facts.setShape(facts.output(1), {}, "the sample rate is one number");
}

void DecodeWave::run(Execution& io) const {
    const Tensor file = requireOneElement(io.input(0), "the file");
    const Recording recording = recordingIn(file.strings()[0]);
    const std::int64_t recorded = std::ssize(recording.samples) / (2 * recording.channels);
    Tensor audio =
        Tensor::zeros(DType::Float32, {samples < 0 ? recorded : samples, channels < 0 ? recording.channels : channels});
    auto next = audio.writable<float>().begin();
    for (std::int64_t sample = 0; sample < std::min(recorded, audio.extents()[0]); ++sample) {
        for (std::int64_t channel = 0; channel < audio.extents()[1]; ++channel) {
            const std::int64_t index = sample * recording.channels + std::min(channel, recording.channels - 1);
            *next++ =
                static_cast<float>(static_cast<std::int16_t>(littleEndianAt(recording.samples, 2 * index, 2))) / 32768;
        }
    }
    io.setOutput(0, audio);
    io.setOutput(1, Tensor::scalar(static_cast<std::int32_t>(recording.rate)));
}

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

void MelCepstrum::infer(Inference& facts) const {
    constexpr std::int64_t mostFilters = 1 << 14;
    if (filters > mostFilters) throw Error("it has {} filters; the limit is {}", filters, mostFilters);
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

void MelCepstrum::run(Execution& io) const {
    constexpr double leastEnergy = 1e-12;
    const Tensor magnitudes = compute(Unary{UnaryFunction::Sqrt}, {io.input(0).cast(DType::Float64)});
    const Tensor energies =
        compute(MatMul{}, {magnitudes, melShares(*this, magnitudes.extents()[2], io.input(1).reals()[0])});
    const Tensor floored = compute(Elementwise{.function = BinaryFunction::Max, .scalar = leastEnergy}, {energies});
    deliver(io, compute(MatMul{}, {compute(Unary{UnaryFunction::Log}, {floored}), cosineBasis(*this)}));
}

}  // namespace graphstep
