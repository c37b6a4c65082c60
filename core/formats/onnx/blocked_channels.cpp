#include "core/formats/onnx/blocked_channels.h"

#include "core/formats/binding/composite_rows.h"
#include "core/formats/dialects.h"
#include "core/formats/onnx/dialect.h"
#include "core/formats/onnx/operators/layer_fields.h"
#include "core/ops/nn/convolution.h"
#include "core/ops/nn/pooling.h"
#include "core/ops/shape/pad.h"
#include "core/ops/vision/resize.h"

namespace graphstep {
namespace {

std::int64_t channelBlockOf(const CompositeCall& call) {
    const std::int64_t block = call.integer(blockSizeAttribute);
    if (block < 1) throw Error("a block cannot have {} channels", block);
    return block;
}

Term unblockedImage(const CompositeCall& call, const Term& x) {
    const Term block = call.list({channelBlockOf(call)});
    return x.reshape(concat({x.size(0), x.size(1) / block, x.sizes(2), block})).moveAxis(-1, 2).reshape(x.sizes());
}

Term blockedImage(const CompositeCall& call, const Term& x) {
    const Term block = call.list({channelBlockOf(call)});
    return x.unmerge(1, concat({x.size(1) / block, block})).moveAxis(2, -1).reshape(x.sizes());
}

template <class Family>
Family withWindowOf(const CompositeCall& call, Family op) {
    using enum WindowPadding;
    op.size = call.integers("kernel_shape");
    op.strides = call.integers("strides");
    op.dilations = call.integers("dilations");
    op.pads = call.integers("pads");
    op.padding = names<WindowPadding>({{"NOTSET", Explicit},
                                       {"", Explicit},
                                       {"VALID", None},
                                       {"SAME_UPPER", SameUpper},
                                       {"SAME_LOWER", SameLower}})
                     .decode(call.attribute("auto_pad"));
    return op;
}

void lowerBlockedConvolution(CompositeCall& call) {
    const std::int64_t block = channelBlockOf(call);
    const Term stored = call["W"];
    const Ints extents{stored.extent(0), stored.extent(1), stored.extent(2), stored.extent(3)};
    // With fewer channels than a block, only the filters are blocked, and a first layer reads a plain image.
    const std::int64_t inner = extents[1] < block ? 1 : block;
    const Term weights =
        stored.reshape(Ints{extents[0] / block, extents[1] / inner, extents[2], extents[3], inner, block})
            .transpose({0, 5, 1, 4, 2, 3})
            .reshape(extents);
    Convolution op = withWindowOf(call, Convolution{.groups = call.integer("group")});
    const Reals parameters = call.has("activation_params") ? toReals(call.attribute("activation_params")) : Reals();
    if (call.has("activation"))
        op.activation = onnxActivation(call.text("activation"), [&](int which, double usual) {
            return which < parameters.size() ? parameters[which] : usual;
        });
    const Term x = inner == 1 && op.groups == 1 ? call["X"] : unblockedImage(call, call["X"]);
    call.give(blockedImage(
        call, call.add(op, {x, weights, call["B"], call["Sum"] ? unblockedImage(call, call["Sum"]) : Term()})));
}

template <kernels::PoolKind kind>
void lowerBlockedPool(CompositeCall& call) {
    Pooling op{.kind = kind, .global = !call.has("kernel_shape")};
    if (!op.global) {
        op = withWindowOf(call, op);
        op.rounding = call.flag("ceil_mode") ? WindowRounding::UpInsideInput : WindowRounding::TowardZero;
        op.countsPadding = call.has("count_include_pad") && call.flag("count_include_pad");
    }
    call.give(blockedImage(call, call.add(op, {unblockedImage(call, call["X"])})));
}

void lowerBlockedUpsample(CompositeCall& call) {
    using enum kernels::ResizeCoordinates;
    Resize op{{.interpolation =
                   call.text("mode") == "linear" ? kernels::Interpolation::Linear : kernels::Interpolation::Nearest,
               .rounding = kernels::NearestRounding::Floor}};
    op.coordinates = names<kernels::ResizeCoordinates>(
                         {{"asymmetric", Asymmetric}, {"align_corners", AlignCorners}, {"half_pixel", HalfPixel}})
                         .decode(call.attribute("coordinate_transformation_mode"));
    op.scales = Operand(Tensor::list(call.integers("scales", 4)).cast(DType::Float32));
    call.give(blockedImage(call, call.add(op, {unblockedImage(call, call["X"])})));
}

/// What one node shows of the size of a block, which is 8 or 16. 0 if it shows nothing.
std::int64_t blockSizeShownBy(const Graph& graph, const Node& node) {
    const auto weightAt = [&](const Node& reader, std::size_t at) {
        return at < reader.inputs.size() && reader.inputs[at] ? graph.value(reader.inputs[at]).weight : nullptr;
    };
    const WeightPtr weight = weightAt(node, 1);
    if (!weight || weight->extents.size() != 4 || weight->extents[0] < 8) return 0;
    if (weight->extents[0] % 16 != 0) return 8;
    // Filters are padded with zeros to whole blocks, so only blocks of 16 leave the last 8 biases zero.
    const Tensor bias = weightAt(node, 2) ? weightAt(node, 2)->loadIfSmall(1 << 16) : Tensor();
    if (!bias || bias.dtype() != DType::Float32 || bias.count() < 16) return 0;
    const auto last = bias.elements<float>().last(16);
    return std::ranges::count(last.last(8), 0) == 8 && std::ranges::count(last, 0) < 16 ? 16 : 0;
}

}  // namespace

std::optional<std::string> settleBlockSize(Graph& graph) {
    std::vector<NodeId> nodes = graph.nodes();
    std::erase_if(nodes, [&](NodeId id) {
        return graph.node(id).source->domain != blockedChannelsDomain ||
               graph.node(id).source->find(blockSizeAttribute);
    });
    if (nodes.empty()) return std::nullopt;
    std::int64_t shown = 0;
    for (const NodeId id : nodes)
        if (const std::int64_t size = blockSizeShownBy(graph, graph.node(id)); size != 0 && shown != 8) shown = size;
    const std::int64_t size = shown != 0 ? shown : __builtin_cpu_supports("avx512f") ? 16 : 8;
    for (const NodeId id : nodes) {
        Source source = *graph.node(id).source;
        source.set(blockSizeAttribute, size);
        graph.node(id).source = std::make_shared<const Source>(std::move(source));
        graph.node(id).meaning = meaningOf(graph, graph.node(id));
    }
    if (shown != 0) return std::nullopt;
    return fmt::format(
        "The file does not say whether its channels are in blocks of 8 or 16. A run assumes {}, as ONNX Runtime "
        "does on this processor, and is wrong if the file was optimized on another kind.",
        size);
}

void bindOnnxBlockedChannels(Dialect& onnx) {
    using kernels::PoolKind;
    const auto define = [&](std::string_view type, std::string_view inputs, std::string_view attributes,
                            Category category, const char* sentence, void (*lower)(CompositeCall&)) {
        bindComposite(onnx, RowOutline(fmt::format("{}({}; {}{}) -> Y", type, inputs, attributes, blockSizeAttribute)),
                      {sentence, category, lower})
            .domain(blockedChannelsDomain);
    };
    const std::string window = "kernel_shape, strides, dilations, pads, auto_pad=NOTSET, ";
    define("ReorderInput", "X", "channels_last=0, ", Category::Shape,
           "Pads an image's channels to whole blocks, and stores each block last. The shape still reads N×C×H×W.",
           [](CompositeCall& call) {
               const Term x = call.flag("channels_last") ? call["X"].moveAxis(-1, 1) : call["X"];
               const std::int64_t block = channelBlockOf(call);
               const Operand pads(Ints{0, (block - x.extent(1) % block) % block});
               call.give(blockedImage(
                   call, x.extent(1) % block == 0 ? x : call.add(Pad{.pads = pads, .axes = Operand(Ints{1})}, {x})));
           });
    define("ReorderOutput", "X", "channels, channels_last=0, ", Category::Shape,
           "Turns an image with blocked channels back into a plain one.", [](CompositeCall& call) {
               const Term plain = unblockedImage(call, call["X"]).slice(1, 0, call.integer("channels"));
               call.give(call.flag("channels_last") ? plain.moveAxis(1, -1) : plain);
           });
    define("Conv", "X, W, B?, Sum?", window + "group=1, activation, activation_params, ", Category::Layer,
           "Convolves an image whose channels are stored in blocks.", lowerBlockedConvolution);
    define("MaxPool", "X", window + "ceil_mode=0, storage_order, ", Category::Pooling,
           "Takes the max of each window of an image with blocked channels.", lowerBlockedPool<PoolKind::Max>);
    define("AveragePool", "X", window + "ceil_mode=0, count_include_pad=0, ", Category::Pooling,
           "Averages each window of an image with blocked channels.", lowerBlockedPool<PoolKind::Average>);
    define("GlobalMaxPool", "X", "", Category::Pooling,
           "Takes the max of each channel of an image with blocked channels.", lowerBlockedPool<PoolKind::Max>);
    define("GlobalAveragePool", "X", "", Category::Pooling, "Averages each channel of an image with blocked channels.",
           lowerBlockedPool<PoolKind::Average>);
    define("Upsample", "X", "scales, mode=nearest, coordinate_transformation_mode=asymmetric, ", Category::Pooling,
           "Enlarges an image with blocked channels by whole factors.", lowerBlockedUpsample);
}

}  // namespace graphstep
