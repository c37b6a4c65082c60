#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Mel-frequency cepstral coefficients of a squared Spectrogram. Input 1 is the sample rate.
struct Mfcc {
    static constexpr std::string_view family = "Mfcc";
    static constexpr Category category = Category::Arithmetic;

    double lowestHertz = 20;
    double highestHertz = 4000;
    std::int64_t filters = 40;
    std::int64_t coefficients = 13;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const Mfcc&) const = default;
};

}  // namespace graphstep
