#include "core/ops/nn/convolution.h"
#include "core/ops/nn/pooling.h"
#include "core/ops/shape/pad.h"
#include "passes/simplify/patterns.h"
#include "passes/simplify/rules.h"

#include <cmath>

namespace graphstep::simplifying {
namespace {

/// What a Pad with constant amounts adds.
struct Border {
    Ints amounts;  ///< Before each axis, then after each.
    double filler = 0;
};

std::optional<Border> borderOf(const WorkingGraph& graph, NodeId id) {
    const std::optional<Pad> pad = graph.canonicalAs<Pad>(id);
    if (!pad || pad->mode != Pad::Mode::Constant || pad->paired || pad->axes.present() || !pad->pads.literal())
        return std::nullopt;
    const Tensor& filler = pad->value.literal();
    if (pad->value.present() && (!filler || filler.count() != 1)) return std::nullopt;
    return Border{pad->pads.literal().integers(), filler ? filler.reals().front() : 0};
}

/// Adds the border to the window's own padding. False if it is negative or on other axes too.
bool widenPadding(SlidingWindow& window, const Layout& layout, Border border) {
    const int axes = layout.rank() - 2;
    if (!layout.defined() || layout.blocked() || border.amounts.size() != 2 * layout.rank() ||
        (window.padding != WindowPadding::Explicit && window.padding != WindowPadding::None) ||
        std::ranges::min(border.amounts) < 0)
        return false;
    const std::string spatial = plainLayout(layout, "NC").primals().substr(2);
    Ints pads(2 * axes);
    for (int axis = 0; axis < axes; ++axis) {
        const int place = *layout.find(spatial[axis]);
        pads[axis] = window.along(axis, axes).before + std::exchange(border.amounts[place], 0);
        pads[axes + axis] = window.along(axis, axes).after + std::exchange(border.amounts[layout.rank() + place], 0);
    }
    window.pads = std::move(pads);
    window.padding = WindowPadding::Explicit;
    return std::ranges::max(border.amounts) == 0;
}

/// Why a pooling's own padding has the same effect. Empty if it does not.
std::string reasonForPooling(const WorkingGraph& graph, NodeId pad, Pooling& pooling, const Border& border) {
    if (pooling.kind == kernels::PoolKind::Average && border.filler == 0 &&
        (pooling.countsPadding || !pooling.isPadded())) {
        pooling.countsPadding = true;
        return "The average now counts its own padding as zeros, just as it counted the Pad's.";
    }
    if (pooling.kind != kernels::PoolKind::Max) return {};
    if (border.filler == -HUGE_VAL)
        return "The Pad adds minus infinity, which a max ignores as it does its own padding.";
    const std::optional<ClipRange> range = clipRangeOf(graph, graph.producer(graph.input(pad)));
    if (range && range->low >= border.filler)
        return fmt::format("No element is below {:g}, so the Pad's border never changes a max.", border.filler);
    return {};
}

/// Runtimes refuse a pooling whose window can lie wholly in the padding.
bool alwaysSeesData(const Pooling& pooling) {
    const std::size_t axes = pooling.size.size();
    for (std::size_t index = 0; index < pooling.pads.size(); ++index)
        if (pooling.pads[index] >= pooling.size[index % axes]) return false;
    return std::ranges::count(pooling.dilations, 1) == std::ssize(pooling.dilations);
}

}  // namespace

void foldPad(RuleContext& context, NodeId id) {
    WorkingGraph& graph = context.graph;
    if (!graph.as<Convolution>(id) && !graph.as<Pooling>(id)) return;
    const NodeId pad = graph.producer(graph.input(id));
    const std::optional<Border> border = borderOf(graph, pad);
    if (!border || !isFloat(graph.fact(graph.input(id)).dtype)) return;
    const Layout layout = graph.op(id)->writtenLayout(graph.ports(id));
    OperatorPtr padded;
    std::string reason;
    if (graph.as<Convolution>(id)) {
        Convolution convolution = *graph.as<Convolution>(id);
        if (border->filler != 0 || !widenPadding(convolution, layout, *border)) return;
        padded = makeOperator(std::move(convolution));
        reason = "The Pad adds zeros on the spatial axes, as the convolution's own padding does.";
    } else {
        Pooling pooling = *graph.as<Pooling>(id);
        reason = reasonForPooling(graph, pad, pooling, *border);
        if (reason.empty() || pooling.global || pooling.size.empty() || pooling.roundsUp() || graph.output(id, 1) ||
            !widenPadding(pooling, layout, *border) || !alwaysSeesData(pooling))
            return;
        padded = makeOperator(std::move(pooling));
    }
    std::vector inputs{graph.input(pad)};
    for (int index = 1; index < graph.node(id).meaning.dataInputs.size(); ++index)
        inputs.push_back(graph.input(id, index));
    Patch patch(graph.edits());
    patch.replace(graph.output(id), patch.add(graph.nameOf(id), padded, inputs, Patch::Spelling::OneNode));
    context.commit(patch, id, Gain::NoMoreNodes,
                   Sentence() << "Folded " << context.link(pad) << " into " << context.link(id), Sentence() << reason);
}

}  // namespace graphstep::simplifying
