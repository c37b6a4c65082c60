#include "core/formats/tflite/versions.h"

namespace graphstep::tflite {
namespace {

// clang-format off
/// The newest version that LiteRT 2.4.1 runs, for the operators where that is not 1.
constexpr std::pair<std::string_view, int> newestVersions[] = {
    {"ABS", 5}, {"ADD", 6}, {"ARG_MAX", 3}, {"ARG_MIN", 3}, {"AVERAGE_POOL_2D", 3}, {"BATCH_MATMUL", 5},
    {"BATCH_TO_SPACE_ND", 4}, {"BIDIRECTIONAL_SEQUENCE_LSTM", 3}, {"BROADCAST_TO", 5}, {"CAST", 10},
    {"CONCATENATION", 7}, {"CONV_2D", 8}, {"COS", 2}, {"DEPTHWISE_CONV_2D", 7}, {"DEPTH_TO_SPACE", 2},
    {"DEQUANTIZE", 10}, {"DIV", 2}, {"DYNAMIC_UPDATE_SLICE", 6}, {"EMBEDDING_LOOKUP", 6}, {"EQUAL", 5}, {"EXP", 2},
    {"FAKE_QUANT", 2}, {"FILL", 5}, {"FLOOR_DIV", 3}, {"FLOOR_MOD", 2}, {"FULLY_CONNECTED", 17}, {"GATHER", 8},
    {"GATHER_ND", 6}, {"GELU", 3}, {"GREATER", 3}, {"GREATER_EQUAL", 3}, {"L2_NORMALIZATION", 2}, {"LEAKY_RELU", 2},
    {"LESS", 3}, {"LESS_EQUAL", 2}, {"LOG", 2}, {"LOGISTIC", 3}, {"LOG_SOFTMAX", 2}, {"LSTM", 4}, {"MAXIMUM", 4},
    {"MAX_POOL_2D", 3}, {"MEAN", 3}, {"MINIMUM", 4}, {"MIRROR_PAD", 3}, {"MUL", 8}, {"NOT_EQUAL", 4}, {"PACK", 5},
    {"PAD", 6}, {"PADV2", 6}, {"QUANTIZE", 6}, {"RANGE", 2}, {"REDUCE_MAX", 3}, {"REDUCE_MIN", 3},
    {"REDUCE_PROD", 2}, {"RELU", 3}, {"RELU6", 3}, {"RESIZE_BILINEAR", 4}, {"RESIZE_NEAREST_NEIGHBOR", 4},
    {"REVERSE_V2", 4}, {"RNN", 3}, {"RSQRT", 3}, {"SELECT", 4}, {"SELECT_V2", 2}, {"SIGN", 2}, {"SIN", 2},
    {"SLICE", 8}, {"SOFTMAX", 4}, {"SPACE_TO_BATCH_ND", 4}, {"SPACE_TO_DEPTH", 2}, {"SPLIT", 5}, {"SPLIT_V", 3},
    {"SQRT", 2}, {"SQUARED_DIFFERENCE", 2}, {"SQUEEZE", 2}, {"STRIDED_SLICE", 8}, {"SUB", 5}, {"SUM", 2},
    {"SVDF", 4}, {"TANH", 3}, {"TILE", 3}, {"TOPK_V2", 3}, {"TRANSPOSE", 9}, {"TRANSPOSE_CONV", 5},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", 4}, {"UNIDIRECTIONAL_SEQUENCE_RNN", 3}, {"UNPACK", 6}, {"WHERE", 2},
};
// clang-format on

/// By element type: the operators that took it only from some version on.
int firstVersionTaking(std::string_view type, DType dtype) {
    using Versions = std::map<std::string_view, int>;
    // clang-format off
    static const std::map<DType, Versions> table = {
        {DType::Int8, {{"ADD", 2}, {"AVERAGE_POOL_2D", 2}, {"BATCH_MATMUL", 2}, {"BROADCAST_TO", 3}, {"CAST", 3},
            {"CONCATENATION", 2}, {"CONV_2D", 3}, {"DEPTHWISE_CONV_2D", 3}, {"DEPTH_TO_SPACE", 2}, {"DEQUANTIZE", 2},
            {"FILL", 3}, {"FULLY_CONNECTED", 4}, {"GATHER", 2}, {"LOGISTIC", 2}, {"MAX_POOL_2D", 2}, {"MEAN", 2},
            {"MIRROR_PAD", 2}, {"MUL", 3}, {"PACK", 2}, {"PAD", 2}, {"PADV2", 2}, {"RELU", 2}, {"RELU6", 2},
            {"RESIZE_BILINEAR", 2}, {"RESIZE_NEAREST_NEIGHBOR", 2}, {"REVERSE_V2", 3}, {"SLICE", 2}, {"SOFTMAX", 2},
            {"SPACE_TO_DEPTH", 2}, {"SPLIT", 2}, {"SPLIT_V", 2}, {"STRIDED_SLICE", 2}, {"SUB", 2}, {"TANH", 2},
            {"TILE", 3}, {"TRANSPOSE", 2}, {"TRANSPOSE_CONV", 2}, {"UNPACK", 2}}},
        {DType::UInt8, {{"UNPACK", 2}}},
        {DType::Int16, {{"DEQUANTIZE", 3}, {"QUANTIZE", 2}, {"TRANSPOSE", 5}}},
        {DType::UInt16, {{"CAST", 4}}},
        {DType::Int32, {{"ABS", 5}, {"SIGN", 2}, {"SPLIT", 3}}},
        {DType::UInt32, {{"CAST", 2}}},
        {DType::Int64, {{"ADD", 4}, {"MUL", 5}, {"RANGE", 2}, {"SUB", 4}}},
        {DType::Bool, {{"FILL", 2}, {"GATHER", 3}, {"GATHER_ND", 5}, {"REVERSE_V2", 2}, {"STRIDED_SLICE", 3},
            {"TRANSPOSE", 3}, {"UNPACK", 3}}},
        {DType::String, {{"SLICE", 3}, {"SQUEEZE", 2}, {"STRIDED_SLICE", 5}}},
        {DType::Float16, {{"CAST", 5}, {"DEQUANTIZE", 3}}},
        {DType::BFloat16, {{"CAST", 7}}},
        {DType::Float32, {{"FLOOR_DIV", 2}}},
        {DType::Float64, {{"CAST", 5}}},
    };
    // clang-format on
    const auto versions = table.find(dtype);
    return versions != table.end() && versions->second.contains(type) ? versions->second.at(type) : 1;
}

int firstVersionWithRank(std::string_view type, int rank, bool broadcasts) {
    if (type == "SPACE_TO_BATCH_ND" || type == "BATCH_TO_SPACE_ND") return rank == 4 ? 1 : 3;
    if (rank <= 4) return 1;
    if (type == "TRANSPOSE") return rank > 5 ? 6 : 4;
    if (type == "SLICE") return 5;
    if (type == "PAD" || type == "PADV2" || type == "STRIDED_SLICE") return 4;
    if (broadcasts && (type == "SUB" || type == "MAXIMUM" || type == "MINIMUM")) return 3;
    return broadcasts && type == "DIV" ? 2 : 1;
}

int firstVersionWithOptions(const Source& source, const std::vector<Fact>& inputs) {
    const std::string& type = source.type;
    const auto isSet = [&](const char* name, std::int64_t usual = 0) {
        const AttributeValue* value = source.find(name);
        return value && (std::holds_alternative<bool>(*value) ? toBool(*value) : toInteger(*value) != usual);
    };
    if (type == "BROADCAST_TO") return 2;
    if (type == "CONV_2D")
        return inputs[0].rank() == 4 && inputs[1].rank() == 4 && inputs[0].shape->back() != inputs[1].shape->back() ? 6
                                                                                                                    : 1;
    if (type == "DEPTHWISE_CONV_2D") return isSet("dilation_h_factor", 1) || isSet("dilation_w_factor", 1) ? 2 : 1;
    if (type == "FULLY_CONNECTED") return inputs.size() == 2 ? 6 : isSet("keep_num_dims") ? 5 : 1;
    if (type == "GATHER") return isSet("batch_dims") ? 5 : 1;
    if (type == "FAKE_QUANT") return isSet("narrow_range") ? 2 : 1;
    if (type == "STRIDED_SLICE") return isSet("offset") ? 8 : isSet("ellipsis_mask") || isSet("new_axis_mask") ? 6 : 1;
    if (type == "RESIZE_BILINEAR") return isSet("half_pixel_centers") ? 3 : 1;
    if (type == "RESIZE_NEAREST_NEIGHBOR") return isSet("half_pixel_centers") || isSet("align_corners") ? 3 : 1;
    if (type == "WHERE") return inputs[0].dtype == DType::Bool ? 1 : 2;
    if (type != "TRANSPOSE_CONV") return 1;
    const AttributeValue* activation = source.find("fused_activation_function");
    return activation && textOf(*activation) != "NONE" ? 4 : inputs.size() == 4 ? 3 : 1;
}

}  // namespace

int firstVersionFor(const Source& source, const std::vector<Fact>& inputs, const Fact& result,
                    bool hasScalesAlongAxis) {
    const bool broadcasts = inputs.size() == 2 && inputs[0].shape != inputs[1].shape;
    const bool converts = source.type == "CAST" || source.type == "DEQUANTIZE";
    return std::max({firstVersionTaking(source.type, result.dtype),
                     converts ? firstVersionTaking(source.type, inputs.at(0).dtype) : 1,
                     firstVersionWithRank(source.type, result.rank().value_or(0), broadcasts),
                     firstVersionWithOptions(source, inputs),
                     !hasScalesAlongAxis           ? 1
                     : source.type == "DEQUANTIZE" ? 5
                     : source.type == "QUANTIZE"   ? 3
                                                   : 1});
}

void limitToKnownVersions(Dialect& tflite) {
    for (const auto& row : tflite.bindings()) {
        const auto* found = std::ranges::find(newestVersions, row->type, &std::pair<std::string_view, int>::first);
        const int newest = found == std::end(newestVersions) ? 1 : found->second;
        // Not `until`, which would also leave out a node that states no version.
        row->applies = [newest, applies = std::move(row->applies)](NodeReader& reader) {
            return reader.node().source->version <= newest && (!applies || applies(reader));
        };
    }
}

}  // namespace graphstep::tflite
