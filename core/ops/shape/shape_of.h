#pragma once

#include "core/ops/operator.h"

namespace graphstep {

/// Lists a tensor's sizes. Each further output does so for a further input.
struct ShapeOf {
    static constexpr std::string_view family = "ShapeOf";
    static constexpr Category category = Category::Shape;

    /// The axes to list, as Python's `[start:end]`.
    std::int64_t start = 0;
    std::optional<std::int64_t> end;
    DType dtype = DType::Int64;
    /// If not empty, the input is read as though transposed by this first.
    Ints order;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool operator==(const ShapeOf&) const = default;
};

/// Counts a tensor's elements.
struct SizeOf {
    static constexpr std::string_view family = "SizeOf";
    static constexpr Category category = Category::Shape;

    DType dtype = DType::Int64;
    /// Gives a list of one element instead of a scalar.
    bool asList = false;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool operator==(const SizeOf&) const = default;
};

/// Counts a tensor's axes.
struct RankOf {
    static constexpr std::string_view family = "RankOf";
    static constexpr Category category = Category::Shape;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool operator==(const RankOf&) const = default;
};

/// The shape to which two shapes, given as lists, broadcast.
struct BroadcastShapes {
    static constexpr std::string_view family = "BroadcastShapes";
    static constexpr Category category = Category::Shape;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const BroadcastShapes&) const = default;
};

}  // namespace graphstep
