#include "passes/simplify/rule.h"

namespace graphstep::simplifying {

void RuleContext::forEachNode(const std::function<void(NodeId)>& visit, Direction direction) {
    std::vector<NodeId> nodes = graph.order();
    if (direction == Direction::Backward) std::ranges::reverse(nodes);
    for (const NodeId id : nodes) {
        m_ledger.progress.checkpoint();
        if (m_ledger.isFull()) return;
        try {
            if (graph.op(id) && graph.output(id)) visit(id);
        } catch (const Error&) {
            continue;
        }
    }
}

std::int64_t RuleContext::allowedGrowth() const {
    constexpr std::int64_t always = 4 << 10;
    const std::int64_t forOne = std::clamp<std::int64_t>(graph.weightBytes() / 256, always, 256 << 10);
    const std::int64_t forAll = graph.weightBytes() / 32 + (256 << 10);
    return std::clamp<std::int64_t>(forAll - m_ledger.growth, 256, forOne);
}

std::shared_ptr<Rewrite> RuleContext::rewriteAt(ValueId tensor, Sentence title, Sentence reason) const {
    auto rewrite = std::make_shared<Rewrite>();
    rewrite->rule = m_rule.id;
    rewrite->tensor = m_prefix + graph.value(tensor).name;
    rewrite->number = m_ledger.rewrites;
    rewrite->title = std::move(title);
    rewrite->reason = std::move(reason);
    return m_ledger.isFull() || m_ledger.skipped.contains(rewrite->key()) ? nullptr : rewrite;
}

bool RuleContext::commit(Patch& patch, NodeId about, Gain gain, Sentence title, Sentence reason) {
    const auto& outputs = graph.node(about).outputs;
    const auto named = std::ranges::find_if(outputs, [](ValueId id) { return bool(id); });
    const auto rewrite = named == outputs.end() ? nullptr : rewriteAt(*named, std::move(title), std::move(reason));
    if (!rewrite) return false;
    patch.eraseOrphans([&](NodeId id) { return graph.isRemovable(id); });
    const int saved = patch.nodesErased() - patch.nodesAdded();
    const std::int64_t growth = patch.growth();
    if ((gain == Gain::FewerNodes && saved <= 0) || (gain == Gain::NoMoreNodes && saved < 0) ||
        growth > allowedGrowth())
        return false;
    patch.commit(about, rewrite);
    ++m_ledger.rewrites;
    m_ledger.growth += growth;
    return true;
}

bool RuleContext::beginStep(ValueId about, Sentence title, Sentence reason) {
    const auto rewrite = rewriteAt(about, std::move(title), std::move(reason));
    if (!rewrite) return false;
    graph.edits().history().beginStep({Step::Kind::Changed, {}, rewrite});
    ++m_ledger.rewrites;
    return true;
}

}  // namespace graphstep::simplifying
