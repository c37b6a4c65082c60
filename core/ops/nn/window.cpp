#include "core/ops/nn/window.h"

#include "core/ops/rules.h"

#include "core/ops/lowering.h"
#include "core/ops/shape/pad.h"
#include <fmt/format.h>

namespace graphstep {
namespace {

/// Keeps every product of two parameters within 64 bits.
constexpr std::int64_t largestWindowParameter = (std::int64_t{1} << 31) - 1;

void checkWindowList(const Ints& list, std::string_view name, std::size_t axes, std::int64_t least) {
    if (!list.empty() && list.size() != axes)
        throw Error("the {} ({}) should have {} entries", name, fmt::join(list, ", "), axes);
    for (const std::int64_t entry : list)
        if (entry < least || entry > largestWindowParameter) throw Error("the {} cannot hold {}", name, entry);
}

std::string stepsText(std::string_view mark, const Ints& steps) {
    const auto same = [&](std::int64_t step) { return step == steps.front(); };
    if (!std::ranges::all_of(steps, same)) return fmt::format(" {}{}", mark, fmt::join(steps, "×"));
    return steps.empty() || steps.front() == 1 ? "" : fmt::format(" {}{}", mark, steps.front());
}

/// For a window that is larger than the padded input: 1 if by less than a stride, and 0 if by less than two.
Size overhangingPositions(Inference& facts, const Size& spanned, const Size& padded, std::int64_t stride,
                          WindowRounding rounding) {
    const std::int64_t strides = (*spanned.constant() - *padded.constant()) / stride;
    if (strides > 1)
        facts.requireAtMost(spanned, padded, "the window must fit in the padded input");
    else if (strides == 1 || rounding == WindowRounding::TowardZero)
        facts.warn(fmt::format("its window of {} is larger than its padded input of {}, so {}, as in ONNX Runtime",
                               *spanned.constant(), *padded.constant(),
                               strides == 1 ? "the output is empty" : "it pools over the whole input"));
    return ceilDiv(padded - spanned, stride) + 1;
}

/// The same for a symbolic size, at which the window may or may not fit.
Size positionsFittingOrNot(Inference& facts, std::int64_t spanned, const Size& padded, const kernels::WindowAxis& moves,
                           WindowRounding rounding) {
    const Size excess = padded - spanned;
    const bool roundsUp = rounding == WindowRounding::UpInsideInput || moves.stride == 1;
    // Networks halve an image many times with such windows, and they overhang only an input of 1 or 2. The exact
    // formula would nest a max() for each of them.
    constexpr std::int64_t widestHalvingWindow = 3;
    if (!roundsUp && spanned <= widestHalvingWindow) {
        facts.requireAtMost(spanned, padded, "the output size is for a window that fits in the padded input");
        return floorDiv(excess, moves.stride) + 1;
    }
    const std::int64_t oneElementPadded = 1 + moves.before + moves.after;
    facts.requireAtMost(std::max(spanned - 2 * moves.stride + 1, std::min(spanned, oneElementPadded)), padded,
                        "the window must nearly fit in the padded input");
    const Size up = ceilDiv(excess, moves.stride);
    return (roundsUp ? up : max(floorDiv(excess, moves.stride), min(up, 0))) + 1;
}

}  // namespace

void SlidingWindow::check(int axes) const {
    if (axes < 1) throw Error("the data needs a batch axis, a channel axis and at least one spatial axis");
    checkWindowList(size, "window's sizes", axes, 1);
    checkWindowList(strides, "strides", axes, 1);
    checkWindowList(dilations, "dilations", axes, 1);
    checkWindowList(pads, "pads", pads.size() == axes ? axes : 2 * axes, 0);
}

kernels::WindowAxis SlidingWindow::along(int axis, int axes, std::int64_t taps) const {
    const bool padded = padding == WindowPadding::Explicit && !pads.empty();
    return {taps, strides.empty() ? 1 : strides[axis], dilations.empty() ? 1 : dilations[axis], padded ? pads[axis] : 0,
            padded ? pads[pads.size() - axes + axis] : 0};
}

Size SlidingWindow::reach(int axis, const Size& taps) const {
    return dilations.empty() || dilations[axis] == 1 ? taps : (taps - 1) * dilations[axis] + 1;
}

Size SlidingWindow::positions(Inference& facts, int axis, int axes, const Size& input, const Size& taps,
                              WindowRounding rounding) const {
    const kernels::WindowAxis moves = along(axis, axes);
    if (padding == WindowPadding::SameUpper || padding == WindowPadding::SameLower) return ceilDiv(input, moves.stride);
    const Size spanned = reach(axis, taps);
    const Size padded = input + (moves.before + moves.after);
    const bool mayOverhang = rounding == WindowRounding::TowardZero || rounding == WindowRounding::UpInsideInput;
    if (mayOverhang && input.constant() > 0 && padded.constant() && spanned.constant() > padded.constant())
        return overhangingPositions(facts, spanned, padded, moves.stride, rounding);
    if (rounding == WindowRounding::UpInsideInput && spanned.constant() < moves.after + moves.stride)
        return ceilDiv(input + moves.before, moves.stride);
    if (mayOverhang && spanned.constant() && padded.known() && !isAtMost(spanned.dim(), padded.dim()).has_value())
        return positionsFittingOrNot(facts, *spanned.constant(), padded, moves, rounding);
    if (rounding == WindowRounding::Down || rounding == WindowRounding::TowardZero) {
        facts.requireAtMost(spanned, padded, "the window must fit in the padded input");
        return floorDiv(padded - spanned, moves.stride) + 1;
    }
    facts.requireAtMost(spanned, padded + (moves.stride - 1), "the window must nearly fit in the padded input");
    return ceilDiv(padded - spanned, moves.stride) + 1;
}

std::vector<kernels::WindowAxis> SlidingWindow::resolved(std::span<const std::int64_t> input,
                                                         std::span<const std::int64_t> taps) const {
    std::vector<kernels::WindowAxis> axes;
    for (int axis = 0; axis < input.size(); ++axis) {
        if (taps[axis] > largestWindowParameter) throw Error("a window of {} is too large", taps[axis]);
        kernels::WindowAxis& moves = axes.emplace_back(along(axis, static_cast<int>(input.size()), taps[axis]));
        if (padsToFit)
            moves.after = std::max(moves.after, (moves.size - 1) * moves.dilation + 1 - moves.before - input[axis]);
        if (padding != WindowPadding::SameUpper && padding != WindowPadding::SameLower) continue;
        const std::int64_t lastStart = (input[axis] - 1) / moves.stride * moves.stride;
        const std::int64_t total =
            std::max<std::int64_t>(0, lastStart + (moves.size - 1) * moves.dilation + 1 - input[axis]);
        moves.before = (total + (padding == WindowPadding::SameLower ? 1 : 0)) / 2;
        moves.after = total - moves.before;
    }
    return axes;
}

std::string SlidingWindow::windowText(const Shape& taps) const {
    const std::string sizes =
        size.empty() && !taps.empty() ? Fact{.shape = taps}.displayShape() : fmt::format("{}", fmt::join(size, "×"));
    return sizes + stepsText("/", strides) + stepsText("d", dilations);
}

Layout SlidingWindow::writtenLayout(const PortFacts& ports) const {
    if (layout.defined()) return layout;
    const int rank = ports.input(0).rank().value_or(ports.output().rank().value_or(0));
    return Layout::channelsFirst(size.empty() ? rank : static_cast<int>(size.size()) + 2);
}

Layout SlidingWindow::layoutUnder(const LayoutQuestion& question) const {
    if (!question.change.changes()) return layout;
    const Layout own = layout.defined() ? layout : Layout::channelsFirst(question.rank());
    const std::string asked = question.change.from.primals();
    const std::string letters = own.primals();
    if (asked.size() != letters.size() || !question.change.from.convertibleTo(question.change.to))
        throw Error("cannot take its data as {}", question.change.to.text());
    return question.change.to.renamed(asked, letters);
}

bool SlidingWindow::isPadded() const {
    if (padding != WindowPadding::Explicit) return padding != WindowPadding::None;
    return std::ranges::count(pads, 0) != std::ssize(pads);
}

void SlidingWindow::normalize(const Fact& data) {
    const int axes = static_cast<int>(size.size());
    check(axes);
    const Shape sizes = spatialSizes(data, layout);
    if (sizes.size() != size.size()) throw Error("the window and the data differ in rank");
    // With a stride of 1, automatic padding is the same for every size. An open size is taken to hold a window.
    bool listable = true;
    Ints extents;
    for (int axis = 0; axis < axes; ++axis) {
        extents.push_back(sizes[axis].constant().value_or(largestWindowParameter));
        listable = listable && (sizes[axis].constant() || along(axis, axes).stride == 1);
    }
    const std::vector<kernels::WindowAxis> moves = resolved(extents, size);
    if (listable || padding == WindowPadding::None) padding = WindowPadding::Explicit;
    padsToFit = false;
    strides.clear();
    dilations.clear();
    pads.assign(2 * size.size(), 0);
    for (int axis = 0; axis < axes; ++axis) {
        strides.push_back(moves[axis].stride);
        dilations.push_back(size[axis] == 1 ? 1 : moves[axis].dilation);
        pads[axis] = moves[axis].before;
        pads[axes + axis] = moves[axis].after;
    }
    if (std::ranges::count(dilations, 1) == axes) dilations.clear();
    if (padding != WindowPadding::Explicit || !isPadded()) pads.clear();
}

ValueId SlidingWindow::padFirst(Lowering& lowering, ValueId data, double filler) {
    const int axes = static_cast<int>(size.size());
    const std::string letters = plainLayout(layout, "NC").primals();
    Ints amounts(2 * static_cast<std::size_t>(layout.rank()));
    for (int axis = 0; axis < axes; ++axis) {
        const int place = *layout.find(letters[2 + axis]);
        amounts[place] = along(axis, axes).before;
        amounts[layout.rank() + place] = along(axis, axes).after;
    }
    pads.clear();
    return lowering.add(Pad{Operand(amounts), Operand(Tensor::scalar(filler).cast(lowering.dtype(data)))}, {data});
}

void SlidingWindow::addRowAxis() {
    const kernels::WindowAxis moves = along(0, 1, size.at(0));
    size = {1, moves.size};
    strides = {1, moves.stride};
    dilations = {1, moves.dilation};
    pads = {0, moves.before, 0, moves.after};
    layout = withRowAxis(layout);
}

Shape spatialSizes(const Fact& fact, const Layout& layout, std::string_view leading) {
    if (!layout.defined() || fact.rank() != layout.rank())
        throw Error("the rank does not fit the layout {}", layout.text());
    const Shape plain = LayoutChange{layout, plainLayout(layout, leading)}.apply(*fact.shape);
    return {plain.begin() + 2, plain.end()};
}

Layout withRowAxis(const Layout& layout) {
    std::string text = layout.text();
    if (layout.rank() != 3 || !layout.find('W')) throw Error("the layout {} does not have W alone", text);
    return Layout(text.insert(text.find('W'), "H"));
}

ValueId insertRowAxis(Lowering& lowering, ValueId value, const Layout& layout) {
    Shape shape = lowering.shape(value);
    shape.insert(shape.begin() + *withRowAxis(layout).find('H'), Dim(1));
    return lowering.reshape(value, shape);
}

ValueId removeRowAxis(Lowering& lowering, ValueId value, const Layout& layout) {
    Shape shape = lowering.shape(value);
    shape.erase(shape.begin() + layout.find('H').value());
    return lowering.reshape(value, shape);
}

Layout plainLayout(const Layout& layout, std::string_view leading) {
    if (!layout.defined()) return layout;
    for (const char letter : leading)
        if (!layout.find(letter)) throw Error("the layout {} has no axis {}", layout.text(), letter);
    std::string spatial = layout.without(leading).primals();
    std::ranges::sort(spatial);
    return Layout(std::string(leading) + spatial);
}

Sizes plainDims(Inference& facts, const Port& port, const Layout& layout, std::string_view leading, int rank) {
    if (!port.present()) return Sizes(rank);
    if (!layout.defined()) {
        facts.setRank(port, rank, "two axes come before the spatial ones");
        return port.dims();
    }
    const Layout plain = plainLayout(layout, leading);
    if (plain.rank() != rank) throw Error("the layout {} does not have {} spatial axes", layout.text(), rank - 2);
    const std::string reason = fmt::format("the layout is {}", layout.text());
    facts.setRank(port, layout.rank(), reason);
    for (int axis = 0; axis < layout.rank(); ++axis)
        if (layout.entries()[axis].isBlock()) facts.equate(port[axis], layout.entries()[axis].factor, reason);
    Sizes dims;
    for (const char letter : plain.primals())
        dims.push_back(port[*layout.find(letter)] * std::max(1, layout.blockOf(letter)));
    return dims;
}

KernelLayout::KernelLayout(const Layout& layout) : order(plainLayout(layout, "NC")) {
    channelsLast = layout.defined() && layout == Layout(order.without("C").text() + "C");
    if (channelsLast) order = layout;
}

Extents KernelLayout::extentsFrom(const Layout& layout, const Extents& extents) const {
    return Fact{.shape = LayoutChange{layout, order}.apply(Shape(extents.begin(), extents.end()))}.extents().value();
}

}  // namespace graphstep
