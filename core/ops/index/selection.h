#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// The coordinates of the elements that are not zero, an axis a row.
struct NonZero {
    static constexpr std::string_view family = "NonZero";
    static constexpr Category category = Category::Shape;

    /// An element a row instead, and an axis a column.
    bool rowPerElement = false;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const NonZero&) const = default;
};

/// Keeps the slices of input 0 for which input 1 is true.
struct Compress {
    static constexpr std::string_view family = "Compress";
    static constexpr Category category = Category::Shape;

    /// Absent flattens the input first.
    std::optional<Axis> axis;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const Compress&) const = default;
};

/// The distinct slices, where each first occurs, which of them each slice is, and how often each occurs.
struct Unique {
    static constexpr std::string_view family = "Unique";
    static constexpr Category category = Category::Shape;

    /// Absent flattens the input first.
    std::optional<Axis> axis;
    /// Otherwise they come in order of first occurrence.
    bool sorted = true;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const Unique&) const = default;
};

}  // namespace graphstep
