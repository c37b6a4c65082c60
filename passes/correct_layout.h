#pragma once

#include "core/base/progress.h"
#include "core/ir/history.h"

#include <map>
#include <string>

namespace graphstep {

class Dialect;

enum class Planner {
    FewestBytes,  ///< A minimum cut.
    Classic,      ///< NNVM's single sweep.
};

struct LayoutOptions {
    /// The layout for every operator that has one. Undefined lets them keep theirs. NHWC and NCHW also stand for their
    /// one- and three-dimensional forms.
    Layout to;
    /// How the caller supplies an input, and wants an output, by name.
    std::map<std::string, Layout> inputs;
    std::map<std::string, Layout> outputs;
    /// The layout in which one node, or every node of an operator type, must run. A name wins over a type.
    std::map<std::string, Layout> pins;
    Planner planner = Planner::FewestBytes;
    /// The user's rules that the graph was bound with, if any.
    std::shared_ptr<const Dialect> rules;
};

/// CorrectLayout: gives every tensor a layout and inserts a transform wherever what arrives is not what is needed.
/// `inferred` is the end of InferShape. Ids carry over. Subgraphs are rewritten too, and take and give their tensors as
/// written. Throws Error only for options that do not fit the graph.
HistoryPtr correctLayout(const Revision& inferred, const LayoutOptions& options = {}, const Progress& progress = {});

}  // namespace graphstep
