#pragma once

#include "core/ops/operator.h"

namespace graphstep {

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
