#include "core/ops/movement.h"

#include "core/kernels/copy.h"
#include "core/kernels/indexing.h"

#include <numeric>

namespace graphstep {

Size soleInteger(const Port& port, std::string_view what) {
    const auto count = port.fact().count().constant();
    if (count && *count != 1) throw Error("{} must be one number, not {}", what, *count);
    return count ? port.integers()->front() : Size();
}

Tensor requireOneElement(const Tensor& tensor, std::string_view what) {
    if (tensor.count() != 1) throw Error("{} must be one number, not {}", what, tensor.count());
    return tensor;
}

std::vector<int> resolvedAxes(const Ints& axes, int rank) {
    std::vector<int> resolved;
    for (const std::int64_t spelled : axes) {
        const int axis = Axis(spelled).resolve(rank);
        if (std::ranges::count(resolved, axis) > 0) throw Error("axis {} is named twice", axis);
        resolved.push_back(axis);
    }
    return resolved;
}

Ints firstIntegers(std::int64_t count) {
    Ints integers(count);
    std::iota(integers.begin(), integers.end(), 0);
    return integers;
}

void equateOtherAxes(Inference& facts, const Port& a, const Port& b, const std::vector<int>& changed,
                     std::string_view reason) {
    for (int axis = 0; axis < a.rank().value_or(0); ++axis)
        if (std::ranges::count(changed, axis) == 0) facts.equate(a[axis], b[axis], reason);
}

void leaveToData(Inference& facts, const Size& size, std::string_view label, std::string_view reason) {
    if (!size.known()) facts.equate(size, facts.dataDependent(label), reason);
}

void requireIntegers(const Port& port, std::string_view what) {
    if (port.dtype() != DType::Unknown && !isInteger(port.dtype()))
        throw Error("{} must be integers, not {}", what, nameOf(port.dtype()));
}

Ints stridesOf(std::span<const std::int64_t> extents) {
    Ints strides(extents.size(), 1);
    for (std::size_t axis = extents.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * extents[axis];
    return strides;
}

std::int64_t checkedIndex(std::int64_t index, std::int64_t extent) {
    if (index < -extent || index >= extent) throw Error("the index {} lies outside an axis of size {}", index, extent);
    return index < 0 ? index + extent : index;
}

Ints offsetsAlong(const Extents& extents, const Tensor& indices, int axis) {
    Ints strides = stridesOf(extents);
    const std::int64_t step = std::exchange(strides[axis], 0);
    Ints offsets = indices.integers();
    Ints position(extents.size());
    std::int64_t base = 0;
    for (std::int64_t& offset : offsets) {
        offset = base + checkedIndex(offset, extents[axis]) * step;
        for (int moving = indices.rank() - 1; moving >= 0; --moving) {
            base += strides[moving];
            if (++position[moving] < indices.extents()[moving]) break;
            base -= std::exchange(position[moving], 0) * strides[moving];
        }
    }
    return offsets;
}

Ints offsetsAt(const Extents& extents, const Tensor& indices, int batchAxes) {
    const Ints strides = stridesOf(extents);
    const Ints coordinates = indices.integers();
    const std::int64_t depth = indices.extents().back();
    const auto lists = std::span(indices.extents()).first(indices.rank() - 1);
    const std::int64_t listsPerItem = elementCount(lists.subspan(batchAxes));
    Ints offsets(elementCount(lists));
    for (std::int64_t list = 0; list < std::ssize(offsets); ++list) {
        if (batchAxes > 0) offsets[list] = list / listsPerItem * strides[batchAxes - 1];
        for (std::int64_t i = 0; i < depth; ++i)
            offsets[list] +=
                checkedIndex(coordinates[list * depth + i], extents[batchAxes + i]) * strides[batchAxes + i];
    }
    return offsets;
}

void moveElements(Execution& io, const ElementMover& move, int output) {
    if (!io.hasOutput(output)) return;
    std::vector<kernels::View> views = io.inputViews();
    if (io.outputType(output) != DType::String) {
        const kernels::Target target = io.output(output).target();
        if (target.count() > 0) move(views, target);
        return;
    }
    std::vector<std::string_view> pool{""};
    std::vector<Ints> numbers(views.size());
    for (int index = 0; index < io.inputCount(); ++index) {
        if (views[index].dtype != DType::String) continue;
        for (const std::string& text : io.input(index).strings()) {
            numbers[index].push_back(std::ssize(pool));
            pool.emplace_back(text);
        }
        views[index] = {DType::Int64, views[index].extents, numbers[index].data()};
    }
    Tensor moved = Tensor::zeros(DType::Int64, io.outputExtents(output));
    if (moved.count() > 0) move(views, moved.target());
    std::vector<std::string> strings;
    for (const std::int64_t number : moved.elements<std::int64_t>()) strings.emplace_back(pool.at(number));
    io.setOutput(output, Tensor::ofStrings(moved.extents(), std::move(strings)));
}

void moveBox(Execution& io, const Extents& box, std::int64_t offset, const Ints& strides, int output) {
    const auto copy = [&](std::span<const kernels::View> inputs, const kernels::Target& target) {
        kernels::stridedCopy(box, inputs[0], {offset, strides}, target, {0, stridesOf(box)});
    };
    moveElements(io, copy, output);
}

void fillWith(const kernels::Target& output, const Tensor& value) {
    const Tensor element =
        value ? requireOneElement(value, "the value").cast(output.dtype) : Tensor::zeros(output.dtype, {});
    kernels::stridedCopy(Ints{output.count()}, element.view(), {0, Ints{0}}, output, {0, Ints{1}});
}

void placeAt(const kernels::View& input, const Ints& origin, const kernels::Target& output) {
    const Ints fromStrides = stridesOf(input.extents);
    const Ints toStrides = stridesOf(output.extents);
    kernels::Strided from{0, fromStrides};
    kernels::Strided to{0, toStrides};
    Extents box;
    for (int axis = 0; axis < input.rank(); ++axis) {
        if (origin[axis] <= -input.extents[axis] || origin[axis] >= output.extents[axis]) return;
        const std::int64_t skipped = std::max<std::int64_t>(-origin[axis], 0);
        const std::int64_t start = origin[axis] + skipped;
        box.push_back(std::min(input.extents[axis] - skipped, output.extents[axis] - start));
        from.offset += skipped * fromStrides[axis];
        to.offset += start * toStrides[axis];
    }
    kernels::stridedCopy(box, input, from, output, to);
}

Tensor slicesAt(const Tensor& input, int axis, const Ints& indices) {
    if (input.dtype() == DType::String) {
        const Tensor picked = slicesAt(Tensor::of(input.extents(), firstIntegers(input.count())), axis, indices);
        std::vector<std::string> strings;
        for (const std::int64_t index : picked.elements<std::int64_t>()) strings.push_back(input.strings()[index]);
        return Tensor::ofStrings(picked.extents(), std::move(strings));
    }
    Extents extents = input.extents();
    extents[axis] = std::ssize(indices);
    Tensor result = Tensor::allocate(input.dtype(), std::move(extents));
    kernels::take(input.view(), axis, indices, result.target());
    return result;
}

Tensor widened(const Tensor& tensor) {
    if (tensor.dtype() == DType::UInt64) return tensor;
    return tensor.cast(isFloat(tensor.dtype()) ? DType::Float64 : DType::Int64);
}

}  // namespace graphstep
