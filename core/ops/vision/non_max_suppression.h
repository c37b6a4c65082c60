#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Picks boxes (input 0) by falling score (input 1), leaving out those that overlap a better one of their class.
/// Each row of the result is a batch index, a class and a box.
struct NonMaxSuppression {
    static constexpr std::string_view family = "NonMaxSuppression";
    static constexpr Category category = Category::Arithmetic;

    /// Absent means none.
    Operand mostPerClass;
    Operand overlapThreshold;
    Operand scoreThreshold;
    /// Boxes are centre and size, not two opposite corners.
    bool centred = false;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const NonMaxSuppression&) const = default;
};

/// The same for one image and one class: boxes are (box, 4), and scores a list. The outputs are the positions of the
/// boxes kept, then their scores if `givesScores`, then their number.
struct BoxSelection {
    static constexpr std::string_view family = "BoxSelection";
    static constexpr Category category = Category::Arithmetic;

    Operand most;
    Operand overlapThreshold;
    Operand scoreThreshold;
    /// If positive, an overlap lowers a box's score by exp(-overlap² / (2 sigma)), in place of dropping the box.
    Operand sigma;
    bool givesScores = false;
    /// Zeros fill the lists up to `most` entries.
    bool padded = false;
    /// An overlap above the threshold drops a box even with a `sigma`.
    bool dropsWhenSoft = false;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const BoxSelection&) const = default;
};

/// Suppresses overlapping boxes in each class, and keeps each image's best of all classes. Inputs: boxes (image, box,
/// 1 or class, 4) and scores (image, box, class). Outputs: boxes, scores and classes, filled up with zeros, and how
/// many each image has.
struct CombinedNms {
    static constexpr std::string_view family = "CombinedNms";
    static constexpr Category category = Category::Arithmetic;

    Operand mostPerClass;
    Operand most;
    Operand overlapThreshold;
    Operand scoreThreshold;
    /// The lists are no longer than all classes together can fill.
    bool limitedByClasses = false;
    /// Limits the coordinates to the range from 0 to 1.
    bool clips = true;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const CombinedNms&) const = default;
};

}  // namespace graphstep
