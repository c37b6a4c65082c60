#include "passes/inputs/size_search.h"

#include <cmath>
#include <ranges>
#include <unordered_set>

namespace graphstep {
namespace {

/// A rule that depends on data is not broken. Sizes that could broadcast must be equal, which exercises more of the
/// model.
bool isBroken(const Assumption& rule, const SymbolSizes& sizes) {
    const std::int64_t difference = (atSizes(rule.left, sizes) - atSizes(rule.right, sizes)).constant().value_or(0);
    return rule.relation == Assumption::Relation::AtMost ? difference > 0 : difference != 0;
}

/// Stops counting at `enough`.
std::size_t countBroken(std::span<const Assumption* const> rules, const SymbolSizes& sizes, std::size_t enough) {
    std::size_t count = 0;
    for (const Assumption* rule : rules)
        if (isBroken(*rule, sizes) && ++count == enough) break;
    return count;
}

/// Sizes near the symbol's own, and near where a broken rule would hold if it were linear. The nearest come first.
Ints sizesToTry(const std::string& symbol, std::span<const Assumption* const> rules, SymbolSizes sizes) {
    constexpr std::int64_t reach = 512;
    constexpr std::int64_t far = 1 << 16;
    const std::int64_t own = sizes.at(symbol);
    Ints candidates;
    const auto addAround = [&](std::int64_t center, std::int64_t radius) {
        for (std::int64_t size = std::max<std::int64_t>(1, center - radius); size <= center + radius; ++size)
            candidates.push_back(size);
    };
    addAround(own, reach);
    for (const Assumption* rule : rules) {
        const auto differenceAt = [&](std::int64_t size) {
            sizes[symbol] = size;
            return static_cast<double>(atSizes(rule->left - rule->right, sizes).constant().value_or(0));
        };
        const double there = differenceAt(own + far);
        const double here = differenceAt(own);
        if (!isBroken(*rule, sizes)) continue;
        // A remainder grows with the size until it returns to 0.
        const auto later = std::views::iota(own, own + far);
        candidates.push_back(*std::ranges::partition_point(later, [&](std::int64_t size) {
            return std::abs(differenceAt(size) - here) == static_cast<double>(size - own);
        }));
        if (here == there) continue;
        const double root = static_cast<double>(own) - here * far / (there - here);
        if (root > static_cast<double>(own + reach) && root < 0x1p31)
            addAround(static_cast<std::int64_t>(root), reach / 2);
    }
    std::ranges::sort(candidates, {}, [&](std::int64_t size) { return std::pair(std::abs(size - own), -size); });
    candidates.erase(std::ranges::unique(candidates).begin(), candidates.end());
    return candidates;
}

}  // namespace

Dim atSizes(const Dim& expression, const SymbolSizes& sizes) {
    return expression.substituted([&](const std::string& symbol) {
        const auto found = sizes.find(symbol);
        return found == sizes.end() ? std::nullopt : std::optional(Dim(found->second));
    });
}

SizeSearch::SizeSearch(const std::vector<Assumption>& assumptions) {
    std::unordered_set<std::string> seen;
    for (const Assumption& rule : assumptions) {
        if (!seen.insert(rule.text()).second) continue;
        m_rules.push_back(&rule);
        for (const std::string& symbol : (rule.left - rule.right).symbols()) m_bySymbol[symbol].push_back(&rule);
    }
}

SymbolSizes SizeSearch::nearest(SymbolSizes sizes) const {
    constexpr int mostRounds = 4;
    // Bounds the time for a model with thousands of rules that cannot hold.
    std::int64_t triesLeft = 50'000;
    bool moved = true;
    for (int round = 0; round < mostRounds && std::exchange(moved, false); ++round)
        for (auto& [symbol, size] : sizes) {
            const auto rules = m_bySymbol.find(symbol);
            std::size_t fewest = rules == m_bySymbol.end() ? 0 : countBroken(rules->second, sizes, SIZE_MAX);
            if (fewest == 0 || triesLeft <= 0) continue;
            std::int64_t best = size;
            for (const std::int64_t candidate : sizesToTry(symbol, rules->second, sizes)) {
                size = candidate;
                if (const std::size_t broken = countBroken(rules->second, sizes, fewest); broken < fewest) {
                    fewest = broken;
                    best = candidate;
                    moved = true;
                }
                if (fewest == 0 || --triesLeft <= 0) break;
            }
            size = best;
        }
    return sizes;
}

std::size_t SizeSearch::brokenRules(const SymbolSizes& sizes) const {
    return countBroken(m_rules, sizes, SIZE_MAX);
}

}  // namespace graphstep
