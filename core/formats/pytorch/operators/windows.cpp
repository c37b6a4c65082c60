#include "core/formats/pytorch/operator_table.h"
#include "core/formats/pytorch/operators/terms.h"
#include "core/ops/index/gather.h"
#include "core/ops/math/reduce.h"
#include "core/ops/nn/col2im.h"
#include "core/ops/shape/pad.h"

namespace graphstep::pytorch {
namespace {

using kernels::PoolKind;

AttributeSource attributesOf(NodeReader& node) {
    return [&node](std::string_view name) { return node.attribute(name); };
}

/// The number of spatial axes that a name such as max_pool2d_with_indices states, or else that the weights have.
int spatialAxesOf(NodeReader& node) {
    const std::string& type = node.node().source->type;
    if (const std::size_t digit = type.find_first_of("123"); digit != type.npos) return type[digit] - '0';
    const int weight = node.position("weight");
    return weight >= 0 && node.constant(weight) ? static_cast<int>(node.constant(weight)->extents.size()) - 2 : 0;
}

/// PyTorch pads both ends of an axis alike. Other pads do not read back, so they are refused.
void writeConvolution(const Convolution& op, Spelling& spelling) {
    const std::size_t axes = std::max({op.size.size(), op.strides.size(), op.dilations.size()});
    Ints pads = op.pads;
    if (pads.size() == 2 * axes &&
        std::equal(pads.begin(), pads.begin() + std::ssize(pads) / 2, pads.begin() + std::ssize(pads) / 2))
        pads.resize(axes);
    if (pads.size() > axes && axes > 0) throw Error("it pads the two ends of an axis differently");
    for (const auto& [name, list] : {std::pair("stride", op.strides), {"padding", pads}, {"dilation", op.dilations}})
        list.empty() ? spelling.source.erase(name) : spelling.source.set(name, list);
    if (op.padding == WindowPadding::SameUpper) spelling.source.set("padding", std::string("same"));
    spelling.source.set("groups", op.groups.value_or(1));
}

bool isTransposed(NodeReader& node) {
    return node.attribute("transposed") && toBool(*node.attribute("transposed"));
}

void addConvolutions(OperatorTable& table) {
    const auto plain = [&](std::string_view outline) {
        return table.bind<Convolution>(outline).custom(
            [](NodeReader& node, Convolution& op) { readConvolution(attributesOf(node), spatialAxesOf(node), op); },
            writeConvolution);
    };
    const auto transposed = [&](std::string_view outline) {
        return table.bind<TransposedConvolution>(outline).readOnly().custom(
            [](NodeReader& node, TransposedConvolution& op) {
                readConvolution(attributesOf(node), spatialAxesOf(node), op);
                if (const AttributeValue* added = node.attribute("output_padding"))
                    op.outputPadding = toIntegers(*added);
                if (op.outputPadding.size() == 1)
                    op.outputPadding.resize(std::max(spatialAxesOf(node), 1), op.outputPadding.front());
            });
    };
    constexpr std::string_view general =
        "convolution|_convolution(input, weight, bias?; output_padding, benchmark, deterministic, allow_tf32)";
    plain(general).when([](NodeReader& node) { return !isTransposed(node); });
    transposed(general).when(isTransposed);
    for (const int axes : {1, 2, 3}) {
        plain(fmt::format("conv{}d(input, weight, bias?)", axes));
        table.schema().batchedRank = axes + 2;
        transposed(fmt::format("conv_transpose{}d(input, weight, bias?)", axes));
        table.schema().batchedRank = axes + 2;
    }
}

Term pooled(const CompositeCall& call, PoolKind kind, bool withIndices = false) {
    Pooling op{.kind = kind, .givesIndices = withIndices};
    const Term x = call["self"];
    readPooling(pytorch::attributesOf(call), x.rank() - 2, op);
    const Terms results = call.addAll(makeOperator(op), {x}, {}, std::vector(withIndices ? 2 : 1, true));
    if (withIndices) call.give(results[1].apply(BinaryFunction::Mod, x.count(x.axesFrom(2))), 1);
    return results[0];
}

/// One axis at a time, which is exact for an average and for a max.
template <PoolKind kind>
void lowerAdaptivePool(CompositeCall& call) {
    Term x = call["self"];
    const Term sizes = call["output_size"].expand(call.list({x.rank() - 2}));
    Pooling even{.kind = kind};
    for (int axis = 2; axis < x.rank() && sizes.fact().exact(); ++axis) {
        const std::int64_t windows = sizes.values()[axis - 2];
        if (windows > 0 && x.dim(axis).constant() > 0 && x.extent(axis) % windows == 0)
            even.size.push_back(x.extent(axis) / windows);
    }
    even.strides = even.size;
    if (even.size.size() + 2 == x.rank() && !call.wants(1)) return call.give(call.add(even, {x}));
    Term places = call.wants(1) ? positions(x.count(x.axesFrom(2))).reshape(x.sizes(2)).expand(x.sizes()) : Term();
    for (int axis = x.rank() - 1; axis >= 2; --axis) {
        const Term inside =
            adaptiveWindows(x.size(axis), sizes.slice(0, axis - 2, axis - 1)).alignedAt(0, x.rank() - axis + 1);
        const Term spread = where(inside, x.unsqueeze({axis + 1}), x.number(kind == PoolKind::Max ? -HUGE_VAL : 0));
        if (places)
            places =
                call.add(GatherElements{Axis(axis)}, {places, call.add(ArgReduce{true, Axis(axis), false}, {spread})});
        x = kind == PoolKind::Max ? spread.reduce(Reduction::Max, {axis})
                                  : spread.sum({axis}) / inside.cast(x.dtype()).sum({0});
    }
    call.give({x, places});
}

bool poolsWholeImage(NodeReader& node) {
    const int at = node.position("output_size");
    const Tensor sizes = at >= 0 && node.constant(at) ? node.constant(at)->loadIfSmall(maxRank) : Tensor();
    return sizes && node.node().outputs.size() == 1 && std::ranges::count(sizes.integers(), 1) == sizes.count();
}

void addPools(OperatorTable& table, int axes) {
    constexpr Category pooling = Category::Pooling;
    const auto outline = [&](std::string_view text) { return fmt::format(fmt::runtime(text), axes); };
    const auto bind = [&](std::string_view text, PoolKind kind) {
        auto row = table.bind(outline(text), Pooling{.kind = kind}).readOnly();
        table.schema().batchedRank = axes + 2;
        return row;
    };
    const auto readWindow = [](NodeReader& node, Pooling& op) {
        readPooling(attributesOf(node), spatialAxesOf(node), op);
    };
    const auto readGlobal = [](NodeReader& node, Pooling& op) { op.global = node.operand("output_size").present(); };
    bind("max_pool{0}d|max_pool{0}d_with_indices(self) -> result, indices?", PoolKind::Max)
        .when([](NodeReader& node) { return node.node().outputs.size() == 1; })
        .custom(readWindow);
    table.define(outline("max_pool{0}d(self; kernel_size, stride, padding, dilation, ceil_mode) -> result, indices?"),
                 pooling, "Takes the max of each window, and tells where it lies.",
                 [](CompositeCall& call) { call.give(pooled(call, PoolKind::Max, true)); });
    bind("avg_pool{0}d(self)", PoolKind::Average)
        .when([](NodeReader& node) { return !node.attribute("divisor_override"); })
        .custom(readWindow);
    table.define(
        outline("avg_pool{0}d(self; kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)"),
        pooling, "Divides the sum of each window by a given number.",
        [](CompositeCall& call) { call.give(pooled(call, PoolKind::Sum) / call.real("divisor_override")); });
    bind("adaptive_avg_pool{0}d|_adaptive_avg_pool{0}d(self, output_size)", PoolKind::Average)
        .when(poolsWholeImage)
        .custom(readGlobal);
    table.define(outline("adaptive_avg_pool{0}d(self, output_size)"), pooling,
                 "Averages over as many evenly spread windows as the result has pixels.",
                 lowerAdaptivePool<PoolKind::Average>);
    bind("adaptive_max_pool{0}d(self, output_size) -> result, indices?", PoolKind::Max)
        .when(poolsWholeImage)
        .custom(readGlobal);
    table.define(outline("adaptive_max_pool{0}d(self, output_size) -> result, indices?"), pooling,
                 "Takes the max of as many evenly spread windows as the result has pixels.",
                 lowerAdaptivePool<PoolKind::Max>);
}

void lowerImageToColumns(CompositeCall& call) {
    const Ints pads = call.integers("padding", 2);
    Term x = call.add(Pad{Operand(Ints{0, 0, pads[0], pads[1], 0, 0, pads[0], pads[1]})}, {call["self"]});
    for (const int axis : {1, 0}) {
        const auto entry = [&](const char* name) { return static_cast<double>(call.integers(name, 2)[axis]); };
        const Term windows =
            (x.size(axis + 2) - (entry("dilation") * (entry("kernel_size") - 1) + 1)) / entry("stride") + 1;
        const Term taps = positions(call.list({call.integers("kernel_size", 2)[axis]})) * entry("dilation");
        x = x.gather(axis + 2, taps.unsqueeze({1}) + positions(windows) * entry("stride"));
    }
    call.give(x.transpose({0, 1, 2, 4, 3, 5}).merge(4, 5).merge(1, 3));
}

}  // namespace

void addWindowOperators(OperatorTable& table) {
    addConvolutions(table);
    for (const int axes : {1, 2, 3}) addPools(table, axes);
    table.define("im2col(self; kernel_size, dilation, padding, stride)", Category::Shape,
                 "Lists the sliding blocks of an image as columns.", lowerImageToColumns);
    table.schema().batchedRank = 4;
    table.define("col2im(self, output_size; kernel_size, dilation, padding, stride)", Category::Shape,
                 "Adds sliding blocks back into the image that they cover.", [](CompositeCall& call) {
                     const Ints pads = call.integers("padding", 2);
                     call.give(call.add(Col2Im{parameter(0),
                                               Operand(call.integers("kernel_size", 2)),
                                               call.integers("stride", 2),
                                               call.integers("dilation", 2),
                                               {pads[0], pads[1], pads[0], pads[1]}},
                                        {call["self"]}, {call["output_size"].expand(call.list({2}))}));
                 });
    table.schema().batchedRank = 3;
}

}  // namespace graphstep::pytorch
