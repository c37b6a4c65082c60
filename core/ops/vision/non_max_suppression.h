#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Picks boxes (input 0) by falling score (input 1), leaving out those that overlap a better one of their class.
/// Each row of the result is a batch index, a class and a box.
struct NonMaxSuppression {
    static constexpr std::string_view family = "NonMaxSuppression";
    static constexpr Category category = Category::Arithmetic;

    /// Absent means 0, so that no box is kept.
    Operand maxBoxesPerClass;
    Operand iouThreshold;
    Operand scoreThreshold;
    /// Boxes are center and size, not two opposite corners.
    bool centered = false;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const NonMaxSuppression&) const = default;
};

/// Non-maximum suppression for one image and one class: boxes are (box, 4), and scores a list. The outputs are the
/// positions of the boxes kept, then their scores if `givesScores`, then their number.
struct SingleClassNms {
    static constexpr std::string_view family = "SingleClassNms";
    static constexpr Category category = Category::Arithmetic;

    Operand maxBoxes;
    Operand iouThreshold;
    Operand scoreThreshold;
    /// If positive, an overlap lowers a box's score by exp(-overlap² / (2 sigma)), in place of dropping the box.
    Operand sigma;
    bool givesScores = false;
    /// Zeros fill the lists up to `maxBoxes` entries.
    bool padded = false;
    /// An overlap above the threshold drops a box even with a `sigma`.
    bool dropsWhenSoft = false;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const SingleClassNms&) const = default;
};

/// Suppresses overlapping boxes in each class, and keeps each image's best of all classes. Inputs: boxes (image, box,
/// 1 or class, 4) and scores (image, box, class). Outputs: boxes, scores and classes, padded with zeros, and how
/// many each image has.
struct CombinedNms {
    static constexpr std::string_view family = "CombinedNms";
    static constexpr Category category = Category::Arithmetic;

    Operand maxBoxesPerClass;
    Operand maxBoxes;
    Operand iouThreshold;
    Operand scoreThreshold;
    /// Limits the lists to `maxBoxesPerClass` times the number of classes.
    bool limitedByClasses = false;
    /// Limits the coordinates to the range from 0 to 1.
    bool clips = true;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const CombinedNms&) const = default;
};

}  // namespace graphstep
