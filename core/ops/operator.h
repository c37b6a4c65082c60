#pragma once

#include "core/ir/fact.h"
#include "core/ir/layout.h"
#include "core/ops/operand.h"

#include <memory>
#include <string>
#include <string_view>
#include <typeinfo>

namespace graphstep {

class Execution;
class Inference;
class LayoutQuestion;
class Lowering;
class Operator;
class PortFacts;

using OperatorPtr = std::shared_ptr<const Operator>;

/// Picks a node's colour.
enum class Category {
    Layer,
    Pooling,
    Activation,
    Normalization,
    Arithmetic,
    Shape,
    Constant,
    Control,
    Quantization,
    Other
};

/// A family's answer to "can you run in this layout?".
struct LayoutAnswer {
    OperatorPtr op;  ///< With its new parameters. Null is a refusal.
    /// How each data input and each output changes. Missing ones stay as written.
    std::vector<LayoutChange> inputs;
    std::vector<LayoutChange> outputs;
    /// Why it can or cannot, to follow the operator's name: "reads elements in memory order".
    std::string reason;

    static LayoutAnswer refusal(std::string reason) { return {.reason = std::move(reason)}; }
    explicit operator bool() const { return op != nullptr; }
};

/// What a node means, and all that passes and the executor see of it. Made from a family by makeOperator().
class Operator {
public:
    virtual ~Operator() = default;

    virtual std::string_view family() const = 0;
    virtual Category category() const = 0;
    virtual void infer(Inference& facts) const = 0;
    /// The layout that the operator itself says its data has. Undefined for most.
    virtual Layout writtenLayout(const PortFacts& ports) const = 0;
    virtual LayoutAnswer under(const LayoutQuestion& question) const = 0;
    /// See canonicalForm(). Null if the family has no rule for it.
    virtual OperatorPtr canonical(const PortFacts& ports) const = 0;
    /// Computes the outputs from simpler operators. Sets none if the family offers no such way.
    virtual void lower(Lowering& lowering) const = 0;
    virtual void run(Execution& io) const = 0;
    virtual bool hasKernel() const = 0;
    /// False if the result is random, so that inference may not compute it.
    virtual bool deterministic() const = 0;
    /// Arithmetic operations of one run; a multiply-add is two.
    virtual Dim operations(const PortFacts& ports) const = 0;
    /// A few characters for its box, such as "7×7 /2".
    virtual std::string summary(const PortFacts& ports) const = 0;
    virtual bool equals(const Operator& other) const = 0;

    /// The family's parameters, or null for another family.
    template <class Family>
    const Family* as() const {
        return static_cast<const Family*>(parameters(typeid(Family)));
    }
    virtual const void* parameters(const std::type_info& family) const = 0;
};

/// One control block serves every family, which spares the compiler a shared_ptr for each.
OperatorPtr adoptOperator(const Operator* op);

/// The one form that all spellings of an operator share, for inputs with these facts. It takes the same inputs, and may
/// be of another family. It rests on the inputs' facts and on which outputs are present, never on the outputs' facts.
OperatorPtr canonicalForm(const OperatorPtr& op, const PortFacts& ports);

/// The kernel of a family that has `lower` and no `run`.
void runLowered(const Operator& op, Execution& io);

/// Adapts a family: a plain struct of parameters with `family`, `category`, `infer` and `==`. It may add any other
/// function of Operator, under the same name.
template <class Family>
class FamilyOperator final : public Operator {
    // These two are not inherited, since a base's rule would drop the parameters that a derived family adds.
    static constexpr bool hasCanonical = requires {
        requires std::is_same_v<decltype(&Family::canonical), OperatorPtr (Family::*)(const PortFacts&) const>;
    };
    static constexpr bool hasLowering =
        requires { requires std::is_same_v<decltype(&Family::lower), void (Family::*)(Lowering&) const>; };

public:
    explicit FamilyOperator(Family family) : m_family(std::move(family)) {}

    std::string_view family() const override { return Family::family; }
    Category category() const override {
        if constexpr (requires { m_family.category(); })
            return m_family.category();
        else
            return Family::category;
    }
    void infer(Inference& facts) const override { m_family.infer(facts); }
    Layout writtenLayout(const PortFacts& ports) const override {
        if constexpr (requires { &Family::writtenLayout; }) return m_family.writtenLayout(ports);
        return {};
    }
    LayoutAnswer under(const LayoutQuestion& question) const override {
        if constexpr (requires { &Family::under; }) return m_family.under(question);
        return LayoutAnswer::refusal("has no rule for other layouts");
    }
    OperatorPtr canonical(const PortFacts& ports) const override {
        if constexpr (hasCanonical) return m_family.canonical(ports);
        return nullptr;
    }
    void lower(Lowering& lowering) const override {
        if constexpr (hasLowering) m_family.lower(lowering);
    }
    void run(Execution& io) const override {
        if constexpr (requires { &Family::run; })
            m_family.run(io);
        else if constexpr (hasLowering)
            runLowered(*this, io);
    }
    bool hasKernel() const override {
        return hasLowering || requires { &Family::run; };
    }
    bool deterministic() const override {
        if constexpr (requires { &Family::deterministic; }) return m_family.deterministic();
        return true;
    }
    Dim operations(const PortFacts& ports) const override {
        if constexpr (requires { &Family::operations; }) return m_family.operations(ports);
        return 0;
    }
    std::string summary(const PortFacts& ports) const override {
        if constexpr (requires { &Family::summary; }) return m_family.summary(ports);
        return {};
    }
    bool equals(const Operator& other) const override {
        const auto* same = other.as<Family>();
        return same && *same == m_family;
    }
    const void* parameters(const std::type_info& family) const override {
        return family == typeid(Family) ? &m_family : nullptr;
    }

private:
    Family m_family;
};

template <class Family>
OperatorPtr makeOperator(Family family) {
    return adoptOperator(new FamilyOperator<Family>(std::move(family)));
}

}  // namespace graphstep
