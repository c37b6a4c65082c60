#pragma once

#include "core/ir/step.h"

namespace graphstep {

/// The arguments of one step of CorrectLayout.
struct LayoutStep {
    enum class Kind {
        Given,      ///< `value` is supplied in a layout.
        Labelled,   ///< `value` had no layout and takes the one that its reader requests.
        Inserted,   ///< `transform` now feeds the current node, or an output of the graph.
        Visited,    ///< The current node gets its layouts and parameters.
        Cancelled,  ///< The current node, a transpose, is removed and its readers take `value`.
        Delivered,  ///< An output of the graph is now `value`.
    };

    Kind kind = Kind::Visited;
    ValueId value;
    LayoutChange change;
    NodeId transform;
    bool constant = false;  ///< `value` is a constant, so converting it costs a run nothing.
    std::string reason;     ///< To follow the operator's name.
    std::string problem;
    std::vector<PortDecision> ports;
    int line = -1;
    Metadata variables;
};

std::shared_ptr<const Explanation> layoutStepWords(LayoutStep step);

/// Whether a step inserted a transform of a constant, which is converted once.
bool isWeightConversion(const Step& step);

}  // namespace graphstep
