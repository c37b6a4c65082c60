#include "core/ir/deduction.h"

#include <fmt/format.h>

#include <algorithm>

namespace graphstep {
namespace {

enum class Tightness { Sum, Product, Atom };

std::string formulaText(const Formula& formula, Tightness needed) {
    using enum Formula::Kind;
    const auto left = [&](Tightness tightness) { return formulaText(*formula.left, tightness); };
    const auto right = [&](Tightness tightness) { return formulaText(*formula.right, tightness); };
    const auto bracketed = [&](Tightness own, const std::string& text) {
        return own < needed ? fmt::format("({})", text) : text;
    };
    switch (formula.kind) {
    case Literal:
    case Read: {
        const std::string text = formula.value.text();
        return bracketed(text.find_first_of(" -") == std::string::npos ? Tightness::Atom : Tightness::Sum, text);
    }
    case Add: return bracketed(Tightness::Sum, left(Tightness::Sum) + " + " + right(Tightness::Sum));
    case Subtract: return bracketed(Tightness::Sum, left(Tightness::Sum) + " − " + right(Tightness::Product));
    case Multiply: return bracketed(Tightness::Product, left(Tightness::Product) + "·" + right(Tightness::Product));
    case FloorDiv: return fmt::format("⌊{} / {}⌋", left(Tightness::Product), right(Tightness::Atom));
    case CeilDiv: return fmt::format("⌈{} / {}⌉", left(Tightness::Product), right(Tightness::Atom));
    case Mod: return bracketed(Tightness::Sum, left(Tightness::Atom) + " mod " + right(Tightness::Atom));
    case Min: return fmt::format("min({}, {})", left(Tightness::Sum), right(Tightness::Sum));
    case Max: return fmt::format("max({}, {})", left(Tightness::Sum), right(Tightness::Sum));
    }
    return {};
}

}  // namespace

std::string Formula::text() const {
    return formulaText(*this, Tightness::Sum);
}

std::vector<Place> Formula::reads() const {
    std::vector<Place> places;
    std::vector<const Formula*> pending{this};
    while (!pending.empty()) {
        const Formula& next = *pending.back();
        pending.pop_back();
        if (next.kind == Kind::Read && std::ranges::find(places, next.place) == places.end())
            places.push_back(next.place);
        if (next.right) pending.push_back(next.right.get());
        if (next.left) pending.push_back(next.left.get());
    }
    return places;
}

std::vector<Place> Deduction::reads() const {
    std::vector<Place> places = formula ? formula->reads() : std::vector<Place>();
    places.insert(places.end(), sources.begin(), sources.end());
    return places;
}

}  // namespace graphstep
