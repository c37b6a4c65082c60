#include "core/ops/nn/pooling.h"

#include "core/ops/layers.h"
#include "core/ops/number_limits.h"

#include <cstring>

namespace graphstep {
namespace {

Layout pooledLayout(const Pooling& op, const Fact& data) {
    if (!op.allowsTrailingBlock || !op.layout.defined() || data.rank() != op.layout.rank() + 1) return op.layout;
    return Layout(fmt::format("{}{}c", op.layout.text(), data.shape->back().text()));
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
