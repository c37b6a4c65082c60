#include "core/formats/tflite/operators/rows.h"
#include "core/ops/index/gather.h"
#include "core/ops/math/matmul.h"
#include "core/ops/nn/convolution.h"
#include "core/ops/nn/normalization.h"
#include "core/ops/nn/pooling.h"
#include "core/ops/vision/detection_postprocess.h"
#include "core/ops/vision/non_max_suppression.h"
#include "core/ops/vision/resize.h"

namespace graphstep::tflite {
namespace {

/// The layout has been set, and tells which of the options for depth, height and width there are.
void readWindowOptions(NodeReader& reader, SlidingWindow& op, bool dilates) {
    static const auto paddings =
        names<WindowPadding>({{"SAME", WindowPadding::SameUpper}, {"VALID", WindowPadding::None}});
    try {
        op.padding = paddings.decode(detail::spellingAt(reader, attribute("padding").orDefault("SAME")));
    } catch (const Error& error) {
        detail::rethrowAt(attribute("padding"), error);
    }
    for (const char axis : std::string_view("dhw").substr(5 - op.layout.rank())) {
        op.strides.push_back(toInteger(detail::spellingAt(reader, attribute(fmt::format("stride_{}", axis)))));
        if (dilates) op.dilations.push_back(integerOption(reader, fmt::format("dilation_{}_factor", axis).c_str(), 1));
    }
}

/// What it cannot say is found out when the record is read back.
void writeWindowOptions(const SlidingWindow& op, Spelling& spelling) {
    spelling.source.set("padding", std::string(op.isPadded() ? "SAME" : "VALID"));
    if (op.strides.size() > 3) throw Error("a window has at most three axes");
    for (std::size_t axis = 0; axis < op.strides.size(); ++axis) {
        const char letter = std::string_view("dhw")[3 - op.strides.size() + axis];
        spelling.source.set(fmt::format("stride_{}", letter), op.strides[axis]);
        const std::string dilation = fmt::format("dilation_{}_factor", letter);
        if (axis < op.dilations.size() && (op.dilations[axis] != 1 || spelling.source.find(dilation)))
            spelling.source.set(dilation, op.dilations[axis]);
    }
}

template <class Family>
Row<Family> bindConvolution(Dialect& tflite, const char* type, const char* weightLayout) {
    Family preset;
    preset.weightLayout = Layout(weightLayout);
    preset.layout = Layout::channelsLast(preset.weightLayout.rank());
    if constexpr (std::is_same_v<Family, Convolution>) preset.groups = std::nullopt;
    // The bias tells its own type, and the filter the depth multiplier.
    return withActivation(tflite.bind<Family>(type, std::move(preset)))
        .ignore({"quantized_bias_type", "depth_multiplier"})
        .custom([](NodeReader& reader, Family& op) { readWindowOptions(reader, op, true); },
                [](const Family& op, Spelling& spelling) { writeWindowOptions(op, spelling); });
}

void completeConvolution(const Convolution& op, const PortFacts& ports, Source& source) {
    if (!ports.hasInput(2) && source.type != "CONV_3D") throw Error("it needs a bias");
    if (source.type == "CONV_3D" && op.groups != 1) throw Error("it has no groups");
    if (source.type != "DEPTHWISE_CONV_2D") return;
    const Extents weights = ports.input(1).extents().value_or(Extents());
    if (op.groups.value_or(1) == 1 || weights.size() != 4 || weights[0] != 1)
        throw Error("each channel must be a group");
    source.set("depth_multiplier", weights[3] / *op.groups);
}

void bindConvolutions(Dialect& tflite) {
    for (const auto& [type, layout] :
         {std::pair{"CONV_2D", "OHWI"}, {"DEPTHWISE_CONV_2D", "IHWO"}, {"CONV_3D", "DHWIO"}})
        bindConvolution<Convolution>(tflite, type, layout)
            .inputs({"input", weightPort("filter"), weightPort("bias?")})
            .whenNew(completeConvolution);
    for (const auto& [type, layout] : {std::pair{"TRANSPOSE_CONV", "IHWO"}, {"CONV_3D_TRANSPOSE", "DHWIO"}})
        bindConvolution<TransposedConvolution>(tflite, type, layout)
            .inputs({int32Port("output_shape"), weightPort("filter"), "input", weightPort("bias?")})
            .dataOrder({"input", "filter", "bias"})
            .field(&TransposedConvolution::outputShape, input("output_shape"))
            .whenNew([](const TransposedConvolution& op, const PortFacts& ports, Source&) {
                if (std::ranges::count(op.dilations, 1) < std::ssize(op.dilations)) throw Error("it has no dilation");
                if (ports.operand(op.outputShape).count() != Dim(op.layout.rank()))
                    throw Error("it needs the result's whole shape");
            });
}

void bindPools(Dialect& tflite) {
    using enum kernels::PoolKind;
    for (const auto& [type, kind] : {std::pair{"AVERAGE_POOL_2D", Average}, {"MAX_POOL_2D", Max}}) {
        Pooling preset;
        preset.kind = kind;
        preset.startsFromLowest = true;
        preset.layout = Layout("NHWC");
        withActivation(tflite.bind(type, preset))
            .custom(
                [](NodeReader& reader, Pooling& op) {
                    readWindowOptions(reader, op, false);
                    op.size = {integerOption(reader, "filter_height", 0), integerOption(reader, "filter_width", 0)};
                },
                [](const Pooling& op, Spelling& spelling) {
                    if (op.size.size() != 2) throw Error("it pools over two axes");
                    writeWindowOptions(op, spelling);
                    spelling.source.set("filter_height", op.size[0]);
                    spelling.source.set("filter_width", op.size[1]);
                });
    }
}

void bindProducts(Dialect& tflite) {
    withActivation(tflite.bind<Dense>("FULLY_CONNECTED"))
        .inputs({"input", weightPort("weights"), weightPort("bias?")})
        .where("weights_format", "DEFAULT", true)
        .ignore({"asymmetric_quantize_inputs", "quantized_bias_type"})
        .custom(
            [](NodeReader& reader, Dense& op) {
                // An empty specification asks for nothing. Any other stays unread, so the node is not run.
                if (const auto* spec = std::get_if<WeightPtr>(reader.node().source->find("quant_spec"));
                    spec && *spec && (*spec)->extents == Extents{0})
                    reader.attribute("quant_spec");
                op.cutsIntoRows = integerOption(reader, "keep_num_dims", 0) == 0;
            },
            [](const Dense& op, Spelling& spelling) {
                spelling.source.set("keep_num_dims", !op.cutsIntoRows && !op.flattens);
            });
    tflite.bind<MatMul>("BATCH_MATMUL")
        .inputs({"x", "y"})
        .ignore({"asymmetric_quantize_inputs"})
        .field(&MatMul::transposeLeft, attribute("adj_x").optional())
        .field(&MatMul::transposeRight, attribute("adj_y").optional());
    tflite.bind<Gather>("EMBEDDING_LOOKUP").inputs({"ids", weightPort("table")}).dataOrder({"table", "ids"});
}

void bindNormalizations(Dialect& tflite) {
    tflite.bind<Softmax>("SOFTMAX").field(
        &Softmax::temperature, attribute("beta").orDefault(0.0),
        Codec<double>{[](const AttributeValue& beta) { return 1 / toReal(beta); },
                      [](const double& temperature) { return AttributeValue(1 / temperature); }});
    tflite.bind<Softmax>("LOG_SOFTMAX", {.kind = kernels::SoftmaxKind::Log});
    withActivation(tflite.bind<LpNormalization>("L2_NORMALIZATION", {.leastNorm = 1e-6F}));
    using Response = LocalResponseNormalization;
    tflite.bind<Response>("LOCAL_RESPONSE_NORMALIZATION", {.axis = Axis(3)})
        .field(&Response::bias, attribute("bias").orDefault(0.0))
        .field(&Response::beta, attribute("beta").orDefault(0.0))
        .custom(
            [](NodeReader& reader, Response& op) {
                op.size = 2 * std::clamp<std::int64_t>(integerOption(reader, "radius", 0), -1, INT32_MAX) + 1;
                op.alpha = toReal(detail::spellingAt(reader, attribute("alpha").orDefault(0.0))) *
                           static_cast<double>(op.size);
            },
            [](const Response& op, Spelling& spelling) {
                spelling.source.set("radius", op.size / 2);
                spelling.source.set("alpha", op.alpha / static_cast<double>(op.size));
            });
}

void bindResizes(Dialect& tflite) {
    using enum kernels::Interpolation;
    for (const auto& [type, kind] : {std::pair{"RESIZE_BILINEAR", Linear}, {"RESIZE_NEAREST_NEIGHBOR", Nearest}})
        tflite.bind<Resize>(type, imageResize(kind, false, false))
            .inputs({"input", int32Port("size")})
            .custom(
                [](NodeReader& reader, Resize& op) {
                    const bool alignsCorners = integerOption(reader, "align_corners", 0) != 0;
                    const bool isCentred = integerOption(reader, "half_pixel_centers", 0) != 0;
                    // Unlike TensorFlow, LiteRT takes both for the nearest neighbour.
                    const bool takesBoth = alignsCorners && isCentred && op.interpolation == Nearest;
                    op = imageResize(op.interpolation, alignsCorners, isCentred && !takesBoth);
                    if (takesBoth) op.coordinates = kernels::ResizeCoordinates::AlignedCenter;
                },
                [](const Resize& op, Spelling& spelling) {
                    using enum kernels::ResizeCoordinates;
                    spelling.source.set("align_corners",
                                        op.coordinates == AlignCorners || op.coordinates == AlignedCenter);
                    spelling.source.set("half_pixel_centers", op.coordinates == HalfPixel ||
                                                                  op.coordinates == PixelCenter ||
                                                                  op.coordinates == AlignedCenter);
                })
            .field(&Resize::sizes, input("size"));
}

void bindDetection(Dialect& tflite) {
    for (const bool soft : {false, true})
        tflite
            .bind<SingleClassNms>(soft ? "NON_MAX_SUPPRESSION_V5" : "NON_MAX_SUPPRESSION_V4",
                                  {.givesScores = soft, .padded = true, .dropsWhenSoft = true})
            .inputs({"boxes", "scores", "max_output_size", "iou_threshold", "score_threshold", "soft_nms_sigma?"})
            .outputs({"outputs*"})
            .field(&SingleClassNms::maxBoxes, input("max_output_size"))
            .field(&SingleClassNms::iouThreshold, input("iou_threshold"))
            .field(&SingleClassNms::scoreThreshold, input("score_threshold"))
            .field(&SingleClassNms::sigma, input("soft_nms_sigma"));
    // A custom operator that the runtime itself provides.
    using Detections = DetectionPostProcess;
    tflite.bind<Detections>("TFLite_Detection_PostProcess")
        .inputs({"box_encodings", "class_predictions", "anchors"})
        .outputs({"boxes", "classes", "scores", "count"})
        .ignore({"_output_quantized", "_output_shapes", "_output_types", "_support_output_type_float_in_quantized_op"})
        .field(&Detections::classes, attribute("num_classes"))
        .field(&Detections::maxBoxes, attribute("max_detections"))
        .field(&Detections::maxClassesPerBox, attribute("max_classes_per_detection"))
        .field(&Detections::scoreThreshold, attribute("nms_score_threshold"))
        .field(&Detections::iouThreshold, attribute("nms_iou_threshold"))
        .field(&Detections::perClass, attribute("use_regular_nms").optional())
        .field(&Detections::maxBoxesPerClass, attribute("detections_per_class").optional())
        .custom([](NodeReader& reader, Detections& op) {
            op.divisors.clear();
            for (const char* name : {"y_scale", "x_scale", "h_scale", "w_scale"})
                op.divisors.push_back(toReal(detail::spellingAt(reader, attribute(name))));
        });
}

}  // namespace

void bindLayers(Dialect& tflite) {
    for (const auto bind : {bindConvolutions, bindPools, bindProducts, bindNormalizations, bindResizes, bindDetection})
        bind(tflite);
}

}  // namespace graphstep::tflite
