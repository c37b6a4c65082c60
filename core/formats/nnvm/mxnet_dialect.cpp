#include "core/formats/nnvm/mxnet_dialect.h"

#include "core/formats/nnvm/spelling.h"

namespace graphstep {
namespace {

bool isMxnetAnnotation(std::string_view name) {
    // Old files have these without underscores, and also after an input's name.
    for (const std::string_view hint : {"lr_mult", "wd_mult", "ctx_group", "force_mirroring", "mirror_stage"})
        if (name.ends_with(hint)) return true;
    return isDunder(name) || name == "workspace" || name == "cudnn_tune" || name == "cudnn_off" || name == "ctx";
}

/// Older names, and those of NumPy mode.
constexpr std::pair<const char*, const char*> mxnetAliases[] = {
    {"BatchNorm_v1", "BatchNorm"},
    {"_contrib_SyncBatchNorm", "BatchNorm"},
    {"Convolution_v1", "Convolution"},
    {"Pooling_v1", "Pooling"},
    {"Softmax", "SoftmaxOutput"},
    {"Cast", "cast"},
    {"amp_cast", "cast"},
    {"concat", "Concat"},
    {"_rnn_param_concat", "Concat"},
    {"flatten", "Flatten"},
    {"reshape", "Reshape"},
    {"split", "SliceChannel"},
    {"swapaxes", "SwapAxis"},
    {"pad", "Pad"},
    {"crop", "slice"},
    {"flip", "reverse"},
    {"ElementWiseSum", "add_n"},
    {"sum_axis", "sum"},
    {"max_axis", "max"},
    {"min_axis", "min"},
    {"broadcast_axes", "broadcast_axis"},
    {"broadcast_plus", "broadcast_add"},
    {"broadcast_minus", "broadcast_sub"},
    {"_add", "_plus"},
    {"_sub", "_minus"},
    {"choose_element_0index", "pick"},
    {"linalg_gemm2", "_linalg_gemm2"},
    {"_contrib_SparseEmbedding", "Embedding"},
    {"_contrib_box_non_maximum_suppression", "_contrib_box_nms"},
    {"_contrib_MultiProposal", "_contrib_Proposal"},
    {"MultiBoxPrior", "_contrib_MultiBoxPrior"},
    {"MultiBoxDetection", "_contrib_MultiBoxDetection"},
    {"MultiBoxTarget", "_contrib_MultiBoxTarget"},
    {"_npx_activation", "Activation"},
    {"_npx_batch_norm", "BatchNorm"},
    {"_npx_convolution", "Convolution"},
    {"_npx_deconvolution", "Deconvolution"},
    {"_npx_dropout", "Dropout"},
    {"_npx_embedding", "Embedding"},
    {"_npx_fully_connected", "FullyConnected"},
    {"_npx_layer_norm", "LayerNorm"},
    {"_npx_leaky_relu", "LeakyReLU"},
    {"_npx_pooling", "Pooling"},
    {"_npx_batch_flatten", "Flatten"},
    {"_npx_relu", "relu"},
    {"_npx_sigmoid", "sigmoid"},
    {"_npx_softmax", "softmax"},
    {"_npx_log_softmax", "log_softmax"},
    {"_npx_rnn", "RNN"},
    {"_npx_batch_dot", "batch_dot"},
    {"_np_transpose", "transpose"},
    {"_npi_transpose", "transpose"},
    {"_np_squeeze", "squeeze"},
    {"_np_copy", "_copy"},
    {"_npi_concatenate", "Concat"},
    {"_npi_add", "broadcast_add"},
    {"_npi_subtract", "broadcast_sub"},
    {"_npi_multiply", "broadcast_mul"},
};

Dialect makeMxnetDialect() {
    Dialect mxnet("mxnet");
    mxnet.defaultPorts = {{{"data"}}, {{"output"}}};
    mxnet.isAnnotation = isMxnetAnnotation;
    mxnet.checkNew = checkNewSymbolNode;
    mxnet.normalize = asAttributeText;
    mxnet.weightsFollow = true;
    bindSharedOperators(mxnet);
    bindMxnetArithmetic(mxnet);
    bindMxnetLayers(mxnet);
    bindMxnetMovement(mxnet);
    bindMxnetVision(mxnet);
    for (const auto& [otherName, type] : mxnetAliases) mxnet.alias(otherName, type);
    return mxnet;
}

}  // namespace

const Dialect& mxnetDialect() {
    static const Dialect dialect = makeMxnetDialect();
    return dialect;
}

}  // namespace graphstep
