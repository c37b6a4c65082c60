#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// The last layer of a network that is trained on it. Its result is the prediction from input 0. Only training reads
/// the labels in input 1, so they may be absent.
struct LossHead {
    static constexpr std::string_view family = "LossHead";
    static constexpr Category category = Category::Activation;

    enum class Prediction {
        Values,  ///< The data itself, with a label for each element.
        Scores,  ///< The data itself, with a label for each sample.
        Sigmoid,
        SampleSoftmax,   ///< Over all axes but the first.
        ChannelSoftmax,  ///< Over axis 1.
        LastAxisSoftmax,
    };

    Prediction prediction = Prediction::Values;

    void infer(Inference& facts) const;
    void lower(Lowering& lowering) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    bool operator==(const LossHead&) const = default;
};

/// Half the square of small elements and the size of large ones, joined smoothly at 1 / sigma².
struct SmoothL1 {
    static constexpr std::string_view family = "SmoothL1";
    static constexpr Category category = Category::Arithmetic;

    double sigma = 1;

    void infer(Inference& facts) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    bool operator==(const SmoothL1&) const = default;
};

}  // namespace graphstep
