#include "core/ir/deduction.h"

#include <fmt/format.h>

#include <algorithm>

namespace graphstep {
namespace {

enum class Tightness { Sum, Product, Atom };

void writeFormula(Sentence& out, const Formula& formula, Tightness needed,
                  const std::function<Dim(const Dim&)>& valueOf) {
    using enum Formula::Kind;
    using enum Tightness;
    const auto write = [&](const char* open, Tightness left, const char* sign, Tightness right, const char* close) {
        writeFormula(out << open, *formula.left, left, valueOf);
        writeFormula(out << sign, *formula.right, right, valueOf);
        out << close;
    };
    const auto infix = [&](Tightness own, Tightness left, const char* sign, Tightness right) {
        write(own < needed ? "(" : "", left, sign, right, own < needed ? ")" : "");
    };
    switch (formula.kind) {
    case Literal:
    case Read: {
        const Dim size = valueOf ? valueOf(formula.value) : formula.value;
        out << Sentence::Part{.text = needed == Sum ? size.display() : size.displayAsFactor(), .size = size};
        return;
    }
    case Add: return infix(Sum, Sum, " + ", Sum);
    case Subtract: return infix(Sum, Sum, " − ", Product);
    case Multiply: return infix(Product, Product, "·", Product);
    case FloorDiv: return write("⌊", Product, " / ", Atom, "⌋");
    case CeilDiv: return write("⌈", Product, " / ", Atom, "⌉");
    case Mod: return infix(Sum, Atom, " mod ", Atom);
    case Min: return write("min(", Sum, ", ", Sum, ")");
    case Max: return write("max(", Sum, ", ", Sum, ")");
    }
}

}  // namespace

Sentence Formula::sentence(const std::function<Dim(const Dim&)>& valueOf) const {
    Sentence words;
    writeFormula(words, *this, Tightness::Sum, valueOf);
    return words;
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
