#include "core/ops/math/top_k.h"

#include "core/kernels/indexing.h"
#include "core/kernels/sort.h"
#include "core/ops/lowering.h"
#include "core/ops/movement.h"

namespace graphstep {

void TopK::infer(Inference& facts) const {
    const Port data = facts.input(0);
    if (givesValues) facts.sameType({data, facts.output(0)});
    facts.setType(facts.output(givesValues ? 1 : 0), indexType, "indices have this type");
    const auto rank = facts.commonRank(facts.ports(), "sorting keeps the rank");
    if (!rank) return;
    const Size wanted = count.present() ? soleInteger(facts.operand(count), "k") : data[axis];
    facts.requireAtMost(wanted, data[axis], "there must be k elements to pick from");
    for (const Port& result : facts.outputs()) {
        equateOtherAxes(facts, data, result, {axis.resolve(*rank)});
        if (wanted.known() || !count.present())
            facts.equate(result[axis], wanted, "k elements are kept");
        else
            leaveToData(facts, result[axis], "k", "k is known only in a run");
    }
}

LayoutAnswer TopK::under(const LayoutQuestion& question) const {
    TopK moved = *this;
    moved.axis = question.moved(axis);
    return question.allPortsFollow(makeOperator(std::move(moved)),
                                   fmt::format("ranks along {}, wherever that is", question.letter(axis)));
}

void TopK::run(Execution& io) const {
    const Tensor& data = io.input(0);
    const int along = axis.resolve(data.rank());
    Tensor positions = Tensor::allocate(DType::Int64, io.outputExtents(io.hasOutput(0) ? 0 : 1));
    kernels::topPositions(widened(data).view(), along, largest, positions.target());
    io.setOutput(givesValues ? 1 : 0, positions.cast(indexType));
    if (!givesValues) return;
    moveElements(io, [&](auto inputs, const kernels::Target& output) {
        kernels::takeRuns(inputs[0], offsetsAlong(data.extents(), positions, along), 1, output);
    });
}

void TopK::lower(Lowering& lowering) const {
    ValueId data = lowering.input(0);
    Ints order = Permutation::identity(lowering.rank(data)).integers();
    std::swap(order[axis.resolve(lowering.rank(data))], order.back());
    const auto oriented = [&](ValueId x) { return largest ? x : lowering.unary(UnaryFunction::Neg, x); };
    data = oriented(lowering.transpose(data, order));
    const ValueId wanted = count.present() ? lowering.operand(count) : lowering.sizeList({lowering.shape(data).back()});
    // One format takes the count as a list and gives int64, and another takes a scalar and gives int32.
    const bool isWide = lowering.offer();
    const DType type = isWide ? DType::Int64 : DType::Int32;
    const Operand taken =
        lowering.asOperand(lowering.reshape(lowering.cast(wanted, type), isWide ? Shape{Dim(1)} : Shape()));
    const auto results =
        lowering.addAll(makeOperator(TopK{.count = taken, .indexType = type}), {data}, {true, true}, false);
    const int indices = givesValues ? 1 : 0;
    if (givesValues) lowering.setOutput(0, lowering.transpose(oriented(results[0]), order));
    if (lowering.ports().hasOutput(indices))
        lowering.setOutput(
            indices, lowering.cast(lowering.transpose(results[1], order), lowering.ports().output(indices).dtype));
}

}  // namespace graphstep
