#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Repeats the pixels of the first image `scale` times, those of the others until they are as large, and joins them.
struct NearestUpsampling {
    static constexpr std::string_view family = "NearestUpsampling";
    static constexpr Category category = Category::Layer;

    std::int64_t scale = 1;
    /// Adds the images, instead of listing their channels.
    bool adds = false;

    void infer(Inference& facts) const;
    void lower(Lowering& lowering) const;
    Layout writtenLayout(const PortFacts&) const { return Layout("NCHW"); }
    bool operator==(const NearestUpsampling&) const = default;
};

/// Resamples input 0 bilinearly to the height and width of input 1.
struct ResizeLike {
    static constexpr std::string_view family = "ResizeLike";
    static constexpr Category category = Category::Layer;

    bool alignsCorners = true;

    void infer(Inference& facts) const;
    void lower(Lowering& lowering) const;
    Layout writtenLayout(const PortFacts&) const { return Layout("NCHW"); }
    bool operator==(const ResizeLike&) const = default;
};

}  // namespace graphstep
