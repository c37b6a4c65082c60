#include "core/ops/nn/col2im.h"

#include "core/kernels/indexing.h"
#include "core/ops/movement.h"

namespace graphstep {
namespace {

/// How blocks slide along one axis of the image.
struct BlockSlide {
    std::int64_t stride = 1;
    std::int64_t dilation = 1;
    std::int64_t before = 0;
    std::int64_t after = 0;

    BlockSlide(const Col2Im& op, std::size_t axis, std::size_t rank) {
        const auto fits = [](const Ints& list, std::size_t size) { return list.empty() || list.size() == size; };
        if (!fits(op.strides, rank) || !fits(op.dilations, rank) || !fits(op.pads, 2 * rank))
            throw Error("the strides, dilations and pads do not match an image of {} axes", rank);
        if (!op.strides.empty()) stride = op.strides[axis];
        if (!op.dilations.empty()) dilation = op.dilations[axis];
        if (!op.pads.empty()) before = op.pads[axis], after = op.pads[rank + axis];
        if (stride < 1 || dilation < 1 || before < 0 || after < 0)
            throw Error("strides and dilations must be positive, and pads not negative");
    }

    Size places(const Size& image, const Size& block) const {
        return floorDiv(image + before + after - (block - 1) * dilation - 1, stride) + 1;
    }
};

/// Each of `offsets` followed by each position along one more axis. -1 stands for one in the padding.
Ints extendedOffsets(const Ints& offsets, std::int64_t extent, std::int64_t first, std::int64_t step,
                     std::int64_t count) {
    Ints extended;
    for (const std::int64_t offset : offsets)
        for (std::int64_t i = 0; i < count; ++i) {
            const std::int64_t position = first + i * step;
            extended.push_back(offset < 0 || position < 0 || position >= extent ? -1 : offset * extent + position);
        }
    return extended;
}

}  // namespace

void Col2Im::infer(Inference& facts) const {
    const Port columns = facts.input(0);
    const Port result = facts.output();
    facts.sameType({columns, result});
    facts.setRank(columns, 3, "the input is a batch of columns");
    const auto imageSizes = facts.operand(image).integers();
    const auto blockSizes = facts.operand(block).integers();
    if (!imageSizes || !blockSizes) return;
    const std::size_t rank = imageSizes->size();
    if (blockSizes->size() != rank) throw Error("the image has {} axes, but a block has {}", rank, blockSizes->size());
    facts.setRank(result, static_cast<int>(rank) + 2, "the result is a batch of images with channels");
    facts.equate(result[0], columns[0], "the batch size is kept");
    facts.equate(columns[1], result[1] * product(*blockSizes), "a column holds one block of each channel");
    Sizes places;
    for (std::size_t axis = 0; axis < rank; ++axis) {
        facts.equate(result[axis + 2], (*imageSizes)[axis], "the image's size is given");
        places.push_back(BlockSlide(*this, axis, rank).places((*imageSizes)[axis], (*blockSizes)[axis]));
        facts.requireAtMost(1, min(places.back(), (*blockSizes)[axis]), "a block must fit in the padded image");
    }
    facts.equate(columns[2], product(places), "there is a column for each place of the block");
}

void Col2Im::run(Execution& io) const {
    const Tensor& given = io.input(0);
    const Tensor columns = given.dtype() == DType::Float32 ? given : widened(given);
    const Ints imageSizes = io.operand(image).integers();
    const Ints blockSizes = io.operand(block).integers();
    Tensor result = Tensor::zeros(columns.dtype(), io.outputExtents());
    const std::int64_t places = columns.extents()[2];
    const Ints blockStrides = stridesOf(blockSizes);
    const std::int64_t blockCount = elementCount(blockSizes);
    for (std::int64_t row = 0; row < columns.extents()[0] * columns.extents()[1]; ++row) {
        Ints offsets{row / blockCount};
        for (std::size_t axis = 0; axis < imageSizes.size(); ++axis) {
            const BlockSlide slide(*this, axis, imageSizes.size());
            const std::int64_t first = row / blockStrides[axis] % blockSizes[axis] * slide.dilation - slide.before;
            const auto count = slide.places(imageSizes[axis], blockSizes[axis]).constant();
            if (!count || *count > places) throw Error("the blocks do not match the columns");
            offsets = extendedOffsets(offsets, imageSizes[axis], first, slide.stride, *count);
        }
        const kernels::View values{
            columns.dtype(), {}, columns.bytes().data() + row * places * byteSize(columns.dtype())};
        kernels::putRuns(values, offsets, 1, kernels::Merge::Add, result.target());
    }
    io.setOutput(0, result.cast(given.dtype()));
}

}  // namespace graphstep
