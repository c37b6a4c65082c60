#include "core/formats/tflite/dialect.h"

#include "core/ops/activated.h"
#include "core/ops/concat.h"
#include "core/ops/convolution.h"
#include "core/ops/elementwise.h"
#include "core/ops/reshape.h"

namespace graphstep {
namespace {

using TfliteConvolution = Activated<Convolution>;

/// A row whose options table has `fused_activation_function`.
template <class Family>
Row<Activated<Family>> bindActivated(Dialect& tflite, std::string_view type, Family preset = {}) {
    auto row = tflite.bind<Activated<Family>>(type, {std::move(preset)});
    row.field(&Activated<Family>::fused, attribute("fused_activation_function").orDefault("NONE"),
              names<FusedActivation>({{"NONE", FusedActivation::None},
                                      {"RELU", FusedActivation::Relu},
                                      {"RELU_N1_TO_1", FusedActivation::ReluMinus1To1},
                                      {"RELU6", FusedActivation::Relu6},
                                      {"TANH", FusedActivation::Tanh}}));
    return row;
}

void readTfliteWindow(NodeReader& reader, TfliteConvolution& op) {
    const auto number = [&](const Location& location) { return toInteger(detail::spellingAt(reader, location)); };
    op.strides = {number(attribute("stride_h")), number(attribute("stride_w"))};
    op.dilations = {number(attribute("dilation_h_factor").orDefault(1)),
                    number(attribute("dilation_w_factor").orDefault(1))};
}

void writeTfliteWindow(const TfliteConvolution& op, Spelling& spelling) {
    if (op.strides.size() != 2 || op.dilations.size() != 2) throw Error("CONV_2D has two spatial axes");
    spelling.source.set("stride_h", op.strides[0]);
    spelling.source.set("stride_w", op.strides[1]);
    spelling.source.set("dilation_h_factor", op.dilations[0]);
    spelling.source.set("dilation_w_factor", op.dilations[1]);
}

Dialect makeTfliteDialect() {
    using Role = PortSpec::Role;
    Dialect tflite("tflite");
    tflite.defaultPorts = {{{"input"}}, {{"output"}}};

    // No field spells the layout, so a convolution stays channels-last.
    Convolution convolution;
    convolution.groups = std::nullopt;
    convolution.layout = Layout("NHWC");
    convolution.weightLayout = Layout("OHWI");
    bindActivated(tflite, "CONV_2D", convolution)
        .inputs({"input", PortSpec("filter").as(Role::Weight), PortSpec("bias?").as(Role::Weight)})
        .field(&TfliteConvolution::padding, attribute("padding").orDefault("SAME"),
               names<WindowPadding>({{"SAME", WindowPadding::SameUpper}, {"VALID", WindowPadding::None}}))
        .custom(readTfliteWindow, writeTfliteWindow);
    bindActivated<Elementwise>(tflite, "ADD").inputs({"lhs", "rhs"}).ignore({"pot_scale_int16"});
    bindActivated<Concat>(tflite, "CONCATENATION")
        .inputs({"values*"})
        .field(&Activated<Concat>::axis, attribute("axis").orDefault(0));

    // Where both are given, the input wins over the option.
    tflite.bind<Reshape>("RESHAPE")
        .inputs({"input", "shape"})
        .when([](NodeReader& reader) { return reader.position("shape") >= 0; })
        .ignore({"new_shape"})
        .field(&Reshape::shape, input("shape"));
    tflite.bind<Reshape>("RESHAPE").field(&Reshape::shape, attribute("new_shape"));
    return tflite;
}

}  // namespace

const Dialect& tfliteDialect() {
    static const Dialect dialect = makeTfliteDialect();
    return dialect;
}

}  // namespace graphstep
