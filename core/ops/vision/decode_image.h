#pragma once

#include "core/ops/operator.h"

namespace graphstep {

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
