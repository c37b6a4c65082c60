#pragma once

#include "core/ir/history.h"
#include "core/ir/topology.h"

#include <map>
#include <vector>

namespace graphstep {

/// The layouts that a model was written for. Undefined where nothing says: a rank of 4 alone never means NCHW.
struct WrittenLayouts {
    std::vector<Layout> values;  ///< By value index.
    std::vector<Layout> nodes;   ///< By node index: the layout of its data, which a LayoutQuestion starts from.
    /// The inputs whose layout is only their format's convention.
    std::vector<ValueId> assumed;
};

/// Spreads layouts outward from the operators that define one, as far as the other operators' rules carry them.
/// What is then still undefined takes its layout from the file, and spreads likewise. So does an input that the caller
/// will supply in a layout, which is taken to be written in the format's convention: channels-last in TensorFlow and
/// TFLite, and channels-first elsewhere.
WrittenLayouts writtenLayouts(const Revision& inferred, const Graph& graph, const Topology& topology,
                              const std::map<ValueId, Layout>& supplied = {});

/// The layout that the node's operator itself defines, or undefined.
Layout definedLayout(const Revision& inferred, const Node& node);

}  // namespace graphstep
