#include "core/formats/tflite/operators/rows.h"
#include "core/ops/convolution.h"
#include "core/ops/gather.h"
#include "core/ops/matmul.h"
#include "core/ops/normalization.h"
#include "core/ops/pooling.h"
#include "core/ops/resize.h"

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
        op.strides.push_back(integerOption(reader, fmt::format("stride_{}", axis).c_str(), 1));
        if (dilates) op.dilations.push_back(integerOption(reader, fmt::format("dilation_{}_factor", axis).c_str(), 1));
    }
}

template <class Family>
Row<Family> bindConvolution(Dialect& tflite, const char* type, const char* weightLayout) {
    Family preset;
    preset.weightLayout = Layout(weightLayout);
    preset.layout = Layout::channelsLast(preset.weightLayout.rank());
    if constexpr (std::is_same_v<Family, Convolution>) preset.groups = std::nullopt;
    auto row = tflite.bind<Family>(type, std::move(preset));
    // The bias tells its own type, and the filter the depth multiplier.
    row.ignore({"quantized_bias_type", "depth_multiplier"}).custom([](NodeReader& reader, Family& op) {
        readWindowOptions(reader, op, true);
        op.activation = activationOf(ownActivation(reader));
    });
    return row;
}

void bindConvolutions(Dialect& tflite) {
    for (const auto& [type, layout] :
         {std::pair{"CONV_2D", "OHWI"}, {"DEPTHWISE_CONV_2D", "IHWO"}, {"CONV_3D", "DHWIO"}})
        bindConvolution<Convolution>(tflite, type, layout).inputs({"input", weightPort("filter"), weightPort("bias?")});
    for (const auto& [type, layout] : {std::pair{"TRANSPOSE_CONV", "IHWO"}, {"CONV_3D_TRANSPOSE", "DHWIO"}})
        bindConvolution<TransposedConvolution>(tflite, type, layout)
            .inputs({"output_shape", weightPort("filter"), "input", weightPort("bias?")})
            .dataOrder({"input", "filter", "bias"})
            .field(&TransposedConvolution::outputShape, input("output_shape"));
}

void bindPools(Dialect& tflite) {
    using enum kernels::PoolKind;
    for (const auto& [type, kind] : {std::pair{"AVERAGE_POOL_2D", Average}, {"MAX_POOL_2D", Max}}) {
        Activated<Pooling> preset;
        preset.kind = kind;
        preset.layout = Layout("NHWC");
        tflite.bind(type, preset).custom([](NodeReader& reader, Activated<Pooling>& op) {
            readWindowOptions(reader, op, false);
            op.size = {integerOption(reader, "filter_height", 0), integerOption(reader, "filter_width", 0)};
            op.fused = ownActivation(reader);
        });
    }
}

void bindProducts(Dialect& tflite) {
    tflite.bind<Dense>("FULLY_CONNECTED")
        .inputs({"input", weightPort("weights"), weightPort("bias?")})
        .where("weights_format", "DEFAULT", true)
        .ignore({"asymmetric_quantize_inputs", "quantized_bias_type"})
        .custom([](NodeReader& reader, Dense& op) {
            op.cutsIntoRows = integerOption(reader, "keep_num_dims", 0) == 0;
            op.activation = activationOf(ownActivation(reader));
        });
    tflite.bind<MatMul>("BATCH_MATMUL")
        .inputs({"x", "y"})
        .ignore({"asymmetric_quantize_inputs"})
        .field(&MatMul::transposeLeft, attribute("adj_x").optional())
        .field(&MatMul::transposeRight, attribute("adj_y").optional());
    tflite.bind<Gather>("EMBEDDING_LOOKUP").inputs({"ids", weightPort("table")}).dataOrder({"table", "ids"});
}

void bindNormalisations(Dialect& tflite) {
    tflite.bind<Softmax>("SOFTMAX").field(
        &Softmax::temperature, attribute("beta").orDefault(1.0),
        Codec<double>{[](const AttributeValue& beta) { return 1 / toReal(beta); },
                      [](const double& temperature) { return AttributeValue(1 / temperature); }});
    tflite.bind<Softmax>("LOG_SOFTMAX", {.kind = kernels::SoftmaxKind::Log});
    // The runtime divides by no less than 1e-6.
    tflite.bind<Activated<LpNormalization>>("L2_NORMALIZATION", {{.epsilon = 1e-12}})
        .custom([](NodeReader& reader, Activated<LpNormalization>& op) { op.fused = ownActivation(reader); });
    using Response = LocalResponseNormalization;
    tflite.bind<Response>("LOCAL_RESPONSE_NORMALIZATION", {.axis = Axis(3)})
        .field(&Response::bias, attribute("bias"))
        .field(&Response::beta, attribute("beta"))
        .custom([](NodeReader& reader, Response& op) {
            op.size = 2 * std::clamp<std::int64_t>(integerOption(reader, "radius", 0), -1, INT32_MAX) + 1;
            op.alpha = toReal(detail::spellingAt(reader, attribute("alpha"))) * static_cast<double>(op.size);
        });
}

void bindResizes(Dialect& tflite) {
    using enum kernels::Interpolation;
    for (const auto& [type, kind] : {std::pair{"RESIZE_BILINEAR", Linear}, {"RESIZE_NEAREST_NEIGHBOR", Nearest}})
        tflite.bind<Resize>(type, imageResize(kind, false, false))
            .inputs({"input", "size"})
            .custom([](NodeReader& reader, Resize& op) {
                op = imageResize(op.interpolation, integerOption(reader, "align_corners", 0) != 0,
                                 integerOption(reader, "half_pixel_centers", 0) != 0);
            })
            .field(&Resize::sizes, input("size"));
}

}  // namespace

void bindLayers(Dialect& tflite) {
    for (const auto bind : {bindConvolutions, bindPools, bindProducts, bindNormalisations, bindResizes}) bind(tflite);
}

}  // namespace graphstep::tflite
