#include "core/formats/nnvm/dialect.h"
#include "core/formats/nnvm/spelling.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/math/matmul.h"
#include "core/ops/nn/convolution.h"
#include "core/ops/nn/normalization.h"
#include "core/ops/nn/pooling.h"
#include "core/ops/shape/identity.h"
#include "core/ops/vision/resize.h"

namespace graphstep {
namespace {

template <class Family>
Row<Family> bindNnvmConvolution(Dialect& nnvm, const char* type, bool biased) {
    Family preset;
    preset.blockedBias = std::is_same_v<Family, Convolution>;
    return nnvm.bind(type, preset)
        .when([biased](NodeReader& reader) {
            const std::string resultType = wordAt(reader, "out_dtype", "same");
            return flagAt(reader, "use_bias", true) == biased && (resultType == "same" || resultType == "float32");
        })
        .inputs(layerPorts(biased))
        .whenNew([](const Family& op, const PortFacts& ports, Source& source) {
            if (op.size.size() != 2) throw Error("its window has two axes");
            writeSymmetricPads(op, source, "padding");
            source.set("use_bias", ports.hasInput(2));
        })
        .field(&Convolution::filters, attribute("channels"))
        .field(&Convolution::groups, attribute("groups").optional())
        .field(&Convolution::size, attribute("kernel_size"), tupleCodec())
        .field(&Convolution::strides, attribute("strides").optional(), tupleCodec())
        .field(&Convolution::pads, attribute("padding").optional(), tupleCodec())
        .field(&Convolution::dilations, attribute("dilation").optional(), tupleCodec())
        .field(&Convolution::layout, attribute("layout").orDefault("NCHW"))
        .field(&Convolution::weightLayout, attribute("kernel_layout").orDefault("OIHW"));
}

void bindNnvmPooling(Dialect& nnvm, const std::string& name, kernels::PoolKind kind) {
    Pooling pooling;
    pooling.kind = kind;
    pooling.allowsTrailingBlock = true;
    nnvm.bind(name, pooling)
        .field(&Pooling::size, attribute("pool_size"), tupleCodec())
        .field(&Pooling::strides, attribute("strides").optional(), tupleCodec())
        .field(&Pooling::countsPadding, attribute("count_include_pad").optional())
        .field(&Pooling::layout, attribute("layout").orDefault("NCHW"))
        .custom([](NodeReader& reader, Pooling& op) {
            op.pads = tupleAt(reader, "padding");
            if (op.pads.size() == 1) op.pads.resize(2, op.pads.front());
            op.rounding = flagAt(reader, "ceil_mode") ? WindowRounding::Up : WindowRounding::Down;
        })
        .whenNew([](const Pooling& op, const PortFacts&, Source& source) {
            if (op.size.size() != 2) throw Error("its window has two axes");
            if (op.isPadded()) source.set("padding", op.pads);
            if (op.roundsUp()) source.set("ceil_mode", true);
        });
    pooling.global = true;
    nnvm.bind("global_" + name, pooling)
        .field(&Pooling::layout, attribute("layout").orDefault("NCHW"))
        .whenNew([](const Pooling& op, const PortFacts&, Source&) {
            if (op.layout.primals().size() != 4) throw Error("it pools over two axes");
        });
}

Row<Resize> bindNnvmResize(Dialect& nnvm, const char* type, const char* usualMethod) {
    using enum kernels::Interpolation;
    Resize preset;
    preset.coordinates = kernels::ResizeCoordinates::Asymmetric;
    preset.rounding = kernels::NearestRounding::Floor;
    return nnvm.bind(type, preset)
        .field(&Resize::layout, attribute("layout").orDefault("NCHW"))
        .field(&Resize::interpolation, attribute("method").orDefault(usualMethod),
               names<kernels::Interpolation>({{"NEAREST_NEIGHBOR", Nearest}, {"BILINEAR", Linear}}));
}

void bindNnvmNormalization(Dialect& nnvm) {
    nnvm.bind("batch_norm", BatchNormalization{.allowsTrailingBlock = true})
        .inputs(batchNormPorts())
        .outputs(batchNormResults())
        .field(&BatchNormalization::axis, attribute("axis").optional())
        .field(&BatchNormalization::epsilon, attribute("epsilon").optional())
        .custom([](NodeReader& reader, BatchNormalization& op) {
            op.ignoresScale = !flagAt(reader, "scale", true);
            op.ignoresBias = !flagAt(reader, "center", true);
        })
        .ignore({"momentum"});
    nnvm.bind<LocalResponseNormalization>("lrn")
        .field(&LocalResponseNormalization::size, attribute("size"))
        .field(&LocalResponseNormalization::axis, attribute("axis").optional())
        .field(&LocalResponseNormalization::alpha, attribute("alpha"))
        .field(&LocalResponseNormalization::beta, attribute("beta"))
        .field(&LocalResponseNormalization::bias, attribute("bias"));
    nnvm.bind<Softmax>("softmax").field(&Softmax::axis, attribute("axis").optional());
    nnvm.bind("log_softmax", Softmax{.kind = kernels::SoftmaxKind::Log})
        .field(&Softmax::axis, attribute("axis").optional());
}

}  // namespace

void bindNnvmLayers(Dialect& nnvm) {
    for (const bool biased : {true, false}) {
        bindNnvmConvolution<Convolution>(nnvm, "conv2d", biased)
            .field(&Convolution::outputLayout, attribute("out_layout").optional());
        bindNnvmConvolution<TransposedConvolution>(nnvm, "conv2d_transpose", biased)
            .field(&TransposedConvolution::outputPadding, attribute("output_padding").optional(), tupleCodec());
        nnvm.bind<Dense>("dense")
            .when(flagIs("use_bias", biased, true))
            .inputs(layerPorts(biased))
            .field(&Dense::units, attribute("units"))
            .whenNew([](const Dense&, const PortFacts& ports, Source& source) {
                source.set("use_bias", ports.hasInput(2));
            });
    }
    nnvm.alias("_contrib_conv2d_NCHWc", "conv2d");
    nnvm.bind("matmul", Dot{.reversesAxes = true})
        .inputs({"lhs", "rhs"})
        .field(&Dot::transposeLeft, attribute("transpose_a").optional())
        .field(&Dot::transposeRight, attribute("transpose_b").optional());

    bindNnvmPooling(nnvm, "max_pool2d", kernels::PoolKind::Max);
    bindNnvmPooling(nnvm, "avg_pool2d", kernels::PoolKind::Average);
    bindNnvmNormalization(nnvm);
    bindNnvmResize(nnvm, "upsampling", "NEAREST_NEIGHBOR").custom([](NodeReader& reader, Resize& op) {
        op.scales = Operand(Tensor::list(Reals(2, realAt(reader, "scale"))));
    });
    bindNnvmResize(nnvm, "resize", "BILINEAR")
        .field(&Resize::sizes, attribute("size"), tupleOperandCodec())
        .custom([](NodeReader& reader, Resize& op) {
            if (flagAt(reader, "align_corners")) op.coordinates = kernels::ResizeCoordinates::AlignCorners;
        });

    nnvm.bind("leaky_relu", Unary{UnaryFunction::LeakyRelu}).field(&Unary::alpha, attribute("alpha").optional());
    nnvm.bind("prelu", Elementwise{BinaryFunction::PRelu, Broadcasting::AlongAxis, Axis(1)})
        .inputs({"data", weightPort("alpha")})
        .field(&Elementwise::axis, attribute("axis").optional());
    nnvm.bind("dropout", Dropout{.numericMask = true}).outputs({"output", hiddenPort("mask")}).ignore({"rate"});
}

}  // namespace graphstep
