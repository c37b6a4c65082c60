#pragma once

#include "core/ir/tensor.h"
#include "core/ops/operator.h"

namespace graphstep {

/// Replaces each element by the value that has it as its key. Keys and values may be numbers or strings.
struct Lookup {
    static constexpr std::string_view family = "Lookup";
    static constexpr Category category = Category::Other;

    Tensor keys;
    /// One for each key, and then the value for any other element.
    Tensor values;
    /// Any other element is an error instead.
    bool refusesOthers = false;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    std::string summary(const PortFacts& ports) const;
    bool operator==(const Lookup&) const = default;
};

}  // namespace graphstep
