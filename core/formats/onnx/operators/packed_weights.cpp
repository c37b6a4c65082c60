// Operators on weights of a few bits: the standard ones, and those that ONNX Runtime's quantizers write.

#include "core/formats/binding/composite_rows.h"
#include "core/formats/onnx/dialect.h"
#include "core/formats/onnx/operators/layer_fields.h"
#include "core/formats/onnx/type_codes.h"
#include "core/ops/attention/fused_attention.h"
#include "core/ops/math/matmul.h"
#include "core/ops/nn/experts.h"
#include "core/ops/nn/fused_normalization.h"
#include "core/ops/nn/recurrent.h"
#include "core/ops/quantization/packed_codes.h"
#include "core/ops/quantization/quantize_linear.h"

namespace graphstep {
namespace {

void defineQuantized(Dialect& onnx, std::string_view outline, const char* sentence, void (*lower)(CompositeCall&),
                     int packedInput = -1) {
    bindComposite(onnx, RowOutline(outline),
                  {.sentence = sentence, .category = Category::Layer, .lower = lower, .packedInput = packedInput})
        .domain(microsoftDomain);
}

/// Each byte of the last axis becomes the values of its codes. `valueOf` gives that of a code.
Term decodedBytes(const Term& bytes, std::int64_t bits, bool highFirst, const std::function<double(int)>& valueOf) {
    if (bits != 2 && bits != 4 && bits != 8) throw Error("weights of {} bits do not fill bytes", bits);
    const std::int64_t perByte = 8 / bits;
    Reals table;
    for (int byte = 0; byte < 256; ++byte)
        for (int place = 0; place < perByte; ++place)
            table.push_back(valueOf(byte >> (highFirst ? perByte - 1 - place : place) * bits & ((1 << bits) - 1)));
    return bytes.constant(Tensor::of({256, perByte}, table).cast(DType::Float32))
        .gather(0, bytes.cast(DType::Int32))
        .merge(-2, -1);
}

/// A scale or zero point for each position of `like` along an axis.
Term repeatedByBlock(const Term& parameter, const Term& like, std::int64_t axis, std::int64_t blockSize) {
    if (blockSize == 0 || parameter.dim(axis) == Dim(1)) return parameter;
    return parameter.gather(axis, positions(like.size(axis)) / static_cast<double>(blockSize));
}

void lowerGatherBlockQuantized(CompositeCall& call) {
    const Term data = call["data"];
    const int gathered = data.axis(call.integer("gather_axis"));
    const int blocked = data.axis(call.integer("quantize_axis"));
    const std::int64_t bits = call.integer("bits");
    const Term size = data.size(gathered);
    const Term given = call["indices"].cast(DType::Int64).flat();
    const Term rows = given.apply(BinaryFunction::Mod, size);
    // Picking comes first, so that a large table is not dequantized as a whole.
    const auto picked = [&](const Term& table, bool isByBlock) {
        const bool sharesRows = isByBlock && blocked == gathered;
        const Term own = table.dim(gathered) == Dim(1)
                             ? table
                             : table.gather(gathered, sharesRows ? rows / call.real("block_size") : rows);
        return own.dtype() == DType::UInt8 ? decodedBytes(own, bits, false, [](int code) { return code; })
                                           : own.cast(DType::Float32);
    };
    const Term codes = picked(data, false);
    const auto spread = [&](const Term& table) {
        return blocked == gathered ? picked(table, true)
                                   : repeatedByBlock(picked(table, true), codes, blocked, call.integer("block_size"));
    };
    const Term centred = call["zero_points"] ? codes - spread(call["zero_points"])
                                             : codes - (data.dtype() == DType::UInt8 ? 1 << (bits - 1) : 0);
    const Term isInside = (size.apply(UnaryFunction::Neg) <= given) & (given < size);
    const Term reals =
        where(isInside.alignedAt(0, data.rank() - gathered), centred * spread(call["scales"]), codes.number(0));
    call.give(reals.unmerge(gathered, call["indices"].sizes()).cast(call["scales"].dtype()));
}

void lowerBitsAndBytesProduct(CompositeCall& call) {
    constexpr double floatCodes[] = {0, 1.0 / 192, 2.0 / 3, 1, 1.0 / 3, 0.5, 1.0 / 6, 0.25};
    constexpr double normalCodes[] = {-1,
                                      -0.6961928009986877,
                                      -0.5250730514526367,
                                      -0.39491748809814453,
                                      -0.28444138169288635,
                                      -0.18477343022823334,
                                      -0.09105003625154495,
                                      0,
                                      0.07958029955625534,
                                      0.16093020141124725,
                                      0.24611230194568634,
                                      0.33791524171829224,
                                      0.44070982933044434,
                                      0.5626170039176941,
                                      0.7229568362236023,
                                      1};
    const bool isNormal = call.flag("quant_type");
    const Term values = decodedBytes(call["B"].flat(), 4, true, [&](int code) {
        return isNormal ? normalCodes[code] : code < 8 ? floatCodes[code] : -floatCodes[code - 8];
    });
    const Ints extents{call.integer("N"), call.integer("K")};
    const Term scales =
        repeatedByBlock(call["absmax"].flat().cast(DType::Float32), values, 0, call.integer("block_size"));
    const Term weights = (values * scales).slice(0, 0, elementCount(extents)).reshape(extents).cast(call["A"].dtype());
    call.give(call.add(MatMul{.transposeRight = call.flag("transB")}, {call["A"], weights}));
}

Term dequantizedTerm(const Term& codes, const Term& scale, const Term& zeroPoint) {
    if (!codes) return codes;
    const Term reals = codes.cast(scale.dtype());
    return (zeroPoint ? reals - zeroPoint.cast(scale.dtype()) : reals) * scale;
}

void giveAllOf(const CompositeCall& call, OperatorPtr op, const Terms& inputs) {
    std::vector<bool> wanted(call.outputCount());
    for (int index = 0; index < call.outputCount(); ++index) wanted[index] = call.wants(index);
    call.give(call.addAll(std::move(op), inputs, {}, std::move(wanted)));
}

void lowerQuantizedAttention(CompositeCall& call) {
    if (call.flag("do_rotary") || call.flag("past_present_share_buffer"))
        throw Error("rotation and a cache of a fixed size are not supported");
    SelfAttention op{
        {call.integer("num_heads"), call.real("scale"), call.flag("unidirectional"), call.real("mask_filter_value")}};
    giveAllOf(call, makeOperator(std::move(op)),
              {dequantizedTerm(call["input"], call["input_scale"], call["input_zero_point"]),
               dequantizedTerm(call["weight"], call["weight_scale"], call["weight_zero_point"]), call["bias"],
               call["mask_index"], call["past"]});
}

void lowerQuantizedEmbedding(CompositeCall& call) {
    Terms inputs{call["input_ids"], call["segment_ids"]};
    for (const std::string name : {"word_embedding", "position_embedding", "segment_embedding", "gamma", "beta"})
        inputs.push_back(dequantizedTerm(call[name], call[name + "_scale"], call[name + "_zero_point"]));
    inputs.push_back(call["mask"]);
    giveAllOf(call, makeOperator(EmbeddingNormalization{call.real("epsilon")}), inputs);
}

Term roundedOverOwnRange(const Term& x) {
    const Terms quantized = x.addAll(makeOperator(DynamicQuantize{}), {x}, {}, {true, true, true});
    return dequantizedTerm(quantized[0], quantized[1], quantized[2]);
}

/// One direction, step by step, since each state is rounded over its own range before it is multiplied.
Terms roundingLstmSteps(const CompositeCall& call, Recurrent step, Terms inputs, bool isBackward) {
    step.direction = RecurrentDirection::Forward;
    const Term data = roundedOverOwnRange(inputs[0]);
    Terms states(data.extent(0));
    for (std::int64_t done = 0; done < std::ssize(states); ++done) {
        const std::int64_t at = isBackward ? std::ssize(states) - 1 - done : done;
        inputs[0] = data.slice(0, at, at + 1);
        if (inputs[5]) inputs[5] = roundedOverOwnRange(inputs[5]);
        const Terms results = call.addAll(makeOperator(step), inputs, {}, {true, true, true});
        std::tie(states[at], inputs[5], inputs[6]) = std::tuple(results[0], results[1], results[2]);
    }
    return {concat(states), inputs[5], inputs[6]};
}

void lowerDynamicLstm(CompositeCall& call) {
    using enum RecurrentDirection;
    Recurrent op{.cell = kernels::RecurrentCell::Lstm,
                 .stateSize = call.integer("hidden_size"),
                 .couplesGates = call.flag("input_forget")};
    op.direction = names<RecurrentDirection>({{"forward", Forward}, {"reverse", Reverse}, {"bidirectional", Both}})
                       .decode(call.attribute("direction"));
    if (call.has("clip")) op.clip = call.real("clip");
    const auto weights = [&](const std::string& name) {
        const auto aligned = [](const Term& parameter) {
            return parameter.unsqueeze(parameter.rank() == 1 ? Ints{1, 2} : Ints{1});
        };
        return dequantizedTerm(call[name], aligned(call[name + "_scale"]), aligned(call[name + "_zero_point"]))
            .swap(1, 2);
    };
    const Terms inputs{call["X"],         weights("W"),      weights("R"), call["B"], call["sequence_lens"],
                       call["initial_h"], call["initial_c"], call["P"]};
    const Term lengths = call["sequence_lens"];
    // A run has the values, and unrolls any number of steps.
    constexpr std::int64_t mostUnrolled = 16;
    const std::int64_t steps = call["X"].dim(0).constant().value_or(0);
    const bool areWhole =
        !lengths || (lengths.fact().exact() && std::ranges::count(lengths.values(), steps) == lengths.extent(0));
    if (steps == 0 || !areWhole || (steps > mostUnrolled && !call["X"].fact().exact())) {
        call.lowering().differsWhere("the original's rounding of its input and states to 8 bits matters");
        return giveAllOf(call, makeOperator(op), inputs);
    }
    Terms results[3];
    for (int direction = 0; direction < (op.direction == Both ? 2 : 1); ++direction) {
        Terms own = inputs;
        own[4] = {};
        for (Term& input : std::span(own).subspan(1)) input = input ? input.slice(0, direction, direction + 1) : input;
        for (int index = 0;
             const Term& result : roundingLstmSteps(call, op, own, direction == 1 || op.direction == Reverse))
            results[index++].push_back(result);
    }
    call.give({concat(results[0], 1), concat(results[1]), concat(results[2])});
}

void readExpertActivation(NodeReader& reader, MixtureOfExperts& op) {
    using enum kernels::UnaryFunction;
    const auto number = [&](const char* name, double usual) {
        return toReal(detail::spellingAt(reader, attribute(name).orDefault(usual)));
    };
    const std::string name = toText(detail::spellingAt(reader, attribute("activation_type").orDefault("relu")));
    const double alpha = number("activation_alpha", 1);
    const double offset = number("activation_beta", 0);
    const double fusion = number("swiglu_fusion", 0);
    const double limit = number("swiglu_limit", HUGE_VAL);
    const auto function =
        names<kernels::UnaryFunction>(
            {{"relu", Relu}, {"gelu", GeluTanh}, {"silu", Swish}, {"swiglu", Swish}, {"identity", Affine}})
            .decode(name);
    op.activation = {function, name == "swiglu" ? alpha : 1};
    if (name != "swiglu") return;
    op.valueOffset = offset;
    op.limit = limit;
    using enum MixtureOfExperts::Gating;
    op.gating = reader.position("fc3_experts_weights") >= 0 ? None : fusion == 2 ? Halves : Interleaved;
}

void bindExperts(Dialect& onnx) {
    const auto bind = [&](const char* type, const MixtureOfExperts& preset) {
        return onnx.bind(type, preset)
            .domain(microsoftDomain)
            .readOnly()
            .outputs({"output"})
            .field(&MixtureOfExperts::chosen, attribute("k").optional())
            .field(&MixtureOfExperts::normalizes, attribute("normalize_routing_weights").optional())
            .custom(readExpertActivation)
            .custom([](NodeReader& reader, MixtureOfExperts&) {
                for (const char* name : {"use_sparse_mixer", "swiglu_limit_after_activation"})
                    understandOnly(reader, name, {"0"});
                understandOnly(reader, "quant_type", {"int"});
                understandOnly(reader, "weights_prepacked", {"-1", "0"});
            });
    };
    bind("MoE", {})
        .inputs({"input", "router_probs", learnedPort("fc1_experts_weights"), learnedPort("fc1_experts_bias?"),
                 learnedPort("fc2_experts_weights"), learnedPort("fc2_experts_bias?"),
                 learnedPort("fc3_experts_weights?"), learnedPort("fc3_experts_bias?")})
        .dataOrder({"input", "router_probs", "fc1_experts_weights", "", "", "fc1_experts_bias", "fc2_experts_weights",
                    "", "", "fc2_experts_bias", "fc3_experts_weights", "", "", "fc3_experts_bias"});
    // The scales' shapes tell the size of a block, and `accuracy_level` only permits less precise arithmetic.
    bind("QMoE", {.bits = 4})
        .inputs({"input", "router_probs", learnedPort("fc1_experts_weights"), "fc1_scales",
                 learnedPort("fc1_experts_bias?"), learnedPort("fc2_experts_weights"), "fc2_scales",
                 learnedPort("fc2_experts_bias?"), learnedPort("fc3_experts_weights?"), "fc3_scales?",
                 learnedPort("fc3_experts_bias?"), "fc1_zero_points?", "fc2_zero_points?", "fc3_zero_points?"})
        .dataOrder({"input", "router_probs", "fc1_experts_weights", "fc1_scales", "fc1_zero_points", "fc1_experts_bias",
                    "fc2_experts_weights", "fc2_scales", "fc2_zero_points", "fc2_experts_bias", "fc3_experts_weights",
                    "fc3_scales", "fc3_zero_points", "fc3_experts_bias"})
        .field(&MixtureOfExperts::bits, attribute("expert_weight_bits").optional())
        .ignore({"block_size", "accuracy_level"});
}

void readRadix(NodeReader& reader, PackCodes& op) {
    if (const AttributeValue* bits = reader.attribute("bits")) {
        op.radix = std::int64_t{1} << std::clamp<std::int64_t>(toInteger(*bits), 0, 9);
        return;
    }
    op.radix = toInteger(detail::spellingAt(reader, attribute("radix")));
    op.groupSize = toInteger(detail::spellingAt(reader, attribute("group_size")));
}

void bindStandardPacking(Dialect& onnx) {
    onnx.bind<PackCodes>("Pack")
        .since(29)
        .readOnly()
        .custom(readRadix)
        .field(&PackCodes::axis, attribute("axis").optional())
        .field(&PackCodes::wordType, attribute("output_type").optional(), onnxTypeCodec());
    onnx.bind("Unpack", PackCodes{.unpacks = true})
        .since(29)
        .readOnly()
        .inputs({"X", "count"})
        .custom(readRadix)
        .field(&PackCodes::axis, attribute("axis").optional())
        .field(&PackCodes::count, input("count"));
    onnx.bind<DecodeBlocks>("DequantizePacked")
        .since(29)
        .inputs({"x"})
        .outputs({"y"})
        .field(&DecodeBlocks::format, attribute("format"))
        .field(&DecodeBlocks::shape, attribute("shape"))
        .field(&DecodeBlocks::dtype, attribute("output_dtype").optional(), onnxTypeCodec());
}

}  // namespace

void bindOnnxPackedWeights(Dialect& onnx) {
    bindStandardPacking(onnx);
    bindExperts(onnx);
    defineQuantized(onnx,
                    "GatherBlockQuantized(data, indices, scales, zero_points?; bits=4, block_size=128, gather_axis=0, "
                    "quantize_axis=1) -> output",
                    "Picks slices of a table that is quantized in blocks, and dequantizes them.",
                    lowerGatherBlockQuantized, 0);
    defineQuantized(onnx, "MatMulBnb4(A, B, absmax; K, N, block_size, quant_type, transB=1, training_mode) -> Y",
                    "Multiplies by a matrix of 4-bit floats or normal floats with a scale for each block.",
                    lowerBitsAndBytesProduct, 1);
    defineQuantized(onnx,
                    "QAttention(input, weight, bias, input_scale, weight_scale, mask_index?, input_zero_point?, "
                    "weight_zero_point?, past?; num_heads, scale=0, unidirectional=0, mask_filter_value=-10000, "
                    "do_rotary=0, past_present_share_buffer=0) -> output, present?",
                    "Projects quantized data to queries, keys and values by quantized weights, and applies attention.",
                    lowerQuantizedAttention);
    defineQuantized(
        onnx,
        "QEmbedLayerNormalization(input_ids, segment_ids?, word_embedding, position_embedding, segment_embedding?, "
        "gamma, beta, mask?, word_embedding_scale, position_embedding_scale, segment_embedding_scale?, gamma_scale, "
        "beta_scale, word_embedding_zero_point, position_embedding_zero_point, segment_embedding_zero_point?, "
        "gamma_zero_point, beta_zero_point; epsilon=1e-12) -> layernorm_out, mask_index_out?",
        "Adds up quantized embeddings of each token, its position and its segment, and normalizes the sum.",
        lowerQuantizedEmbedding);
    defineQuantized(
        onnx,
        "DynamicQuantizeLSTM(X, W, R, B?, sequence_lens?, initial_h?, initial_c?, P?, W_scale, W_zero_point, R_scale, "
        "R_zero_point; hidden_size, direction=forward, clip, input_forget=0) -> Y?, Y_h?, Y_c?",
        "Runs an LSTM with quantized weights, and quantizes its input and each state over their own ranges.",
        lowerDynamicLstm);
}

}  // namespace graphstep
