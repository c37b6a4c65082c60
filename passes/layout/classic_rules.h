#pragma once

#include "core/ir/history.h"

#include <string>
#include <vector>

namespace graphstep {

/// What NNVM's rule for one node gives. Lists are in the node's own order.
struct ClassicAnswer {
    std::vector<Layout> requested;
    std::vector<Layout> outputs;
    std::string_view rule;
    std::string reason;  ///< To follow the node's name.
    /// The rule lets the node run in the layout that arrives, and its outputs then change alike.
    bool follows = false;
    /// Why NNVM would abort here.
    std::string error;
};

/// NNVM's layout rules as they are, quirks included, for the operators of any dialect.
/// `last` is what the inputs had after the previous run, and `outputs` what the outputs had.
ClassicAnswer classicRule(const Revision& inferred, const Node& node, std::vector<Layout> arriving,
                          const std::vector<Layout>& last, std::vector<Layout> outputs);

}  // namespace graphstep
