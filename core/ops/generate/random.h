#pragma once

#include "core/ops/operator.h"

namespace graphstep {

enum class Distribution {
    Uniform,    ///< From `first` up to `second`.
    Normal,     ///< With the mean `first` and the deviation `second`.
    Bernoulli,  ///< 1 with the probability that the input gives, and otherwise 0.
};

/// Draws each element. The same seed gives the same tensor, so a debugger can compute it again.
struct Random {
    static constexpr std::string_view family = "Random";
    static constexpr Category category = Category::Other;

    Distribution distribution = Distribution::Uniform;
    double first = 0;
    double second = 1;
    /// Absent takes the shape of input 0, and Unknown its type.
    Operand shape;
    DType dtype = DType::Unknown;
    std::int64_t seed = 0;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool deterministic() const { return false; }
    bool operator==(const Random&) const = default;
};

/// Draws classes for each row of unnormalized log-probabilities.
struct Multinomial {
    static constexpr std::string_view family = "Multinomial";
    static constexpr Category category = Category::Other;

    std::int64_t samples = 1;
    DType dtype = DType::Int32;
    std::int64_t seed = 0;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool deterministic() const { return false; }
    bool operator==(const Multinomial&) const = default;
};

}  // namespace graphstep
