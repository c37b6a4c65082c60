#include "core/ops/lowering.h"

#include "core/ir/graph.h"
#include "core/ops/math/cast.h"
#include "core/ops/regrouping.h"
#include "core/ops/rules.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/reshape.h"
#include "core/ops/shape/shape_of.h"
#include "core/ops/shape/slice.h"
#include "core/ops/shape/split.h"
#include "core/ops/shape/transpose.h"

#include <deque>

namespace graphstep {
namespace {

/// Runs each operator as it is added.
class EagerLoweringHost final : public LoweringHost {
public:
    const Tensor& tensor(ValueId value) const { return m_tensors[value.index()]; }
    const Fact& fact(ValueId value) const override { return m_facts[value.index()]; }

    ValueId constant(Tensor tensor) override {
        if (!tensor) return {};
        m_facts.push_back(Fact::of(tensor));
        m_tensors.push_back(std::move(tensor));
        return ValueId(m_tensors.size() - 1);
    }

    std::vector<ValueId> apply(const Application& application) override {
        std::vector<Tensor> inputs;
        for (const ValueId input : application.inputs) inputs.push_back(input ? tensor(input) : Tensor());
        std::vector<ValueId> outputs;
        for (Tensor& output :
             checkAndRun(*application.op, std::move(inputs), application.dataInputs, 0, application.outputs, nullptr))
            outputs.push_back(constant(std::move(output)));
        return outputs;
    }

private:
    std::vector<Tensor> m_tensors;
    std::deque<Fact> m_facts;
};

/// A size as `factor` times an axis of a tensor, plus `offset`.
struct SizeSource {
    ValueId tensor;
    int axis = 0;
    std::int64_t factor = 1;
    std::int64_t offset = 0;
};

std::optional<SizeSource> sourceOfSize(const Lowering& lowering, const Dim& size, const std::vector<ValueId>& tensors) {
    constexpr std::int64_t largestFactor = 64;
    for (std::int64_t factor = 1; size.known() && factor <= largestFactor; ++factor)
        for (const ValueId tensor : tensors)
            for (int axis = 0; tensor && axis < lowering.fact(tensor).rank().value_or(0); ++axis)
                if (const auto offset = (size - lowering.shape(tensor)[axis] * factor).constant())
                    return SizeSource{tensor, axis, factor, *offset};
    return std::nullopt;
}

std::vector<ValueId> withFirst(ValueId first, std::vector<ValueId> others) {
    others.insert(others.begin(), first);
    return others;
}

}  // namespace

void runLowered(const Operator& op, Execution& io) {
    EagerLoweringHost host;
    Application application{.dataInputs = io.dataInputs(), .outputs = std::vector<bool>(io.outputCount())};
    std::vector<std::optional<Fact>> inputs;
    std::vector<std::optional<Fact>> outputs(io.outputCount());
    for (const Tensor& input : io.inputsByPosition()) {
        const ValueId id = application.inputs.emplace_back(host.constant(input));
        inputs.push_back(id ? std::optional(host.fact(id)) : std::nullopt);
    }
    for (int index = 0; index < io.outputCount(); ++index) {
        application.outputs[index] = io.hasOutput(index);
        if (io.hasOutput(index)) outputs[index] = io.outputFact(index);
    }
    Lowering lowering(host, std::move(application), PortFacts(std::move(inputs), io.dataInputs(), std::move(outputs)));
    op.lower(lowering);
    for (int index = 0; index < io.outputCount(); ++index)
        if (const ValueId output = lowering.outputs()[index]) io.setOutput(index, host.tensor(output));
}

namespace {

/// Its presence makes a rule follow the elements of small tensors.
class ContentsHost final : public InferenceHost {
    Dim freshSymbol(std::string_view, std::int64_t) override { return {}; }
    RegionResult inferRegion(const GraphPtr& graph, std::vector<Fact>, std::vector<Fact>) override {
        return {std::vector<Fact>(graph->outputs.size())};
    }
};

PortFacts inferredBy(InferenceHost* host, const Operator& op, const PortFacts& ports) {
    const auto& given = ports.inputsByPosition();
    std::vector<Inference::Entry> inputs(given.size());
    std::vector<Inference::Entry> wanted(ports.outputCount());
    for (std::size_t position = 0; position < given.size(); ++position)
        if (given[position]) inputs[position] = {ValueId(position), *given[position]};
    for (int index = 0; index < ports.outputCount(); ++index)
        if (ports.hasOutput(index)) wanted[index].value = ValueId(given.size() + index);
    Inference facts(std::move(inputs), ports.dataInputs(), 0, std::move(wanted), host);
    if (const auto findings = facts.apply(op); !findings.conflicts.empty())
        throw Error("{}", findings.conflicts[0].message);
    std::vector<std::optional<Fact>> outputs;
    for (const Inference::Entry& entry : facts.outputEntries())
        outputs.push_back(entry.value ? std::optional(entry.fact) : std::nullopt);
    return {given, ports.dataInputs(), std::move(outputs)};
}

}  // namespace

PortFacts withOutputsInferred(const Operator& op, const PortFacts& ports) {
    return inferredBy(nullptr, op, ports);
}

PortFacts withOutputsAndContents(const Operator& op, const PortFacts& ports) {
    ContentsHost host;
    return inferredBy(&host, op, ports);
}

Lowering::Lowering(LoweringHost& host, Application lowered, PortFacts ports, int choice)
    : m_host(host), m_lowered(std::move(lowered)), m_ports(std::move(ports)), m_operands(m_lowered.inputs),
      m_outputs(m_lowered.outputs.size()), m_choice(choice) {
    for (const int position : m_lowered.dataInputs)
        if (position >= 0) m_operands[position] = {};
    while (!m_operands.empty() && !m_operands.back()) m_operands.pop_back();
}

ValueId Lowering::input(int index) const {
    return m_ports.hasInput(index) ? m_lowered.inputs[m_lowered.dataInputs[index]] : ValueId();
}

std::vector<ValueId> Lowering::inputs() const {
    std::vector<ValueId> data(m_ports.inputCount());
    for (int index = 0; index < m_ports.inputCount(); ++index) data[index] = input(index);
    return data;
}

ValueId Lowering::operand(const Operand& operand) {
    if (operand.literal()) return constant(operand.literal());
    return operand.present() ? m_operands.at(operand.input()) : ValueId();
}

Operand Lowering::asOperand(ValueId value) {
    m_operands.push_back(value);
    return Operand::fromInput(static_cast<int>(m_operands.size()) - 1);
}

void Lowering::setOutput(int index, ValueId value) {
    if (m_ports.hasOutput(index)) m_outputs[index] = value;
}

const Shape& Lowering::shape(ValueId value) const {
    if (!fact(value).shape) throw NotKnown("the rank of an input is not known");
    return *fact(value).shape;
}

std::int64_t Lowering::extent(ValueId value, Axis axis) const {
    const Dim& size = shape(value)[axis.resolve(rank(value))];
    if (!size.constant()) throw NotKnown("the size {} is not a fixed number", size.display());
    return *size.constant();
}

Extents Lowering::outputExtents() const {
    auto extents = m_ports.output().extents();
    if (!extents) throw Error("the shape {} is not fixed", m_ports.output().displayShape());
    return std::move(*extents);
}

std::vector<ValueId> Lowering::addAll(OperatorPtr op, const std::vector<ValueId>& data, std::vector<bool> outputs,
                                      bool mayBeLowered) {
    Application added{std::move(op), m_operands, {}, std::move(outputs), mayBeLowered};
    for (const ValueId value : data) {
        added.dataInputs.push_back(value ? static_cast<int>(added.inputs.size()) : -1);
        if (value) added.inputs.push_back(value);
    }
    while (!added.dataInputs.empty() && added.dataInputs.back() < 0) added.dataInputs.pop_back();
    return m_host.apply(added);
}

void Lowering::replaceWith(OperatorPtr op, const FusedActivation& activation) {
    m_outputs = addAll(std::move(op), inputs(), m_lowered.outputs);
    if (activation && m_outputs[0])
        m_outputs[0] = unary(activation->function, m_outputs[0], activation->alpha, activation->beta);
}

ValueId Lowering::number(double value, ValueId like) {
    if (dtype(like) == DType::Unknown) throw NotKnown("the element type of an input is not known");
    return constant(Tensor::scalar(value).cast(dtype(like)));
}

ValueId Lowering::unary(UnaryFunction function, ValueId x, double alpha, double beta) {
    return add(Unary{function, alpha, beta}, {x});
}

ValueId Lowering::binary(BinaryFunction function, ValueId a, ValueId b) {
    return add(Elementwise{function}, {a, b});
}

ValueId Lowering::scale(ValueId x, double factor) {
    return factor == 1 ? x : unary(UnaryFunction::Affine, x, factor);
}

ValueId Lowering::cast(ValueId x, DType dtype) {
    return fact(x).dtype == dtype ? x : add(Cast{dtype}, {x});
}

ValueId Lowering::transpose(ValueId x, const Ints& order) {
    return Permutation(order).isIdentity() ? x : add(Transpose{order}, {x});
}

ValueId Lowering::reshape(ValueId x, const Shape& shape) {
    if (fact(x).shapeKnown() && fact(x).shape == shape) return x;
    if (const auto extents = Fact{.shape = shape}.extents()) return add(Reshape{Operand(*extents)}, {x});
    if (const auto target = reshapeTarget(fact(x).shape.value_or(Shape()), shape))
        return add(Reshape{Operand(*target), Reshape::Codes::ZeroCopies}, {x});
    Shape sizes = shape;
    const auto derived = std::ranges::find_if(sizes, [&](const Dim& size) {
        return !size.constant() && !sourceOfSize(*this, size, withFirst(x, m_lowered.inputs));
    });
    if (derived != sizes.end()) *derived = -1;
    return add(Reshape{asOperand(sizeList(sizes, x))}, {x});
}

ValueId Lowering::openSize(const Dim& size, ValueId source) {
    const std::optional<SizeSource> found = sourceOfSize(*this, size, withFirst(source, m_lowered.inputs));
    if (!found) throw NotKnown("the size {} is not a fixed number", size.display());
    ValueId result =
        slice(add(ShapeOf{.dtype = m_host.indexType()}, {found->tensor}), Axis(0), found->axis, found->axis + 1);
    if (found->factor != 1) result = binary(BinaryFunction::Mul, result, integers({found->factor}));
    return found->offset == 0 ? result : binary(BinaryFunction::Add, result, integers({found->offset}));
}

ValueId Lowering::sizeList(const Shape& sizes, ValueId source) {
    std::vector<ValueId> pieces;
    Ints fixed;
    for (const Dim& size : sizes) {
        if (size.constant()) {
            fixed.push_back(*size.constant());
            continue;
        }
        if (!fixed.empty()) pieces.push_back(integers(std::exchange(fixed, {})));
        pieces.push_back(openSize(size, source));
    }
    if (!fixed.empty() || pieces.empty()) pieces.push_back(integers(fixed));
    return pieces.size() == 1 ? pieces.front() : add(Concat{}, pieces);
}

const Shape& Lowering::outputShape(int index) const {
    if (!m_ports.output(index).shape) throw Error("the rank of its result is not known");
    return *m_ports.output(index).shape;
}

std::vector<ValueId> Lowering::split(ValueId x, Axis axis, std::int64_t parts, bool dropsAxis) {
    if (parts == 1 && !dropsAxis) return {x};
    return addAll(makeOperator(Split{.axis = axis,
                                     .parts = parts,
                                     .dropAxis = dropsAxis ? Split::DropAxis::Always : Split::DropAxis::Never}),
                  {x}, std::vector<bool>(parts, true));
}

ValueId Lowering::fromStart(ValueId indices, ValueId extents) {
    const ValueId shifted = binary(BinaryFunction::Add, indices, cast(extents, dtype(indices)));
    return add(Where{}, {binary(BinaryFunction::Less, indices, 0.0), shifted, indices});
}

ValueId Lowering::extend(ValueId x, int axes) {
    if (axes == 0) return x;
    Shape extended = shape(x);
    extended.resize(extended.size() + axes, 1);
    return reshape(x, extended);
}

ValueId Lowering::slice(ValueId x, Axis axis, std::int64_t begin, std::int64_t end) {
    return add(Slice{Operand(Ints{begin}), Operand(Ints{end}), Operand(Ints{axis.resolve(rank(x))})}, {x});
}

}  // namespace graphstep
