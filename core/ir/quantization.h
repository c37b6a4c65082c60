#pragma once

#include "core/ir/layout.h"
#include "core/ir/tensor.h"

#include <memory>

namespace graphstep {

/// What a tensor's quantized values stand for: (value - zero point) × scale.
struct Quantization {
    Tensor scale;
    Tensor zeroPoint;  ///< None stands for 0.
    Axis axis;         ///< Along which the scales lie, if there are several.
    std::int64_t blockSize = 0;

    bool operator==(const Quantization&) const = default;
};

using QuantizationPtr = std::shared_ptr<const Quantization>;

/// The form that a Value holds: a float32 list of scales, and an int64 list of zero points that has one entry if all
/// are equal. Null without scales. A damaged file must still open, so nothing is checked.
QuantizationPtr makeQuantization(const Reals& scales, Ints zeroPoints, Axis axis);
/// Throws Error unless there is one zero point, or one for each scale.
void requireMatchingCounts(const Quantization& quantization);

/// Either may be null.
bool sameQuantization(const QuantizationPtr& first, const QuantizationPtr& second);
/// As sameQuantization(), but the axes may differ.
bool sameScales(const QuantizationPtr& first, const QuantizationPtr& second);
/// For the tensor after a change of its layout. Null if the scales' axis is split into blocks.
QuantizationPtr relaidQuantization(const QuantizationPtr& quantization, const LayoutChange& change);

/// Such as "0.5" or "0.5, 0.25", with the digits that read back as the same float32. Cut after `most` entries.
std::string scaleText(const Quantization& quantization, std::size_t most = SIZE_MAX);
std::string zeroPointText(const Quantization& quantization, std::size_t most = SIZE_MAX);

}  // namespace graphstep
