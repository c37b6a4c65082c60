#include "core/ops/layers.h"

#include "core/kernels/copy.h"

namespace graphstep {

Tensor relaid(const Tensor& tensor, const LayoutChange& change) {
    if (!change.changes()) return tensor;
    const auto extents = Fact{.shape = change.apply(Shape(tensor.extents().begin(), tensor.extents().end()))}.extents();
    if (!extents) throw Error("{} is too large to lay out as {}", extentsText(tensor.extents()), change.to.text());
    // Putting each block right after its axis makes joining and splitting blocks a mere reshape.
    const std::string primals = change.from.primals();
    const auto blocksAfterAxes = [&](const Layout& layout) {
        std::vector<int> order;
        for (const char primal : primals + layout.without(primals).primals())
            for (const bool block : {false, true})
                for (int axis = 0; axis < layout.rank(); ++axis)
                    if (layout.entries()[axis].primal() == primal && layout.entries()[axis].isBlock() == block)
                        order.push_back(axis);
        return Permutation(Ints(order.begin(), order.end()));
    };
    const Permutation split = blocksAfterAxes(change.to);
    const Tensor joined = transposed(tensor, blocksAfterAxes(change.from).order());
    return transposed(joined.reshaped(split.apply(*extents)), split.inverse().order());
}

Tensor transposed(const Tensor& tensor, const std::vector<int>& order) {
    Extents extents;
    std::vector<int> wideAxes;
    for (const int axis : order) {
        extents.push_back(tensor.extents()[axis]);
        if (extents.back() != 1) wideAxes.push_back(axis);
    }
    if (std::ranges::is_sorted(wideAxes)) return tensor.reshaped(extents);
    Tensor result = Tensor::allocate(tensor.dtype(), extents);
    kernels::transpose(tensor.view(), order, result.target());
    return result;
}

Tensor asLines(const Tensor& tensor, int first, int end) {
    const std::span<const std::int64_t> all = tensor.extents();
    return tensor.reshaped({elementCount(all.first(first)), elementCount(all.subspan(first, end - first)),
                            elementCount(all.subspan(end))});
}

kernels::View itemOf(const Tensor& tensor, std::int64_t index) {
    kernels::View item{tensor.dtype(), std::span(tensor.extents()).subspan(1)};
    item.data = tensor.bytes().data() + index * item.count() * byteSize(item.dtype);
    return item;
}

DType realTypeFor(DType dtype) {
    return dtype == DType::Float32 || byteSize(dtype) <= 2 ? DType::Float32 : DType::Float64;
}

DType productTypeFor(DType dtype) {
    return isInteger(dtype) ? DType::Int64 : realTypeFor(dtype);
}

Tensor castIfPresent(const Tensor& tensor, DType dtype) {
    return tensor ? tensor.cast(dtype) : tensor;
}

Tensor workspaceFor(Execution& io, DType dtype, Extents extents, int output) {
    return io.outputType(output) == dtype ? io.output(output).reshaped(std::move(extents))
                                          : Tensor::allocate(dtype, std::move(extents));
}

void deliver(Execution& io, const Tensor& result, int output) {
    if (io.hasOutput(output))
        io.setOutput(output, result.cast(io.outputType(output)).reshaped(io.outputExtents(output)));
}

Tensor derivedFrom(const Execution& io, int input, const std::function<Tensor()>& derive) {
    std::shared_ptr<void>* memo = io.memo(input);
    if (!memo) return derive();
    if (!*memo) *memo = std::make_shared<Tensor>(derive());
    return *static_cast<const Tensor*>(memo->get());
}

void requireBroadcastsTo(Inference& facts, const Port& operand, const Sizes& dims) {
    const int rank = operand.rank().value_or(0);
    if (rank > dims.size())
        throw Error("an operand of shape {} cannot be broadcast to {} axes", operand.fact().displayShape(),
                    dims.size());
    for (int back = 1; back <= rank; ++back)
        if (const Size size = dims[dims.size() - back]; size.known())
            facts.requireBroadcastsTo(operand[-back], size, "a broadcast operand's sizes must match unless they are 1");
}

Size exactShare(Inference& facts, const Size& whole, const Size& parts, std::string_view reason) {
    if (parts.constant().value_or(1) < 1) throw Error("{}, but there are {} of them", reason, *parts.constant());
    Size share = floorDiv(whole, parts);
    if (share.known()) facts.equate(share * parts, whole, reason);
    return share;
}

}  // namespace graphstep
