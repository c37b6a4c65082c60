#include "passes/shape/subgraph_shapes.h"

#include <fmt/format.h>

namespace graphstep {
namespace {

/// A size that differs between iterations gets a symbol, so that what follows from it can be told.
void nameVaryingSizes(Fact& fact, const std::string& name, SolverContext& context) {
    for (int axis = 0; axis < fact.rank().value_or(0); ++axis)
        if (Dim& dim = (*fact.shape)[axis]; !dim.known())
            dim = Dim::symbol(context.uniqueSymbolName(fmt::format("{}_dim{}", name, axis)), 0);
}

void giveOperands(ShapeSolver& inner, const ShapeSolver& outer, SubgraphSite site, SolverContext& context) {
    const Revision& now = outer.now();
    const Node& owner = now.node(site.owner);
    const Region region = regionOf(owner, site.index);
    const Graph& graph = *region.graph;
    const SubgraphArguments* arguments = outer.argumentsOf(site.owner);
    const auto isSized = [&](ValueId id) { return !id || now.fact(id).shapeKnown() || now.fact(id).sequence; };
    const bool varies = arguments && arguments->entries > 1 && std::ranges::all_of(owner.inputs, isSized);
    for (std::size_t index = 0; index < graph.inputs.size(); ++index) {
        if (!graph.inputs[index]) continue;
        const Value& input = graph.value(graph.inputs[index]);
        Fact fact = arguments && index < arguments->facts.size() ? arguments->facts[index] : Fact();
        // An unknown operator has no rule that says what its subgraph gets, so that goes by its own declaration.
        if (!owner.meaning.op) fact = input.stored;
        if (fact.dtype == DType::Unknown) fact.dtype = input.stored.dtype;
        if (varies) nameVaryingSizes(fact, input.name, context);
        inner.give(graph.inputs[index], std::move(fact));
    }
    for (std::size_t index = 0; index < region.captures.size(); ++index)
        inner.give(graph.captures[index], now.fact(owner.inputs[owner.portCount() + region.captures[index]]));
}

}  // namespace

void inferSubgraphs(ShapeSolver& solved, SolverContext& context) {
    const Graph& outer = *solved.history().base();
    for (const SubgraphSite site : subgraphSites(outer)) {
        const GraphPtr subgraph = regionOf(outer.node(site.owner), site.index).graph;
        context.subgraphNodesLeft -= static_cast<std::int64_t>(subgraph->nodeCount()) + 1;
        if (context.subgraphNodesLeft < 0) return;
        // A single entry shares its symbols with the outer graph's facts. Those of a loop's iterations are their own.
        const SubgraphArguments* arguments = solved.argumentsOf(site.owner);
        const bool isLoop = arguments && arguments->entries > std::ssize(outer.node(site.owner).source->regions());
        ShapeSolver inner(detachedSubgraph(outer, site), context,
                          solved.pathInto(site.owner, *subgraph, isLoop ? -1 : 0));
        giveOperands(inner, solved, site, context);
        inner.solve();
        if (inner.knowsAllButData()) inner.nameDataDependentSizes();
        inferSubgraphs(inner, context);
        solved.history().setSubgraph(site, inner.now().sharedHistory());
    }
}

}  // namespace graphstep
