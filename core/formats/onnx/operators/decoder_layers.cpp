// The layers of hybrid and multimodal language models, as ONNX Runtime's model builder writes them.

#include "core/formats/binding/composite_rows.h"
#include "core/formats/onnx/dialect.h"
#include "core/formats/onnx/operators/layer_fields.h"
#include "core/ops/attention/attention.h"
#include "core/ops/index/gather.h"
#include "core/ops/math/matmul.h"
#include "core/ops/nn/normalization.h"

namespace graphstep {
namespace {

Row<Composite> defineDecoderLayer(Dialect& onnx, std::string_view outline, Category category, const char* sentence,
                                  void (*lower)(CompositeCall&)) {
    return bindComposite(onnx, RowOutline(outline), {sentence, category, lower}).domain(microsoftDomain);
}

/// Queries and keys may have fewer heads than values. Only their widths tell how many the keys have.
void lowerGroupedLinearAttention(CompositeCall& call) {
    using enum LinearAttention::Update;
    const std::int64_t valueHeads = call.integer("kv_num_heads");
    const std::int64_t queryHeads = call.integer("q_num_heads");
    if (std::min(valueHeads, queryHeads) < 1) throw Error("there cannot be {} and {} heads", queryHeads, valueHeads);
    const Term width = call["query"].size(2) / static_cast<double>(queryHeads);
    const auto withValueHeads = [&](const Term& x) {
        const Term heads = x.size(2) / width;
        if (heads.fact().exact() && heads.values()[0] >= valueHeads) return x;
        const Term shared = positions(call.list({valueHeads})) * heads / static_cast<double>(valueHeads);
        return x.unmerge(2, concat({heads, width})).gather(2, shared).merge(2, 3);
    };
    const LinearAttention op{
        std::max(queryHeads, valueHeads), valueHeads, call.real("scale"),
        names<LinearAttention::Update>(
            {{"linear", Plain}, {"gated", Decaying}, {"delta", Delta}, {"gated_delta", DecayingDelta}})
            .decode(call.attribute("update_rule"))};
    call.give(call.addAll(makeOperator(op),
                          {queryHeads < valueHeads ? withValueHeads(call["query"]) : call["query"],
                           withValueHeads(call["key"]), call["value"], call["past_state"], call["decay"], call["beta"]},
                          {}, {true, true}));
}

/// Each pair of features turns by the angle of one of three positions: time, height or width.
void lowerMultimodalRotation(CompositeCall& call) {
    const Ints sections = call.integers("mrope_section", 3);
    const std::int64_t pairs = call["cos_cache"].extent(1);
    Ints streams(pairs);
    for (std::int64_t pair = 0; pair < pairs; ++pair)
        streams[pair] = call.flag("mrope_layout")          ? (pair / 3 < sections[pair % 3] ? pair % 3 : 0)
                        : pair < sections[0]               ? 0
                        : pair - sections[0] < sections[1] ? 1
                                                           : 2;
    const Term rows = call["position_ids"].gather(0, call.list(streams)).moveAxis(0, 2);
    const auto angles = [&](const char* table) {
        return call.add(GatherElements{}, {call[table], rows.merge(0, 1)}).reshape(rows.sizes());
    };
    call.give(call.add(
        RotaryEmbedding{call.integer("num_heads"), call.integer("rotary_embedding_dim"), call.flag("interleaved")},
        {call["input"], angles("cos_cache"), angles("sin_cache")}));
}

void lowerGatedNormalization(CompositeCall& call) {
    const Term x = call["X"];
    const Term scale = call["scale"].cast(DType::Float32);
    LayerNormalization norm{.epsilon = call.real("epsilon"), .centers = false};
    const Term heads = x.cast(DType::Float32).unmerge(-1, concat({x.size(-1) / scale.size(0), scale.size(0)}));
    const UnaryFunction function =
        names<UnaryFunction>(
            {{"silu", UnaryFunction::Swish}, {"swish", UnaryFunction::Swish}, {"sigmoid", UnaryFunction::Sigmoid}})
            .decode(call.attribute("activation"));
    call.give((call.add(norm, {heads, scale}).merge(-2, -1) * call["gate"].cast(DType::Float32).apply(function, 1))
                  .cast(x.dtype()));
}

void lowerGroupedProduct(CompositeCall& call) {
    const Term groups = call["group_indices"].cast(DType::Int64);
    Term all =
        call.add(MatMul{.transposeRight = call.integer("transB") != 0}, {call["input"], call["weights"]}).swap(0, 1);
    if (call["bias"]) all = all + call["bias"];
    call.give(call.add(Gather{.axis = Axis(1), .batchAxes = 1}, {all, groups}));
}

}  // namespace

void bindOnnxDecoderLayers(Dialect& onnx) {
    onnx.bind<CausalConvolution>("CausalConvWithState")
        .domain(microsoftDomain)
        .readOnly()
        .when([](NodeReader& reader) {
            return isZeroOrAbsent("state_window")(reader) && isZeroOrAbsent("channels_last")(reader);
        })
        .inputs({"input", learnedPort("weight"), learnedPort("bias?"), "past_state?"})
        .outputs({"output", "present_state"})
        .field(&CausalConvolution::appliesSwish, attribute("activation").optional(),
               names<bool>({{"none", false}, {"silu", true}, {"swish", true}}))
        .field(&CausalConvolution::dilation, attribute("dilation").optional())
        .custom([](NodeReader& reader, CausalConvolution&) { understandOnly(reader, "ndim", {"1"}); });
    defineDecoderLayer(onnx,
                       "LinearAttention(query, key, value, past_state?, decay?, beta?; q_num_heads, kv_num_heads, "
                       "scale=0, update_rule=gated_delta, chunk_size) -> output, present_state",
                       Category::Layer, "Applies attention through a state matrix that each step updates.",
                       lowerGroupedLinearAttention)
        .when(isZeroOrAbsent("state_window"));
    defineDecoderLayer(onnx, "LinearAttentionGate(a, dt_bias, decay_scale, b?) -> decay, beta?", Category::Activation,
                       "Gives the decay and the update rate of a linear attention.", [](CompositeCall& call) {
                           call.give(
                               ((call["a"].cast(DType::Float32) + call["dt_bias"]).apply(UnaryFunction::Softplus) *
                                call["decay_scale"])
                                   .cast(call["a"].dtype()));
                           if (call.wants(1)) call.give(call["b"].apply(UnaryFunction::Sigmoid), 1);
                       });
    defineDecoderLayer(onnx, "GatedRMSNorm(X, scale, gate; epsilon=1e-05, activation=silu) -> Y",
                       Category::Normalization,
                       "Divides each head by its root mean square, and multiplies it by a scale and an activated gate.",
                       lowerGatedNormalization);
    defineDecoderLayer(onnx, "GatedAdd(X, Y, gate) -> output", Category::Arithmetic,
                       "Adds the second operand, scaled by a gate for each row, to the first.",
                       [](CompositeCall& call) { call.give(call["X"] + call["Y"] * call["gate"]); });
    defineDecoderLayer(onnx,
                       "MRotaryEmbedding(input, position_ids, cos_cache, sin_cache; mrope_section, mrope_layout=0, "
                       "num_heads=0, rotary_embedding_dim=0, interleaved=0) -> output",
                       Category::Arithmetic,
                       "Rotates pairs of features by the angles of a token's position in time, height or width.",
                       lowerMultimodalRotation)
        .custom([](NodeReader& reader, Composite&) {
            understandOnly(reader, "scale", {"1", "1.0"});
            understandOnly(reader, "is_packed_batching", {"0"});
        });
    bindComposite(onnx, RowOutline("GroupedMatMul(input, weights, group_indices, bias?; transB=0) -> output"),
                  {"Multiplies each row by the matrices of the groups that are chosen for it.", Category::Layer,
                   lowerGroupedProduct})
        .since(29);
}

}  // namespace graphstep
