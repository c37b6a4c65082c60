#pragma once

#include "core/ir/attribute.h"
#include "core/ops/operator.h"

namespace graphstep {

/// Runs a graph along an axis of the last inputs. The body takes the state and one item of each, and gives the next
/// state and values to stack.
struct Scan {
    static constexpr std::string_view family = "Scan";
    static constexpr Category category = Category::Control;

    Region body;
    int scannedInputs = 0;
    /// One for each scanned input or stacked output. Empty means axis 0, forward.
    Ints inputAxes;
    Ints inputsReversed;
    Ints outputAxes;
    Ints outputsReversed;
    /// Every port has a batch axis first, and each member of the batch is scanned by itself.
    bool batched = false;
    Operand lengths;  ///< Of each member of the batch.

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const Scan&) const = default;
};

}  // namespace graphstep
