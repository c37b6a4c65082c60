#include "core/formats/tensorflow/dialect.h"
#include "core/ops/math/einsum.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/math/matmul.h"
#include "core/ops/nn/convolution.h"
#include "core/ops/nn/normalization.h"
#include "core/ops/nn/pooling.h"
#include "core/ops/vision/crop_and_resize.h"
#include "core/ops/vision/decode_image.h"
#include "core/ops/vision/extract_image_patches.h"
#include "core/ops/vision/non_max_suppression.h"
#include "core/ops/vision/resize.h"

namespace graphstep::tensorflow {
namespace {

/// TensorFlow's window lists have an entry (or two, for padding) for every axis, in the order of `data_format`.
struct AllAxesList {
    const char* name;
    std::int64_t neutral = 1;
    int perAxis = 1;

    /// Where each of a window's own entries stands in it.
    std::vector<int> places(const Layout& layout) const {
        std::vector<int> result;
        for (int side = 0; side < perAxis; ++side)
            for (const char letter : {'D', 'H', 'W'})
                if (const auto axis = layout.find(letter)) result.push_back(*axis * perAxis + side);
        return result;
    }

    Ints spatialPart(Ints all, const Layout& layout) const {
        if (all.empty()) return all;
        if (all.size() != layout.rank() * perAxis)
            throw Error("the attribute '{}' has {} entries instead of {}", name, all.size(), layout.rank() * perAxis);
        Ints spatial;
        for (const int place : places(layout)) spatial.push_back(std::exchange(all[place], neutral));
        if (std::ranges::count(all, neutral) != std::ssize(all))
            throw Error("the attribute '{}' must be {} along the batch and the channels", name, neutral);
        return spatial;
    }

    Ints read(NodeReader& reader, const Layout& layout, bool required = false) const {
        const AttributeValue* spelled = reader.attribute(name);
        Ints spatial = spatialPart(spelled ? toIntegers(*spelled) : Ints(), layout);
        if (required && spatial.empty()) throw Error("the attribute '{}' is missing", name);
        return spatial;
    }

    void write(Source& source, const Layout& layout, const Ints& spatial) const {
        if (spatial.empty()) return;
        if (spatial.size() != places(layout).size()) throw Error("the layout {} has other spatial axes", layout.text());
        Ints all(layout.rank() * perAxis, neutral);
        auto next = spatial.begin();
        for (const int place : places(layout)) all[place] = *next++;
        source.set(name, std::move(all));
    }
};

constexpr AllAxesList windowSizes{"ksize"};
constexpr AllAxesList windowStrides{"strides"};
constexpr AllAxesList windowDilations{"dilations"};
constexpr AllAxesList windowPads{"explicit_paddings", 0, 2};

template <class Family>
void readWindow(NodeReader& reader, Family& op) {
    if constexpr (std::is_same_v<Family, Pooling>)
        op.size = windowSizes.read(reader, op.layout, true);
    else
        op.dilations = windowDilations.read(reader, op.layout);
    op.strides = windowStrides.read(reader, op.layout, true);
    op.pads = windowPads.read(reader, op.layout);
    if (op.pads.empty() == (op.padding == WindowPadding::Explicit))
        throw Error("the attribute 'explicit_paddings' must be given exactly when 'padding' is EXPLICIT");
}

template <class Family>
void writeWindow(const Family& op, Spelling& spelling) {
    if constexpr (std::is_same_v<Family, Pooling>) windowSizes.write(spelling.source, op.layout, op.size);
    windowStrides.write(spelling.source, op.layout, op.strides);
    windowDilations.write(spelling.source, op.layout, op.dilations);
    windowPads.write(spelling.source, op.layout, op.pads);
    if (op.pads.empty() && spelling.source.find(windowPads.name)) spelling.source.set(windowPads.name, Ints());
}

/// Where pads cannot be listed, SAME is tried, and reading the node back tells whether it means those pads.
template <class Family>
void namePadding(const Family& op, const PortFacts&, Source& source) {
    if (op.padding != WindowPadding::Explicit) return;
    if (op.isPadded() && op.layout.rank() == 4 && source.type != "AvgPool") return;
    source.set("padding", std::string(op.isPadded() ? "SAME" : "VALID"));
    source.erase(windowPads.name);
}

Codec<WindowPadding> paddingNames() {
    return names<WindowPadding>(
        {{"SAME", WindowPadding::SameUpper}, {"VALID", WindowPadding::None}, {"EXPLICIT", WindowPadding::Explicit}});
}

template <class Family>
Row<Family> bindWithFormat(Dialect& dialect, const char* type, int rank, Family preset) {
    const Layout last = Layout::channelsLast(rank);
    const Layout first = Layout::channelsFirst(rank);
    return dialect.bind<Family>(type, std::move(preset))
        .field(&Family::layout, attribute("data_format").orDefault(last.text().c_str()),
               names<Layout>({{last.text(), last}, {first.text(), first}}))
        .field(&Family::padding, attribute("padding"), paddingNames());
}

template <class Family>
Row<Family> bindWindowed(Dialect& dialect, const char* type, int rank, Family preset) {
    return bindWithFormat(dialect, type, rank, std::move(preset))
        .custom(readWindow<Family>, writeWindow<Family>)
        .whenNew(namePadding<Family>);
}

void bindConvolutions(Dialect& dialect) {
    const PortSpec filter = PortSpec("filter").as(PortSpec::Role::Weight);
    for (const int rank : {4, 5}) {
        Convolution plain;
        plain.groups = std::nullopt;
        plain.weightLayout = Layout(rank == 4 ? "HWIO" : "DHWIO");
        bindWindowed(dialect, rank == 4 ? "Conv2D" : "Conv3D", rank, plain)
            .inputs({"input", filter})
            .ignore({"use_cudnn_on_gpu"});
        TransposedConvolution gradient;
        gradient.weightLayout = plain.weightLayout;
        bindWindowed(dialect, rank == 4 ? "Conv2DBackpropInput" : "Conv3DBackpropInputV2", rank, gradient)
            .inputs({rank == 4 ? "input_sizes:int32" : "input_sizes:Tshape", filter, "out_backprop"})
            .dataOrder({"out_backprop", "filter"})
            .ignore({"use_cudnn_on_gpu"})
            .field(&TransposedConvolution::outputShape, input("input_sizes"));
    }
    Convolution depthwise;
    depthwise.depthwise = true;
    depthwise.weightLayout = Layout("HWIO");
    bindWindowed(dialect, "DepthwiseConv2dNative", 4, depthwise).inputs({"input", filter});
}

void bindPoolings(Dialect& dialect) {
    Pooling average;
    average.kind = kernels::PoolKind::Average;
    Pooling max;
    max.startsFromLowest = true;
    bindWindowed(dialect, "MaxPool", 4, max).inputs({"input"});
    bindWindowed(dialect, "MaxPool3D", 5, max).inputs({"input"});
    bindWindowed(dialect, "AvgPool", 4, average).inputs({"value"});
    bindWindowed(dialect, "AvgPool3D", 5, average).inputs({"input"});
    bindWithFormat(dialect, "MaxPoolV2", 4, max)
        .inputs({"input", "ksize:int32", "strides:int32"})
        .readOnly()
        .field(&Pooling::size, constantInput("ksize"))
        .field(&Pooling::strides, constantInput("strides"))
        .custom([](NodeReader&, Pooling& op) {
            op.size = windowSizes.spatialPart(op.size, op.layout);
            op.strides = windowStrides.spatialPart(op.strides, op.layout);
        });
}

void readNormalizationMode(NodeReader& reader, BatchNormalization& op) {
    const AttributeValue format = detail::spellingAt(reader, attribute("data_format").orDefault("NHWC"));
    op.axis =
        names<Axis>({{"NHWC", Axis(3)}, {"NCHW", Axis(1)}, {"NDHWC", Axis(4)}, {"NCDHW", Axis(1)}}).decode(format);
}

void writeNormalizationMode(const BatchNormalization& op, Spelling& spelling) {
    if (!op.training) spelling.source.set("is_training", false);
    const AttributeValue* old = spelling.source.find("data_format");
    const int rank = op.axis == Axis(4) || (old && textOf(*old).size() == 5) ? 5 : 4;
    spelling.source.set("data_format",
                        (op.axis == Axis(1) ? Layout::channelsFirst(rank) : Layout::channelsLast(rank)).text());
}

void bindNormalizations(Dialect& dialect) {
    for (const std::string_view type : {"FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"}) {
        const auto weight = [&](const char* name) {
            return PortSpec(name + std::string(type == "FusedBatchNorm" ? "" : ":U")).as(PortSpec::Role::Weight);
        };
        for (const bool training : {false, true}) {
            auto row =
                dialect.bind<BatchNormalization>(type, {.training = training})
                    .when([training](NodeReader& reader) {
                        return toBool(detail::spellingAt(reader, attribute("is_training").orDefault(1))) == training;
                    })
                    .inputs({"x", weight("scale"), weight("offset"), weight("mean"), weight("variance")})
                    .outputs({"y", "batch_mean?", "batch_variance?", "reserve_space_1?", "reserve_space_2?",
                              "reserve_space_3?"})
                    .ignore({"exponential_avg_factor"})
                    .field(&BatchNormalization::epsilon, attribute("epsilon").orDefault(1e-4))
                    .custom(readNormalizationMode, writeNormalizationMode)
                    .whenNew([](const BatchNormalization& op, const PortFacts& ports, Source&) {
                        if (ports.input(0).rank() != 4 || op.axis != Axis(3)) throw Error("it takes only NHWC");
                    });
            // The running statistics do not bear on the result then, and are usually empty.
            if (training) row.dataOrder({"x", "scale", "offset"});
        }
    }
    dialect.bind<BatchNormalization>("BatchNormWithGlobalNormalization", {.axis = Axis(3)})
        .inputs({"t", "m", "v", "beta", "gamma"})
        .dataOrder({"t", "gamma", "beta", "m", "v"})
        .field(&BatchNormalization::epsilon, attribute("variance_epsilon"))
        .custom([](NodeReader& reader, BatchNormalization& op) {
            op.ignoresScale = isOff("scale_after_normalization")(reader);
        });
    dialect.bind<LocalResponseNormalization>("LRN", {.axis = Axis(3)})
        .inputs({"input"})
        .field(&LocalResponseNormalization::bias, attribute("bias").orDefault(1.0))
        .field(&LocalResponseNormalization::beta, attribute("beta").orDefault(0.5))
        .custom([](NodeReader& reader, LocalResponseNormalization& op) {
            const int radius =
                plainCodec<int>().decode(detail::spellingAt(reader, attribute("depth_radius").orDefault(5)));
            op.size = 2 * std::int64_t{radius} + 1;
            op.alpha =
                toReal(detail::spellingAt(reader, attribute("alpha").orDefault(1.0))) * static_cast<double>(op.size);
        });
    dialect.bind<Softmax>("Softmax").inputs({"logits"});
    dialect.bind<Softmax>("LogSoftmax", {.kind = kernels::SoftmaxKind::Log}).inputs({"logits"});
}

void bindProducts(Dialect& dialect) {
    const Elementwise addsBias{.broadcasting = Broadcasting::AlongAxis, .axis = Axis(-1), .lastAxisFromEnd = true};
    const PortSpec bias = PortSpec("bias").as(PortSpec::Role::Weight);
    dialect.bind<Elementwise>("BiasAdd", addsBias)
        .inputs({"value", bias})
        .field(&Elementwise::axis, attribute("data_format").orDefault("NHWC"),
               names<std::optional<Axis>>({{"NHWC", Axis(-1)}, {"NCHW", Axis(1)}}));
    dialect.bind<Elementwise>("BiasAddV1", addsBias).inputs({"value", bias});
    dialect.bind<Gemm>("MatMul")
        .inputs({"a", "b"})
        .ignore({"grad_a", "grad_b"})
        .field(&Gemm::transposeLeft, attribute("transpose_a").optional())
        .field(&Gemm::transposeRight, attribute("transpose_b").optional());
    const auto batched = [&](const char* type) {
        return dialect.bind<MatMul>(type)
            .ignore({"grad_x", "grad_y"})
            .field(&MatMul::transposeLeft, attribute("adj_x").optional())
            .field(&MatMul::transposeRight, attribute("adj_y").optional());
    };
    batched("BatchMatMulV2").inputs({"x", "y"});
    dialect.alias("BatchMatMul", "BatchMatMulV2");
    batched("BatchMatMulV3").inputs({"x:Ta", "y:Tb"}).when([](NodeReader& reader) {
        const auto type = [&](const char* name) { return detail::spellingAt(reader, attribute(name).optional()); };
        return type("Ta") == type("Tout") && type("Tb") == type("Tout");
    });
    dialect.bind<Einsum>("Einsum")
        .inputs({PortSpec("inputs*").countedBy("N")})
        .field(&Einsum::equation, attribute("equation"));
}

void readResizeOptions(NodeReader& reader, Resize& op) {
    const DType resultType = op.resultType;
    op = imageResize(op.interpolation, !isOff("align_corners")(reader), !isOff("half_pixel_centers")(reader));
    op.resultType = resultType;
}

void bindImages(Dialect& dialect) {
    using enum kernels::Interpolation;
    for (const auto& [type, interpolation] :
         {std::pair{"ResizeNearestNeighbor", Nearest}, {"ResizeBilinear", Linear}, {"ResizeBicubic", Cubic}}) {
        Resize preset;
        preset.interpolation = interpolation;
        if (interpolation != Nearest) preset.resultType = DType::Float32;
        dialect.bind<Resize>(type, preset)
            .inputs({"images", "size:int32"})
            .custom(readResizeOptions)
            .field(&Resize::sizes, input("size"));
    }
    dialect.bind<CropAndResize>("CropAndResize")
        .inputs({"image", "boxes:float32", "box_ind:int32", "crop_size:int32"})
        .field(&CropAndResize::size, input("crop_size"))
        .field(&CropAndResize::interpolation, attribute("method").optional(),
               names<kernels::Interpolation>({{"bilinear", Linear}, {"nearest", Nearest}}))
        .field(&CropAndResize::extrapolationValue, attribute("extrapolation_value").optional());
    dialect.bind<ExtractImagePatches>("ExtractImagePatches")
        .inputs({"images"})
        .field(&ExtractImagePatches::padding, attribute("padding"), paddingNames())
        .custom([](NodeReader& reader, ExtractImagePatches& op) {
            op.layout = Layout("NHWC");
            op.size = AllAxesList{"ksizes"}.read(reader, op.layout, true);
            op.strides = windowStrides.read(reader, op.layout, true);
            op.dilations = AllAxesList{"rates"}.read(reader, op.layout, true);
        });
    for (const char* type : {"DecodeJpeg", "DecodePng", "DecodeBmp"})
        dialect.bind<DecodeImage>(type)
            .inputs({"contents:string"})
            .ignore({"ratio", "fancy_upscaling", "try_recover_truncated", "acceptable_fraction", "dct_method"})
            .field(&DecodeImage::channels, attribute("channels").optional())
            .field(&DecodeImage::dtype, attribute("dtype").optional());
}

void bindSuppressions(Dialect& dialect) {
    const auto row = [&](const char* type, const Location& overlap, SingleClassNms preset = {}) {
        return dialect.bind<SingleClassNms>(type, std::move(preset))
            .field(&SingleClassNms::maxBoxes, input("max_output_size"))
            .field(&SingleClassNms::iouThreshold, overlap);
    };
    const PortSpec most = "max_output_size:int32";
    const Location overlap = input("iou_threshold");
    const Location score = input("score_threshold");
    const Location padded = attribute("pad_to_max_output_size").optional();
    row("NonMaxSuppression", attribute("iou_threshold").orDefault(0.5))
        .inputs({"boxes:float32", "scores:float32", most});
    row("NonMaxSuppressionV2", overlap).inputs({"boxes", "scores", most, "iou_threshold:T_threshold"});
    const PortList thresholded{{"boxes", "scores", most, "iou_threshold:T_threshold", "score_threshold:T_threshold"}};
    row("NonMaxSuppressionV3", overlap).inputs(thresholded).field(&SingleClassNms::scoreThreshold, score);
    row("NonMaxSuppressionV4", overlap)
        .inputs(thresholded)
        .outputs({"selected_indices", "valid_outputs"})
        .field(&SingleClassNms::scoreThreshold, score)
        .field(&SingleClassNms::padded, padded);
    row("NonMaxSuppressionV5", overlap, {.givesScores = true})
        .inputs({"boxes", "scores", most, "iou_threshold", "score_threshold", "soft_nms_sigma"})
        .outputs({"selected_indices", "selected_scores", "valid_outputs"})
        .field(&SingleClassNms::scoreThreshold, score)
        .field(&SingleClassNms::sigma, input("soft_nms_sigma"))
        .field(&SingleClassNms::padded, padded);
    dialect.bind<CombinedNms>("CombinedNonMaxSuppression")
        .inputs({"boxes:float32", "scores:float32", "max_output_size_per_class:int32", "max_total_size:int32",
                 "iou_threshold:float32", "score_threshold:float32"})
        .outputs({"nmsed_boxes", "nmsed_scores", "nmsed_classes", "valid_detections"})
        .field(&CombinedNms::maxBoxesPerClass, input("max_output_size_per_class"))
        .field(&CombinedNms::maxBoxes, input("max_total_size"))
        .field(&CombinedNms::iouThreshold, overlap)
        .field(&CombinedNms::scoreThreshold, score)
        .field(&CombinedNms::limitedByClasses, attribute("pad_per_class").optional())
        .field(&CombinedNms::clips, attribute("clip_boxes").optional());
}

}  // namespace

void bindLayers(Dialect& dialect) {
    bindConvolutions(dialect);
    bindPoolings(dialect);
    bindNormalizations(dialect);
    bindProducts(dialect);
    bindImages(dialect);
    bindSuppressions(dialect);
}

}  // namespace graphstep::tensorflow
