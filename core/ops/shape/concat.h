#pragma once

#include "core/ops/activation.h"
#include "core/ops/operator.h"

namespace graphstep {

/// Joins any number of tensors along one axis.
struct Concat {
    static constexpr std::string_view family = "Concat";
    static constexpr Category category = Category::Shape;

    Axis axis;
    FusedActivation activation;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    OperatorPtr canonical(const PortFacts& ports) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    std::string summary(const PortFacts& ports) const;
    bool operator==(const Concat&) const = default;
};

}  // namespace graphstep
