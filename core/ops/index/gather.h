#pragma once

#include "core/ir/ids.h"
#include "core/ops/operator.h"

namespace graphstep {

/// Picks slices of input 0 along one axis, at the indices in input 1. Float indices are truncated.
struct Gather {
    static constexpr std::string_view family = "Gather";

    enum class OutOfRange {
        Refuse,  ///< Negative indices count from the end, and any other is an error.
        Clip,
        Wrap,
    };

    Axis axis;
    OutOfRange outOfRange = OutOfRange::Refuse;
    /// Leading axes that both inputs share. A negative number counts from the indices' rank.
    std::int64_t batchAxes = 0;
    /// What an embedding layer declares about its table, whose weights may be missing. The type is only a default.
    std::optional<Shape> tableShape;
    DType tableType = DType::Unknown;
    /// Whether the format's runtime takes negative indices.
    bool takesNegative = true;

    Category category() const { return tableShape ? Category::Layer : Category::Shape; }
    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    OperatorPtr canonical(const PortFacts& ports) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    std::string summary(const PortFacts& ports) const;
    bool operator==(const Gather&) const = default;
};

/// Picks one element of input 0 for each index in input 1, which replaces its own position along one axis.
struct GatherElements {
    static constexpr std::string_view family = "GatherElements";
    static constexpr Category category = Category::Shape;

    Axis axis;

    void infer(Inference& facts) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool operator==(const GatherElements&) const = default;
};

/// Picks slices of input 0 at the coordinates along the last axis of input 1.
struct GatherND {
    static constexpr std::string_view family = "GatherND";
    static constexpr Category category = Category::Shape;

    /// Leading axes that both inputs share.
    std::int64_t batchAxes = 0;
    /// The coordinates lie along the first axis of input 1 instead.
    bool coordinatesFirst = false;
    /// Whether the format's runtime takes negative coordinates.
    bool takesNegative = true;

    void infer(Inference& facts) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool operator==(const GatherND&) const = default;
};

/// Takes one element from each line of input 0 along an axis, at the index that input 1 holds for the line.
struct Pick {
    static constexpr std::string_view family = "Pick";
    static constexpr Category category = Category::Shape;

    Axis axis{-1};
    bool keepsAxis = false;
    Gather::OutOfRange outOfRange = Gather::OutOfRange::Clip;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const Pick&) const = default;
};

/// Part of a lowering: for each index, its own position with the index in place of that along `axis`.
ValueId coordinatesOfElements(Lowering& lowering, ValueId indices, Axis axis);

}  // namespace graphstep
