#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Picks slices of input 0 along one axis, at the indices in input 1. Float indices are truncated.
struct Gather {
    static constexpr std::string_view family = "Gather";
    static constexpr Category category = Category::Shape;

    enum class OutOfRange {
        Refuse,  ///< Negative indices count from the end, and any other is an error.
        Clip,
        Wrap,
    };

    Axis axis;
    OutOfRange outOfRange = OutOfRange::Refuse;
    /// Leading axes that both inputs share. A negative number counts from the indices' rank.
    std::int64_t batchAxes = 0;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void run(Execution& io) const;
    std::string summary(const PortFacts& ports) const;
    bool operator==(const Gather&) const = default;
};

/// Looks up the indices in input 0, clipped, among the rows of input 1, whose shape is stated.
struct Embedding {
    static constexpr std::string_view family = "Embedding";
    static constexpr Category category = Category::Layer;

    std::int64_t rows = 0;
    std::int64_t width = 0;
    /// Of a table whose type nothing else tells.
    DType dtype = DType::Unknown;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const Embedding&) const = default;
};

/// Picks one element of input 0 for each index in input 1, which replaces its own position along one axis.
struct GatherElements {
    static constexpr std::string_view family = "GatherElements";
    static constexpr Category category = Category::Shape;

    Axis axis;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const GatherElements&) const = default;
};

/// Picks slices of input 0 at the coordinates along the last axis of input 1.
struct GatherND {
    static constexpr std::string_view family = "GatherND";
    static constexpr Category category = Category::Shape;

    /// Leading axes that both inputs share.
    std::int64_t batchAxes = 0;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const GatherND&) const = default;
};

/// Takes one element from each line of input 0 along an axis, at the index that input 1 holds for the line.
struct Pick {
    static constexpr std::string_view family = "Pick";
    static constexpr Category category = Category::Shape;

    Axis axis{-1};
    bool keepsAxis = false;
    /// Otherwise an index that is out of range is clipped.
    bool wraps = false;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const Pick&) const = default;
};

/// Picks slices of input 0 at the coordinates along the first axis of input 1.
struct GatherColumns {
    static constexpr std::string_view family = "GatherColumns";
    static constexpr Category category = Category::Shape;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const GatherColumns&) const = default;
};

}  // namespace graphstep
