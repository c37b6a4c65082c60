#pragma once

#include "core/ops/operator.h"

#include <functional>

namespace graphstep {

/// An operator with parameters that must be numbers, such as an axis, but that the graph computes. It is made as soon
/// as inference or a run has their values.
struct LateBound {
    static constexpr std::string_view family = "LateBound";

    /// The same family with other parameters.
    OperatorPtr example;
    std::vector<Operand> settings;
    /// Takes a value for each setting. May throw Error.
    std::function<OperatorPtr(const std::vector<Tensor>&)> make;

    Category category() const { return example->category(); }
    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const LateBound& other) const { return example == other.example && settings == other.settings; }
};

}  // namespace graphstep
