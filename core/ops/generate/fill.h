#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// A tensor with one value everywhere. Without `shape`, it has that of input 0.
struct Fill {
    static constexpr std::string_view family = "Fill";
    static constexpr Category category = Category::Constant;

    Operand shape;
    /// Absent means 0.
    Operand value;
    /// Unknown means that of input 0 if there is one, else that of `value`, else float32.
    DType dtype = DType::Unknown;
    /// A 0 in `shape` is an unknown size, to be inferred from the consumers.
    bool zeroIsOpen = false;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool operator==(const Fill&) const = default;
};

}  // namespace graphstep
