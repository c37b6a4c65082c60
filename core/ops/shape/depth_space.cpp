#include "core/ops/shape/depth_space.h"

#include "core/kernels/copy.h"
#include "core/ops/lowering.h"
#include "core/ops/movement.h"

namespace graphstep {

void DepthSpace::infer(Inference& facts) const {
    if (blockSize < 1) throw Error("the block size is {}", blockSize);
    if (layout.blocked() || !layout.convertibleTo(Layout("NCHW"))) throw Error("it cannot work in {}", layout.text());
    facts.sameType(facts.ports());
    for (const Port& port : facts.ports()) facts.setRank(port, 4, "it works on a batch of images");
    const Port deep = direction == Direction::ToSpace ? facts.input(0) : facts.output();
    const Port wide = direction == Direction::ToSpace ? facts.output() : facts.input(0);
    const auto at = [&](char letter) { return *layout.find(letter); };
    facts.equate(deep[at('N')], wide[at('N')], "the batch size is kept");
    facts.equate(deep[at('C')], wide[at('C')] * blockSize * blockSize, "each pixel of a block has its own channels");
    for (const char letter : {'H', 'W'})
        facts.equate(wide[at(letter)], deep[at(letter)] * blockSize, "a block of pixels stands for one");
}

LayoutAnswer DepthSpace::under(const LayoutQuestion& question) const {
    DepthSpace moved = *this;
    moved.layout = layout.permuted(question.permutation());
    return question.dataFollows(makeOperator(std::move(moved)), "finds channels and pixels wherever they are");
}

void DepthSpace::run(Execution& io) const {
    const bool toSpace = direction == Direction::ToSpace;
    moveElements(io, [&](std::span<const kernels::View> inputs, const kernels::Target& output) {
        const auto deep = toSpace ? inputs[0].extents : output.extents;
        const auto wide = toSpace ? output.extents : inputs[0].extents;
        const Ints deepStrides = stridesOf(deep);
        const Ints wideStrides = stridesOf(wide);
        const int channelAxis = *layout.find('C');
        const std::int64_t channels = wide[channelAxis];
        const std::int64_t blockStride = deepStrides[channelAxis] * (channelsOutermost ? 1 : channels);

        // The box has the wide side's axes, with each spatial one split into block and place in the block.
        Extents box;
        Ints inDeep;
        Ints inWide;
        for (int axis = 0; axis < 4; ++axis) {
            const char letter = layout.entries()[axis].letter;
            if (letter == 'H' || letter == 'W') {
                box.insert(box.end(), {deep[axis], blockSize});
                inDeep.insert(inDeep.end(), {deepStrides[axis], blockStride * (letter == 'H' ? blockSize : 1)});
                inWide.insert(inWide.end(), {wideStrides[axis] * blockSize, wideStrides[axis]});
            } else {
                box.push_back(wide[axis]);
                inDeep.push_back(deepStrides[axis] * (letter == 'C' && channelsOutermost ? blockSize * blockSize : 1));
                inWide.push_back(wideStrides[axis]);
            }
        }
        kernels::stridedCopy(box, inputs[0], {0, toSpace ? inDeep : inWide}, output, {0, toSpace ? inWide : inDeep});
    });
}

std::string DepthSpace::summary(const PortFacts&) const {
    return fmt::format("{0}×{0}", blockSize);
}

void DepthSpace::lower(Lowering& lowering) const {
    if (layout.blocked() || layout.rank() != 4) return;
    const ValueId data = lowering.input(0);
    const bool toSpace = direction == Direction::ToSpace;
    const Shape& deep = toSpace ? lowering.shape(data) : lowering.outputShape();
    // Both sides are the same six axes in different orders. Y and X are the places in a block.
    std::string deepOrder = layout.text();
    std::string wideOrder = layout.text();
    deepOrder.replace(deepOrder.find('C'), 1, channelsOutermost ? "CYX" : "YXC");
    wideOrder.insert(wideOrder.find('H') + 1, "Y");
    wideOrder.insert(wideOrder.find('W') + 1, "X");
    const std::string& from = toSpace ? deepOrder : wideOrder;
    Shape split;
    for (const char letter : from) {
        const Dim size = letter == 'X' || letter == 'Y' ? Dim(blockSize) : deep[layout.find(letter).value()];
        split.push_back(letter == 'C' ? floorDiv(size, blockSize * blockSize) : size);
    }
    Ints order;
    for (const char letter : toSpace ? wideOrder : deepOrder)
        order.push_back(static_cast<std::int64_t>(from.find(letter)));
    lowering.setOutput(
        0, lowering.reshape(lowering.transpose(lowering.reshape(data, split), order), lowering.outputShape()));
}

}  // namespace graphstep
