#pragma once

#include "core/ops/operator.h"

namespace graphstep {

enum class LossReduction { None, Sum, Mean };

/// Minus the log-probability of each target's class. The inputs are (batch, classes, ...), the targets (batch, ...)
/// and perhaps a weight for each class. Output 1 holds all the log-probabilities.
struct ClassLoss {
    static constexpr std::string_view family = "ClassLoss";
    static constexpr Category category = Category::Other;

    /// The input holds scores, which a softmax turns into probabilities.
    bool normalizes = false;
    /// The mean is weighted.
    LossReduction reduction = LossReduction::Mean;
    std::optional<std::int64_t> ignoredClass;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const ClassLoss&) const = default;
};

}  // namespace graphstep
