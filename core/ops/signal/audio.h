#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Reads a WAV file of 16-bit samples, held in one string. Gives (samples, channels) from -1 to 1, and the sample rate.
struct DecodeWave {
    static constexpr std::string_view family = "DecodeWave";
    static constexpr Category category = Category::Other;

    /// -1 takes the file's own. Missing channels repeat the last one, and missing samples are 0.
    std::int64_t channels = -1;
    std::int64_t samples = -1;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const DecodeWave&) const = default;
};

/// From (samples, channels) to the magnitudes (channels, frames, frequencies). Each frame is weighted by a Hann window
/// and padded to a power of two.
struct Spectrogram {
    static constexpr std::string_view family = "Spectrogram";
    static constexpr Category category = Category::Arithmetic;

    std::int64_t window = 0;
    std::int64_t stride = 0;
    bool squared = false;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    std::string summary(const PortFacts& ports) const;
    bool operator==(const Spectrogram&) const = default;
};

/// Mel-frequency cepstral coefficients of a squared Spectrogram. Input 1 is the sample rate.
struct MelCepstrum {
    static constexpr std::string_view family = "MelCepstrum";
    static constexpr Category category = Category::Arithmetic;

    double lowestHertz = 20;
    double highestHertz = 4000;
    std::int64_t filters = 40;
    std::int64_t coefficients = 13;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const MelCepstrum&) const = default;
};

}  // namespace graphstep
