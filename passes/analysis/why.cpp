#include "passes/analysis/why.h"

#include "core/ir/dim/quantity_text.h"
#include "core/ops/math/cast.h"
#include "core/ops/math/elementwise.h"
#include "passes/inputs/example_sizes.h"

#include <fmt/format.h>

#include <ranges>
#include <set>
#include <unordered_set>

namespace graphstep {
namespace {

using PlaceAspect = Place::Aspect;

/// Walks from a size back through the steps that it relied on.
class Deriver {
public:
    explicit Deriver(const Revision& inferred) : m_at(inferred) {}

    Derivation from(const Place& place) {
        m_pending.emplace_back(place, 0);
        return drain();
    }

    Derivation from(NodeId node, const Formula& side) {
        light(node);
        if (side.kind == Formula::Kind::Read) return from(side.place);
        DerivationLink link{.node = node, .equation = equationOf(side), .size = side.value};
        if (side.left) link.formula = std::make_shared<const Formula>(side);
        if (!side.left) link.origin << "is required by ";
        link.origin << m_at.link(node);
        branch(std::move(link), side.reads());
        return drain();
    }

private:
    /// What one step says of one place.
    struct Account {
        const Deduction* deduction = nullptr;
        std::vector<Place> reads;
    };

    Derivation drain() {
        while (!m_pending.empty()) {
            const auto [place, depth] = m_pending.back();
            m_pending.pop_back();
            derive(place, depth);
        }
        for (DerivationLink& link : m_result.links)
            if (link.node) link.nodeName = m_at.link(link.node).text;
        return std::move(m_result);
    }

    void derive(const Place& place, int depth) {
        const StepId step = m_at.history().learnedAt(place);
        if (!step || step > m_at.step() || !m_seen.emplace(place.value, place.aspect, place.index).second) return;
        light(place.value);
        const NodeId node = step == StepId(0) ? NodeId() : m_at.history().step(step).node;
        const Account account = node ? accountOf(place, step) : Account();
        DerivationLink link{depth, place, node, step, textAt(place)};
        link.size = sizeAt(place);
        if (!account.deduction) {
            link.node = m_at.value(place.value).producer;
            link.origin = endOf(place);
            m_result.links.push_back(std::move(link));
            return;
        }
        light(node);
        if (const Place* copied = copiedFrom(place, account)) {
            m_pending.emplace_back(*copied, depth);
            return;
        }
        const FormulaPtr& formula = account.deduction->formula;
        link.reason = account.deduction->reason;
        if (formula && formula->left) {
            link.equation = equationOf(*formula);
            link.formula = formula;
        } else if (!account.reads.empty()) {
            Strings operands;
            for (const Place& read : account.reads) operands.push_back(textAt(read));
            link.equation += fmt::format(" = {}({})", m_at.node(node).source->type, fmt::join(operands, ", "));
        } else {
            link.origin << (formula && formula->value.symbolName() ? "depends on the data at " : "is set by ");
        }
        link.origin << m_at.link(node);
        branch(std::move(link), account.reads);
    }

    /// A weight's size is told beside the link instead of under it, so that a stack of layers reads as one chain.
    void branch(DerivationLink link, std::vector<Place> reads) {
        int notesLeft = 3;
        std::erase_if(reads, [&](const Place& read) {
            if (!isWeightSize(read)) return false;
            if (notesLeft-- > 0)
                link.reason +=
                    fmt::format("{}{} {}", link.reason.empty() ? "" : "; ", textAt(read), endOf(read).text());
            light(read.value);
            return true;
        });
        for (const Place& read : std::views::reverse(reads)) m_pending.emplace_back(read, link.depth + 1);
        m_result.links.push_back(std::move(link));
    }

    Account accountOf(const Place& place, StepId step) const {
        const auto covers = [&](const Place& learned) {
            if (learned.value != place.value || place.aspect == PlaceAspect::Dim) return learned == place;
            return learned.aspect == PlaceAspect::Contents ||
                   (learned.aspect == PlaceAspect::Element &&
                    (place.aspect == PlaceAspect::Contents || learned == place));
        };
        Account account;
        for (const Deduction& deduction : m_at.history().step(step).deductions) {
            if (!covers(deduction.place)) continue;
            if (!account.deduction) account.deduction = &deduction;
            for (const Place& read : deduction.reads())
                if (const Place narrow = narrowed(read, place, step); std::ranges::count(account.reads, narrow) == 0)
                    account.reads.push_back(narrow);
        }
        // Whole contents have no one formula, even if each element has.
        static const Deduction gathered{.reason = "its elements are put together"};
        if (place.aspect == PlaceAspect::Contents && account.deduction && account.deduction->formula)
            account.deduction = &gathered;
        return account;
    }

    /// Of all of an operand's elements, the one that matters to `result`, where that can be told.
    Place narrowed(const Place& read, const Place& result, StepId step) const {
        if (read.aspect != PlaceAspect::Contents) return read;
        const Fact& operand = m_at.fact(read.value);
        if (operand.count().constant() == 1) return {read.value, PlaceAspect::Element, 0};
        const Operator& op = *m_at.node(m_at.history().step(step).node).meaning.op;
        const bool oneByOne = op.as<Elementwise>() || op.as<Unary>() || op.as<Cast>() || op.as<Where>();
        if (oneByOne && result.aspect == PlaceAspect::Element && operand.shape == m_at.fact(result.value).shape)
            return {read.value, PlaceAspect::Element, result.index};
        return read;
    }

    /// The place that a step only passed on: by copying it, or as a window that keeps the size does.
    const Place* copiedFrom(const Place& place, const Account& account) const {
        if (account.reads.empty()) return nullptr;
        const std::string text = textAt(place);
        const auto isSame = [&](const Place& read) { return textAt(read) == text; };
        const auto isBystander = [&](const Place& read) {
            return isSame(read) || isWeightSize(read) || textAt(read) == "1";
        };
        const auto same = std::ranges::find_if(account.reads, isSame);
        if (same == account.reads.end() || !std::ranges::all_of(account.reads, isBystander)) return nullptr;
        // A window as large as the result is a coincidence, not its source.
        if (isWeightSize(*same) && account.reads.size() > 1) return nullptr;
        return &*same;
    }

    bool isWeightSize(const Place& place) const {
        const Value& value = m_at.value(place.value);
        return place.aspect == PlaceAspect::Dim && (value.weight || value.kind == Value::Kind::Weight);
    }

    Dim sizeAt(const Place& place) const {
        const Fact& fact = m_at.fact(place.value);
        if (place.aspect == PlaceAspect::Dim) return place.index < fact.rank() ? (*fact.shape)[place.index] : Dim();
        if (place.aspect != PlaceAspect::Element || !fact.contents) return {};
        const auto elements = fact.contents->elements();
        return place.index < elements.size() ? elements[place.index].integer() : Dim();
    }

    std::string textAt(const Place& place) const {
        const Fact& fact = m_at.fact(place.value);
        if (place.aspect == PlaceAspect::Dim)
            return place.index < fact.rank() ? (*fact.shape)[place.index].display() : "?";
        if (!fact.contents) return fact.sequence ? fact.displayShape() : "?";
        if (place.aspect != PlaceAspect::Element) return fact.contents->text();
        const auto elements = fact.contents->elements();
        return place.index < elements.size() ? elements[place.index].text() : "?";
    }

    Sentence endOf(const Place& place) const {
        const Value& value = m_at.value(place.value);
        Sentence words;
        words << "is ";
        if (place.aspect == PlaceAspect::Dim) words << fmt::format("axis {} of ", place.index);
        if (place.aspect == PlaceAspect::Element && m_at.fact(place.value).rank() != 0)
            words << fmt::format("element {} of ", place.index);
        const bool isCaptured =
            value.kind == Value::Kind::Input && std::ranges::count(m_at.history().base()->captures, place.value) > 0;
        words << (isCaptured                                            ? "the outer graph's "
                  : value.kind == Value::Kind::Input                    ? "the input "
                  : place.aspect == PlaceAspect::Dim && !value.producer ? "the weight "
                                                                        : "the constant ");
        return words << m_at.link(place.value);
    }

    static std::string equationOf(const Formula& formula) {
        const std::string result = formula.value.display();
        const std::string worked = formula.text();
        return result == worked ? result : result + " = " + worked;
    }

    void light(NodeId node) {
        if (node && m_litNodes.insert(node).second) m_result.nodes.push_back(node);
    }
    void light(ValueId value) {
        if (m_litValues.insert(value).second) m_result.values.push_back(value);
    }

    const Revision& m_at;
    Derivation m_result;
    std::vector<std::pair<Place, int>> m_pending;
    std::set<std::tuple<ValueId, Place::Aspect, int>> m_seen;
    std::unordered_set<NodeId> m_litNodes;
    std::unordered_set<ValueId> m_litValues;
};

}  // namespace

std::string DerivationLink::text() const {
    return equation + (origin.parts().front().node ? "   " : " ") + origin.text();
}

std::string DerivationLink::example(const ExampleSizes& sizes) const {
    const Dim number = sizes(size);
    if (size.constant() || !number.constant()) return {};
    const std::string worked = formula ? formula->sentence(std::cref(sizes)).text() : "";
    return worked.empty() || worked == number.display() ? number.display() : number.display() + " = " + worked;
}

Sentence Derivation::summary() const {
    constexpr std::size_t mostOrigins = 3;
    std::vector<const DerivationLink*> origins;
    std::size_t steps = 0;
    for (const DerivationLink& link : links) {
        if (link.origin.parts().front().node)
            ++steps;
        else
            origins.push_back(&link);
    }
    Sentence words;
    if (links.empty()) return words;
    if (steps == 0) return words << "It " << links.front().origin << ".";
    // The inputs' sizes are what a user can change, so constants are only counted beside them.
    const bool isOpen = !links.front().size.constant();
    const auto constants = std::ranges::stable_partition(origins, [&](const DerivationLink* link) {
        return !link->size.constant() || (!isOpen && link->place.aspect == PlaceAspect::Dim);
    });
    const std::size_t named = std::min(mostOrigins, std::max<std::size_t>(origins.size() - constants.size(), 1));
    words << "It is computed ";
    steps == 1 ? words << "by " << links.front().origin : words << "in " << counted(steps, "step");
    for (std::size_t index = 0; index < std::min(origins.size(), named); ++index)
        words << (index == 0 ? " from " : index + 1 == origins.size() ? " and " : ", ") << origins[index]->equation;
    if (origins.size() > named) words << " and " << counted(origins.size() - named, "other number");
    words << ".";
    for (std::size_t index = 0; index < std::min(origins.size(), named); ++index)
        words << " " << (origins[index]->size.constant() ? "The " : "") << origins[index]->equation << " "
              << origins[index]->origin << ".";
    return words;
}

Derivation explainDim(const Revision& inferred, ValueId value, Axis axis) {
    const auto rank = inferred.fact(value).rank();
    return rank ? Deriver(inferred).from({value, Place::Aspect::Dim, axis.resolve(*rank)}) : Derivation();
}

std::vector<OuterSize> outerSizesOf(const Derivation& derivation, const Node& owner, int subgraph) {
    std::vector<OuterSize> sizes;
    for (std::size_t index = 0; index < derivation.links.size(); ++index) {
        const DerivationLink& link = derivation.links[index];
        if (link.node || link.step != StepId(0) || link.place.aspect != PlaceAspect::Dim) continue;
        if (const ValueId outer = outerValueOf(owner, subgraph, link.place.value))
            sizes.push_back({index, outer, Axis(link.place.index)});
    }
    return sizes;
}

Derivation explainDim(const Revision& inferred, const ValueAddress& value, Axis axis) {
    Derivation derivation = explainDim(inferred.subgraph(value.path), value.id, axis);
    if (value.path.empty()) return derivation;
    const std::string prefix = subgraphPrefix(*inferred.history().base(), value.path);
    for (DerivationLink& link : derivation.links)
        if (link.node) link.nodeName.insert(0, prefix);
    const SubgraphPath around(value.path.begin(), value.path.end() - 1);
    const Revision outer = inferred.subgraph(around);
    const auto sizes = outerSizesOf(derivation, outer.node(value.path.back().owner), value.path.back().index);
    for (const OuterSize& size : std::views::reverse(sizes)) {
        // An input's size ends the derivation, and has just been told.
        if (around.empty() && !outer.value(size.value).producer) continue;
        std::vector<DerivationLink> more = explainDim(inferred, {around, size.value}, size.axis).links;
        for (DerivationLink& link : more) link.depth += derivation.links[size.link].depth + 1;
        derivation.links.insert(derivation.links.begin() + static_cast<std::ptrdiff_t>(size.link) + 1, more.begin(),
                                more.end());
    }
    return derivation;
}

std::vector<Derivation> explainSides(const Revision& inferred, NodeId node, const std::vector<FormulaPtr>& sides) {
    std::vector<Derivation> derivations;
    derivations.reserve(sides.size());
    for (const FormulaPtr& side : sides) derivations.push_back(Deriver(inferred).from(node, *side));
    return derivations;
}

}  // namespace graphstep
