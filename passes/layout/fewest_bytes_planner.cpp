#include "passes/layout/fewest_bytes_planner.h"

#include "core/ir/error.h"
#include "core/ops/shape/layout_transform.h"
#include "core/ops/shape/transpose.h"
#include "passes/layout/candidates.h"
#include "passes/layout/two_layout_cut.h"

#include "core/ir/quantization.h"
#include "passes/inputs/example_sizes.h"
#include <set>

namespace graphstep {
namespace {

/// The cut needs numbers, also for what inference does not know.
double exampleBytes(const Fact& fact, const ExampleSizes& sizes) {
    constexpr std::int64_t unknownSize = 16;
    double total = std::max(1, byteSize(fact.dtype));
    for (const Dim& dim : fact.shape.value_or(Shape(4)))
        total *= static_cast<double>(std::max<std::int64_t>(1, sizes(dim).constant().value_or(unknownSize)));
    return total;
}

/// A transpose only gives its input in another layout. So the values that transposes join are one *tensor* here, named
/// by the first of them, and what costs is each further layout in which somebody needs that tensor.
class FewestBytes {
public:
    FewestBytes(const Revision& inferred, const LayoutOptions& options, const Progress& progress)
        : m_inferred(inferred), m_graph(inferred.graph()), m_topology(*m_graph), m_options(options),
          m_choices(inferred, *m_graph, m_topology, options), m_written(m_choices.written().values),
          m_constant(constantValues(*m_graph, m_topology)), m_candidates(m_graph->nodeCount()) {
        for (std::size_t index = 0; index < m_graph->valueCount(); ++index) m_tensorOf.emplace_back(index);
        // A transpose that another node waits for must stay, like one that waits itself.
        std::vector<bool> awaited(m_graph->nodeCount());
        for (const NodeId id : m_topology.order())
            for (const NodeId earlier : m_graph->node(id).controlInputs) awaited[earlier.index()] = true;
        for (const NodeId id : m_topology.order()) {
            progress.advance(m_topology.position(id), m_topology.order().size());
            const Node& node = m_graph->node(id);
            if (!awaited[id.index()] && onlyReorders(node))
                m_tensorOf[node.outputs[0].index()] = m_tensorOf[dataOf(node).index()];
            else
                m_candidates[id.index()] = m_choices.candidates(id);
        }
    }

    LayoutPlan plan() {
        const std::vector<bool> inAskedLayout = cut();
        for (const NodeId id : m_topology.order())
            if (auto& plans = m_candidates[id.index()].plans; plans.size() == 2)
                plans.erase(plans.begin() + (inAskedLayout[id.index()] ? 0 : 1));

        LayoutPlan plan{.assumed = m_choices.written().assumed};
        for (const ValueId id : m_graph->values()) {
            const Layout& written = m_written[id.index()];
            if (!written.defined()) continue;
            plan.given.push_back({id, written});
            if (const Layout supplied = m_choices.supplied(id); supplied != written)
                plan.given.push_back({id, supplied, {written, supplied}});
        }
        for (const ValueId output : m_graph->outputs)
            plan.outputs.push_back({m_choices.wanted(output), m_written[output.index()]});
        planNodes(plan);
        return plan;
    }

private:
    /// Who holds or needs a tensor in one layout.
    struct Holders {
        Layout layout;
        bool certain = false;
        std::vector<std::size_t> ifChosen[2];  ///< Nodes that do so under their first or second plan.
    };

    static ValueId dataOf(const Node& node) { return node.inputs[node.meaning.dataInputs[0]]; }

    bool onlyReorders(const Node& node) const {
        if (node.meaning.status != Meaning::Status::Whole || node.outputs.size() != 1 || !node.outputs[0]) return false;
        const auto* transpose = node.meaning.op->as<Transpose>();
        const auto* transform = node.meaning.op->as<LayoutTransform>();
        if ((!transpose && !transform) || m_choices.isPinned(node) || !node.controlInputs.empty()) return false;
        // Between two scales it also changes what the elements stand for.
        if (!sameScales(m_graph->value(dataOf(node)).quantization, m_graph->value(node.outputs[0]).quantization))
            return false;
        const LayoutChange change{m_written[dataOf(node).index()], m_written[node.outputs[0].index()]};
        if (m_constant[dataOf(node).index()] || !change.from.convertibleTo(change.to) || m_topology.cycle())
            return false;
        if (transform) return transform->change == change;
        try {
            return change.from.permuted(transpose->permutation(change.from.rank())) == change.to;
        } catch (const Error&) {
            return false;
        }
    }

    std::map<ValueId, std::vector<Holders>> holders() const {
        std::map<ValueId, std::vector<Holders>> all;
        const auto of = [&](ValueId value, const Layout& layout) -> Holders& {
            std::vector<Holders>& some = all[m_tensorOf[value.index()]];
            const auto found = std::ranges::find(some, layout, &Holders::layout);
            return found == some.end() ? some.emplace_back(Holders{layout}) : *found;
        };
        const auto counts = [&](ValueId value) {
            return value && !m_choices.defaults().isFixed(value) && m_written[value.index()].defined();
        };
        for (const NodeId id : m_topology.order()) {
            const Node& node = m_graph->node(id);
            const std::vector<NodePlan>& plans = m_candidates[id.index()].plans;
            for (std::size_t choice = 0; choice < plans.size(); ++choice) {
                const auto note = [&](ValueId value, const Layout& layout, const Layout& otherwise) {
                    if (!counts(value)) return;
                    if (layout == otherwise)
                        of(value, layout).certain = true;
                    else
                        of(value, layout).ifChosen[choice].push_back(id.index());
                };
                const NodePlan& own = plans[choice];
                const NodePlan& other = plans[plans.size() - 1 - choice];
                for (std::size_t port = 0; port < node.inputs.size(); ++port)
                    note(node.inputs[port], own.inputs[port].layout, other.inputs[port].layout);
                for (std::size_t port = 0; port < node.outputs.size(); ++port)
                    note(node.outputs[port], own.outputs[port], other.outputs[port]);
            }
        }
        for (const ValueId input : m_graph->values())
            if (!m_graph->value(input).producer && counts(input)) of(input, m_choices.supplied(input)).certain = true;
        for (const ValueId output : m_graph->outputs)
            if (counts(output)) of(output, m_choices.wanted(output)).certain = true;
        return all;
    }

    /// Fewest bytes first, then fewest transforms, then fewest nodes changed.
    std::vector<bool> cut() const {
        const auto all = holders();
        const ExampleSizes sizes(m_inferred);
        const auto unit = static_cast<std::int64_t>(m_graph->nodeCount()) + 1;
        const double mostBytes = 0x1p56 / static_cast<double>(unit) / static_cast<double>(all.size() + 1);
        TwoLayoutCut cut(m_graph->nodeCount());
        for (const auto& [tensor, layouts] : all) {
            const Fact& fact = m_inferred.fact(tensor);
            const auto moves = [&, &value = tensor](const Holders& some) {
                return !fact.shape || LayoutChange{m_written[value.index()], some.layout}.movesElements(*fact.shape);
            };
            const double bytes =
                std::ranges::any_of(layouts, moves) ? std::min(exampleBytes(fact, sizes), mostBytes) : 0;
            for (const Holders& some : layouts)
                for (const bool choice : {false, true})
                    if (!some.certain)
                        cut.chargeIfAny(some.ifChosen[choice ? 1 : 0], choice,
                                        unit * (static_cast<std::int64_t>(bytes) + 1));
        }
        for (const NodeId id : m_topology.order())
            if (const Candidates& candidates = m_candidates[id.index()]; candidates.plans.size() == 2)
                cut.chargeIfAny({id.index()}, candidates.asWritten == 0, 1);
        return cut.solve();
    }

    /// By value index: the layouts in which it is read, other than by transposes.
    std::vector<std::vector<Layout>> needs() const {
        std::vector<std::vector<Layout>> needed(m_graph->valueCount());
        const auto add = [&](ValueId value, const Layout& layout) {
            if (value && layout.defined() &&
                std::ranges::find(needed[value.index()], layout) == needed[value.index()].end())
                needed[value.index()].push_back(layout);
        };
        for (const ValueId output : m_graph->outputs) add(output, m_choices.wanted(output));
        for (const NodeId id : m_topology.order())
            for (const NodePlan& plan : m_candidates[id.index()].plans)
                for (std::size_t port = 0; port < plan.inputs.size(); ++port)
                    add(m_graph->node(id).inputs[port], plan.inputs[port].layout);
        return needed;
    }

    void planNodes(LayoutPlan& plan) {
        const auto needed = needs();
        std::vector<Layout> arriving(m_graph->valueCount());
        std::vector<std::vector<Layout>> atHand(m_graph->valueCount());  // By tensor.
        const auto provide = [&](ValueId value, const Layout& layout) {
            if (value) atHand[m_tensorOf[value.index()].index()].push_back(layout);
        };
        for (const ValueId input : m_graph->inputs) provide(input, arriving[input.index()] = m_choices.supplied(input));

        for (const NodeId id : m_topology.order()) {
            const Node& node = m_graph->node(id);
            if (node.inputs.empty() && !node.outputs.empty() && node.outputs[0] &&
                m_graph->value(node.outputs[0]).weight)
                continue;
            auto& plans = m_candidates[id.index()].plans;
            NodePlan own = !plans.empty()
                               ? std::move(plans.front())
                               : planTranspose(id, arriving[dataOf(node).index()], needed[node.outputs[0].index()],
                                               atHand[m_tensorOf[dataOf(node).index()].index()]);
            for (std::size_t port = 0; port < node.inputs.size(); ++port)
                if (node.inputs[port] && !m_constant[node.inputs[port].index()])
                    provide(node.inputs[port], own.inputs[port].layout);
            for (std::size_t port = 0; port < node.outputs.size(); ++port)
                if (node.outputs[port])
                    provide(node.outputs[port], arriving[node.outputs[port].index()] = own.outputs[port]);
            plan.nodes.push_back(std::move(own));
        }
    }

    /// It stays if one of its readers needs a layout that is not at hand yet, and then gives that one.
    NodePlan planTranspose(NodeId id, Layout arriving, const std::vector<Layout>& needed,
                           const std::vector<Layout>& atHand) const {
        const Node& node = m_graph->node(id);
        NodePlan plan = m_choices.asWritten(id, "is still needed");
        plan.reorders = true;
        Request& request = plan.inputs[node.meaning.dataInputs[0]];
        if (!arriving.defined()) arriving = request.previous;
        const LayoutChange written{request.previous, plan.outputs[0]};
        const auto lacking = [&](const Layout& layout) { return std::ranges::find(atHand, layout) == atHand.end(); };
        const bool asWritten = std::ranges::find(needed, written.to) != needed.end() && lacking(written.to);
        const auto other = std::ranges::find_if(needed, lacking);

        if (asWritten || other != needed.end()) {
            const LayoutChange change{arriving, asWritten ? written.to : *other};
            if (change == written) return plan;
            const auto order = change.permutation();
            const OperatorPtr op = node.meaning.op->as<Transpose>() && order
                                       ? makeOperator(Transpose{order->integers()})
                                       : makeOperator(LayoutTransform{change});
            plan.respelled = respell(*m_graph, node, op, m_options.rules.get());
            if (plan.respelled) {
                request.layout = arriving;
                plan.outputs[0] = change.to;
                plan.outputChanges = {{written.to, change.to}};
                plan.reason =
                    fmt::format("absorbs the change and now does {}, so no transform is added", change.text());
                return plan;
            }
        }
        request.layout = plan.outputs[0] = arriving;
        plan.cancelled = true;
        plan.reason = fmt::format("did {}", written.text());
        return plan;
    }

    const Revision& m_inferred;
    GraphPtr m_graph;
    Topology m_topology;
    const LayoutOptions& m_options;
    LayoutChoices m_choices;
    const std::vector<Layout>& m_written;
    std::vector<bool> m_constant;
    std::vector<ValueId> m_tensorOf;
    std::vector<Candidates> m_candidates;  ///< No plans for a node that only reorders.
};

}  // namespace

LayoutPlan planFewestBytes(const Revision& inferred, const LayoutOptions& options, const Progress& progress) {
    return FewestBytes(inferred, options, progress).plan();
}

}  // namespace graphstep
