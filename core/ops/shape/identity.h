#pragma once

#include "core/ops/operator.h"

namespace graphstep {

class Port;

/// Passes input 0 on, whatever it is. Other inputs are not read.
struct Identity {
    static constexpr std::string_view family = "Identity";
    static constexpr Category category = Category::Other;

    /// The format's runtime does more: it reads a variable, prints or unpacks. So the node must stay, and its result
    /// may differ from one call to the next.
    bool hasEffect = false;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    OperatorPtr canonical(const PortFacts& /*ports*/) const { return makeOperator(Identity{}); }
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool operator==(const Identity&) const = default;
};

/// An input of the graph that need not be supplied. Input 0 is what it then is.
struct DefaultedInput {
    static constexpr std::string_view family = "DefaultedInput";
    static constexpr Category category = Category::Other;

    void infer(Inference& facts) const { Identity().infer(facts); }
    void lower(Lowering& lowering) const;
    void run(Execution& io) const { Identity().run(io); }
    bool operator==(const DefaultedInput&) const = default;
};

/// Passes its input on, which must have a declared shape.
struct CheckedShape {
    static constexpr std::string_view family = "CheckedShape";
    static constexpr Category category = Category::Shape;

    std::optional<Shape> shape;

    void infer(Inference& facts) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const { Identity().run(io); }
    bool operator==(const CheckedShape&) const = default;
};

/// Passes each input on to the output of the same number. With none, it only orders other nodes.
struct IdentityN {
    static constexpr std::string_view family = "IdentityN";
    static constexpr Category category = Category::Other;

    void infer(Inference& facts) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool operator==(const IdentityN&) const = default;
};

/// States that the output is the input, in both directions.
void passOn(Inference& facts, const Port& input, const Port& output);

/// Passes its input on, unless `training`: then it zeroes a share of the elements and scales up the rest.
/// Output 1 tells which were kept.
struct Dropout {
    static constexpr std::string_view family = "Dropout";
    static constexpr Category category = Category::Other;

    Operand ratio;  ///< A half if absent.
    Operand training;
    std::int64_t seed = 0;
    /// The mask holds 1 and 0 in the data's type, instead of booleans.
    bool numericMask = false;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool deterministic() const;
    bool operator==(const Dropout&) const = default;
};

}  // namespace graphstep
