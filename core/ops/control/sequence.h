#pragma once

#include "core/ir/attribute.h"
#include "core/ops/operator.h"

namespace graphstep {

/// A sequence of any number of inputs.
struct SequenceConstruct {
    static constexpr std::string_view family = "SequenceConstruct";
    static constexpr Category category = Category::Shape;

    DType dtype = DType::Unknown;  ///< For when there is no input to tell it.

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const SequenceConstruct&) const = default;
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
    bool keepAxis = true;  ///< Used only without `sizes`.

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const SplitToSequence&) const = default;
};

struct ConcatFromSequence {
    static constexpr std::string_view family = "ConcatFromSequence";
    static constexpr Category category = Category::Shape;

    Axis axis;
    bool newAxis = false;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const ConcatFromSequence&) const = default;
};

/// Applies a graph to each item. Further inputs are sequences of the same length, or tensors that every iteration gets.
struct SequenceMap {
    static constexpr std::string_view family = "SequenceMap";
    static constexpr Category category = Category::Control;

    Region body;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const SequenceMap&) const = default;
};

}  // namespace graphstep
