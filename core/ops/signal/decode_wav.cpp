#include "core/ops/signal/decode_wav.h"

#include "core/ops/movement.h"

namespace graphstep {
namespace {

struct WavData {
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

WavData parseWav(std::string_view file) {
    if (file.size() < 12 || !file.starts_with("RIFF") || file.substr(8, 4) != "WAVE")
        throw Error("its input is not a WAV file");
    WavData wav;
    for (file.remove_prefix(12); !file.empty();) {
        const std::size_t size = littleEndianAt(file, 4, 4);
        const std::string_view chunk = file.substr(8, size);
        if (file.starts_with("fmt ")) {
            if (littleEndianAt(chunk, 0, 2) != 1 || littleEndianAt(chunk, 14, 2) != 16)
                throw Error("the WAV data is not 16-bit PCM");
            wav = {littleEndianAt(chunk, 2, 2), littleEndianAt(chunk, 4, 4)};
        } else if (file.starts_with("data") && wav.channels > 0) {
            if (chunk.size() < size) throw Error("the WAV data is cut short");
            wav.samples = chunk;
            return wav;
        }
        file.remove_prefix(std::min(file.size(), 8 + size + size % 2));
    }
    throw Error("the WAV data has no samples");
}

}  // namespace

void DecodeWav::infer(Inference& facts) const {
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

void DecodeWav::run(Execution& io) const {
    const Tensor file = requireOneElement(io.input(0), "the file");
    const WavData wav = parseWav(file.strings()[0]);
    const std::int64_t recorded = std::ssize(wav.samples) / (2 * wav.channels);
    Tensor audio =
        Tensor::zeros(DType::Float32, {samples < 0 ? recorded : samples, channels < 0 ? wav.channels : channels});
    auto next = audio.writable<float>().begin();
    for (std::int64_t sample = 0; sample < std::min(recorded, audio.extents()[0]); ++sample) {
        for (std::int64_t channel = 0; channel < audio.extents()[1]; ++channel) {
            const std::int64_t index = sample * wav.channels + std::min(channel, wav.channels - 1);
            *next++ = static_cast<float>(static_cast<std::int16_t>(littleEndianAt(wav.samples, 2 * index, 2))) / 32768;
        }
    }
    io.setOutput(0, audio);
    io.setOutput(1, Tensor::scalar(static_cast<std::int32_t>(wav.rate)));
}

}  // namespace graphstep
