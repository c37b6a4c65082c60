#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Trades channels for square blocks of pixels, or the reverse.
struct DepthSpace {
    static constexpr std::string_view family = "DepthSpace";
    static constexpr Category category = Category::Shape;

    enum class Direction { ToSpace, ToDepth };

    Direction direction = Direction::ToSpace;
    std::int64_t blockSize = 1;
    /// The deep side's channels are ordered by channel, then place in the block, instead of the other way round.
    bool channelsOutermost = false;
    Layout layout{"NCHW"};

    void infer(Inference& facts) const;
    Layout writtenLayout(const PortFacts&) const { return layout; }
    LayoutAnswer under(const LayoutQuestion& question) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    std::string summary(const PortFacts& ports) const;
    bool operator==(const DepthSpace&) const = default;
};

}  // namespace graphstep
