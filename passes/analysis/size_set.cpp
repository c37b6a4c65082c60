#include "passes/analysis/size_set.h"

#include "core/ir/dim/periods.h"

#include <fmt/format.h>

#include <numeric>

namespace graphstep {
namespace {

constexpr std::int64_t longestJointPeriod = 1 << 12;
constexpr std::size_t mostSizesListed = 6;

std::string alternativesText(std::span<const std::int64_t> sizes) {
    if (sizes.size() > 2 && sizes.back() - sizes.front() + 1 == std::ssize(sizes))
        return fmt::format("{} to {}", sizes.front(), sizes.back());
    if (sizes.size() == 1) return std::to_string(sizes.front());
    if (sizes.size() > mostSizesListed) return {};
    return fmt::format("{} or {}", fmt::join(sizes.first(sizes.size() - 1), ", "), sizes.back());
}

/// Empty if the remainders have no short description.
std::string remaindersText(const std::vector<std::int64_t>& remainders, std::int64_t period) {
    const std::string multiple = fmt::format("a multiple of {}", period);
    if (remainders == std::vector<std::int64_t>{0}) return period == 2 ? "even" : multiple;
    if (period == 2) return "odd";
    // A run of remainders around 0 is what rounds to a multiple, as after strides with padding.
    const auto gap = std::ranges::adjacent_find(remainders, [](std::int64_t a, std::int64_t b) { return b != a + 1; });
    if (remainders[0] == 0 && gap != remainders.end() && gap[1] == period - (remainders.end() - gap - 1)) {
        const auto run = [&](std::int64_t middle) {
            return fmt::format("{}–{}", middle - (period - gap[1]), middle + *gap);
        };
        const std::string lowest = *gap == 0 ? "" : *gap == 1 ? "1, " : fmt::format("1–{}, ", *gap);
        return fmt::format("in one of the ranges {}{}, {}, {}…", lowest, run(period), run(2 * period), run(3 * period));
    }
    const std::string listed = alternativesText(remainders);
    return listed.empty() ? listed : fmt::format("{} more than {}", listed, multiple);
}

}  // namespace

SizeSet::SizeSet(std::int64_t least) : m_least(least), m_start(least), m_table(least + 1) {
    m_table.back() = true;
}

bool SizeSet::contains(std::int64_t size) const {
    return m_table[size < m_start ? size : m_start + (size - m_start) % m_period];
}

bool SizeSet::narrow(const Dim& difference, bool orLess) {
    const auto shape = periodOf(difference);
    if (!shape) return false;
    const std::int64_t start = std::max(m_start, shape->start);
    const std::int64_t period = shape->rise == 0 ? std::lcm(m_period, shape->period) : m_period;
    if (period > longestJointPeriod) return false;
    std::vector<bool> table(start + period);
    for (std::int64_t size = 0; size < start + period; ++size) {
        if (!contains(size)) continue;
        const std::int64_t value = shape->rise != 0 && size >= shape->start ? shape->rise : valueAt(difference, size);
        table[size] = value == 0 || (orLess && value < 0);
    }
    m_table = std::move(table);
    m_start = start;
    m_period = period;
    return true;
}

std::vector<std::int64_t> SizeSet::membersBelow(std::int64_t end) const {
    std::vector<std::int64_t> members;
    for (std::int64_t size = 0; size < end; ++size)
        if (contains(size)) members.push_back(size);
    return members;
}

std::optional<std::int64_t> SizeSet::onlyMember() const {
    const auto members = membersBelow(m_start + m_period);
    return members.size() == 1 && members[0] < m_start ? std::optional(members[0]) : std::nullopt;
}

std::optional<std::vector<std::string>> SizeSet::clauses() const {
    const std::vector<std::int64_t> members = membersBelow(m_start + 2 * m_period);
    if (members.empty()) return std::nullopt;
    const bool bounded = members.back() < m_start;
    const bool contiguous = members.back() - members.front() + 1 == std::ssize(members);
    if (bounded && (members.size() <= 2 || (!contiguous && members.size() <= mostSizesListed)))
        return std::vector{alternativesText(members)};

    // The shortest period that explains everything between the first member and the last.
    const auto explains = [&](std::int64_t period) {
        for (std::int64_t size = members.front(); size + period <= members.back(); ++size)
            if (contains(size) != contains(size + period)) return false;
        return bounded || m_period % period == 0;
    };
    const std::int64_t longest =
        bounded ? std::min(longestJointPeriod, (members.back() - members.front()) / 2) : m_period;
    std::int64_t period = 1;
    while (period <= longest && !explains(period)) ++period;
    if (period > longest) return std::nullopt;

    std::vector<std::int64_t> remainders;
    for (const std::int64_t size : members)
        if (size < members.front() + period) remainders.push_back(size % period);
    std::ranges::sort(remainders);
    std::vector<std::string> result;
    if (period > 1) result.push_back(remaindersText(remainders, period));
    if (period > 1 && result.back().empty()) return std::nullopt;
    for (std::int64_t size = members.front() - 1; size >= m_least; --size) {
        if (!std::ranges::binary_search(remainders, size % period)) continue;
        result.push_back(fmt::format("at least {}", members.front()));
        break;
    }
    if (bounded) result.push_back(fmt::format("at most {}", members.back()));
    return result;
}

std::string SizeSet::membersBeyond(const SizeSet& other) const {
    const std::int64_t start = std::max(m_start, other.m_start);
    std::vector<std::int64_t> members = membersBelow(start + std::lcm(m_period, other.m_period));
    std::erase_if(members, [&](std::int64_t size) { return other.contains(size); });
    return members.empty() || members.back() >= start ? std::string() : alternativesText(members);
}

bool SizeSet::operator==(const SizeSet& other) const {
    const std::int64_t end = std::max(m_start, other.m_start) + std::lcm(m_period, other.m_period);
    for (std::int64_t size = 0; size < end; ++size)
        if (contains(size) != other.contains(size)) return false;
    return true;
}

}  // namespace graphstep
