#include "core/ops/math/matmul.h"

#include "core/kernels/binary.h"
#include "core/ops/layers.h"

#include <numeric>

namespace graphstep {
namespace {

constexpr std::string_view contractedSizesAgree = "the sizes that are multiplied out must agree";

Tensor rightOperand(const Execution& io, DType type) {
    return derivedFrom(io, 1, [&] { return io.input(1).cast(type); });
}

Permutation matrixOrder(int rank, bool rowsLead, bool transposes) {
    Ints order(rank);
    std::iota(order.begin(), order.end(), 0);
    if (rowsLead && rank > 2) std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
    if (transposes && rank > 1) std::swap(order[rank - 2], order[rank - 1]);
    return Permutation(order);
}

/// The order that puts the contracted axis last on the left, or first on the right.
Permutation dotOrder(const Dot& op, int rank, bool left) {
    if (rank == 0) throw Error("a scalar has no axis to multiply out");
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

}  // namespace

void MatMul::infer(Inference& facts) const {
    facts.sameType(facts.ports());
    relate(facts);
}

void MatMul::relate(Inference& facts) const {
    const Port left = facts.input(0);
    const Port right = facts.input(1);
    if (!left.rank() || !right.rank()) return;
    if (left.rank() == 0 || right.rank() == 0) throw Error("a scalar is no matrix");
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

void MatMul::run(Execution& io) const {
    const DType type = productTypeFor(io.input(0).dtype());
    Tensor left = io.input(0).cast(type);
    Tensor right = rightOperand(io, type);
    const kernels::MatMulOptions options{transposeLeft && left.rank() > 1, transposeRight && right.rank() > 1, scale};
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
    kernels::matMul(left.view(), right.view(), options, result.target());
    deliver(io, result);
}

Dim MatMul::operations(const PortFacts& ports) const {
    return multiplyAdds(ports, [&](int rank) { return matrixOrder(rank, leftRowsLead, transposeLeft).order().back(); });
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
    if (left.rank() == 0) throw Error("a scalar has no axis to multiply out");
    Sizes result = left.dims();
    if (transposeLeft && result.size() > 1) std::swap(result[result.size() - 2], result.back());
    facts.equate(result.back(), right[transposeRight ? 1 : 0], contractedSizesAgree);
    result.back() = right[transposeRight ? 0 : 1];
    facts.setShape(facts.output(), result, "a product has the left side's rows and the right side's columns");
    requireBroadcastsTo(facts, facts.input(2), result);
}

void Gemm::run(Execution& io) const {
    const DType type = productTypeFor(io.input(0).dtype());
    Tensor left = io.input(0).cast(type);
    const int rank = left.rank();
    if (rank > 2 && transposeLeft) left = transposed(left, matrixOrder(rank, false, true).order());
    const Tensor right = rightOperand(io, type);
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
    kernels::matMul(left.view(), right.view(), options, result.reshaped({rows, columns}).target());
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
        facts.equate(output[axis], data[axis], "the batch carries over");
    if (const Sizes dims = data.dims(); !dims.empty())
        facts.equate(weights[1], flattens ? product(std::span(dims).subspan(1)) : dims.back(),
                     "a unit reads every feature");
}

LayoutAnswer Dense::under(const LayoutQuestion& question) const {
    if (cutsIntoRows || (flattens && question.rank() != 2))
        return LayoutAnswer::refusal("reads its features in memory order");
    return rowsFollow(question, makeOperator(*this));
}

void Dense::run(Execution& io) const {
    const DType type = productTypeFor(io.input(0).dtype());
    const int firstFeatureAxis = cutsIntoRows ? 0 : flattens ? 1 : io.input(0).rank() - 1;
    const Tensor lines = asLines(io.input(0), firstFeatureAxis, io.input(0).rank());
    const std::int64_t features = io.input(1).extents()[1];
    const Tensor data =
        lines.reshaped({cutsIntoRows ? lines.count() / features : lines.extents()[0], features}).cast(type);
    const Tensor weights = rightOperand(io, type);
    const Tensor bias = castIfPresent(io.input(2), type);
    Tensor result = workspaceFor(io, type, {data.extents()[0], weights.extents()[0]});
    kernels::matMul(data.view(), weights.view(),
                    {.transposeRight = true, .bias = bias.view(), .clamp = clampFor(activation)}, result.target());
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
    facts.setShape(facts.output(), result.empty() ? Sizes{1} : result, "the axes that are not multiplied out remain");
}

void Dot::run(Execution& io) const {
    const auto matrix = [&](bool left) {
        const Tensor& operand = io.input(left ? 0 : 1);
        const Tensor lines = asLines(transposed(operand, dotOrder(*this, operand.rank(), left).order()), 0,
                                     left ? operand.rank() - 1 : 1);
        return lines.reshaped({lines.extents()[1], lines.extents()[2]});
    };
    deliver(io, compute(MatMul{}, {matrix(true), matrix(false)}));
}

Dim Dot::operations(const PortFacts& ports) const {
    return multiplyAdds(ports, [&](int rank) { return transposeLeft ? 0 : rank - 1; });
}

}  // namespace graphstep
