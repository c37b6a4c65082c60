#include "core/ops/nn/convolution.h"

#include "core/kernels/binary.h"
#include "core/kernels/convolution.h"
#include "core/ops/layers.h"
#include "core/ops/lowering.h"
#include "core/ops/nn/transposed_forms.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/layout_transform.h"

namespace graphstep {
namespace {

const Layout& resultLayoutOf(const Convolution& op) {
    return op.outputLayout.defined() ? op.outputLayout : op.layout;
}

Layout biasLayoutOf(const Convolution& op) {
    return op.blockedBias && resultLayoutOf(op).defined() ? resultLayoutOf(op).only("C") : Layout("C");
}

/// The same operator with no layout left undefined, unless all are.
Convolution withNamedLayouts(Convolution op) {
    for (const Layout& known : {op.layout, op.outputLayout, op.weightLayout.renamed("OI", "NC")})
        if (!op.layout.defined()) op.layout = plainLayout(known, "NC");
    if (!op.weightLayout.defined()) op.weightLayout = plainLayout(op.layout, "NC").renamed("NC", "OI");
    return op;
}

/// The ports' dims in their plain layouts, tied together as far as both directions of convolution agree.
struct ConvolutionDims {
    Sizes data;
    Sizes weights;
    Sizes result;
    int axes = 0;

    ConvolutionDims(const Convolution& op, Inference& facts, const Port& weightPort) {
        const Port image = facts.input(0);
        std::optional<int> rank = image.rank() ? image.rank() : facts.output().rank();
        if (!rank && !op.weightLayout.blocked()) rank = weightPort.rank();
        if (!op.size.empty()) rank = op.size.size() + 2;
        if (op.layout.defined()) rank = op.layout.primals().size();
        if (!rank) return;
        axes = *rank - 2;
        op.check(axes);
        if (op.groups.value_or(1) < 1) throw Error("there cannot be {} groups", *op.groups);
        data = plainDims(facts, image, op.layout, "NC", *rank);
        weights = plainDims(facts, weightPort, op.weightLayout, "OI", *rank);
        result = plainDims(facts, facts.output(), resultLayoutOf(op), "NC", *rank);
        facts.equate(result[0], data[0], "the batch size is kept");
        for (int axis = 0; axis < op.size.size(); ++axis)
            settle(facts, weights[2 + axis], op.size[axis], "the weights span the window");
        for (int axis = 0; axis < axes; ++axis)
            if (weights[2 + axis].constant() == 0) throw Error("the weights' window is empty");
    }

    static void settle(Inference& facts, Size& size, const Size& value, std::string_view reason) {
        facts.equate(size, value, reason);
        if (!size.known() && value.known()) size = value;
    }

    void relateFilters(const Convolution& op, Inference& facts, Size filters, const Port& bias) const {
        if (op.filters) settle(facts, filters, *op.filters, "the number of filters is given");
        facts.equate(result[1], filters, "each filter makes one channel");
        const Layout layout = biasLayoutOf(op);
        const Size biases = plainDims(facts, bias, layout, "C", 1).front();
        // Without its formula, `filters` is not withdrawn by a wrong bias, so the output keeps its shape.
        facts.equate(biases, biases.known() && filters.known() ? Size(filters.dim()) : filters,
                     "there is one bias for each filter");
    }
};

Tensor plainBias(const Convolution& op, const Execution& io, DType type) {
    return io.input(2) ? relaid(io.input(2), {biasLayoutOf(op), Layout("C")}).cast(type) : Tensor();
}

Tensor weightsForKernel(const Convolution& op, const Tensor& weights, const KernelLayout& kernel) {
    if (!op.depthwise) return relaid(weights, {op.weightLayout, kernel.order.renamed("NC", "OI")});
    const Tensor byChannel = relaid(weights, {op.weightLayout, plainLayout(op.weightLayout, "IO")});
    Extents extents(byChannel.extents().begin() + 1, byChannel.extents().end());
    extents[0] *= byChannel.extents()[0];
    extents.insert(kernel.channelsLast ? extents.end() : extents.begin() + 1, 1);
    return byChannel.reshaped(std::move(extents));
}

/// The input is what convolving a tensor of the given shape would give.
void inferFromOutputShape(const TransposedConvolution& op, Inference& facts, const ConvolutionDims& dims) {
    constexpr std::string_view reason = "the output's shape is given";
    const auto given = facts.operand(op.outputShape).integers();
    if (!given) return;
    if (given->size() != dims.axes) facts.setShape(facts.output(), *given, reason);
    const Sizes result = plainDims(facts, facts.output(), op.layout, "NC", dims.axes + 2);
    for (int axis = 0; axis < dims.axes; ++axis) {
        const Size size = given->size() == dims.axes ? (*given)[axis] : result[2 + axis];
        facts.equate(result[2 + axis], size, reason);
        if (size.known())
            facts.equate(dims.data[2 + axis], op.positions(facts, axis, dims.axes, size, dims.weights[2 + axis]),
                         "the input has an element for each window of the output");
    }
}

/// Allocates the result in the kernel's layout, lets `fill` compute it, and hands it over in the output's.
void produceConvolution(const Convolution& op, Execution& io, const KernelLayout& kernel, DType type,
                        const std::function<void(const kernels::Clamp&, const kernels::Target&)>& fill,
                        bool fillAdds = false) {
    const LayoutChange toOutput{kernel.order, resultLayoutOf(op)};
    const Extents extents = kernel.extentsFrom(toOutput.to, io.outputExtents());
    Tensor result = toOutput.changes() ? Tensor::allocate(type, extents) : workspaceFor(io, type, extents);
    const bool adds = io.input(3) && !fillAdds;
    fill(adds ? kernels::Clamp{} : clampFor(op.activation), result.target());
    result = relaid(result, toOutput);
    if (adds) kernels::binary(kernels::BinaryFunction::Add, result.view(), io.input(3).view(), result.target());
    activate(op.activation, !adds, result);
    deliver(io, result);
}

Dim channelsIn(const Fact& fact, const Layout& layout) {
    const int axis = layout.defined() ? layout.find('C').value_or(maxRank) : 1;
    return axis < fact.rank().value_or(0) ? (*fact.shape)[axis] * std::max(1, layout.blockOf('C')) : Dim();
}

/// A depthwise convolution as one with a group for each channel.
ValueId asGroups(Convolution op, Lowering& lowering) {
    const Layout plain = plainLayout(op.weightLayout, "OI");
    const ValueId byChannel =
        lowering.add(LayoutTransform{{op.weightLayout, plainLayout(op.weightLayout, "IO")}}, {lowering.input(1)});
    Shape shape = lowering.shape(byChannel);
    op.groups = lowering.extent(byChannel, Axis(0));
    shape[0] = shape[0] * shape[1];
    shape[1] = 1;
    op.depthwise = false;
    op.weightLayout = plain;
    return lowering.add(op,
                        {lowering.input(0), lowering.reshape(byChannel, shape), lowering.input(2), lowering.input(3)});
}

ValueId overRows(Convolution op, Lowering& lowering) {
    const ValueId data = insertRowAxis(lowering, lowering.input(0), op.layout);
    const ValueId weights = insertRowAxis(lowering, lowering.input(1), op.weightLayout);
    op.addRowAxis();
    op.weightLayout = withRowAxis(op.weightLayout);
    return removeRowAxis(lowering, lowering.add(op, {data, weights, lowering.input(2)}), op.layout);
}

ValueId groupByGroup(Convolution op, Lowering& lowering) {
    constexpr std::int64_t mostGroups = 64;
    const std::int64_t groups = std::exchange(op.groups, 1).value();
    if (groups > mostGroups) return {};
    op.filters.reset();
    const Axis channels(op.layout.find('C').value());
    std::vector<ValueId> parts = lowering.split(lowering.input(0), channels, groups);
    const std::int64_t filters = lowering.extent(lowering.input(1), Axis(op.weightLayout.find('O').value())) / groups;
    for (std::int64_t group = 0; group < groups; ++group) {
        const auto own = [&](ValueId all, int axis) {
            return all ? lowering.slice(all, Axis(axis), group * filters, (group + 1) * filters) : all;
        };
        parts[group] = lowering.add(
            op, {parts[group], own(lowering.input(1), *op.weightLayout.find('O')), own(lowering.input(2), 0)});
    }
    return lowering.add(Concat{channels}, parts);
}

}  // namespace

void Convolution::infer(Inference& facts) const {
    facts.sameType(facts.ports());
    relate(facts, facts.input(1), facts.input(2));
    if (facts.input(3).present())
        facts.sameShape({facts.output(), facts.input(3)}, "what is added has the result's shape");
}

void Convolution::relate(Inference& facts, const Port& weights, const Port& bias) const {
    const ConvolutionDims dims(*this, facts, weights);
    if (dims.axes == 0) return;
    if (depthwise) {
        facts.equate(dims.weights[1], dims.data[1], "each channel has filters of its own");
    } else {
        const Size parts =
            groups ? Size(*groups) : exactShare(facts, dims.data[1], dims.weights[1], "channels divide into groups");
        facts.equate(dims.weights[1] * parts, dims.data[1],
                     groups == 1 ? "a filter reads every channel" : "a filter reads every channel of its group");
        if (groups != 1) exactShare(facts, dims.weights[0], parts, "filters divide evenly among the groups");
    }
    dims.relateFilters(*this, facts, depthwise ? dims.weights[1] * dims.weights[0] : dims.weights[0], bias);
    for (int axis = 0; axis < dims.axes; ++axis)
        facts.equate(dims.result[2 + axis],
                     positions(facts, axis, dims.axes, dims.data[2 + axis], dims.weights[2 + axis]),
                     "the window slides over the padded input");
}

LayoutAnswer Convolution::follow(const LayoutQuestion& question) {
    const LayoutChange& change = question.change;
    Convolution before = *this;
    if (!layout.defined()) before.layout = Layout::channelsFirst(question.rank());
    before = withNamedLayouts(before);
    layout = layoutUnder(question);
    if (question.weightsFollow && change.changes()) weightLayout = Layout(layout.primals()).renamed("NC", "OI");
    if (question.weightLayout.defined()) weightLayout = question.weightLayout;
    const LayoutChange result = outputLayout.defined() ? LayoutChange{outputLayout, outputLayout} : change;
    return {.inputs = {change,
                       {before.weightLayout, weightLayout.defined() ? weightLayout : before.weightLayout},
                       {biasLayoutOf(before), biasLayoutOf(*this)},
                       result},
            .outputs = {result},
            .reason = "convolves in any layout"};
}

LayoutAnswer Convolution::under(const LayoutQuestion& question) const {
    Convolution changed = *this;
    LayoutAnswer answer = changed.follow(question);
    answer.op = makeOperator(std::move(changed));
    return answer;
}

OperatorPtr Convolution::canonical(const PortFacts& ports) const {
    Convolution op = *this;
    op.layout = writtenLayout(ports);
    op = withNamedLayouts(op);
    if (!op.layout.defined() || !ports.input(1).extents()) return nullptr;
    const LayoutChange toPlain{op.weightLayout, plainLayout(op.weightLayout, "OI")};
    const Extents weights = Fact{.shape = toPlain.apply(*ports.input(1).shape)}.extents().value_or(Extents());
    if (weights.size() < 3 || weights[1] == 0) return nullptr;
    op.size.assign(weights.begin() + 2, weights.end());
    op.normalize(ports.input(0));
    op.filters = depthwise ? weights[0] * weights[1] : weights[0];
    if (const auto channels = channelsIn(ports.input(0), op.layout).constant(); channels && !groups)
        op.groups = *channels / weights[1];
    if (op.outputLayout == op.layout) op.outputLayout = {};
    op.blockedBias = biasLayoutOf(op).blocked();
    return makeOperator(std::move(op));
}

void Convolution::lower(Lowering& lowering) const {
    if (lowering.separatesActivation(*this)) return;
    if (size.empty() || !layout.defined() || layout.blocked() || outputLayout.defined() || !filters) return;
    if (depthwise) return lowering.setOutput(0, asGroups(*this, lowering));
    const ValueId data = lowering.input(0);
    const ValueId weights = lowering.input(1);
    const ValueId bias = lowering.input(2);
    Convolution plain = *this;
    plain.activation.reset();
    if (const ValueId addend = lowering.input(3))
        return lowering.setOutput(0, lowering.add(Elementwise{.activation = activation},
                                                  {lowering.add(plain, {data, weights, bias}), addend}));
    if (size.size() == 1 && lowering.offer()) return lowering.setOutput(0, overRows(*this, lowering));
    if (!bias && lowering.offer()) {
        const ValueId zeros = lowering.constant(Tensor::zeros(lowering.dtype(weights), {*filters}));
        return lowering.setOutput(0, lowering.add(*this, {data, weights, zeros}));
    }
    if (bias && !activation && lowering.offer()) {
        const Elementwise addsBias{.broadcasting = Broadcasting::AlongAxis, .axis = Axis(layout.find('C').value())};
        return lowering.setOutput(0, lowering.add(addsBias, {lowering.add(plain, {data, weights}), bias}));
    }
    if (size.size() == 3 && groups > 1 && lowering.offer()) return lowering.setOutput(0, groupByGroup(*this, lowering));
    if (!pads.empty() && lowering.offer()) {
        Convolution unpadded = *this;
        const ValueId padded = unpadded.padFirst(lowering, data, 0);
        lowering.setOutput(0, lowering.add(unpadded, {padded, weights, bias}));
    }
}

void Convolution::run(Execution& io) const {
    const Convolution op = withNamedLayouts(*this);
    const KernelLayout kernel(op.layout);
    const DType type = realTypeFor(io.input(0).dtype());
    const Tensor data = relaid(io.input(0), {op.layout, kernel.order}).cast(type);
    const Tensor weights = derivedFrom(io, 1, [&] { return weightsForKernel(op, io.input(1), kernel).cast(type); });
    const Tensor bias = plainBias(op, io, type);
    kernels::Window window{.channelsLast = kernel.channelsLast};
    const auto spatial = [&](const Tensor& tensor) {
        return std::span(tensor.extents()).subspan(kernel.channelsLast ? 1 : 2, data.rank() - 2);
    };
    const auto axes = resolved(spatial(data), spatial(weights));
    window.axes = axes;
    const std::int64_t parts =
        groups && !depthwise ? *groups : window.channels(data.view()) / window.channels(weights.view());
    const Tensor addend = io.input(3) ? relaid(io.input(3), {resultLayoutOf(op), kernel.order}).cast(type) : Tensor();
    const auto fill = [&](const kernels::Clamp& clamp, const kernels::Target& result) {
        kernels::convolve(data.view(), weights.view(), {window, parts, bias.view(), clamp, addend.view()}, result);
    };
    produceConvolution(op, io, kernel, type, fill, true);
}

Dim Convolution::operations(const PortFacts& ports) const {
    return 2 * floorDiv(ports.output().count(), channelsIn(ports.output(), resultLayoutOf(*this))) *
           ports.input(1).count();
}

std::string Convolution::summary(const PortFacts& ports) const {
    const Fact& weights = ports.input(1);
    Shape taps;
    for (int axis = 0; axis < weights.rank().value_or(0); ++axis) {
        const bool named = axis < weightLayout.rank();
        const char letter = named ? weightLayout.entries()[axis].primal() : 'O';
        if (named ? letter != 'O' && letter != 'I' : axis >= 2) taps.push_back((*weights.shape)[axis]);
    }
    return windowText(taps) + (groups > 1 ? fmt::format(" g{}", *groups) : "");
}

void TransposedConvolution::infer(Inference& facts) const {
    facts.sameType(facts.ports());
    const ConvolutionDims dims(*this, facts, facts.input(1));
    if (dims.axes == 0) return;
    // The given size may start with the batch and the channels.
    const Ints given(outputSize.begin() + (outputSize.size() == dims.axes + 2 ? 2 : 0), outputSize.end());
    const SlidingWindow extras{.size = given, .pads = outputPadding};
    extras.check(dims.axes);
    facts.equate(dims.weights[0], dims.data[1], "the weights have a row for each channel");
    exactShare(facts, dims.data[1], groups.value_or(1), "channels divide evenly among the groups");
    dims.relateFilters(*this, facts, dims.weights[1] * groups.value_or(1), facts.input(2));
    if (outputShape.present()) return inferFromOutputShape(*this, facts, dims);
    for (int axis = 0; axis < dims.axes; ++axis) {
        const kernels::WindowAxis moves = along(axis, dims.axes);
        const Size& input = dims.data[2 + axis];
        const Size& result = dims.result[2 + axis];
        const Size spanned = reach(axis, dims.weights[2 + axis]) + extras.along(axis, dims.axes).before;
        if (!outputSize.empty())
            facts.equate(result, given[axis], "the output's size is given");
        else if (padding == WindowPadding::SameUpper || padding == WindowPadding::SameLower)
            facts.equate(result,
                         spanned.constant() >= moves.stride ? input * moves.stride
                                                            : (input - 1) * moves.stride + min(spanned, moves.stride),
                         "the output is the input times the stride, as far as the windows reach");
        else
            facts.equate(result, (input - 1) * moves.stride + spanned - (moves.before + moves.after),
                         "each input spreads over a window, less the padding");
    }
}

LayoutAnswer TransposedConvolution::under(const LayoutQuestion& question) const {
    TransposedConvolution changed = *this;
    if (outputShape.present() && question.change.changes()) {
        const auto given = question.integers(outputShape);
        if (!given) return LayoutAnswer::refusal("is given a shape that is not known before it runs");
        if (given->size() == question.rank()) changed.outputShape = Operand(question.permutation().apply(*given));
    }
    LayoutAnswer answer = changed.follow(question);
    answer.op = makeOperator(std::move(changed));
    return answer;
}

void TransposedConvolution::run(Execution& io) const {
    const Convolution op = withNamedLayouts(*this);
    const KernelLayout kernel(plainLayout(op.layout, "NC"));
    const DType type = realTypeFor(io.input(0).dtype());
    const Tensor data = relaid(io.input(0), {op.layout, kernel.order}).cast(type);
    const Tensor weights = derivedFrom(io, 1, [&] { return weightsForKernel(op, io.input(1), kernel).cast(type); });
    const Tensor bias = plainBias(op, io, type);
    const bool padsItself =
        !outputSize.empty() || padding == WindowPadding::SameUpper || padding == WindowPadding::SameLower;
    produceConvolution(op, io, kernel, type, [&](const kernels::Clamp& clamp, const kernels::Target& result) {
        auto axes = resolved(result.extents.subspan(2), std::span(weights.extents()).subspan(2));
        for (int axis = 0; padsItself && result.count() > 0 && axis < axes.size(); ++axis) {
            kernels::WindowAxis& moves = axes[axis];
            const std::int64_t whole = (data.extents()[2 + axis] - 1) * moves.stride +
                                       (moves.size - 1) * moves.dilation + 1 +
                                       (outputPadding.empty() ? 0 : outputPadding[axis]);
            const std::int64_t excess = std::max<std::int64_t>(0, whole - result.extents[2 + axis]);
            moves.before = (excess + (padding == WindowPadding::SameUpper ? 0 : 1)) / 2;
        }
        kernels::convolveTransposed(data.view(), weights.view(), {{axes}, groups.value_or(1), bias.view(), clamp},
                                    result);
    });
}

Dim TransposedConvolution::operations(const PortFacts& ports) const {
    return 2 * floorDiv(ports.input(0).count(), channelsIn(ports.input(0), layout)) * ports.input(1).count();
}

OperatorPtr TransposedConvolution::canonical(const PortFacts& ports) const {
    TransposedConvolution op = *this;
    op.layout = writtenLayout(ports);
    static_cast<Convolution&>(op) = withNamedLayouts(op);
    if (!op.layout.defined() || !ports.input(1).extents()) return nullptr;
    const LayoutChange toPlain{op.weightLayout, plainLayout(op.weightLayout, "OI")};
    const Extents weights = Fact{.shape = toPlain.apply(*ports.input(1).shape)}.extents().value_or(Extents());
    if (weights.size() < 3) return nullptr;
    const int axes = static_cast<int>(weights.size()) - 2;
    op.size.assign(weights.begin() + 2, weights.end());
    op.groups = groups.value_or(1);
    op.filters = weights[1] * *op.groups;
    op.strides.clear();
    op.dilations.clear();
    op.pads.assign(2 * op.size.size(), 0);
    for (int axis = 0; axis < axes; ++axis) {
        const kernels::WindowAxis moves = along(axis, axes);
        op.strides.push_back(moves.stride);
        op.dilations.push_back(moves.dilation);
        op.pads[axis] = moves.before;
        op.pads[axes + axis] = moves.after;
    }
    for (const auto& [list, usual] : {std::pair{&op.dilations, 1}, {&op.pads, 0}, {&op.outputPadding, 0}})
        if (std::ranges::count(*list, usual) == std::ssize(*list)) list->clear();
    if (padding == WindowPadding::None) op.padding = WindowPadding::Explicit;
    if (op.outputLayout == op.layout) op.outputLayout = {};
    if (const auto given = ports.integers(outputShape)) op.outputShape = Operand(*given);
    return makeOperator(std::move(op));
}

void TransposedConvolution::lower(Lowering& lowering) const {
    if (lowering.separatesActivation(*this) || activation) return;
    if (size.empty() || !layout.defined() || layout.blocked() || outputLayout.defined() || lowering.input(3)) return;
    lowering.setOutput(0, loweredTransposedConvolution(*this, lowering));
}

}  // namespace graphstep
