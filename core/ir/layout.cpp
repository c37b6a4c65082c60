#include "core/ir/layout.h"

#include "core/ir/error.h"

#include <algorithm>

namespace graphstep {
namespace {

constexpr std::string_view undefinedLayout = "__undef__";
constexpr int largestBlock = 1 << 24;

char blockLetter(char primal) {
    return static_cast<char>(primal - 'A' + 'a');
}

}  // namespace

Layout::Layout(std::string_view text) {
    if (text == undefinedLayout) return;
    const auto invalid = [&](std::string_view cause) { return Error("'{}' is no layout: {}", text, cause); };
    if (text.empty()) throw invalid("it is empty");
    int factor = 0;
    bool afterNumber = false;
    for (const char letter : text) {
        if (letter >= '0' && letter <= '9') {
            factor = factor * 10 + (letter - '0');
            afterNumber = true;
            if (factor > largestBlock) throw invalid("a block is too large");
            continue;
        }
        const bool small = letter >= 'a' && letter <= 'z';
        if (!small && (letter < 'A' || letter > 'Z')) throw invalid("it may hold only letters and block sizes");
        if (small && factor == 0) throw invalid("axes are capitals, and a small letter needs a block size");
        if (!small && afterNumber) throw invalid("a block size belongs before a small letter");
        if (find(letter)) throw invalid("it repeats a letter");
        m_entries.push_back({letter, factor});
        factor = 0;
        afterNumber = false;
    }
    if (afterNumber) throw invalid("it ends in a number");
    for (const Entry& entry : m_entries)
        if (!find(entry.primal())) throw invalid("it has a block of an axis that it lacks");
}

Layout Layout::channelsFirst(int rank) {
    constexpr std::string_view names[] = {"NC", "NCW", "NCHW", "NCDHW"};
    return rank >= 2 && rank <= 5 ? Layout(names[rank - 2]) : Layout();
}

Layout Layout::channelsLast(int rank) {
    constexpr std::string_view names[] = {"NC", "NWC", "NHWC", "NDHWC"};
    return rank >= 2 && rank <= 5 ? Layout(names[rank - 2]) : Layout();
}

std::string Layout::text() const {
    if (!defined()) return std::string(undefinedLayout);
    std::string result;
    for (const Entry& entry : m_entries) {
        if (entry.isBlock()) result += std::to_string(entry.factor);
        result += entry.letter;
    }
    return result;
}

std::optional<int> Layout::find(char letter) const {
    const auto found = std::ranges::find(m_entries, letter, &Entry::letter);
    return found == m_entries.end() ? std::nullopt : std::optional(static_cast<int>(found - m_entries.begin()));
}

int Layout::blockOf(char primal) const {
    const auto axis = find(blockLetter(primal));
    return axis ? m_entries[*axis].factor : 0;
}

bool Layout::blocked() const {
    return std::ranges::any_of(m_entries, &Entry::isBlock);
}

bool Layout::convertibleTo(const Layout& other) const {
    return defined() && std::ranges::is_permutation(primals(), other.primals());
}

Layout Layout::only(std::string_view letters) const {
    return without(without(letters).primals());
}

Layout Layout::without(std::string_view letters) const {
    Layout result = *this;
    std::erase_if(result.m_entries, [&](const Entry& entry) { return letters.find(entry.primal()) != letters.npos; });
    return result;
}

std::string Layout::primals() const {
    std::string result;
    for (const Entry& entry : m_entries)
        if (!entry.isBlock()) result += entry.letter;
    return result;
}

Layout Layout::renamed(std::string_view from, std::string_view to) const {
    Layout result = *this;
    for (Entry& entry : result.m_entries)
        if (const auto at = from.find(entry.primal()); at != from.npos)
            entry.letter = entry.isBlock() ? blockLetter(to.at(at)) : to.at(at);
    return result;
}

Layout Layout::permuted(const Permutation& order) const {
    if (order.rank() != rank()) return {};
    Layout result;
    result.m_entries = order.apply(m_entries);
    return result;
}

std::optional<Permutation> LayoutChange::permutation() const {
    if (from.rank() != to.rank()) return std::nullopt;
    std::vector<std::int64_t> order;
    for (const Layout::Entry& entry : to.entries()) {
        const auto axis = from.find(entry.letter);
        if (!axis || from.entries()[*axis] != entry) return std::nullopt;
        order.push_back(*axis);
    }
    return Permutation(order);
}

std::vector<Dim> LayoutChange::apply(const std::vector<Dim>& shape) const {
    if (!changes()) return shape;
    if (shape.size() != from.rank())
        throw Error("the layout {} has {} axes, but the tensor has {}", from.text(), from.rank(), shape.size());
    if (from.without(to.primals()).defined()) throw Error("{} does not convert to {}", from.text(), to.text());
    for (int axis = 0; axis < from.rank(); ++axis)
        if (const auto& entry = from.entries()[axis];
            entry.isBlock() && compare(shape[axis], entry.factor) == Comparison::Different)
            throw Error("axis {} of {} must be {}, but is {}", axis, from.text(), entry.factor, shape[axis].display());

    std::vector<Dim> result;
    for (const Layout::Entry& entry : to.entries()) {
        if (entry.isBlock()) {
            result.emplace_back(entry.factor);
            continue;
        }
        const auto axis = from.find(entry.letter);
        const Dim whole = axis ? shape[*axis] * std::max(1, from.blockOf(entry.letter)) : Dim(1);
        const int block = std::max(1, to.blockOf(entry.letter));
        if (compare(floorMod(whole, block), 0) == Comparison::Different)
            throw Error("{} is {}, which does not divide into blocks of {}", entry.letter, whole.display(), block);
        result.push_back(floorDiv(whole, block));
    }
    return result;
}

bool LayoutChange::movesElements(const std::vector<Dim>& shape) const {
    if (!changes()) return false;
    if (shape.size() != from.rank() || from.blocked() || to.blocked()) return true;
    std::string wide;
    for (int axis = 0; axis < from.rank(); ++axis)
        if (shape[axis] != Dim(1)) wide += from.entries()[axis].letter;
    return to.only(wide).primals() != wide;
}

std::string LayoutChange::text() const {
    return fmt::format("{} → {}", from.text(), to.text());
}

}  // namespace graphstep
