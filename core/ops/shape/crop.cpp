#include "core/ops/shape/crop.h"

#include "core/ops/movement.h"

namespace graphstep {
namespace {

std::vector<int> croppedAxes(const Crop& crop, int rank) {
    std::vector<int> axes = resolvedAxes(crop.axes.empty() ? firstIntegers(rank) : crop.axes, rank);
    if (!crop.offsets.empty() && crop.offsets.size() != axes.size())
        throw Error("there are {} offsets for {} axes", crop.offsets.size(), axes.size());
    if (std::ranges::any_of(crop.offsets, [](std::int64_t offset) { return offset < 0; }))
        throw Error("an offset is negative");
    return axes;
}

}  // namespace

void Crop::infer(Inference& facts) const {
    const Port data = facts.input(0);
    const Port result = facts.output();
    facts.sameType({data, result});
    const auto rank = facts.commonRank({data, result}, "cropping keeps the rank");
    if (!rank) return;
    const std::vector<int> cropped = croppedAxes(*this, *rank);
    equateOtherAxes(facts, data, result, cropped);
    const bool likeInput = facts.input(1).present();
    const auto window = likeInput ? Sizes(cropped.size()) : facts.operand(size).integers();
    if (!window) return;
    if (window->size() != cropped.size()) throw Error("there are {} sizes for {} axes", window->size(), cropped.size());
    for (std::size_t i = 0; i < cropped.size(); ++i) {
        const int axis = cropped[i];
        facts.equate(result[axis], likeInput ? facts.input(1)[axis] : (*window)[i],
                     likeInput ? "the window is as large as the second input" : "the window's size is given");
        const Size offset = centred || offsets.empty() ? 0 : offsets[i];
        if (!pads) facts.requireAtMost(offset + result[axis], data[axis], "the window must lie inside the input");
    }
}

LayoutAnswer Crop::under(const LayoutQuestion& question) const {
    Crop moved = *this;
    const Ints named = axes.empty() ? firstIntegers(question.rank()) : axes;
    if (question.change.changes()) moved.axes = question.moved(named);
    if (question.hasInput(1) && question.input(1).rank() != question.rank())
        return LayoutAnswer::refusal("takes its size from a tensor of another rank");
    return question.allPortsFollow(makeOperator(std::move(moved)), "crops the same axes, wherever they are");
}

void Crop::run(Execution& io) const {
    const Extents& extents = io.input(0).extents();
    const Extents window = io.outputExtents();
    const std::vector<int> cropped = croppedAxes(*this, io.input(0).rank());
    Ints origin(extents.size());
    for (std::size_t i = 0; i < cropped.size(); ++i) {
        const int axis = cropped[i];
        origin[axis] = centred ? (window[axis] - extents[axis]) / 2 : offsets.empty() ? 0 : -offsets[i];
    }
    moveElements(io, [&](auto inputs, const kernels::Target& output) {
        if (pads) fillWith(output, {});
        placeAt(inputs[0], origin, output);
    });
}

}  // namespace graphstep
