#pragma once

#include "core/formats/binding/respell.h"

namespace graphstep {

/// One operator as nodes of some dialect.
struct Translation {
    /// Its nodes are sorted and unnamed, and its values hold their facts in `stored`. It has an input for each position
    /// of the operator's inputs, read or not, and an output for each of the operator's, with no id for an absent one.
    /// An output may be an input or a weight.
    Graph graph;
    /// For which inputs the results differ, as clauses: "a window holds NaN".
    std::vector<std::string> differences;
};

/// Spells an operator of any dialect in another. It moves the operator into the layout that the target's runtimes
/// take, and lowers it until the target can spell each part, by the way that needs the fewest nodes. The result holds
/// for inputs with the facts in `ports`.
///
/// `constants` has the weight of each input that is a constant. What is computed from those alone becomes a new weight,
/// which is not worked out until it is read. Throws Error with the reason if there is no way.
Translation translate(const OperatorPtr& op, const PortFacts& ports, const std::vector<WeightPtr>& constants,
                      const OperatorSet& target);

/// The one output of an operator on constants, which is not worked out until it is read. `constants` is as above. Null
/// if an input is no constant, if the result is random, or if it is much larger than the inputs.
WeightPtr foldedLazily(const OperatorPtr& op, const PortFacts& ports, const std::vector<WeightPtr>& constants);

}  // namespace graphstep
