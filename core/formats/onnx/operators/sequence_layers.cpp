// Recurrent layers, attention and Einsum.

#include "core/formats/onnx/operators/layer_fields.h"
#include "core/ops/attention/attention.h"
#include "core/ops/math/einsum.h"
#include "core/ops/nn/recurrent.h"

namespace graphstep {
namespace {

/// Each function takes the next alpha and beta only if it has a use for them.
void readRecurrentActivations(NodeReader& reader, Recurrent& op) {
    const Reals lists[] = {realsAt(reader, "activation_alpha"), realsAt(reader, "activation_beta")};
    std::size_t taken[] = {0, 0};
    const auto next = [&](int which, double usual) {
        return taken[which] < lists[which].size() ? lists[which][taken[which]++] : usual;
    };
    if (const AttributeValue* functions = reader.attribute("activations"))
        for (const std::string& name : toTexts(*functions)) op.activations.push_back(onnxActivation(name, next));
}

void bindOnnxRecurrent(Dialect& onnx) {
    using enum kernels::RecurrentCell;
    using enum RecurrentDirection;
    const auto row = [&](std::string_view type, kernels::RecurrentCell cell) {
        return onnx.bind<Recurrent>(type, {cell})
            .inputs({"X", learnedPort("W"), learnedPort("R"), learnedPort("B?"), "sequence_lens?", "initial_h?"})
            .outputs({"Y?", "Y_h?"})
            .field(&Recurrent::stateSize, attribute("hidden_size").optional())
            .field(&Recurrent::direction, attribute("direction").optional(),
                   names<RecurrentDirection>({{"forward", Forward}, {"reverse", Reverse}, {"bidirectional", Both}}))
            .field(&Recurrent::batchFirst, attribute("layout").optional())
            .field(&Recurrent::clip, attribute("clip").optional())
            .custom(readRecurrentActivations)
            .ignore({"output_sequence"});
    };
    row("RNN", Plain);
    row("GRU", Gru).field(&Recurrent::resetsAfterProduct, attribute("linear_before_reset").optional(), nonZero());
    row("LSTM", Lstm)
        .inputs({"X", learnedPort("W"), learnedPort("R"), learnedPort("B?"), "sequence_lens?", "initial_h?",
                 "initial_c?", learnedPort("P?")})
        .outputs({"Y?", "Y_h?", "Y_c?"})
        .field(&Recurrent::couplesGates, attribute("input_forget").optional());
}

void bindOnnxAttention(Dialect& onnx) {
    // The softmax is never computed in less than float32, whatever precision is asked for.
    const auto attention = [&] {
        return onnx.bind<Attention>("Attention")
            .inputs({"Q", "K", "V", "attn_mask?", "past_key?", "past_value?", "nonpad_kv_seqlen?"})
            .outputs({"Y", "present_key?", "present_value?", "qk_matmul_output?"})
            .field(&Attention::queryHeads, attribute("q_num_heads").optional())
            .field(&Attention::keyHeads, attribute("kv_num_heads").optional())
            .field(&Attention::scale, attribute("scale").optional())
            .field(&Attention::cap, attribute("softcap").optional())
            .field(&Attention::causal, attribute("is_causal").optional())
            .field(&Attention::scoreStage, attribute("qk_matmul_output_mode").optional())
            .ignore({"softmax_precision"});
    };
    attention()
        .since(25)
        .when(hasAnyAttribute({"left_window_size", "right_window_size"}))
        .field(&Attention::leftWindow, attribute("left_window_size").optional())
        .field(&Attention::rightWindow, attribute("right_window_size").optional());
    attention().since(23);
    onnx.bind<Attention>("FlexAttention")
        .domain("ai.onnx.preview")
        .inputs({"Q", "K", "V"})
        .field(&Attention::scale, attribute("scale").optional())
        .field(&Attention::changeScores, attribute("score_mod").optional())
        .field(&Attention::changeWeights, attribute("prob_mod").optional())
        .ignore({"softmax_precision"});
    using enum LinearAttention::Update;
    const auto linear = [&] {
        return onnx.bind<LinearAttention>("LinearAttention")
            .inputs({"query", "key", "value", "past_state?", "decay?", "beta?"})
            .outputs({"output", "present_state"})
            .field(&LinearAttention::queryHeads, attribute("q_num_heads"))
            .field(&LinearAttention::keyHeads, attribute("kv_num_heads"))
            .field(&LinearAttention::scale, attribute("scale").optional())
            .field(&LinearAttention::update, attribute("update_rule").optional(),
                   names<LinearAttention::Update>(
                       {{"linear", Plain}, {"gated", Decaying}, {"delta", Delta}, {"gated_delta", DecayingDelta}}))
            .ignore({"chunk_size"});
    };
    linear()
        .since(29)
        .when([](NodeReader& reader) { return reader.attribute("v_num_heads") || reader.node().outputs.size() > 2; })
        .outputs({"output", "present_state", "states?"})
        .field(&LinearAttention::valueHeads, attribute("v_num_heads").optional());
    linear().since(27);
    withOnnxRotation(onnx.bind<RotaryEmbedding>("RotaryEmbedding"))
        .since(23)
        .inputs({"X", "cos_cache", "sin_cache", "position_ids?"});
    const auto causal = [&] {
        return onnx.bind<CausalConvolution>("CausalConvWithState")
            .inputs({"input", learnedPort("weight"), learnedPort("bias?"), "past_state?"})
            .outputs({"output", "present_state"})
            .field(&CausalConvolution::appliesSwish, attribute("activation").optional(),
                   names<bool>({{"none", false}, {"silu", true}, {"swish", true}}));
    };
    causal()
        .since(29)
        .when(hasAnyAttribute({"dilation"}))
        .field(&CausalConvolution::dilation, attribute("dilation").optional());
    causal().since(27);
}

}  // namespace

void bindOnnxSequenceLayers(Dialect& onnx) {
    bindOnnxRecurrent(onnx);
    bindOnnxAttention(onnx);
    onnx.bind<Einsum>("Einsum")
        .since(12)
        .inputs({"Inputs*"})
        .outputs({"Output"})
        .field(&Einsum::equation, attribute("equation"));
}

}  // namespace graphstep
