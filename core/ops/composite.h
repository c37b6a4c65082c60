#pragma once

#include "core/ir/attribute.h"
#include "core/ir/signature.h"
#include "core/ops/term.h"

namespace graphstep {

class CompositeCall;

/// An operator that is defined by its lowering alone.
struct CompositeDefinition {
    /// What it does, for the window's help.
    const char* sentence = "";
    Category category = Category::Other;
    void (*lower)(CompositeCall& call) = nullptr;
    PortList ports;
    bool isRandom = false;
    /// The input whose bytes hold several weights each: of the attribute `bits`, or else of 4 bits.
    int packedInput = -1;
};

/// A use of a definition. Its shape rule, its kernel and its cost all follow from the lowering.
struct Composite {
    static constexpr std::string_view family = "Composite";

    std::shared_ptr<const CompositeDefinition> definition;
    /// With their defaults. One that has none is left out.
    std::vector<std::pair<std::string, AttributeValue>> attributes;
    /// How many inputs the node has, which tells the size of a dynamic group.
    int portCount = 0;

    Category category() const { return definition->category; }
    void infer(Inference& facts) const;
    void lower(Lowering& lowering) const;
    bool deterministic() const { return !definition->isRandom; }
    Dim operations(const PortFacts& ports) const;
    bool operator==(const Composite&) const = default;
};

/// What a definition's function works with. The accessors of attributes throw Error for one that is missing.
class CompositeCall : public TermMaker {
public:
    CompositeCall(const Composite& op, Lowering& lowering) : TermMaker(lowering), m_op(op) {}

    /// An input by its port's name. It tests false if it is absent.
    Term operator[](std::string_view port) const;
    /// The members of the dynamic group.
    Terms group() const;

    bool has(std::string_view name) const { return find(name) != nullptr; }
    const AttributeValue& attribute(std::string_view name) const;
    bool flag(std::string_view name) const { return toBool(attribute(name)); }
    std::int64_t integer(std::string_view name) const { return toInteger(attribute(name)); }
    double real(std::string_view name) const { return toReal(attribute(name)); }
    std::string text(std::string_view name) const { return toText(attribute(name)); }
    /// Empty if it is missing.
    Ints integers(std::string_view name) const { return has(name) ? toIntegers(attribute(name)) : Ints(); }
    /// One entry stands for all. Throws Error if there are neither one nor `count`.
    Ints integers(std::string_view name, std::size_t count) const;
    DType dtype(std::string_view name, DType fallback) const;

    int outputCount() const { return lowering().ports().outputCount(); }
    bool wants(int output) const { return lowering().ports().hasOutput(output); }
    void give(const Term& result, int output = 0) const { lowering().setOutput(output, result.id()); }
    void give(const Terms& results) const;

private:
    const AttributeValue* find(std::string_view name) const;

    const Composite& m_op;
};

}  // namespace graphstep
