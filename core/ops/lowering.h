#pragma once

#include "core/ir/error.h"
#include "core/ir/ids.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/port_facts.h"

namespace graphstep {

/// A lowering needs a rank or a number that is not known. That is no conflict.
class NotKnown : public Error {
public:
    using Error::Error;
};

/// An operator and what it is applied to, as in a node but in no dialect.
struct Application {
    OperatorPtr op;
    /// Where its Operands point. No id for an absent input.
    std::vector<ValueId> inputs;
    /// See Meaning::dataInputs.
    std::vector<int> dataInputs;
    /// Which outputs are wanted.
    std::vector<bool> outputs{true};
    /// If not, a host that makes nodes must spell it as one.
    bool mayBeLowered = true;
};

/// The ports with what the shape rule tells of the outputs from the inputs alone. Throws Error on a conflict.
PortFacts withOutputsInferred(const Operator& op, const PortFacts& ports);

/// The same, and also the elements of small outputs, such as lists of sizes.
PortFacts withOutputsAndContents(const Operator& op, const PortFacts& ports);

/// Receives the operators of a lowering, to run them or to make nodes of them. The ids are the host's own.
class LoweringHost {
public:
    virtual ~LoweringHost() = default;
    /// The reference stays valid as more values are added.
    virtual const Fact& fact(ValueId value) const = 0;
    virtual ValueId constant(Tensor tensor) = 0;
    /// An id for each wanted output. Throws Error.
    virtual std::vector<ValueId> apply(const Application& application) = 0;
    virtual void noteDifference(std::string_view) {}
    /// The type in which sizes are best listed.
    virtual DType indexType() const { return DType::Int64; }
};

/// The context of a family's lower(), which computes the outputs from simpler operators. It throws Error if the facts
/// do not tell enough. The family's own Operands may be passed on to the operators that it adds.
class Lowering {
public:
    /// `choice` says which of several offers is taken.
    Lowering(LoweringHost& host, Application lowered, PortFacts ports, int choice = 0);

    /// For a family with several lowerings, each behind a call of this: whether to take this one. Whoever wants to
    /// compare them lowers once for each. One that leads back to the same operator is not followed further.
    bool offer() { return m_offers++ == m_choice; }
    int offers() const { return m_offers; }
    /// Says for which inputs this lowering gives another result, as a clause: "a window holds NaN".
    void differsWhere(std::string_view inputs) { m_host.noteDifference(inputs); }

    const PortFacts& ports() const { return m_ports; }
    /// No id if absent.
    ValueId input(int index) const;
    std::vector<ValueId> inputs() const;
    ValueId operand(const Operand& operand);
    /// Makes a value a parameter of an operator that is added later.
    Operand asOperand(ValueId value);
    /// Ignored if the output is absent.
    void setOutput(int index, ValueId value);
    const std::vector<ValueId>& outputs() const { return m_outputs; }

    const Fact& fact(ValueId value) const { return m_host.fact(value); }
    DType dtype(ValueId value) const { return fact(value).dtype; }
    /// Throws Error if the rank is unknown.
    const Shape& shape(ValueId value) const;
    int rank(ValueId value) const { return static_cast<int>(shape(value).size()); }
    /// Throws Error if it is no number.
    std::int64_t extent(ValueId value, Axis axis) const;
    /// The first output's. Throws Error if one is no number.
    Extents outputExtents() const;
    /// Throws Error if the rank is unknown.
    const Shape& outputShape(int index = 0) const;

    /// For an operator that takes none of the family's own Operands.
    std::vector<ValueId> apply(const Application& application) { return m_host.apply(application); }
    std::vector<ValueId> addAll(OperatorPtr op, const std::vector<ValueId>& data, std::vector<bool> outputs,
                                bool mayBeLowered = true);
    template <class Family>
    ValueId add(Family family, const std::vector<ValueId>& data) {
        return addAll(makeOperator(std::move(family)), data, {true}).front();
    }
    /// For another form of the family that is being lowered, whose own lowering would only lead back here.
    template <class Family>
    ValueId spell(Family family, const std::vector<ValueId>& data) {
        return addAll(makeOperator(std::move(family)), data, {true}, false).front();
    }
    /// Sets all outputs from another operator on the same inputs, and applies `activation` to the first.
    void replaceWith(OperatorPtr op, const FusedActivation& activation = {});
    /// Offers the operator without its activation, followed by that. True if the offer was taken.
    template <class Family>
    bool separatesActivation(Family family) {
        if (!family.activation || !offer()) return false;
        const FusedActivation activation = std::exchange(family.activation, std::nullopt);
        replaceWith(makeOperator(std::move(family)), activation);
        return true;
    }

    ValueId constant(Tensor tensor) { return m_host.constant(std::move(tensor)); }
    /// A constant list of sizes or indices.
    ValueId integers(const Ints& list) { return constant(Tensor::list(list).cast(m_host.indexType())); }
    /// A list that holds these sizes at run time. An open one is read from the shape of `source` or of an input, and
    /// may be a multiple of that plus a number. Throws Error otherwise.
    ValueId sizeList(const Shape& sizes, ValueId source = {});
    /// A scalar with the type of `like`.
    ValueId number(double value, ValueId like);
    ValueId unary(UnaryFunction function, ValueId x, double alpha = 0, double beta = 0);
    /// Broadcasts as NumPy does.
    ValueId binary(BinaryFunction function, ValueId a, ValueId b);
    ValueId binary(BinaryFunction function, ValueId a, double b) { return binary(function, a, number(b, a)); }

    // These add nothing where there is nothing to do.
    ValueId scale(ValueId x, double factor);
    ValueId cast(ValueId x, DType dtype);
    ValueId transpose(ValueId x, const Ints& order);
    /// Throws Error if more than one size is beyond sizeList().
    ValueId reshape(ValueId x, const Shape& shape);
    /// Appends axes of size 1.
    ValueId extend(ValueId x, int axes);

    /// The elements [begin, end) of one axis.
    ValueId slice(ValueId x, Axis axis, std::int64_t begin, std::int64_t end);
    /// Equal parts, which lose the axis if `dropsAxis`.
    std::vector<ValueId> split(ValueId x, Axis axis, std::int64_t parts, bool dropsAxis = false);
    /// `indices` with the negative ones counted from the end of `extents`, which broadcasts to them.
    ValueId fromStart(ValueId indices, ValueId extents);

private:
    /// A list of one element.
    ValueId openSize(const Dim& size, ValueId source);

    LoweringHost& m_host;
    Application m_lowered;
    PortFacts m_ports;
    /// The values that Operands point to, by position. Each added operator's inputs start with these.
    std::vector<ValueId> m_operands;
    std::vector<ValueId> m_outputs;
    int m_choice;
    int m_offers = 0;
};

}  // namespace graphstep
