#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// The `count` largest or smallest elements along an axis, in order, and their indices.
struct TopK {
    static constexpr std::string_view family = "TopK";
    static constexpr Category category = Category::Arithmetic;

    /// Absent means all, which sorts.
    Operand count;
    Axis axis{-1};
    bool largest = true;
    DType indexType = DType::Int64;
    /// Otherwise the indices are the only output.
    bool givesValues = true;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool operator==(const TopK&) const = default;
};

}  // namespace graphstep
