#include "core/ops/math/matmul.h"

#include "core/kernels/binary.h"
#include "core/ops/layers.h"

#include "core/ops/lowering.h"
#include <numeric>

namespace graphstep {
namespace {

constexpr std::string_view contractedSizesAgree = "the inner sizes of the product must agree";

/// The second input of a product, as the kernel takes it. A constant one is kept between runs.
class RightOperand {
public:
    static std::shared_ptr<RightOperand> of(const Execution& io, DType type) {
        std::shared_ptr<void>* memo = io.memo(1);
        if (memo && *memo) return std::static_pointer_cast<RightOperand>(*memo);
        auto operand = std::make_shared<RightOperand>(io.input(1).cast(type));
        if (memo) *memo = operand;
        return operand;
    }

    explicit RightOperand(Tensor tensor) : m_tensor(std::move(tensor)) {}

    const Tensor& tensor() const { return m_tensor; }

    /// For MatMulOptions. Packing costs as much as one use, so the first use gets null.
    const float* packed(bool transposed, const Tensor& result) {
        const bool isWorthIt = m_tensor.dtype() == DType::Float32 && m_tensor.rank() == 2 && m_tensor.count() > 0 &&
                               result.count() > m_tensor.extents()[transposed ? 0 : 1];
        if (!isWorthIt || !std::exchange(m_wasUsed, true)) return nullptr;
        if (!m_packed) {
            Tensor packed = Tensor::allocate(DType::Float32, {kernels::packedRightCount(m_tensor.view(), transposed)});
            kernels::packRight(m_tensor.view(), transposed, packed.writable<float>().data());
            m_packed = packed;
        }
        return m_packed.elements<float>().data();
    }

private:
    Tensor m_tensor;
    Tensor m_packed;
    bool m_wasUsed = false;
};

Permutation matrixOrder(int rank, bool rowsLead, bool transposes) {
    Ints order(rank);
    std::iota(order.begin(), order.end(), 0);
    if (rowsLead && rank > 2) std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
    if (transposes && rank > 1) std::swap(order[rank - 2], order[rank - 1]);
    return Permutation(order);
}

/// The order that puts the contracted axis last on the left, or first on the right.
Permutation dotOrder(const Dot& op, int rank, bool left) {
    if (rank == 0) throw Error("a scalar has no axis to sum over");
    if (!(left ? op.transposeLeft : op.transposeRight)) return Permutation::identity(rank);
    if (op.reversesAxes) return Permutation::reversal(rank);
    Ints order = Permutation::identity(rank).integers();
    std::ranges::rotate(order, left ? order.begin() + 1 : order.end() - 1);
    return Permutation(order);
}

Dim multiplyAdds(const PortFacts& ports, const std::function<int(int)>& contractedAxis) {
    const int rank = ports.input(0).rank().value_or(0);
    return rank == 0 ? Dim() : 2 * ports.output().count() * (*ports.input(0).shape)[contractedAxis(rank)];
}

/// Rows are multiplied one by one, so the axes that number them may be in any order.
LayoutAnswer rowsFollow(const LayoutQuestion& question, OperatorPtr op) {
    if (question.change.from.entries().back() != question.change.to.entries().back() ||
        question.moved(Axis(-1)).resolve(question.change.to.rank()) != question.change.to.rank() - 1 ||
        question.change.from.entries().back().isBlock())
        return LayoutAnswer::refusal("multiplies along the last axis");
    return question.dataFollows(std::move(op), "multiplies along the last axis, which stays last");
}

/// Whether what a Gemm adds, if anything, is a list with one number for each column.
bool addsColumnBias(const Gemm& op, const PortFacts& ports) {
    if (ports.input(1).rank() != 2) return false;
    const Dim& columns = (*ports.input(1).shape)[op.transposeRight ? 0 : 1];
    return !ports.hasInput(2) || (columns.known() && ports.input(2).shape == Shape{columns});
}

Dim productOfDims(std::span<const Dim> dims) {
    return std::accumulate(dims.begin(), dims.end(), Dim(1), std::multiplies<>());
}

}  // namespace

void MatMul::infer(Inference& facts) const {
    facts.sameType(facts.ports());
    relate(facts);
}

void MatMul::relate(Inference& facts) const {
    const Port left = facts.input(0);
    const Port right = facts.input(1);
    if (!left.rank() || !right.rank()) return;
    if (left.rank() == 0 || right.rank() == 0) throw Error("a scalar is not a matrix");
    const Sizes a = matrixOrder(*left.rank(), leftRowsLead, transposeLeft).apply(left.dims());
    const Sizes b = matrixOrder(*right.rank(), rightRowsLead, transposeRight).apply(right.dims());
    facts.equate(a.back(), b[b.size() == 1 ? 0 : b.size() - 2], contractedSizesAgree);
    const auto stack = [](const Sizes& dims) {
        return Sizes(dims.begin(), dims.end() - std::min<int>(2, dims.size()));
    };
    Sizes result = facts.broadcast(stack(a), stack(b));
    if (a.size() > 1) result.push_back(a[a.size() - 2]);
    if (b.size() > 1) result.push_back(b.back());
    facts.setShape(facts.output(), result, "a product has the left side's rows and the right side's columns");
}

LayoutAnswer MatMul::under(const LayoutQuestion& question) const {
    if (question.input(1).rank() != 2 || question.input(0).rank() != question.rank() || transposeLeft || leftRowsLead)
        return LayoutAnswer::refusal("multiplies matrices on the last two axes");
    return rowsFollow(question, makeOperator(*this));
}

OperatorPtr MatMul::canonical(const PortFacts& ports) const {
    const auto left = ports.input(0).rank();
    const auto right = ports.input(1).rank();
    if (!left || !right) return nullptr;
    if (left == 2 && right == 2 && !isInteger(ports.input(0).dtype))
        return canonicalForm(makeOperator(Gemm{transposeLeft, transposeRight, scale}), ports);
    return makeOperator(MatMul{transposeLeft && left > 1, transposeRight && right > 1, scale, leftRowsLead && left > 2,
                               rightRowsLead && right > 2});
}

void MatMul::lower(Lowering& lowering) const {
    const auto matrices = [&](int index, bool rowsLead, bool transposes) {
        const ValueId operand = lowering.input(index);
        return lowering.transpose(operand, matrixOrder(lowering.rank(operand), rowsLead, transposes).integers());
    };
    if (scale != 1) {
        MatMul unscaled = *this;
        unscaled.scale = 1;
        return lowering.setOutput(0, lowering.scale(lowering.add(unscaled, lowering.inputs()), scale));
    }
    if (*this == MatMul{} && std::min(lowering.rank(lowering.input(0)), lowering.rank(lowering.input(1))) == 1) {
        const ValueId left = lowering.input(0);
        const ValueId right = lowering.input(1);
        const ValueId rows =
            lowering.rank(left) == 1 ? lowering.reshape(left, {Dim(1), lowering.shape(left)[0]}) : left;
        const ValueId product =
            lowering.add(MatMul{}, {rows, lowering.extend(right, lowering.rank(right) == 1 ? 1 : 0)});
        return lowering.setOutput(0, lowering.reshape(product, lowering.outputShape()));
    }
    if (lowering.rank(lowering.input(1)) == 2 && lowering.offer())
        return lowering.setOutput(
            0, lowering.add(Dense{}, {matrices(0, leftRowsLead, transposeLeft), matrices(1, false, !transposeRight)}));
    if (*this != MatMul{})
        lowering.setOutput(0, lowering.add(MatMul{}, {matrices(0, leftRowsLead, transposeLeft),
                                                      matrices(1, rightRowsLead, transposeRight)}));
}

void MatMul::run(Execution& io) const {
    const DType type = productTypeFor(io.input(0).dtype());
    Tensor left = io.input(0).cast(type);
    const auto operand = RightOperand::of(io, type);
    Tensor right = operand->tensor();
    kernels::MatMulOptions options{transposeLeft && left.rank() > 1, transposeRight && right.rank() > 1, scale};
    if (leftRowsLead) left = transposed(left, matrixOrder(left.rank(), true, false).order());
    if (rightRowsLead) right = transposed(right, matrixOrder(right.rank(), true, false).order());
    Extents extents = io.outputExtents();
    if (right.rank() == 1) {
        right = right.reshaped({right.count(), 1});
        extents.push_back(1);
    }
    if (left.rank() == 1) {
        left = left.reshaped({1, left.count()});
        extents.insert(extents.end() - 1, 1);
    }
    Tensor result = workspaceFor(io, type, extents);
    options.packedRight = operand->packed(options.transposeRight, result);
    kernels::matMul(left.view(), right.view(), options, result.target());
    deliver(io, result);
}

Dim MatMul::operations(const PortFacts& ports) const {
    return multiplyAdds(ports, [&](int rank) { return matrixOrder(rank, leftRowsLead, transposeLeft).order().back(); });
}

void requireMatrices(const PortFacts& ports) {
    if (ports.input(0).rank().value_or(2) < 2 || ports.input(1).rank().value_or(2) < 2)
        throw Error("it takes no vector");
}

void Gemm::infer(Inference& facts) const {
    facts.sameType(facts.ports());
    relate(facts);
}

void Gemm::relate(Inference& facts) const {
    const Port left = facts.input(0);
    const Port right = facts.input(1);
    for (const Port& port : {leftOfAnyRank ? Port() : left, right}) facts.setRank(port, 2, "it multiplies matrices");
    if (!left.rank()) return;
    if (left.rank() == 0) throw Error("a scalar has no axis to sum over");
    Sizes result = left.dims();
    if (transposeLeft && result.size() > 1) std::swap(result[result.size() - 2], result.back());
    facts.equate(result.back(), right[transposeRight ? 1 : 0], contractedSizesAgree);
    result.back() = right[transposeRight ? 0 : 1];
    facts.setShape(facts.output(), result, "a product has the left side's rows and the right side's columns");
    requireBroadcastsTo(facts, facts.input(2), result);
}

OperatorPtr Gemm::canonical(const PortFacts& ports) const {
    const auto rank = ports.input(0).rank();
    if (!rank) return nullptr;
    if (isInteger(ports.input(0).dtype) && !ports.hasInput(2) && !activation)
        return MatMul{transposeLeft, transposeRight, alpha}.canonical(ports);
    const Gemm op{transposeLeft && rank > 1,    transposeRight, alpha,
                  ports.hasInput(2) ? beta : 1, activation,     rank != 2};
    const bool isDense = !op.transposeLeft && transposeRight && alpha == 1 && op.beta == 1 && addsColumnBias(op, ports);
    return isDense ? Dense{.activation = activation}.canonical(ports) : makeOperator(op);
}

void Gemm::lower(Lowering& lowering) const {
    const ValueId left = lowering.input(0);
    const ValueId right = lowering.input(1);
    const ValueId addend = beta == 0 ? ValueId() : lowering.input(2);
    if (!isFloat(lowering.dtype(left)) && (alpha != 1 || beta != 1)) return;
    if (addsColumnBias(*this, lowering.ports()) && lowering.offer()) {
        const ValueId data =
            lowering.transpose(left, matrixOrder(lowering.rank(left), false, transposeLeft).integers());
        const ValueId weights =
            lowering.scale(lowering.transpose(right, matrixOrder(2, false, !transposeRight).integers()), alpha);
        return lowering.setOutput(0, lowering.add(Dense{.activation = activation},
                                                  {data, weights, addend ? lowering.scale(addend, beta) : addend}));
    }
    if (lowering.separatesActivation(*this) || activation) return;
    if (!lowering.input(2))
        return lowering.setOutput(
            0, lowering.scale(lowering.add(MatMul{transposeLeft, transposeRight}, {left, right}), alpha));
    const ValueId product = lowering.add(*this, {left, right});
    lowering.setOutput(0,
                       addend ? lowering.binary(BinaryFunction::Add, product, lowering.scale(addend, beta)) : product);
}

void Gemm::run(Execution& io) const {
    const DType type = productTypeFor(io.input(0).dtype());
    Tensor left = io.input(0).cast(type);
    const int rank = left.rank();
    if (rank > 2 && transposeLeft) left = transposed(left, matrixOrder(rank, false, true).order());
    const auto operand = RightOperand::of(io, type);
    const Tensor addend = beta == 0 ? Tensor() : castIfPresent(io.input(2), type);
    Tensor result = workspaceFor(io, type, io.outputExtents());
    kernels::MatMulOptions options{transposeLeft && rank == 2, transposeRight, alpha, {}, false, clampFor(activation)};
    const std::int64_t columns = result.extents().back();
    const std::int64_t rows = result.count() / std::max<std::int64_t>(1, columns);
    if (rank != 2) left = left.reshaped({rows, left.extents().back()});
    if (addend && beta == 1 && addend.count() == columns &&
        (addend.rank() == 0 || addend.extents().back() == columns)) {
        options.bias = addend.view();
    } else if (addend) {
        kernels::binary(kernels::BinaryFunction::Mul, addend.view(), Tensor::scalar(beta).view(), result.target());
        options.accumulate = true;
    }
    options.packedRight = operand->packed(transposeRight, result);
    kernels::matMul(left.view(), operand->tensor().view(), options, result.reshaped({rows, columns}).target());
    activate(activation, isFloat(type), result);
    deliver(io, result);
}

Dim Gemm::operations(const PortFacts& ports) const {
    return multiplyAdds(ports, [&](int rank) { return transposeLeft && rank > 1 ? rank - 2 : rank - 1; });
}

void Dense::infer(Inference& facts) const {
    const Port data = facts.input(0);
    const Port weights = facts.input(1);
    const Port output = facts.output();
    facts.sameType(facts.ports());
    facts.setRank(weights, 2, "the weights are a matrix");
    if (units) facts.equate(weights[0], *units, "the number of units is given");
    facts.setShape(facts.input(2), {weights[0]}, "there is one bias for each unit");
    if (cutsIntoRows) {
        if (weights[1].constant() == 0) throw Error("the weights have no features");
        const Size rows =
            exactShare(facts, data.count(), weights[1], "the data is cut into rows as long as the weights'");
        return facts.setShape(output, {rows, weights[0]}, "each unit gives one feature for each row");
    }
    if (flattens)
        facts.setRank(output, 2, "the features are flattened");
    else if (!facts.commonRank({data, output}, "only the last axis changes"))
        return;
    if (data.rank() == 0) throw Error("a scalar has no features");
    facts.equate(output[-1], weights[0], "each unit gives one feature");
    for (int axis = 0; axis + 1 < output.rank().value_or(0); ++axis)
        facts.equate(output[axis], data[axis], "the batch size is kept");
    if (const Sizes dims = data.dims(); !dims.empty())
        facts.equate(weights[1], flattens ? product(std::span(dims).subspan(1)) : dims.back(),
                     "a unit reads every feature");
}

LayoutAnswer Dense::under(const LayoutQuestion& question) const {
    if (cutsIntoRows || (flattens && question.rank() != 2))
        return LayoutAnswer::refusal("reads its features in memory order");
    return rowsFollow(question, makeOperator(*this));
}

OperatorPtr Dense::canonical(const PortFacts& ports) const {
    const auto& data = ports.input(0).shape;
    const auto& weights = ports.input(1).shape;
    Dense op = *this;
    if (!data || data->empty() || !weights || weights->size() != 2) return makeOperator(op);
    if (weights->front().constant()) op.units = weights->front().constant();
    if (cutsIntoRows && compare(productOfDims(std::span(*data).subspan(1)), weights->back()) == Comparison::Equal) {
        op.cutsIntoRows = false;
        op.flattens = true;
    }
    op.flattens = op.flattens && !op.cutsIntoRows && data->size() != 2;
    return makeOperator(op);
}

void Dense::lower(Lowering& lowering) const {
    const ValueId data = lowering.input(0);
    const ValueId weights = lowering.input(1);
    const ValueId bias = lowering.input(2);
    const Dense plain{.activation = activation};
    const auto overRows = [&] {
        const Dim& features = lowering.shape(weights).at(1);
        const ValueId rows = lowering.reshape(data, {floorDiv(lowering.fact(data).count(), features), features});
        return lowering.add(plain, {rows, weights, bias});
    };
    if (flattens || cutsIntoRows) return lowering.setOutput(0, overRows());
    if (lowering.rank(data) == 2 && lowering.offer())
        return lowering.replaceWith(makeOperator(Gemm{.transposeRight = true, .activation = activation}));
    if (lowering.separatesActivation(*this) || activation) return;
    if (bias && lowering.offer())
        return lowering.setOutput(0, lowering.binary(BinaryFunction::Add, lowering.add(plain, {data, weights}), bias));
    if (!bias && lowering.offer())
        return lowering.setOutput(0, lowering.add(MatMul{}, {data, lowering.transpose(weights, {1, 0})}));
    if (lowering.rank(data) == 2) return;
    Shape shape = lowering.shape(data);
    shape.back() = lowering.shape(weights).at(0);
    lowering.setOutput(0, lowering.reshape(overRows(), shape));
}

void Dense::run(Execution& io) const {
    const DType type = productTypeFor(io.input(0).dtype());
    const int firstFeatureAxis = cutsIntoRows ? 0 : flattens ? 1 : io.input(0).rank() - 1;
    const Tensor lines = asLines(io.input(0), firstFeatureAxis, io.input(0).rank());
    const std::int64_t features = io.input(1).extents()[1];
    const Tensor data =
        lines.reshaped({cutsIntoRows ? lines.count() / features : lines.extents()[0], features}).cast(type);
    const auto operand = RightOperand::of(io, type);
    const Tensor& weights = operand->tensor();
    const Tensor bias = castIfPresent(io.input(2), type);
    Tensor result = workspaceFor(io, type, {data.extents()[0], weights.extents()[0]});
    kernels::matMul(data.view(), weights.view(),
                    {.transposeRight = true,
                     .bias = bias.view(),
                     .clamp = clampFor(activation),
                     .packedRight = operand->packed(true, result)},
                    result.target());
    activate(activation, isFloat(type), result);
    deliver(io, result);
}

Dim Dense::operations(const PortFacts& ports) const {
    return ports.input(1).rank() == 2 ? 2 * ports.output().count() * ports.input(1).shape->back() : Dim();
}

std::string Dense::summary(const PortFacts&) const {
    return units ? fmt::format("{} units", *units) : "";
}

void Dot::infer(Inference& facts) const {
    facts.sameType(facts.ports());
    const Port left = facts.input(0);
    const Port right = facts.input(1);
    if (!left.rank() || !right.rank()) return;
    Sizes result = dotOrder(*this, *left.rank(), true).apply(left.dims());
    const Sizes b = dotOrder(*this, *right.rank(), false).apply(right.dims());
    facts.equate(result.back(), b.front(), contractedSizesAgree);
    result.pop_back();
    result.insert(result.end(), b.begin() + 1, b.end());
    facts.setShape(facts.output(), result.empty() ? Sizes{1} : result, "the axes that are not summed over remain");
}

void Dot::lower(Lowering& lowering) const {
    Shape result;
    const auto matrix = [&](bool left) {
        const ValueId given = lowering.input(left ? 0 : 1);
        const ValueId operand = lowering.transpose(given, dotOrder(*this, lowering.rank(given), left).integers());
        const Shape& shape = lowering.shape(operand);
        const std::span<const Dim> kept = std::span(shape).subspan(left ? 0 : 1, shape.size() - 1);
        result.insert(result.end(), kept.begin(), kept.end());
        return lowering.reshape(operand, left ? Shape{productOfDims(kept), shape.back()}
                                              : Shape{shape.front(), productOfDims(kept)});
    };
    const ValueId product = lowering.add(MatMul{}, {matrix(true), matrix(false)});
    lowering.setOutput(0, lowering.reshape(product, result.empty() ? Shape{Dim(1)} : result));
}

Dim Dot::operations(const PortFacts& ports) const {
    return multiplyAdds(ports, [&](int rank) { return transposeLeft ? 0 : rank - 1; });
}

}  // namespace graphstep
