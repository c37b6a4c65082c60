#include "core/ops/nn/pooling.h"

#include "core/ops/layers.h"
#include "core/ops/number_limits.h"

#include "core/ops/lowering.h"
#include "core/ops/math/reduce.h"
#include "core/ops/shape/slice.h"
#include <cstring>
#include <numeric>

namespace graphstep {
namespace {

Layout pooledLayout(const Pooling& op, const Fact& data) {
    if (!op.allowsTrailingBlock || !op.layout.defined() || data.rank() != op.layout.rank() + 1) return op.layout;
    return Layout(fmt::format("{}{}c", op.layout.text(), data.shape->back().display()));
}

/// The dims of the data before it was pooled, if no input was left over.
Sizes unpooledDims(const Unpooling& op, Sizes dims) {
    const int axes = static_cast<int>(op.size.size());
    for (int axis = 0; axis < axes; ++axis) {
        const kernels::WindowAxis moves = op.along(axis, axes);
        dims[2 + axis] = (dims[2 + axis] - 1) * moves.stride + op.size[axis] - (moves.before + moves.after);
    }
    return dims;
}

/// Turns the overhang that rounding up adds into padding, where that gives the same windows and the same numbers.
void roundDown(Pooling& op, const Shape& data, const Shape& result) {
    const int axes = static_cast<int>(op.size.size());
    if (op.padding != WindowPadding::Explicit) op.rounding = WindowRounding::Down;
    if (op.padding != WindowPadding::Explicit) return;
    Pooling padded = op;
    padded.pads.resize(2 * op.size.size());
    bool same = true;
    bool dropsWindows = false;
    for (int axis = 0; axis < axes; ++axis) {
        const kernels::WindowAxis moves = op.along(axis, axes, op.size[axis]);
        const std::int64_t reach = (moves.size - 1) * moves.dilation + 1;
        dropsWindows = dropsWindows || reach < moves.after + moves.stride;
        const auto needed = ((result[axis] - 1) * moves.stride + reach - moves.before - data[axis]).constant();
        if (!needed) same = same && !op.roundsUp();
        if (!needed) continue;
        same = same && *needed + moves.stride > moves.after && (*needed <= moves.after || !op.countsPadding);
        padded.pads[axes + axis] = std::max(moves.after, *needed);
    }
    if (!same) {
        if (op.roundsUp() && !dropsWindows) op.rounding = WindowRounding::Up;
        return;
    }
    op.rounding = WindowRounding::Down;
    op.pads = padded.isPadded() ? padded.pads : Ints();
}

ValueId afterPadding(const Pooling& op, Lowering& lowering, ValueId data) {
    Pooling unpadded = op;
    unpadded.pads.resize(2 * op.size.size());
    for (std::size_t axis = 0; op.roundsUp() && axis < op.size.size(); ++axis)
        unpadded.pads[op.size.size() + axis] += op.strides[axis] - 1;
    unpadded.rounding = WindowRounding::Down;
    const double lowest = isFloat(lowering.dtype(data)) ? -HUGE_VAL : lowestFinite(lowering.dtype(data));
    const ValueId padded = unpadded.padFirst(lowering, data, op.kind == kernels::PoolKind::Max ? lowest : 0);
    return lowering.add(unpadded, {padded});
}

/// An average over added zeros counts them all, which a constant factor for each window makes up for.
ValueId averageAfterPadding(const Pooling& op, Lowering& lowering) {
    const ValueId data = lowering.input(0);
    Extents extents;
    for (const Layout::Entry& entry : op.layout.entries()) {
        const bool spatial = entry.letter != 'N' && entry.letter != 'C';
        extents.push_back(spatial ? lowering.extent(data, Axis(std::ssize(extents))) : 1);
    }
    const ValueId ones =
        lowering.binary(BinaryFunction::Add, lowering.constant(Tensor::zeros(lowering.dtype(data), extents)), 1.0);
    const ValueId factors =
        lowering.binary(BinaryFunction::Div, lowering.add(op, {ones}), afterPadding(op, lowering, ones));
    return lowering.binary(BinaryFunction::Mul, afterPadding(op, lowering, data), factors);
}

ValueId asReduction(const Pooling& op, Lowering& lowering) {
    using enum kernels::PoolKind;
    Ints axes;
    for (const char letter : op.layout.without("NC").primals()) axes.push_back(*op.layout.find(letter));
    const Reduction reduction = op.kind == Max ? Reduction::Max : op.kind == Sum ? Reduction::Sum : Reduction::Mean;
    return lowering.add(Reduce{.reduction = reduction, .axes = Operand(axes), .startsFinite = op.startsFromLowest},
                        {lowering.input(0)});
}

ValueId asOneWindow(Pooling op, Lowering& lowering) {
    const std::string letters = plainLayout(op.layout, "NC").primals().substr(2);
    for (const char letter : letters)
        op.size.push_back(lowering.extent(lowering.input(0), Axis(*op.layout.find(letter))));
    op.strides.assign(op.size.size(), 1);
    op.global = false;
    return lowering.add(op, {lowering.input(0)});
}

ValueId asSumOfPowers(Pooling op, Lowering& lowering) {
    const ValueId data = op.keepsSigns ? lowering.input(0) : lowering.unary(UnaryFunction::Abs, lowering.input(0));
    op.kind = kernels::PoolKind::Sum;
    const ValueId sums = lowering.add(op, {lowering.binary(BinaryFunction::Pow, data, op.power)});
    return op.power == 3 ? lowering.unary(UnaryFunction::Cbrt, sums)
                         : lowering.binary(BinaryFunction::Pow, sums, 1 / op.power);
}

/// For unpadded windows: along each axis in turn, combines a strided slice for each place in the window.
ValueId bySlices(const Pooling& op, Lowering& lowering) {
    constexpr std::int64_t mostSlices = 64;
    if (std::accumulate(op.size.begin(), op.size.end(), std::int64_t{0}) > mostSlices) return {};
    const bool isMax = op.kind == kernels::PoolKind::Max;
    if (isMax && isFloat(lowering.dtype(lowering.input(0))))
        lowering.differsWhere("a window holds NaN, or no finite number");
    const std::string letters = plainLayout(op.layout, "NC").primals().substr(2);
    const int axes = static_cast<int>(op.size.size());
    ValueId result = lowering.input(0);
    for (int axis = 0; axis < axes; ++axis) {
        const kernels::WindowAxis moves = op.along(axis, axes, op.size[axis]);
        if (moves.size == 1 && moves.stride == 1) continue;
        const ValueId data = std::exchange(result, {});
        for (std::int64_t tap = 0; tap < moves.size; ++tap) {
            const std::int64_t after = (moves.size - 1 - tap) * moves.dilation;
            const ValueId part =
                lowering.add(Slice{Operand(Ints{tap * moves.dilation}), Operand(Ints{after == 0 ? INT64_MAX : -after}),
                                   Operand(Ints{op.layout.find(letters[axis]).value()}), Operand(Ints{moves.stride})},
                             {data});
            result = result ? lowering.binary(isMax ? BinaryFunction::Max : BinaryFunction::Add, result, part) : part;
        }
    }
    return op.kind == kernels::PoolKind::Average
               ? lowering.scale(result, 1.0 / static_cast<double>(elementCount(op.size)))
               : result;
}

}  // namespace

void Pooling::infer(Inference& facts) const {
    const Port input = facts.input(0);
    const Port output = facts.output();
    facts.sameType({input, output});
    std::optional<int> rank = input.rank() ? input.rank() : output.rank();
    if (allowsTrailingBlock && !input.rank()) return;
    if (!global) rank = size.size() + 2;
    if (layout.defined()) rank = layout.primals().size();
    if (!rank) return;
    const int axes = *rank - 2;
    if (!global && size.empty()) throw Error("the window has no size");
    global ? SlidingWindow().check(axes) : check(axes);
    if (kind == kernels::PoolKind::Lp && !(power > 0)) throw Error("the norm's power must be positive, not {}", power);

    const Layout actual = pooledLayout(*this, input.fact());
    const Sizes data = plainDims(facts, input, actual, "NC", *rank);
    const Sizes result = plainDims(facts, output, actual, "NC", *rank);
    for (const int axis : {0, 1}) facts.equate(result[axis], data[axis], "pooling keeps the batch and the channels");
    for (int axis = 0; axis < axes; ++axis) {
        if (global)
            facts.equate(result[2 + axis], 1, "the whole image is pooled");
        else
            facts.equate(result[2 + axis], positions(facts, axis, axes, data[2 + axis], size[axis], rounding),
                         "the window slides over the padded input");
    }
    if (!givesIndices) return;
    facts.setType(facts.output(1), DType::Int64, "indices are 64-bit integers");
    facts.setShape(facts.output(1), output.dims(), "each maximum has an index");
}

LayoutAnswer Pooling::under(const LayoutQuestion& question) const {
    if (givesIndices && question.hasOutput(1) && question.change.changes())
        return LayoutAnswer::refusal("gives indices that count elements in memory order");
    Pooling changed = *this;
    changed.layout = layoutUnder(question);
    return question.dataFollows(makeOperator(std::move(changed)), "pools in any layout");
}

OperatorPtr Pooling::canonical(const PortFacts& ports) const {
    using enum kernels::PoolKind;
    const Fact& data = ports.input(0);
    Pooling op = *this;
    op.layout = layout.defined() ? pooledLayout(*this, data) : Layout::channelsFirst(data.rank().value_or(0));
    const Shape sizes = spatialSizes(data, op.layout);
    op.allowsTrailingBlock = false;
    op.givesIndices = givesIndices && ports.hasOutput(1);
    op.columnMajorIndices = columnMajorIndices && op.givesIndices;
    op.power = kind == Lp ? power : 2;
    op.keepsSigns = keepsSigns && kind == Lp && std::fmod(power, 2) != 0;
    op.startsFromLowest = startsFromLowest && kind == Max;
    if (!global) {
        op.normalize(data);
        op.countsPadding = countsPadding && kind == Average && op.isPadded();
        roundDown(op, sizes, spatialSizes(withOutputsInferred(FamilyOperator(*this), ports).output(), op.layout));
        op.global =
            !op.isPadded() && !op.givesIndices && op.dilations.empty() && sizes == Shape(size.begin(), size.end());
    }
    if (op.global) {
        static_cast<SlidingWindow&>(op) = {.layout = op.layout};
        op.rounding = WindowRounding::Down;
        op.countsPadding = false;
    }
    return makeOperator(std::move(op));
}

void Pooling::lower(Lowering& lowering) const {
    using enum kernels::PoolKind;
    if (lowering.separatesActivation(*this) || !layout.defined() || layout.blocked() || givesIndices) return;
    const ValueId data = lowering.input(0);
    Pooling changed = *this;
    if (size.size() == 1 && lowering.offer()) {
        changed.addRowAxis();
        const ValueId result = lowering.add(changed, {insertRowAxis(lowering, data, layout)});
        return lowering.setOutput(0, removeRowAxis(lowering, result, changed.layout));
    }
    if (global && kind == Average && !activation && lowering.offer())
        return lowering.setOutput(0, asReduction(*this, lowering));
    if (global && lowering.offer()) return lowering.setOutput(0, asOneWindow(*this, lowering));
    if (kind == Max && lowering.offer()) {
        if (isFloat(lowering.dtype(data))) lowering.differsWhere("a window holds NaN, or no finite number");
        changed.startsFromLowest = !startsFromLowest;
        return lowering.replaceWith(makeOperator(changed));
    }
    if (activation) return;
    if (kind == Lp) return lowering.setOutput(0, asSumOfPowers(*this, lowering));
    if (global) return lowering.setOutput(0, asReduction(*this, lowering));
    if (kind == Sum && rounding == WindowRounding::Down && lowering.offer()) {
        changed.kind = Average;
        changed.countsPadding = true;
        return lowering.setOutput(
            0, lowering.scale(lowering.add(changed, {data}), static_cast<double>(elementCount(size))));
    }
    if (rounding == WindowRounding::Down && !isPadded()) return lowering.setOutput(0, bySlices(*this, lowering));
    if (rounding != WindowRounding::Up && (rounding != WindowRounding::Down || pads.empty())) return;
    const bool countsAll = kind != Average || (countsPadding && !roundsUp());
    lowering.setOutput(0, countsAll ? afterPadding(*this, lowering, data) : averageAfterPadding(*this, lowering));
}

void Pooling::run(Execution& io) const {
    const Layout actual = pooledLayout(*this, Fact::of(io.input(0).dtype(), io.input(0).extents()));
    const KernelLayout kernel(actual);
    const DType type = realTypeFor(io.input(0).dtype());
    const Tensor data = relaid(io.input(0), {actual, kernel.order}).cast(type);
    const auto spatial = std::span(data.extents()).subspan(kernel.channelsLast ? 1 : 2, data.rank() - 2);
    const auto axes = global ? SlidingWindow().resolved(spatial, spatial) : resolved(spatial, size);
    Tensor result = workspaceFor(io, type, kernel.extentsFrom(actual, io.outputExtents()));
    kernels::PoolOptions options{{axes, kernel.channelsLast}, kind,      countsPadding, power,
                                 columnMajorIndices,          keepsSigns};
    if (startsFromLowest) options.initialMax = lowestFinite(io.input(0).dtype());
    kernels::pool(data.view(), options, result.target(),
                  givesIndices && io.hasOutput(1) ? io.output(1).target() : kernels::Target());
    activate(activation, false, result);
    deliver(io, relaid(result, {kernel.order, actual}));
}

Dim Pooling::operations(const PortFacts& ports) const {
    Dim count = global ? ports.input(0).count() : ports.output().count();
    for (std::size_t axis = 0; !global && axis < size.size(); ++axis) count = count * size[axis];
    return count;
}

std::string Pooling::summary(const PortFacts&) const {
    return global ? "" : windowText({});
}

void Unpooling::infer(Inference& facts) const {
    const Port data = facts.input(0);
    const int rank = static_cast<int>(size.size()) + 2;
    check(rank - 2);
    facts.sameType({data, facts.output()});
    facts.setRank(data, rank, "two axes come before the spatial ones");
    facts.sameShape({data, facts.input(1)}, "each element has an index");
    facts.setRank(facts.output(), rank, "unpooling keeps the rank");
    if (!shape.present())
        facts.setShape(facts.output(), unpooledDims(*this, data.dims()), "each element came from a window");
    else if (const auto given = facts.operand(shape).integers())
        facts.setShape(facts.output(), *given, "the shape is given");
}

void Unpooling::run(Execution& io) const {
    const Tensor& data = io.input(0);
    const Ints indices = io.input(1).integers();
    Tensor result = Tensor::zeros(data.dtype(), io.outputExtents());
    const int width = byteSize(data.dtype());
    for (std::size_t i = 0; i < indices.size(); ++i) {
        if (indices[i] < 0 || indices[i] >= result.count())
            throw Error("the index {} lies outside {}", indices[i], extentsText(result.extents()));
        std::memcpy(result.writableBytes().data() + indices[i] * width, data.bytes().data() + i * width, width);
    }
    io.setOutput(0, result);
}

}  // namespace graphstep
