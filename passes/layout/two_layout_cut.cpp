#include "passes/layout/two_layout_cut.h"

// GCC 12 sees an uninitialized iterator inside Boost's edge traversal, where there is none.
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#define BOOST_ALLOW_DEPRECATED_HEADERS
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/boykov_kolmogorov_max_flow.hpp>

namespace graphstep {
namespace {

using FlowEdgeId = boost::adjacency_list_traits<boost::vecS, boost::vecS, boost::directedS>::edge_descriptor;

struct FlowEdge {
    std::int64_t capacity = 0;
    std::int64_t residual = 0;
    FlowEdgeId reverse;
};

using FlowNetwork = boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property, FlowEdge>;

}  // namespace

/// A choice on the source's side of the cut is "yes". One extra vertex joins the choices: to keep any of them from the
/// side that pays, its single arc must be cut, and an arc of the same capacity is never the cheaper one to cut instead.
void TwoLayoutCut::chargeIfAny(const std::vector<std::size_t>& choices, bool answer, std::int64_t cost) {
    if (choices.empty() || cost == 0) return;
    if (choices.size() > 1) m_priceOfYes.push_back(0);
    const std::size_t joint = choices.size() == 1 ? choices.front() : m_priceOfYes.size() - 1;
    m_priceOfYes[joint] += answer ? cost : -cost;
    if (choices.size() == 1) return;
    for (const std::size_t choice : choices)
        m_arcs.push_back(answer ? Arc{choice, joint, cost} : Arc{joint, choice, cost});
}

std::vector<bool> TwoLayoutCut::solve() const {
    const std::size_t source = m_priceOfYes.size();
    const std::size_t sink = source + 1;
    std::vector<Arc> arcs = m_arcs;
    for (std::size_t vertex = 0; vertex < source; ++vertex)
        if (const std::int64_t price = m_priceOfYes[vertex]; price != 0)
            arcs.push_back(price > 0 ? Arc{vertex, sink, price} : Arc{source, vertex, -price});
    FlowNetwork network(sink + 1);
    for (const Arc& arc : arcs) {
        const FlowEdgeId forward = boost::add_edge(arc.from, arc.to, FlowEdge{arc.capacity}, network).first;
        const FlowEdgeId backward = boost::add_edge(arc.to, arc.from, FlowEdge{0, 0, forward}, network).first;
        network[forward].reverse = backward;
    }
    std::vector<boost::default_color_type> colours(sink + 1);
    const auto index = boost::get(boost::vertex_index, network);
    boost::boykov_kolmogorov_max_flow(network, boost::get(&FlowEdge::capacity, network),
                                      boost::get(&FlowEdge::residual, network), boost::get(&FlowEdge::reverse, network),
                                      boost::make_iterator_property_map(colours.begin(), index), index, source, sink);
    std::vector<bool> answers(m_choices);
    for (std::size_t choice = 0; choice < m_choices; ++choice) answers[choice] = colours[choice] == boost::black_color;
    return answers;
}

}  // namespace graphstep
