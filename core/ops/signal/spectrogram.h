#pragma once

#include "core/ops/operator.h"

namespace graphstep {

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

}  // namespace graphstep
