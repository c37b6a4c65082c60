// The layers that ONNX Runtime's optimizers fuse.

#include "core/formats/onnx/operators/layer_fields.h"
#include "core/ops/attention/attention.h"
#include "core/ops/attention/fused_attention.h"
#include "core/ops/math/matmul.h"
#include "core/ops/nn/convolution.h"
#include "core/ops/nn/fused_normalization.h"

namespace graphstep {
namespace {

FusedActivation fusedActivation(NodeReader& reader, const std::function<double(int, double)>& parameter) {
    const AttributeValue* name = reader.attribute("activation");
    return name ? std::optional(onnxActivation(toText(*name), parameter)) : std::nullopt;
}

void readConvolutionActivation(NodeReader& reader, Convolution& op) {
    const Reals given = realsAt(reader, "activation_params");
    op.activation =
        fusedActivation(reader, [&](int which, double usual) { return which < given.size() ? given[which] : usual; });
}

void readGemmActivation(NodeReader& reader, Gemm& op) {
    const Reals gamma = realsAt(reader, "activation_gamma");
    const Reals given[] = {realsAt(reader, "activation_alpha"),
                           gamma.empty() ? realsAt(reader, "activation_beta") : gamma};
    op.activation = fusedActivation(
        reader, [&](int which, double usual) { return given[which].empty() ? usual : given[which][0]; });
}

void bindFusedProducts(Dialect& onnx) {
    withOnnxConvolution(onnx.bind<Convolution>("FusedConv"))
        .domain(microsoftDomain)
        .inputs({"X", learnedPort("W"), learnedPort("B?"), "Z?"})
        .custom(readConvolutionActivation);
    withOnnxProduct(onnx.bind<Gemm>("FusedGemm"), &Gemm::alpha)
        .domain(microsoftDomain)
        .inputs({"A", "B", "C?"})
        .field(&Gemm::beta, attribute("beta").optional())
        .custom(readGemmActivation);
    withOnnxProduct(onnx.bind<MatMul>("FusedMatMul"), &MatMul::scale)
        .domain(microsoftDomain)
        .inputs({"A", "B"})
        .field(&MatMul::leftRowsLead, attribute("transBatchA").optional())
        .field(&MatMul::rightRowsLead, attribute("transBatchB").optional());
}

void bindFusedNormalizations(Dialect& onnx) {
    const auto skip = [&](std::string_view type, bool centers) {
        return onnx.bind<SkipNormalization>(type, {.centers = centers})
            .domain(microsoftDomain)
            .outputs({"output", "mean?", "inv_std_var?", "input_skip_bias_sum?"})
            .field(&SkipNormalization::epsilon, attribute("epsilon").optional());
    };
    skip("SkipLayerNormalization", true)
        .inputs({"input", "skip", learnedPort("gamma"), learnedPort("beta?"), learnedPort("bias?")});
    skip("SkipSimplifiedLayerNormalization", false)
        .inputs({"input", "skip", learnedPort("gamma"), learnedPort("bias?")})
        .dataOrder({"input", "skip", "gamma", "", "bias"});
    onnx.bind<EmbeddingNormalization>("EmbedLayerNormalization")
        .domain(microsoftDomain)
        .inputs({"input_ids", "segment_ids?", learnedPort("word_embedding"), learnedPort("position_embedding"),
                 learnedPort("segment_embedding?"), learnedPort("gamma"), learnedPort("beta"), "mask?",
                 "position_ids?"})
        .outputs({"output", "mask_index?", "embedding_sum?"})
        .field(&EmbeddingNormalization::epsilon, attribute("epsilon").optional())
        .ignore({"mask_index_type"});
}

template <class Family>
Row<Family> withPaddedAttention(Row<Family> row) {
    return row.domain(microsoftDomain)
        .field(&PaddedAttention::heads, attribute("num_heads"))
        .field(&PaddedAttention::scale, attribute("scale").optional())
        .field(&PaddedAttention::causal, attribute("unidirectional").optional())
        .field(&PaddedAttention::maskValue, attribute("mask_filter_value").optional());
}

void bindFusedAttention(Dialect& onnx) {
    withPaddedAttention(onnx.bind<SelfAttention>("Attention"))
        .inputs({"input", learnedPort("weights"), learnedPort("bias?"), "mask_index?", "past?", "attention_bias?",
                 "past_sequence_length?"})
        .outputs({"output", "present?"})
        .field(&SelfAttention::widths, attribute("qkv_hidden_sizes").optional())
        .field(&SelfAttention::fixedCache, attribute("past_present_share_buffer").optional())
        .custom([](NodeReader& reader, SelfAttention&) { understandOnly(reader, "do_rotary", {"0"}); })
        .ignore({"rotary_embedding_dim"});
    withPaddedAttention(onnx.bind<MultiHeadAttention>("MultiHeadAttention"))
        .inputs({"query", "key?", "value?", learnedPort("bias?"), "key_padding_mask?", "attention_bias?", "past_key?",
                 "past_value?", "past_sequence_length?", "cache_indirection?"})
        .outputs({"output", "present_key?", "present_value?", "qk?"});
    onnx.bind<GroupQueryAttention>("GroupQueryAttention")
        .domain(microsoftDomain)
        .when(isZeroOrAbsent("sliding_window_cache"))
        .inputs({"query", "key?", "value?", "past_key?", "past_value?", "seqlens_k", "total_sequence_length",
                 "cos_cache?", "sin_cache?", "position_ids?", "attention_bias?", "head_sink?", "k_scale?", "v_scale?",
                 "q_norm_weight?", "k_norm_weight?", "query_seqlens?"})
        .outputs({"output", "present_key?", "present_value?", "output_qk?"})
        .field(&GroupQueryAttention::queryHeads, attribute("num_heads"))
        .field(&GroupQueryAttention::keyHeads, attribute("kv_num_heads"))
        .field(&GroupQueryAttention::scale, attribute("scale").optional())
        .field(&GroupQueryAttention::cap, attribute("softcap").optional())
        .field(&GroupQueryAttention::window, attribute("local_window_size").optional())
        .field(&GroupQueryAttention::causal, attribute("causal").optional())
        .field(&GroupQueryAttention::rotates, attribute("do_rotary").optional())
        .field(&GroupQueryAttention::interleaved, attribute("rotary_interleaved").optional())
        .custom([](NodeReader& reader, GroupQueryAttention& op) {
            op.addsZeroSink = reader.attribute("smooth_softmax") && toInteger(*reader.attribute("smooth_softmax")) == 1;
            for (const char* name : {"k_quant_type", "v_quant_type"}) understandOnly(reader, name, {"NONE"});
        })
        // Each of these applies only to a port with which the node is not run.
        .ignore({"qk_output", "kv_cache_bit_width", "qk_norm_epsilon", "q_norm_epsilon", "k_norm_epsilon"});
    withOnnxRotation(onnx.bind<RotaryEmbedding>("RotaryEmbedding"))
        .domain(microsoftDomain)
        .inputs({"input", "position_ids", "cos_cache", "sin_cache"})
        .outputs({"output"})
        .dataOrder({"input", "cos_cache", "sin_cache", "position_ids"})
        .custom([](NodeReader& reader, RotaryEmbedding&) {
            understandOnly(reader, "scale", {"1", "1.0"});
            understandOnly(reader, "is_packed_batching", {"0"});
        });
}

}  // namespace

void bindOnnxFusedLayers(Dialect& onnx) {
    bindFusedProducts(onnx);
    bindFusedNormalizations(onnx);
    bindFusedAttention(onnx);
}

}  // namespace graphstep
