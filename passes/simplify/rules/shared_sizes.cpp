#include "core/ir/dim/quantity_text.h"
#include "core/ops/shape/shape_of.h"
#include "passes/simplify/rules.h"
#include "passes/simplify/size_planner.h"

namespace graphstep::simplifying {
namespace {

/// Goes through the nodes that work on data, in order, and settles how each list of sizes that they read is computed.
/// A settled value reads only what was settled or visited before it, so no new reader of it can close a cycle.
class SizeSharing {
public:
    explicit SizeSharing(RuleContext& context) : m_context(context), m_graph(context.graph), m_planner(context.graph) {}

    void run() {
        const std::vector<NodeId> order = m_graph.order();
        for (const NodeId id : order)
            if (m_graph.computesSizes(id))
                for (const ValueId output : m_graph.node(id).outputs)
                    if (const auto sizes = SizeTensor::of(m_graph.fact(output)))
                        m_holders[sizes->key()].push_back(output);
        if (m_holders.empty()) return;
        findWorkers(order);
        for (const ValueId input : m_graph.now().inputs())
            if (input && m_graph.now().has(input)) offer(input);
        for (const NodeId id : order) {
            if (!m_workers.contains(id) || !m_graph.now().has(id)) continue;
            for (std::size_t port = 0; port < m_graph.node(id).inputs.size(); ++port)
                settle(m_graph.node(id).inputs[port]);
            for (const ValueId output : m_graph.node(id).outputs)
                if (output) offer(output);
        }
        for (std::size_t index = 0; index < m_graph.now().outputs().size(); ++index)
            settle(m_graph.now().outputs()[index]);
    }

private:
    /// The nodes whose results matter as data, and not only for their shapes.
    void findWorkers(const std::vector<NodeId>& order) {
        std::set<NodeId> needed;
        for (const ValueId output : m_graph.now().outputs()) needed.insert(m_graph.producer(output));
        for (auto id = order.rbegin(); id != order.rend(); ++id) {
            if ((!needed.contains(*id) && m_graph.isRemovable(*id)) || m_graph.computesSizes(*id)) continue;
            m_workers.insert(*id);
            for (const ValueId input : m_graph.node(*id).inputs) needed.insert(m_graph.producer(input));
        }
    }

    void offer(ValueId value) {
        // A tensor on one side of a Switch may not be there.
        const NodeId producer = m_graph.producer(value);
        if (producer && !m_graph.op(producer)) return;
        if (const auto sizes = SizeTensor::of(m_graph.fact(value)))
            m_planner.addComputed(value, *sizes);
        else
            m_planner.addSource(value);
    }

    bool isUnsettled(NodeId id) const {
        return id && m_graph.now().has(id) && !m_workers.contains(id) && !m_settled.contains(id) &&
               !m_graph.value(m_graph.output(id) ? m_graph.output(id) : m_graph.node(id).outputs.back()).weight;
    }

    /// How many more nodes stay if the value is computed as it is now. Stops counting past `enough`.
    std::size_t presentCost(ValueId value, std::size_t enough) const {
        std::set<NodeId> cone;
        for (std::vector pending{value}; !pending.empty() && cone.size() <= enough;) {
            const ValueId next = pending.back();
            pending.pop_back();
            const auto sizes = next && next != value ? SizeTensor::of(m_graph.fact(next)) : std::nullopt;
            const NodeId id = m_graph.producer(next);
            if (!isUnsettled(id) || (sizes && m_planner.computed(sizes->key())) || !cone.insert(id).second) continue;
            std::ranges::copy(m_graph.node(id).inputs, std::back_inserter(pending));
        }
        return cone.size();
    }

    void settle(ValueId root) {
        struct Visit {
            NodeId id;
            std::size_t nextInput = 0;
        };
        std::vector<Visit> path;
        const auto enter = [&](ValueId value) {
            const NodeId id = m_graph.producer(value);
            if (isUnsettled(id) && !recompute(value) && m_settled.insert(id).second) path.push_back({id});
        };
        for (enter(root); !path.empty();) {
            const auto [id, next] = path.back();
            if (m_graph.now().has(id) && next < m_graph.node(id).inputs.size()) {
                ++path.back().nextInput;
                enter(m_graph.node(id).inputs[next]);
                continue;
            }
            path.pop_back();
            for (const ValueId output : std::vector(m_graph.node(id).outputs))
                if (m_graph.now().has(output) && m_graph.computesSizes(id)) keep(output);
        }
    }

    /// Makes the other values that hold the same sizes read this one, which stays as it is.
    void keep(ValueId value) {
        const std::optional<SizeTensor> sizes = SizeTensor::of(m_graph.fact(value));
        if (!sizes || m_planner.computed(sizes->key())) return;
        m_planner.addComputed(value, *sizes);
        replaceHolders(*sizes, *m_planner.plan(*sizes), {});
    }

    bool recompute(ValueId value) {
        const std::optional<SizeTensor> sizes = SizeTensor::of(m_graph.fact(value));
        if (!sizes || !m_graph.computesSizes(m_graph.producer(value)) || m_refused.contains(sizes->key())) return false;
        const SizePlan::Ptr plan = m_planner.plan(*sizes);
        if (!plan) return false;
        const std::size_t cost = presentCost(value, plan->nodes.size() + 8);
        return plan->nodes.size() < cost && replaceHolders(*sizes, *plan, cost) && !m_graph.now().has(value);
    }

    /// One step for all values that hold these sizes. `budget` is the number of nodes that the plan must stay below.
    bool replaceHolders(const SizeTensor& sizes, const SizePlan& plan, std::optional<std::size_t> budget) {
        std::vector<ValueId> holders = m_holders[sizes.key()];
        std::erase_if(holders, [&](ValueId holder) {
            return holder == plan.existing || !m_graph.now().has(holder) || !m_graph.isRead(holder) ||
                   (plan.existing && m_graph.edits().isOutput(holder) && presentCost(holder, 1) <= 1 &&
                    m_graph.edits().needsCopyAsOutput(plan.existing));
        });
        if (holders.empty()) return false;
        const NodeId about = m_graph.producer(holders.front());
        try {
            Patch patch(m_graph.edits());
            std::map<std::string, std::pair<ValueId, SizeTensor>> added;
            const ValueId result = m_planner.build(patch, plan, m_graph.nameOf(about), added);
            if (!plan.existing && patch.nodesAdded() >= budget) return false;
            for (const ValueId holder : holders) patch.replace(holder, result);
            const std::size_t firstNew = m_graph.now().history().nodeCount();
            if (!m_context.commit(patch, about, Gain::Any, titleFor(sizes), reasonFor(plan, holders.size()))) {
                m_refused.insert(sizes.key());
                return false;
            }
            for (std::size_t index = firstNew; index < m_graph.now().history().nodeCount(); ++index)
                m_settled.emplace(index);
            for (const auto& [key, each] : added) m_planner.addComputed(each.first, each.second);
            return true;
        } catch (const Error&) {
            return false;  // This dialect or opset lacks an operator of the plan.
        }
    }

    static Sentence titleFor(const SizeTensor& sizes) {
        return Sentence() << "Simplified how "
                          << (sizes.isScalar ? sizes.sizes.front().display() : listText(sizes.sizes)) << " is computed";
    }

    Sentence reasonFor(const SizePlan& plan, std::size_t holders) const {
        Sentence reason;
        reason << fmt::format("InferShape proved that {} {} this value at every input size. ",
                              counted(holders, "tensor"), holders == 1 ? "has" : "have");
        if (plan.existing) return reason << m_context.link(plan.existing) << " has it already.";
        return reason << fmt::format("It now takes {}, using sizes that are already computed.",
                                     counted(plan.nodes.size(), "node"));
    }

    RuleContext& m_context;
    WorkingGraph& m_graph;
    SizePlanner m_planner;
    std::map<std::string, std::vector<ValueId>> m_holders;  ///< By SizeTensor::key().
    std::set<NodeId> m_workers;
    std::set<NodeId> m_settled;
    std::set<std::string> m_refused;
};

}  // namespace

void shareSizes(RuleContext& context) {
    SizeSharing(context).run();
}

}  // namespace graphstep::simplifying
