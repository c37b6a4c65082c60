#pragma once

#include "core/formats/model.h"
#include "core/ir/history.h"
#include "core/runtime/compare.h"

namespace graphstep {

struct Verification {
    enum class Outcome {
        Equal,
        Mismatch,
        Unverified,  ///< Some or all of the original cannot be run, or an output is empty or NaN.
    };

    Outcome outcome = Outcome::Unverified;
    /// One sentence for people: how close the tensors are, what differs, or why nothing can be
    /// said.
    std::string message;
    /// For a mismatch, the first tensor that is wrong and the step that last changed its node, in the subgraph at
    /// `path`.
    SubgraphPath path;
    ValueId value;
    StepId step;
    int compared = 0;
    /// If they are equal: the largest difference, and the sentences of `message` that qualify that.
    double largest = 0;
    std::string caveats;
    /// By value index of the rewritten graph: the largest difference from its origin, or nothing if it was not
    /// compared.
    std::vector<std::optional<double>> differences;
};

/// "All 12 tensors equal the original graph's, within 1e-06", with no full stop.
std::string agreementText(int compared, double largest);

/// Runs the graph from before a pass and the one at `corrected` on the same inputs, and compares every tensor with its
/// origin through its change of layout. A node is blamed only if it also differs when given the original's own
/// operands, so rounding that flips a later ranking is no mismatch. An edited subgraph is compared on the operands of
/// its first entry, and a branch that is not taken on those that it would have had.
///
/// `inputs` are laid out as the original takes them; those not given are drawn from a fixed seed. Throws Error only if
/// they do not fit the model.
Verification verifyRewrite(const Model& original, const Revision& corrected, std::vector<NamedTensor> inputs = {},
                           const Tolerance& tolerance = {}, const Progress& progress = {});

}  // namespace graphstep
