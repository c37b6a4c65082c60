#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Finds the probabilities of classes that best fit those of each class against each other one, by the iteration of
/// Wu, Lin and Weng. A row of the input has the pairs (0, 1), (0, 2)… (1, 2)…
struct ClassCoupling {
    static constexpr std::string_view family = "ClassCoupling";
    static constexpr Category category = Category::Arithmetic;

    std::int64_t classes = 2;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const ClassCoupling&) const = default;
};

}  // namespace graphstep
