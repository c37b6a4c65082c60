#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Reads a WAV file of 16-bit samples, held in one string. Gives (samples, channels) from -1 to 1, and the sample rate.
struct DecodeWav {
    static constexpr std::string_view family = "DecodeWav";
    static constexpr Category category = Category::Other;

    /// -1 takes the file's own. Missing channels repeat the last one, and missing samples are 0.
    std::int64_t channels = -1;
    std::int64_t samples = -1;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const DecodeWav&) const = default;
};

}  // namespace graphstep
