#pragma once

#include "core/ir/dim/dim.h"
#include "core/ir/tensor.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace graphstep {

using Shape = std::vector<Dim>;

/// Tensors up to this size have their elements followed as expressions.
constexpr std::int64_t maxSymbolicElements = 64;
/// Tensors up to this size are computed during inference when all their operands are known.
constexpr std::int64_t maxFoldedElements = 1024;

/// One element of a small tensor, as an exact fraction. Integers and booleans have the denominator 1.
struct Element {
    Dim numerator;
    Dim denominator = 1;

    bool known() const { return numerator.known() && denominator.known(); }
    /// Unknown unless the denominator is 1.
    Dim integer() const { return denominator == Dim(1) ? numerator : Dim(); }
    /// Unknown for NaN, infinities and what a fraction of 64-bit integers cannot hold.
    static Element ofReal(double value);
    std::string text() const;
    bool operator==(const Element&) const = default;
};

/// What is known of a tensor's elements, in row-major order: either all of them, or an expression for some.
struct Contents {
    Tensor exact;
    std::vector<Element> symbolic;

    /// Either form as elements.
    std::vector<Element> elements() const;
    /// Such as "[batch, 3, ?]", shortened when long.
    std::string text() const;
    bool operator==(const Contents&) const = default;
};

/// The least and the greatest element of an integer tensor. Both occur in it, unless it is empty.
struct ElementRange {
    Dim least;
    Dim greatest;

    bool operator==(const ElementRange&) const = default;
};

struct SequenceFact;

/// What is known of a value. An unknown rank, a scalar and an empty tensor all differ.
struct Fact {
    DType dtype = DType::Unknown;
    std::optional<Shape> shape;
    std::shared_ptr<const Contents> contents;
    /// Set if the value is a sequence of tensors, which has no shape of its own.
    std::shared_ptr<const SequenceFact> sequence;
    /// For indices that are too many to have `contents`, such as the positions 0 to `sequence - 1`.
    std::shared_ptr<const ElementRange> range;

    static Fact of(DType dtype, const Extents& extents);
    /// Everything about a tensor at hand, its elements included.
    static Fact of(const Tensor& tensor);

    std::optional<int> rank() const;
    /// The rank and every dim are known, as numbers or expressions.
    bool shapeKnown() const;
    /// If every dim is a number.
    std::optional<Extents> extents() const;
    Dim count() const;
    Dim byteCount() const;
    /// The elements, if all are known numbers.
    const Tensor* exact() const { return contents && contents->exact ? &contents->exact : nullptr; }
    /// Such as "batch×3×224×224", "scalar" or "?".
    std::string displayShape() const;
    /// The same for programs, with each size in Python's syntax: "10×(height // 4)".
    std::string shapeText() const;

    bool operator==(const Fact& other) const;
};

struct SequenceFact {
    Dim length;
    Fact common;              ///< What holds for every item.
    std::vector<Fact> items;  ///< One for each item, or none if they are not known one by one.

    bool operator==(const SequenceFact&) const = default;
};

/// What holds whichever of the two is the case.
Fact agreement(const Fact& a, const Fact& b);

}  // namespace graphstep
