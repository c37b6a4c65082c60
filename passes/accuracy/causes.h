#pragma once

#include "passes/accuracy/accuracy.h"

namespace graphstep {

/// The likely reason for a layer's own error.
struct Cause {
    enum class Kind {
        None,
        Unknown,
        Rounding,
        Overflow,
        Underflow,
        NarrowRange,
        WideRange,
        OutlierChannel,
        UnequalChannels,
        WrongScale,
        Weights,
        Mask
    };

    Kind kind = Kind::None;
    std::string sentence;

    /// For JSON, such as "narrow_range".
    std::string_view id() const;
};

Cause causeOf(const PairedLayer& layer);

}  // namespace graphstep
