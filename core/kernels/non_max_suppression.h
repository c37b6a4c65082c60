#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace graphstep::kernels {

struct NmsOptions {
    std::int64_t maxBoxes = 0;
    /// A box is dropped if its intersection over union with a box that is kept is above this.
    float iouThreshold = 0;
    /// Only scores above this count.
    float scoreThreshold = 0;
    /// Boxes are center and size, not two opposite corners.
    bool centered = false;
    /// Soft-NMS, if positive: each box that is kept scales the others' scores by exp(-iou² / (2 sigma)).
    float sigma = 0;
    /// If there is one for each box, a box affects only those of its own class.
    std::span<const double> classes;
};

struct KeptBox {
    std::int64_t index = 0;
    float score = 0;
};

/// Greedy non-maximum suppression over boxes of four numbers each. The highest score comes first, and of equal scores
/// the earlier box.
std::vector<KeptBox> nonMaxSuppression(const float* boxes, std::span<const float> scores, const NmsOptions& options);

}  // namespace graphstep::kernels
