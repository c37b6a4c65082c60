#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Decodes the boxes of a single-shot detector (SSD) and applies non-maximum suppression.
/// Inputs: offsets (1, boxes, 4 or more), scores (1, boxes, classes) perhaps with
/// the background first, and anchors (boxes, 4); offsets and anchors are y, x, height and width. Outputs: the best
/// boxes as top, left, bottom and right, their classes, their scores, and how many there are. Zeros fill the rest.
struct DetectionPostProcess {
    static constexpr std::string_view family = "DetectionPostProcess";
    static constexpr Category category = Category::Other;

    /// One for each of the four offsets.
    Reals divisors{1, 1, 1, 1};
    int classes = 1;
    int maxBoxes = 0;
    /// Each box is listed under this many of its best classes.
    int maxClassesPerBox = 1;
    float scoreThreshold = 0;
    float iouThreshold = 0.5;
    /// Boxes suppress only those of their own class, and each class keeps at most `maxBoxesPerClass`.
    bool perClass = false;
    int maxBoxesPerClass = 100;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const DetectionPostProcess&) const = default;
};

}  // namespace graphstep
