#include "core/ops/regrouping.h"

namespace graphstep {
namespace {

/// Neighbouring input axes, and the result's axes that hold the same elements.
struct AxisGroup {
    std::string before;
    std::string after;
};

bool provablyEqual(const Dim& a, const Dim& b) {
    return a.known() && b.known() && compare(a, b) == Comparison::Equal;
}

/// Empty if the joined axis has no name.
std::string joinedLetter(const std::string& letters) {
    if (letters.find_first_not_of("GC") == std::string::npos) return "C";
    if (letters.find_first_not_of("DHW") != std::string::npos) return {};
    return letters.find('W') == std::string::npos ? "H" : "W";
}

std::optional<std::vector<AxisGroup>> axisGroups(const std::string& letters, const Shape& input, const Shape& result) {
    std::vector<AxisGroup> groups;
    std::size_t made = 0;
    for (std::size_t axis = 0; axis < input.size();) {
        const std::string letter(1, letters[axis]);
        const std::string outer = letter == "C" ? "G" : letter == "W" ? "H" : "";
        const Dim wanted = made < result.size() ? result[made] : Dim();
        if (provablyEqual(input[axis], wanted)) {
            groups.push_back({letter, letter});
        } else if (!outer.empty() && letters.find(outer) == std::string::npos && made + 1 < result.size() &&
                   provablyEqual(input[axis], wanted * result[made + 1])) {
            groups.push_back({letter, outer + letter});
        } else if (input[axis] == Dim(1)) {
            groups.push_back({letter, ""});
        } else {
            std::size_t end = axis + 1;
            Dim joined = input[axis];
            while (end < input.size() && !provablyEqual(joined, wanted)) joined = joined * input[end++];
            const std::string run = letters.substr(axis, end - axis);
            if (!provablyEqual(joined, wanted) || joinedLetter(run).empty()) return std::nullopt;
            groups.push_back({run, joinedLetter(run)});
        }
        axis += groups.back().before.size();
        made += groups.back().after.size();
    }
    return made == result.size() && made > 0 ? std::optional(groups) : std::nullopt;
}

}  // namespace

std::optional<LayoutChange> regroupedChange(const Shape& input, const Shape& result, const LayoutChange& change) {
    if (change.from.blocked() || !change.permutation() || input.size() != change.from.rank()) return std::nullopt;
    const auto groups = axisGroups(change.from.primals(), input, result);
    if (!groups) return std::nullopt;
    std::string from;
    for (const AxisGroup& group : *groups) from += group.after;

    std::string to;
    const std::string letters = change.to.primals();
    for (std::size_t axis = 0; axis < letters.size();) {
        const auto startsHere = [&](const AxisGroup& group) {
            return letters.compare(axis, group.before.size(), group.before) == 0;
        };
        const auto group = std::ranges::find_if(*groups, startsHere);
        if (group == groups->end()) return std::nullopt;
        to += group->after;
        axis += group->before.size();
    }
    return LayoutChange{Layout(from), Layout(to)};
}

std::optional<Ints> reshapeTarget(const Shape& from, const Shape& to) {
    Ints target;
    for (std::size_t axis = 0; axis < to.size(); ++axis) {
        if (to[axis] == Dim(0)) return std::nullopt;
        const bool copied = axis < from.size() && provablyEqual(from[axis], to[axis]);
        target.push_back(to[axis].constant().value_or(copied ? 0 : -1));
    }
    return std::ranges::count(target, -1) <= 1 ? std::optional(target) : std::nullopt;
}

}  // namespace graphstep
