#pragma once

#include "core/ir/topology.h"
#include "core/ops/operator.h"

namespace graphstep {

// TensorFlow 1's control flow, which has no subgraphs. The nodes on the side of a Switch that is not taken get no
// tensors, and are skipped up to the next Merge.

/// Sends input 0 to output 1 if input 1 is true, and otherwise to output 0.
struct Switch {
    static constexpr std::string_view family = "Switch";
    static constexpr Category category = Category::Control;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const Switch&) const = default;
};

/// Passes on whichever input has a tensor. Output 1 is that input's number.
struct Merge {
    static constexpr std::string_view family = "Merge";
    static constexpr Category category = Category::Control;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    /// Knowing every input does not tell which one arrives.
    bool deterministic() const { return false; }
    bool operator==(const Merge&) const = default;
};

/// Carries a tensor into a loop, back to the Merge at its start, or out of it. Such a loop does not run.
struct LoopEdge {
    static constexpr std::string_view family = "LoopEdge";
    static constexpr Category category = Category::Control;

    enum class Role { Enter, NextIteration, Exit };

    Role role = Role::Enter;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const LoopEdge&) const = default;
};

/// An array of tensors that such a loop changes in place. Its handle is input 0, and a scalar orders the changes.
struct TensorArray {
    static constexpr std::string_view family = "TensorArray";
    static constexpr Category category = Category::Control;

    enum class Action { Create, Change, Read, Gather, Join, Count };

    Action action = Action::Create;
    /// What is declared of each item. To Join, an item's first axis is left out.
    Fact item;

    void infer(Inference& facts) const;
    void run(Execution& io) const;
    bool operator==(const TensorArray&) const = default;
};

/// By node index: whether it lies in a loop or on one side of a Switch. So does any node with a control dependency on
/// it. Empty if no node does.
std::vector<bool> gatedNodes(const Graph& graph, const Topology& topology);

}  // namespace graphstep
