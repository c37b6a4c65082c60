#pragma once

#include "core/ir/graph.h"

namespace graphstep {

class Dialect;

/// What a user needs to know of a node's operator, in the node's own format.
struct OperatorHelp {
    struct Parameter {
        std::string name;
        /// "0", "required", or for a default that is no single value, words such as "1 on each axis". Empty if the
        /// attribute is optional and the default is not known.
        std::string whenAbsent;
    };

    std::string description;
    Strings inputs;  ///< "X", "B (optional)", "inputs (any number)"
    Strings outputs;
    std::vector<Parameter> attributes;
    std::string specification;  ///< A URL, or empty.
};

/// An unknown operator gets at most its specification.
OperatorHelp helpFor(const Graph& graph, const Node& node, const Dialect* rules = nullptr);

}  // namespace graphstep
