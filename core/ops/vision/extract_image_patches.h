#pragma once

#include "core/ops/nn/window.h"

namespace graphstep {

/// Gives each window's pixels as the channels of one pixel.
struct ExtractImagePatches : SlidingWindow {
    static constexpr std::string_view family = "ExtractImagePatches";
    static constexpr Category category = Category::Shape;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    std::string summary(const PortFacts&) const { return windowText({}); }
    bool operator==(const ExtractImagePatches&) const = default;
};

}  // namespace graphstep
