#include "core/ir/dim/quantity_text.h"
#include "core/ops/control/call.h"
#include "core/ops/control/if.h"
#include "core/ops/control/loop.h"
#include "core/ops/control/subgraphs.h"
#include "core/ops/shape/identity.h"
#include "passes/simplify/rules.h"

namespace graphstep::simplifying {
namespace {

constexpr std::int64_t maxUnrolledIterations = 32;
constexpr std::int64_t maxUnrolledNodes = 2048;

/// What a subgraph's inputs and captures are in the graph around it.
std::map<ValueId, ValueId> bindingsOf(const Node& owner, const Region& region, const std::vector<ValueId>& arguments) {
    const Graph& inner = *region.graph;
    if (arguments.size() != inner.inputs.size()) throw Error("the subgraph takes other arguments");
    std::map<ValueId, ValueId> bound;
    for (std::size_t index = 0; index < arguments.size(); ++index) bound[inner.inputs[index]] = arguments[index];
    for (std::size_t index = 0; index < region.captures.size(); ++index)
        bound[inner.captures[index]] = owner.inputs[owner.portCount() + region.captures[index]];
    return bound;
}

/// A node that changes or reads state depends on its place in the file, which would not move with it.
bool dependsOnFileOrder(const Graph& graph) {
    return std::ranges::any_of(graph.nodes(), [&](NodeId id) {
        const Node& node = graph.node(id);
        const auto* identity = node.meaning.op ? node.meaning.op->as<Identity>() : nullptr;
        const bool onlyOrders = node.inputs.empty() && node.source->regions().empty();
        return (node.outputs.empty() && !onlyOrders) || (identity && identity->hasEffect);
    });
}

SubgraphSite siteOf(const Node& owner, NodeId id, const Region& region) {
    const auto regions = owner.source->regions();
    const auto found = std::ranges::find(regions, region.graph, [](const auto& each) { return each.second.graph; });
    return {id, static_cast<int>(found - regions.begin())};
}

/// The nodes of a loop body that are likely to outlast unrolling: those that work on float data.
std::int64_t lastingNodes(const Revision& body) {
    const Graph& graph = *body.history().base();
    std::vector<bool> isData(graph.valueCount());
    for (const ValueId id : graph.inputs)
        if (id) isData[id.index()] = isFloat(body.fact(id).dtype) && !body.fact(id).sequence;
    std::int64_t count = 0;
    const Topology topology(graph);
    for (const NodeId id : topology.order()) {
        const Node& node = graph.node(id);
        if (std::ranges::none_of(node.inputs, [&](ValueId input) { return input && isData[input.index()]; })) continue;
        bool givesData = false;
        for (const ValueId output : node.outputs)
            if (output && !body.fact(output).contents && !body.fact(output).sequence)
                isData[output.index()] = givesData = true;
        count += givesData && !(node.meaning.op && node.meaning.op->as<Identity>()) ? 1 : 0;
    }
    return count;
}

void replaceOutputs(Patch& patch, const Node& owner, NodeId id, const std::vector<ValueId>& results) {
    for (std::size_t index = 0; index < std::min(owner.outputs.size(), results.size()); ++index)
        if (owner.outputs[index]) patch.replace(owner.outputs[index], results[index], Patch::Shapes::Trusted);
    patch.erase(id);
}

}  // namespace

void inlineCall(RuleContext& context, NodeId id) {
    WorkingGraph& graph = context.graph;
    const Node owner = graph.node(id);
    const Call* call = graph.as<Call>(id);
    if (!call || dependsOnFileOrder(*call->body.graph)) return;
    const std::vector<ValueId> arguments(owner.inputs.begin(), owner.inputs.begin() + owner.portCount());
    Patch patch(graph.edits());
    replaceOutputs(
        patch, owner, id,
        patch.insert(*call->body.graph, bindingsOf(owner, call->body, arguments), graph.facts().subgraph({id, 0})));
    context.commit(patch, id, Gain::Any, Sentence() << "Inlined the function that " << context.link(id) << " calls",
                   Sentence() << "The later passes then see its nodes together with those around it.");
}

void inlineIf(RuleContext& context, NodeId id) {
    WorkingGraph& graph = context.graph;
    const If* branches = graph.as<If>(id);
    const std::optional<bool> truth = branches ? truthOf(graph.fact(graph.input(id))) : std::nullopt;
    if (!truth) return;
    const Node owner = graph.node(id);
    const Region taken = *truth ? branches->thenBranch : branches->elseBranch;
    if (dependsOnFileOrder(*taken.graph)) return;
    std::vector<ValueId> arguments;
    for (int index = 1; index < owner.meaning.dataInputs.size(); ++index) arguments.push_back(graph.input(id, index));

    const SubgraphSite site = siteOf(owner, id, taken);
    Patch patch(graph.edits());
    replaceOutputs(patch, owner, id,
                   patch.insert(*taken.graph, bindingsOf(owner, taken, arguments), graph.facts().subgraph(site)));
    context.commit(patch, id, Gain::Any,
                   Sentence() << "Inlined the " << subgraphName(owner, site.index) << " of " << context.link(id),
                   Sentence() << "The condition " << context.link(graph.input(id)) << " is "
                              << (*truth ? "true" : "false") << " in every run, so the other branch is never taken.");
}

void unrollListLoop(RuleContext& context, NodeId id) {
    WorkingGraph& graph = context.graph;
    if (!graph.as<Loop>(id)) return;
    const Loop loop = *graph.as<Loop>(id);
    const Node owner = graph.node(id);
    const Graph& body = *loop.body.graph;
    const PortFacts ports = graph.ports(id);
    std::vector<ValueId> state;
    for (int index = 0; index < ports.inputCount(); ++index) state.push_back(graph.input(id, index));
    const Revision inferred = graph.facts().subgraph({id, 0});
    const std::optional<Ints> limit = ports.integers(loop.limit);
    if (!inferred || !limit || limit->size() != 1 || body.outputs.size() != state.size() + 1 ||
        std::ranges::none_of(state, [&](ValueId value) { return graph.fact(value).sequence != nullptr; }))
        return;
    const std::int64_t iterations = limit->front();
    const auto size = std::ssize(body.nodes());
    const bool runsToItsLimit = (!loop.condition.present() || truthOf(ports.operand(loop.condition)) == true) &&
                                truthOf(graph.facts().within({id, 0})[body.outputs.front().index()]) == true;
    if (!runsToItsLimit || iterations < 1 || iterations > maxUnrolledIterations ||
        iterations * size > maxUnrolledNodes || iterations * lastingNodes(inferred) > size + 2 ||
        dependsOnFileOrder(body))
        return;

    Patch patch(graph.edits());
    const ValueId goOn = patch.constant(graph.nameOf(id) + "_condition", Tensor::scalar(true));
    for (std::int64_t iteration = 0; iteration < iterations; ++iteration) {
        std::vector arguments{patch.constant(graph.nameOf(id) + "_iteration", Tensor::scalar(iteration)), goOn};
        arguments.insert(arguments.end(), state.begin(), state.end());
        state = patch.insert(body, bindingsOf(owner, loop.body, arguments));
        state.erase(state.begin());
    }
    replaceOutputs(patch, owner, id, state);
    context.commit(patch, id, Gain::Any, Sentence() << "Unrolled " << context.link(id),
                   Sentence() << fmt::format("It always runs {} and builds a sequence. Once unrolled, the items can be "
                                             "read without the sequence.",
                                             counted(iterations, "iteration")));
}

}  // namespace graphstep::simplifying
