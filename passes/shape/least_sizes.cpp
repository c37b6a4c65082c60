#include "passes/shape/least_sizes.h"

namespace graphstep {

bool LeastSizes::implies(const Assumption& assumption) const {
    if (assumption.relation != Assumption::Relation::AtMost || m_least.empty()) return false;
    const Dim slack = (assumption.right - assumption.left).substituted([&](const std::string& name) {
        const auto least = m_least.find(name);
        return least == m_least.end() ? std::nullopt : std::optional(Dim::symbol(name + "'", 0) + least->second);
    });
    return isAtMost(0, slack) == true;
}

void LeastSizes::learn(const Assumption& assumption) {
    if (assumption.relation != Assumption::Relation::AtMost) return;
    const Dim slack = assumption.right - assumption.left;
    const std::vector<std::string> symbols = slack.symbols();
    if (symbols.size() != 1) return;
    const auto slackAt = [&](const Dim& size) { return slack.substituted([&](const std::string&) { return size; }); };
    const Dim any = Dim::symbol(symbols.front() + "'", 0);

    // Each bit is kept if the inequality provably fails for every size below the result.
    constexpr std::int64_t highestBit = 1 << 20;
    if (isAtMost(0, slackAt(0)) == true) return;
    std::int64_t least = 0;
    for (std::int64_t bit = highestBit; bit > 0; bit /= 2)
        if (isAtMost(0, slackAt(min(any, least + bit - 1))) == false) least += bit;
    if (least > 0) m_least[symbols.front()] = std::max(m_least[symbols.front()], least);
}

}  // namespace graphstep
