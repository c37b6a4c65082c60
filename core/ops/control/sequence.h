#pragma once

#include "core/ir/attribute.h"
#include "core/ops/operator.h"

namespace graphstep {

/// A sequence of any number of inputs.
struct MakeSequence {
    static constexpr std::string_view family = "MakeSequence";
    static constexpr Category category = Category::Shape;

    DType dtype = DType::Unknown;  ///< For when there is no input to tell it.

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const MakeSequence&) const = default;
};

/// Reads, adds or drops one item. Input 0 is the sequence, and input 1 the item to add.
struct SequenceAccess {
    static constexpr std::string_view family = "SequenceAccess";
    static constexpr Category category = Category::Shape;

    enum class Action { Read, Insert, Erase };

    Action action = Action::Read;
    Operand position;  ///< Absent means the end.

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const SequenceAccess&) const = default;
};

struct SequenceLength {
    static constexpr std::string_view family = "SequenceLength";
    static constexpr Category category = Category::Shape;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const SequenceLength&) const = default;
};

struct SplitToSequence {
    static constexpr std::string_view family = "SplitToSequence";
    static constexpr Category category = Category::Shape;

    Axis axis;
    /// A list of sizes, or one size for all parts but the last. Absent means 1.
    Operand sizes;
    bool keepAxis = true;  ///< Only counts without `sizes`.

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const SplitToSequence&) const = default;
};

struct JoinSequence {
    static constexpr std::string_view family = "JoinSequence";
    static constexpr Category category = Category::Shape;

    Axis axis;
    bool newAxis = false;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const JoinSequence&) const = default;
};

/// Applies a graph to each item. Further inputs are sequences of the same length, or tensors that every turn gets.
struct MapSequence {
    static constexpr std::string_view family = "MapSequence";
    static constexpr Category category = Category::Control;

    Region body;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const MapSequence&) const = default;
};

}  // namespace graphstep
