#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// The end of a single-shot detector. Inputs: offsets (1, boxes, 4 or more), scores (1, boxes, classes) perhaps with
/// the background first, and anchors (boxes, 4); offsets and anchors are y, x, height and width. Outputs: the best
/// boxes as top, left, bottom and right, their classes, their scores, and how many there are. Zeros fill the rest.
struct DecodedDetections {
    static constexpr std::string_view family = "DecodedDetections";
    static constexpr Category category = Category::Other;

    /// Each offset is divided by its own.
    Reals divisors{1, 1, 1, 1};
    int classes = 1;
    int most = 0;
    /// Each box is listed under this many of its best classes.
    int classesOfBox = 1;
    float leastScore = 0;
    float overlap = 0.5;
    /// Boxes hide only those of their own class, and each class keeps at most `mostOfClass`.
    bool byClass = false;
    int mostOfClass = 100;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const DecodedDetections&) const = default;
};

}  // namespace graphstep
