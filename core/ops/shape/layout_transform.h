#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Puts a tensor into another layout, which may split axes into blocks, join them again or add axes of size 1.
struct LayoutTransform {
    static constexpr std::string_view family = "LayoutTransform";
    static constexpr Category category = Category::Shape;

    LayoutChange change;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    OperatorPtr canonical(const PortFacts& ports) const;
    void run(Execution& io) const;
    std::string summary(const PortFacts& ports) const;
    bool operator==(const LayoutTransform&) const = default;
};

}  // namespace graphstep
