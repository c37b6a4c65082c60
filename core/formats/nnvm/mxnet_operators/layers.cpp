#include "core/formats/nnvm/mxnet_dialect.h"
#include "core/formats/nnvm/spelling.h"
#include "core/ops/attention/interleaved_attention.h"
#include "core/ops/index/gather.h"
#include "core/ops/math/matmul.h"
#include "core/ops/nn/loss_head.h"
#include "core/ops/nn/normalization.h"
#include "core/ops/nn/pooling.h"
#include "core/ops/nn/softmax.h"
#include "core/ops/nn/stacked_recurrent.h"
#include "core/ops/vision/deformable_convolution.h"

namespace graphstep {
namespace {

Codec<Layout> mxnetLayouts(bool withNwc) {
    std::vector<std::pair<std::string, Layout>> table;
    for (int rank = 3; rank <= 5; ++rank)
        for (const Layout& layout : {Layout::channelsFirst(rank), Layout::channelsLast(rank)})
            if (withNwc || layout.text() != "NWC") table.emplace_back(layout.text(), layout);
    return names(table);
}

template <class Family>
Row<Family> bindMxnetConvolution(Dialect& mxnet, const char* type, bool biased, bool usuallyBiased) {
    return mxnet.bind<Family>(type)
        .when(flagIs("no_bias", !biased, !usuallyBiased))
        .inputs(layerPorts(biased))
        .field(&Convolution::filters, attribute("num_filter"))
        .field(&Convolution::groups, attribute("num_group").optional())
        .field(&Convolution::size, attribute("kernel"), tupleCodec())
        .field(&Convolution::strides, attribute("stride").optional(), tupleCodec())
        .field(&Convolution::pads, attribute("pad").optional(), tupleCodec())
        .field(&Convolution::dilations, attribute("dilate").optional(), tupleCodec())
        .field(&Convolution::layout, attribute("layout").optional(), mxnetLayouts(false))
        .custom([](NodeReader&, Family& op) { op.weightLayout = op.layout.renamed("NC", "OI"); })
        .whenNew([](const Family& op, const PortFacts& ports, Source& source) {
            writeSymmetricPads(op, source, "pad");
            source.set("no_bias", !ports.hasInput(2));
        });
}

void readDeconvolutionSize(NodeReader& reader, TransposedConvolution& op) {
    op.outputPadding = tupleAt(reader, "adj");
    const Ints target = tupleAt(reader, "target_shape");
    if (std::ranges::count(target, 0) == std::ssize(target)) return;
    op.outputSize = target;
    op.outputPadding.clear();
}

template <class Family>
void bindMxnetDeformation(Dialect& mxnet, const char* type, bool biased, std::initializer_list<PortSpec> afterData) {
    std::vector<PortSpec> ports = layerPorts(biased).specs();
    ports.insert(ports.begin() + 1, afterData);
    bindMxnetConvolution<Family>(mxnet, type, biased, true)
        .inputs(PortList(ports))
        .dataOrder({"data", "weight", "bias", "offset", "mask"})
        .field(&DeformableConvolution::offsetGroups, attribute("num_deformable_group").optional())
        .ignore({"im2col_step"});
}

void bindMxnetConvolutions(Dialect& mxnet, bool biased) {
    bindMxnetConvolution<Convolution>(mxnet, "Convolution", biased, true);
    bindMxnetConvolution<TransposedConvolution>(mxnet, "Deconvolution", biased, false).custom(readDeconvolutionSize);
    bindMxnetDeformation<DeformableConvolutionV1>(mxnet, "_contrib_DeformableConvolution", biased, {"offset"});
    bindMxnetDeformation<DeformableConvolution>(mxnet, "_contrib_ModulatedDeformableConvolution", biased,
                                                {"offset", "mask"});
}

void readPoolingConvention(NodeReader& reader, Pooling& op) {
    const std::string convention = wordAt(reader, "pooling_convention", "valid");
    if (convention == "full") {
        op.rounding = WindowRounding::Up;
    } else if (convention == "same" && !op.global) {
        if (op.size.size() != 1 || op.size[0] < 1 || op.kind != kernels::PoolKind::Max ||
            std::ranges::count(op.pads, 0) != std::ssize(op.pads))
            throw Error("the convention 'same' is only for one-dimensional max pooling without padding");
        op.pads = {0, op.size[0] - 1};
    } else if (convention != "valid" && convention != "same") {
        throw Error("the attribute 'pooling_convention': expected valid, full or same, not '{}'", convention);
    }
}

void bindMxnetPooling(Dialect& mxnet) {
    using enum kernels::PoolKind;
    Pooling preset;
    preset.keepsSigns = preset.startsFromLowest = true;
    mxnet.bind("Pooling", preset)
        .field(&Pooling::kind, attribute("pool_type").optional(),
               names<kernels::PoolKind>({{"max", Max}, {"avg", Average}, {"sum", Sum}, {"lp", Lp}}))
        .field(&Pooling::global, attribute("global_pool").optional())
        .field(&Pooling::size, attribute("kernel").optional(), tupleCodec())
        .field(&Pooling::strides, attribute("stride").optional(), tupleCodec())
        .field(&Pooling::pads, attribute("pad").optional(), tupleCodec())
        .field(&Pooling::countsPadding, attribute("count_include_pad").orDefault(1))
        .field(&Pooling::power, attribute("p_value").optional())
        .field(&Pooling::layout, attribute("layout").optional(), mxnetLayouts(true))
        .custom(readPoolingConvention)
        .whenNew([](const Pooling& op, const PortFacts&, Source& source) {
            if (!op.global) writeSymmetricPads(op, source, "pad");
            if (op.roundsUp()) source.set("pooling_convention", std::string("full"));
            if (op.kind != Lp) return;
            if (op.power != 1 && op.power != 2 && op.power != 3) throw Error("its power is 1, 2 or 3");
            source.set("p_value", static_cast<std::int64_t>(op.power));
        });
}

void bindMxnetNormalization(Dialect& mxnet) {
    for (const bool old : {false, true}) {
        std::vector<PortSpec> ports = batchNormPorts().specs();
        if (old) ports.back().name = "moving_inv_var";  // It holds the variance all the same.
        auto row =
            mxnet.bind(old ? "CuDNNBatchNorm" : "BatchNorm", BatchNormalization{.epsilon = 1e-3, .ignoresScale = true});
        row.inputs(PortList(ports))
            .outputs(batchNormResults())
            .field(&BatchNormalization::epsilon, attribute("eps").optional())
            .field(&BatchNormalization::ignoresScale, attribute("fix_gamma").optional())
            .ignore({"momentum", "use_global_stats", "output_mean_var", "min_calib_range", "max_calib_range", "ndev",
                     "key"});
        if (old) continue;
        // The variants that share this row have no such attribute.
        row.custom([](NodeReader& reader, BatchNormalization& op) { op.axis = Axis(integerAt(reader, "axis", 1)); },
                   [](const BatchNormalization& op, Spelling& spelling) {
                       if (spelling.source.type == "BatchNorm") spelling.source.set("axis", op.axis.value());
                   });
    }
    const std::initializer_list<PortSpec> scaled{"data", weightPort("gamma"), weightPort("beta")};
    mxnet.bind("LayerNorm", LayerNormalization{.invertsDeviation = false})
        .inputs(scaled)
        .outputs({"output", hiddenPort("mean"), hiddenPort("std")})
        .field(&LayerNormalization::axis, attribute("axis").optional())
        .field(&LayerNormalization::epsilon, attribute("eps").optional())
        .ignore({"output_mean_var"});
    mxnet.bind("InstanceNorm", GroupNormalization{.epsilon = 1e-3})
        .inputs(scaled)
        .field(&GroupNormalization::epsilon, attribute("eps").optional());
    mxnet.bind("GroupNorm", GroupNormalization{.groups = 1})
        .inputs(scaled)
        .outputs({"output", hiddenPort("mean"), hiddenPort("std")})
        .field(&GroupNormalization::groups, attribute("num_groups").optional())
        .field(&GroupNormalization::epsilon, attribute("eps").optional())
        .custom([](NodeReader& reader, GroupNormalization& op) {
            op.scalesGroups = reader.node().source->version % numpyShapesMark < 20000;
        })
        .ignore({"output_mean_var"});
    const std::pair<std::string, AxisRun> modes[] = {
        {"instance", {Axis(1), true}}, {"channel", {Axis(1)}}, {"spatial", {Axis(2), true}}};
    for (const auto& [mode, axes] : modes)
        mxnet.bind("L2Normalization", LpNormalization{axes, 2, 1e-10})
            .where("mode", mode, mode == "instance")
            .outputs({"output", hiddenPort("norm")})
            .field(&LpNormalization::epsilon, attribute("eps").optional());
    mxnet.bind("LRN", LocalResponseNormalization{.bias = 2})
        .outputs({"output", hiddenPort("tmp_norm")})
        .field(&LocalResponseNormalization::size, attribute("nsize"))
        .field(&LocalResponseNormalization::alpha, attribute("alpha").optional())
        .field(&LocalResponseNormalization::beta, attribute("beta").optional())
        .field(&LocalResponseNormalization::bias, attribute("knorm").optional());
}

void bindMxnetSoftmax(Dialect& mxnet) {
    for (const bool logarithm : {false, true})
        mxnet
            .bind(logarithm ? "log_softmax" : "softmax",
                  Softmax{.kind = logarithm ? kernels::SoftmaxKind::Log : kernels::SoftmaxKind::Plain})
            .when([](NodeReader& reader) { return !flagAt(reader, "use_length") && !reader.attribute("dtype"); })
            .field(&Softmax::axis, attribute("axis").optional())
            .field(&Softmax::temperature, attribute("temperature").optional());
    // MXNet's manual says that `instance` spans all axes but the first. Its kernel takes the last one.
    const Codec<Axis> modes = names<Axis>({{"instance", Axis(-1)}, {"channel", Axis(1)}});
    mxnet.bind<Softmax>("SoftmaxActivation")
        .field(&Softmax::axis, attribute("mode").optional(), modes)
        .field(&Softmax::axis, attribute("type").optional(), Codec<Axis>{modes.decode})
        .readOnly();

    using enum LossHead::Prediction;
    const auto head = [&](const char* name, LossHead::Prediction prediction) {
        return mxnet.bind(name, LossHead{prediction}).inputs({"data", PortSpec("label").as(PortSpec::Role::Label)});
    };
    head("LinearRegressionOutput", Values).ignore({"grad_scale"});
    head("MAERegressionOutput", Values).ignore({"grad_scale"});
    head("LogisticRegressionOutput", Sigmoid).ignore({"grad_scale"});
    head("SVMOutput", Scores).ignore({"margin", "regularization_coefficient", "use_linear"});
    head("SoftmaxOutput", SampleSoftmax)
        .custom([](NodeReader& reader, LossHead& op) {
            if (flagAt(reader, "preserve_shape")) op.prediction = LastAxisSoftmax;
            if (flagAt(reader, "multi_output")) op.prediction = ChannelSoftmax;
        })
        .ignore({"grad_scale", "ignore_label", "use_ignore", "normalization", "out_grad", "smooth_alpha"});
}

void bindMxnetAttention(Dialect& mxnet) {
    const std::string prefix = "_contrib_interleaved_matmul_";
    mxnet.bind<InterleavedScores>(prefix + "selfatt_qk")
        .inputs({"queries_keys_values"})
        .field(&InterleavedScores::heads, attribute("heads"));
    mxnet.bind<InterleavedScores>(prefix + "encdec_qk")
        .inputs({"queries", "keys_values"})
        .field(&InterleavedScores::heads, attribute("heads"));
    mxnet.bind<InterleavedContext>(prefix + "selfatt_valatt")
        .inputs({"queries_keys_values", "attention"})
        .field(&InterleavedContext::heads, attribute("heads"));
    mxnet.bind(prefix + "encdec_valatt", InterleavedContext{.parts = 2})
        .inputs({"keys_values", "attention"})
        .field(&InterleavedContext::heads, attribute("heads"));
    mxnet.bind<WidthScaling>("_contrib_div_sqrt_dim");
    mxnet.bind<PrefixSoftmax>("softmax")
        .when([](NodeReader& reader) { return flagAt(reader, "use_length") && !reader.attribute("dtype"); })
        .inputs({"data", "length"})
        .field(&PrefixSoftmax::axis, attribute("axis").optional())
        .field(&PrefixSoftmax::temperature, attribute("temperature").optional());
}

void bindMxnetRecurrent(Dialect& mxnet) {
    using enum StackedRecurrent::Cell;
    const std::pair<std::string, StackedRecurrent::Cell> cells[] = {
        {"lstm", Lstm}, {"gru", Gru}, {"rnn_tanh", Tanh}, {"rnn_relu", Relu}};
    for (const auto& cell : cells)
        for (const bool givesStates : {false, true}) {
            std::vector<PortSpec> inputs{"data", weightPort("parameters"), "state", "state_cell"};
            std::vector<PortSpec> outputs{"output", "state", "state_cell"};
            inputs.erase(inputs.begin() + (cell.second == Lstm ? 4 : 3), inputs.end());
            outputs.erase(outputs.begin() + (givesStates ? std::ssize(inputs) - 1 : 1), outputs.end());
            mxnet.bind("RNN", StackedRecurrent{cell.second})
                .when([mode = cell.first, givesStates](NodeReader& reader) {
                    return wordAt(reader, "mode") == mode && flagAt(reader, "state_outputs") == givesStates &&
                           !flagAt(reader, "use_sequence_length") && !reader.attribute("lstm_state_clip_min") &&
                           !reader.attribute("lstm_state_clip_max");
                })
                .inputs(PortList(inputs))
                .outputs(PortList(outputs))
                .field(&StackedRecurrent::width, attribute("state_size"))
                .field(&StackedRecurrent::layers, attribute("num_layers"))
                .field(&StackedRecurrent::bidirectional, attribute("bidirectional").optional())
                .field(&StackedRecurrent::projection, attribute("projection_size").optional())
                .ignore({"p", "pkeep_", "lstm_q_", "lstm_state_clip_nan"});
        }
}

}  // namespace

void bindMxnetLayers(Dialect& mxnet) {
    for (const bool biased : {true, false}) {
        bindMxnetConvolutions(mxnet, biased);
        mxnet.bind<Dense>("FullyConnected")
            .when(flagIs("no_bias", !biased))
            .inputs(layerPorts(biased))
            .field(&Dense::units, attribute("num_hidden"))
            .field(&Dense::flattens, attribute("flatten").orDefault(1))
            .whenNew([](const Dense&, const PortFacts& ports, Source& source) {
                source.set("no_bias", !ports.hasInput(2));
            });
    }
    mxnet.bind("Embedding", Gather{.outOfRange = Gather::OutOfRange::Clip})
        .inputs({"data", weightPort("weight")})
        .dataOrder({"weight", "data"})
        .field(&Gather::tableType, attribute("dtype").orDefault("float32"))
        .custom([](NodeReader& reader, Gather& op) {
            op.tableShape = Shape{integerAt(reader, "input_dim"), integerAt(reader, "output_dim")};
        })
        .ignore({"sparse_grad", "deterministic"});
    bindMxnetPooling(mxnet);
    bindMxnetNormalization(mxnet);
    bindMxnetSoftmax(mxnet);
    bindMxnetAttention(mxnet);
    bindMxnetRecurrent(mxnet);
}

}  // namespace graphstep
