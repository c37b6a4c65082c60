#pragma once

#include "core/kernels/resize.h"
#include "core/ops/nn/window.h"

namespace graphstep {

// Operators that take parts of NHWC images.

/// Gives each window's pixels as the channels of one pixel.
struct ImagePatches : SlidingWindow {
    static constexpr std::string_view family = "ImagePatches";
    static constexpr Category category = Category::Shape;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    std::string summary(const PortFacts&) const { return windowText({}); }
    bool operator==(const ImagePatches&) const = default;
};

/// Resamples boxes to one size. Inputs: the images, the boxes (y1, x1, y2, x2) as fractions, and each box's image.
struct CropBoxes {
    static constexpr std::string_view family = "CropBoxes";
    static constexpr Category category = Category::Pooling;

    Operand size;
    kernels::Interpolation interpolation = kernels::Interpolation::Linear;
    double outsideValue = 0;

    void infer(Inference& facts) const;
    Layout writtenLayout(const PortFacts&) const { return Layout("NHWC"); }
    void run(Execution& io) const;
    bool operator==(const CropBoxes&) const = default;
};

/// Decodes an image file, held in a string or a list of bytes, to (height, width, channels). It has no kernel.
struct DecodeImage {
    static constexpr std::string_view family = "DecodeImage";
    static constexpr Category category = Category::Other;

    /// 0 takes the file's own.
    std::int64_t channels = 0;
    DType dtype = DType::UInt8;

    void infer(Inference& facts) const;
    bool operator==(const DecodeImage&) const = default;
};

}  // namespace graphstep
