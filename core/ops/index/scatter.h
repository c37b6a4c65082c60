#pragma once

#include "core/kernels/indexing.h"
#include "core/ops/operator.h"

namespace graphstep {

/// The inverse of GatherElements: writes input 2 into a copy of input 0, at the indices in input 1.
struct ScatterElements {
    static constexpr std::string_view family = "ScatterElements";
    static constexpr Category category = Category::Shape;

    Axis axis;
    kernels::Merge merge = kernels::Merge::Replace;

    void infer(Inference& facts) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool operator==(const ScatterElements&) const = default;
};

/// The inverse of GatherND: writes input 2 into a copy of input 0, at the coordinates in input 1.
struct ScatterND {
    static constexpr std::string_view family = "ScatterND";
    static constexpr Category category = Category::Shape;

    kernels::Merge merge = kernels::Merge::Replace;

    void infer(Inference& facts) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool operator==(const ScatterND&) const = default;
};

/// Adds input 1 to zeros of a given shape, at the coordinates in input 0.
struct ScatterIntoZeros {
    static constexpr std::string_view family = "ScatterIntoZeros";
    static constexpr Category category = Category::Shape;

    Operand shape;

    void infer(Inference& facts) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool operator==(const ScatterIntoZeros&) const = default;
};

/// Writes input 1 into a copy of the cache in input 0, along one axis, from the position that the optional input 2
/// gives for each item of the batch.
struct TensorScatter {
    static constexpr std::string_view family = "TensorScatter";
    static constexpr Category category = Category::Shape;

    Axis axis{-2};
    bool circular = false;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const TensorScatter&) const = default;
};

}  // namespace graphstep
