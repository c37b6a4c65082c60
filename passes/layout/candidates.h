#pragma once

#include "passes/correct_layout.h"
#include "passes/export/input_defaults.h"
#include "passes/layout/plan.h"
#include "passes/layout/written_layouts.h"

#include <optional>

namespace graphstep {

/// The one or two ways in which a node may run.
struct Candidates {
    /// With two, the second is the one in the layout that the user asked for.
    std::vector<NodePlan> plans;
    int asWritten = 0;  ///< Which of them leaves the node as it is, if there are two.
};

/// The user's options, checked against the graph and turned into what each node may do.
class LayoutChoices {
public:
    /// Throws Error for an option that names nothing in the graph or asks for a layout that its tensor cannot have.
    LayoutChoices(const Revision& inferred, const Graph& graph, const Topology& topology, const LayoutOptions& options);

    const WrittenLayouts& written() const { return m_written; }
    const InputDefaults& defaults() const { return m_defaults; }
    /// How the caller supplies a value that no node produces.
    Layout supplied(ValueId value) const;
    Layout wanted(ValueId output) const;
    bool isPinned(const Node& node) const { return pinOf(node) != nullptr; }

    NodePlan asWritten(NodeId id, std::string reason) const;
    Candidates candidates(NodeId id) const;

private:
    const Layout* pinOf(const Node& node) const;
    /// The node in another layout, or nothing and the reason in `refusal`.
    std::optional<NodePlan> planIn(NodeId id, const Layout& layout, bool mayWrap, std::string& refusal) const;
    std::optional<NodePlan> planByReorderedWeights(NodeId id, const Layout& layout) const;
    bool needsFixedSizes(const Node& node, const Layout& layout) const;
    NodePlan forced(NodeId id, const Layout& style, std::string_view how) const;
    void chooseStyles();

    const Revision& m_inferred;
    const Graph& m_graph;
    const Topology& m_topology;
    const LayoutOptions& m_options;
    std::map<ValueId, Layout> m_inputs;
    std::map<ValueId, Layout> m_outputs;
    WrittenLayouts m_written;
    InputDefaults m_defaults;
    std::vector<bool> m_conflicted;
    Layout m_asked;  ///< The two styles between which the cut chooses.
    Layout m_other;
};

}  // namespace graphstep
