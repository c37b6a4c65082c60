#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// A sequence whose length may be set before its items are. An item that was never set counts as zeros.
struct TensorList {
    static constexpr std::string_view family = "TensorList";
    static constexpr Category category = Category::Shape;

    enum class Action {
        Reserve,  ///< A list of `number` items, or of none if that is absent.
        Unstack,  ///< The slices of input 0.
        Read,     ///< Item `number` of input 0.
        Write,    ///< Input 0, with input 1 as item `number`, or after the last if that is absent.
        Stack,
        Count,
    };

    Action action = Action::Reserve;
    Operand number;
    /// With -1 for a size that is not declared. The scalar -1 does not even declare a rank.
    Operand itemShape;
    DType dtype = DType::Unknown;
    /// Writing past the end makes the list longer.
    bool grows = false;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const TensorList&) const = default;
};

}  // namespace graphstep
