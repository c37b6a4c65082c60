#pragma once

#include "core/ir/history.h"

#include <set>

namespace graphstep::converting {

/// The step that converts one node.
class Conversion final : public Explanation {
public:
    std::string name;
    std::string type;
    /// The types of the nodes that stand for it. None if it is not needed.
    Strings parts;
    Strings remarks;
    /// As in a Translation.
    std::set<std::string> differences;

    StepText describe(const Revision& after) const override;
};

/// A step whose words are fixed.
std::shared_ptr<const Explanation> explained(Sentence title, Sentence detail);

}  // namespace graphstep::converting
