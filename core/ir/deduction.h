#pragma once

#include "core/ir/dim/dim.h"
#include "core/ir/ids.h"
#include "core/ir/sentence.h"

#include <memory>
#include <string>
#include <vector>

namespace graphstep {

/// One thing that can be known about a value.
struct Place {
    enum class Aspect : std::uint8_t {
        Type,
        Rank,
        Dim,       ///< The size of axis `index`.
        Element,   ///< Element `index` of a small tensor.
        Contents,  ///< All elements at once, or a sequence's items.
    };

    ValueId value;
    Aspect aspect = Aspect::Dim;
    int index = 0;

    bool operator==(const Place&) const = default;
};

/// A size as a rule wrote it, before simplification: what "Why is this 7?" shows.
struct Formula {
    enum class Kind : std::uint8_t { Literal, Read, Add, Subtract, Multiply, FloorDiv, CeilDiv, Mod, Min, Max };

    Kind kind = Kind::Literal;
    Dim value;
    Place place;  ///< For Read.
    std::shared_ptr<const Formula> left;
    std::shared_ptr<const Formula> right;
    int depth = 0;

    /// With the numbers filled in: "⌊(14 + 2 − 3) / 2⌋ + 1".
    std::string text() const { return sentence().text(); }
    /// The same, with each operand replaced by what `valueOf` makes of it, if that is given.
    Sentence sentence(const std::function<Dim(const Dim&)>& valueOf = {}) const;
    /// The places that it reads, left to right, each once.
    std::vector<Place> reads() const;
};

using FormulaPtr = std::shared_ptr<const Formula>;

/// One thing that a step of InferShape learned.
struct Deduction {
    Place place;
    std::string reason;
    FormulaPtr formula;  ///< For a dim or an element that a formula gave.
    /// What it was learned from, where no formula says so.
    std::vector<Place> sources;

    /// The formula's places, then `sources`.
    std::vector<Place> reads() const;
};

}  // namespace graphstep
