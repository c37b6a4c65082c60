#include "core/formats/tflite/schema.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>

namespace graphstep::tflite {
namespace {

/// In the order of their codes.
constexpr std::string_view builtinNames =
    "ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE EMBEDDING_LOOKUP FLOOR "
    "FULLY_CONNECTED HASHTABLE_LOOKUP L2_NORMALIZATION L2_POOL_2D LOCAL_RESPONSE_NORMALIZATION LOGISTIC "
    "LSH_PROJECTION LSTM MAX_POOL_2D MUL RELU RELU_N1_TO_1 RELU6 RESHAPE RESIZE_BILINEAR RNN SOFTMAX SPACE_TO_DEPTH "
    "SVDF TANH CONCAT_EMBEDDINGS SKIP_GRAM CALL CUSTOM EMBEDDING_LOOKUP_SPARSE PAD UNIDIRECTIONAL_SEQUENCE_RNN GATHER "
    "BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND TRANSPOSE MEAN SUB DIV SQUEEZE UNIDIRECTIONAL_SEQUENCE_LSTM STRIDED_SLICE "
    "BIDIRECTIONAL_SEQUENCE_RNN EXP TOPK_V2 SPLIT LOG_SOFTMAX DELEGATE BIDIRECTIONAL_SEQUENCE_LSTM CAST PRELU MAXIMUM "
    "ARG_MAX MINIMUM LESS NEG PADV2 GREATER GREATER_EQUAL LESS_EQUAL SELECT SLICE SIN TRANSPOSE_CONV SPARSE_TO_DENSE "
    "TILE EXPAND_DIMS EQUAL NOT_EQUAL LOG SUM SQRT RSQRT SHAPE POW ARG_MIN FAKE_QUANT REDUCE_PROD REDUCE_MAX PACK "
    "LOGICAL_OR ONE_HOT LOGICAL_AND LOGICAL_NOT UNPACK REDUCE_MIN FLOOR_DIV REDUCE_ANY SQUARE ZEROS_LIKE FILL "
    "FLOOR_MOD RANGE RESIZE_NEAREST_NEIGHBOR LEAKY_RELU SQUARED_DIFFERENCE MIRROR_PAD ABS SPLIT_V UNIQUE CEIL "
    "REVERSE_V2 ADD_N GATHER_ND COS WHERE RANK ELU REVERSE_SEQUENCE MATRIX_DIAG QUANTIZE MATRIX_SET_DIAG ROUND "
    "HARD_SWISH IF WHILE NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 SCATTER_ND SELECT_V2 DENSIFY SEGMENT_SUM "
    "BATCH_MATMUL PLACEHOLDER_FOR_GREATER_OP_CODES CUMSUM CALL_ONCE BROADCAST_TO RFFT2D CONV_3D IMAG REAL COMPLEX_ABS "
    "HASHTABLE HASHTABLE_FIND HASHTABLE_IMPORT HASHTABLE_SIZE REDUCE_ALL CONV_3D_TRANSPOSE VAR_HANDLE READ_VARIABLE "
    "ASSIGN_VARIABLE BROADCAST_ARGS RANDOM_STANDARD_NORMAL BUCKETIZE RANDOM_UNIFORM MULTINOMIAL GELU "
    "DYNAMIC_UPDATE_SLICE RELU_0_TO_1 UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_SUM ATAN2 "
    "UNSORTED_SEGMENT_MIN SIGN BITCAST BITWISE_XOR RIGHT_SHIFT STABLEHLO_LOGISTIC STABLEHLO_ADD STABLEHLO_DIVIDE "
    "STABLEHLO_MULTIPLY STABLEHLO_MAXIMUM STABLEHLO_RESHAPE STABLEHLO_CLAMP STABLEHLO_CONCATENATE "
    "STABLEHLO_BROADCAST_IN_DIM STABLEHLO_CONVOLUTION STABLEHLO_SLICE STABLEHLO_CUSTOM_CALL STABLEHLO_REDUCE "
    "STABLEHLO_ABS STABLEHLO_AND STABLEHLO_COSINE STABLEHLO_EXPONENTIAL STABLEHLO_FLOOR STABLEHLO_LOG "
    "STABLEHLO_MINIMUM STABLEHLO_NEGATE STABLEHLO_OR STABLEHLO_POWER STABLEHLO_REMAINDER STABLEHLO_RSQRT "
    "STABLEHLO_SELECT STABLEHLO_SUBTRACT STABLEHLO_TANH STABLEHLO_SCATTER STABLEHLO_COMPARE STABLEHLO_CONVERT "
    "STABLEHLO_DYNAMIC_SLICE STABLEHLO_DYNAMIC_UPDATE_SLICE STABLEHLO_PAD STABLEHLO_IOTA STABLEHLO_DOT_GENERAL "
    "STABLEHLO_REDUCE_WINDOW STABLEHLO_SORT STABLEHLO_WHILE STABLEHLO_GATHER STABLEHLO_TRANSPOSE DILATE "
    "STABLEHLO_RNG_BIT_GENERATOR REDUCE_WINDOW STABLEHLO_COMPOSITE STABLEHLO_SHIFT_LEFT STABLEHLO_CBRT STABLEHLO_CASE ";

constexpr std::string_view unnamedBuiltin = "BUILTIN_";

/// In the order of their codes.
constexpr DType typesByCode[] = {
    DType::Float32,  DType::Float16, DType::Int32,     DType::UInt8,        DType::Int64,     DType::String,
    DType::Bool,     DType::Int16,   DType::Complex64, DType::Int8,         DType::Float64,   DType::Complex128,
    DType::UInt64,   DType::Unknown, DType::Unknown,   DType::UInt32,       DType::UInt16,    DType::Int4,
    DType::BFloat16, DType::Int2,    DType::UInt4,     DType::Float8E4M3FN, DType::Float8E5M2};

/// The operators that share an options table, and its fields in order. A field is `name`, an int32, or `name:kind`,
/// and may end in `=default`. The kinds are in fieldNamed(); PADDING, FUSED and ASYMMETRIC stand for common fields.
struct OptionsSpelling {
    int kind;
    std::string_view operators;
    std::string_view fields;
};

constexpr OptionsSpelling firstOptions[] = {
    {1, "CONV_2D", "PADDING stride_w stride_h FUSED dilation_w_factor=1 dilation_h_factor=1 quantized_bias_type:type"},
    {2, "DEPTHWISE_CONV_2D",
     "PADDING stride_w stride_h depth_multiplier FUSED dilation_w_factor=1 dilation_h_factor=1"},
    {3, "CONCAT_EMBEDDINGS", "num_channels num_columns_per_channel:ints embedding_dim_per_channel:ints"},
    {4, "LSH_PROJECTION", "type:UNKNOWN|SPARSE|DENSE"},
    {5, "AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D", "PADDING stride_w stride_h filter_width filter_height FUSED"},
    {6, "SVDF", "rank FUSED ASYMMETRIC"},
    {7, "RNN", "FUSED ASYMMETRIC"},
    {8, "FULLY_CONNECTED",
     "FUSED weights_format:DEFAULT|SHUFFLED4x16INT8 keep_num_dims:flag ASYMMETRIC quantized_bias_type:type "
     "quant_spec:bytes"},
    {9, "SOFTMAX", "beta:real"},
    {10, "CONCATENATION", "axis FUSED"},
    {11, "ADD", "FUSED pot_scale_int16:flag=1"},
    {12, "L2_NORMALIZATION", "FUSED"},
    {13, "LOCAL_RESPONSE_NORMALIZATION", "radius bias:real alpha:real beta:real"},
    {14, "LSTM", "FUSED cell_clip:real proj_clip:real kernel_type:FULL|BASIC ASYMMETRIC"},
    {15, "RESIZE_BILINEAR", "new_height:unused new_width:unused align_corners:flag half_pixel_centers:flag"},
    {16, "CALL", "subgraph:graph"},
    {17, "RESHAPE", "new_shape:ints"},
    {18, "SKIP_GRAM", "ngram_size max_skip_size include_all_ngrams:flag"},
    {19, "SPACE_TO_DEPTH", "block_size"},
    {20, "EMBEDDING_LOOKUP_SPARSE", "combiner:SUM|MEAN|SQRTN"},
    {21, "MUL", "FUSED"},
    {23, "GATHER", "axis batch_dims"},
    {27, "MEAN SUM REDUCE_PROD REDUCE_MAX REDUCE_MIN REDUCE_ANY REDUCE_ALL", "keep_dims:flag"},
    {28, "SUB", "FUSED pot_scale_int16:flag=1"},
    {29, "DIV", "FUSED"},
    {30, "SQUEEZE", "squeeze_dims:ints"},
    {31, "UNIDIRECTIONAL_SEQUENCE_RNN", "time_major:flag FUSED ASYMMETRIC"},
    {32, "STRIDED_SLICE", "begin_mask end_mask ellipsis_mask new_axis_mask shrink_axis_mask offset:flag"},
    {35, "SPLIT", "num_splits"},
    {37, "CAST", "in_data_type:type out_data_type:type"},
    {40, "ARG_MAX", "output_type:type"},
    {49, "TRANSPOSE_CONV", "PADDING stride_w stride_h FUSED quantized_bias_type:type"},
    {50, "SPARSE_TO_DENSE", "validate_indices:flag"},
    {55, "SHAPE", "out_type:type"},
    {57, "ARG_MIN", "output_type:type"},
    {58, "FAKE_QUANT", "min:real max:real num_bits narrow_range:flag"},
    {59, "PACK", "values_count axis"},
    {61, "ONE_HOT", "axis"},
    {64, "UNPACK", "num axis"},
    {69, "BIDIRECTIONAL_SEQUENCE_LSTM",
     "FUSED cell_clip:real proj_clip:real merge_outputs:flag time_major:flag=1 ASYMMETRIC"},
    {70, "BIDIRECTIONAL_SEQUENCE_RNN", "time_major:flag FUSED merge_outputs:flag ASYMMETRIC"},
    {71, "UNIDIRECTIONAL_SEQUENCE_LSTM",
     "FUSED cell_clip:real proj_clip:real time_major:flag ASYMMETRIC diagonal_recurrent_tensors:flag"},
    {74, "RESIZE_NEAREST_NEIGHBOR", "align_corners:flag half_pixel_centers:flag"},
    {75, "LEAKY_RELU", "alpha:real"},
    {77, "MIRROR_PAD", "mode:REFLECT|SYMMETRIC"},
    {79, "SPLIT_V", "num_splits"},
    {80, "UNIQUE", "idx_out_type:type=2"},
    {87, "REVERSE_SEQUENCE", "seq_dim batch_dim"},
    {92, "IF", "then_subgraph:graph else_subgraph:graph"},
    {93, "WHILE", "cond_subgraph:graph body_subgraph:graph"},
    {94, "DEPTH_TO_SPACE", "block_size"},
    {101, "BATCH_MATMUL", "adj_x:flag adj_y:flag ASYMMETRIC"},
    {102, "CUMSUM", "exclusive:flag reverse:flag"},
    {103, "CALL_ONCE", "init_subgraph:graph"},
    {106, "CONV_3D CONV_3D_TRANSPOSE",
     "PADDING stride_d stride_w stride_h FUSED dilation_d_factor=1 dilation_w_factor=1 dilation_h_factor=1"},
    {107, "HASHTABLE", "table_id key_dtype:type value_dtype:type"},
    {111, "VAR_HANDLE", "container:text shared_name:text"},
    {114, "RANDOM_UNIFORM RANDOM_STANDARD_NORMAL MULTINOMIAL", "seed:long seed2:long"},
    {115, "BUCKETIZE", "boundaries:reals"},
    {116, "GELU", "approximate:flag"},
};

constexpr OptionsSpelling secondOptions[] = {
    {1, "STABLEHLO_CONCATENATE", "dimension:long"},
    {2, "STABLEHLO_BROADCAST_IN_DIM", "broadcast_dimensions:longs"},
    {3, "STABLEHLO_SLICE", "start_indices:longs limit_indices:longs strides:longs"},
    {4, "STABLEHLO_CONVOLUTION",
     "window_strides:longs padding:longs lhs_dilation:longs rhs_dilation:longs window_reversal:bytes "
     "input_batch_dimension:long input_feature_dimension:long input_spatial_dimensions:longs "
     "kernel_input_feature_dimension:long kernel_output_feature_dimension:long kernel_spatial_dimensions:longs "
     "output_batch_dimension:long output_feature_dimension:long output_spatial_dimensions:longs "
     "feature_group_count:long batch_group_count:long precision_config:ints"},
    {5, "STABLEHLO_CUSTOM_CALL",
     "call_target_name:text has_side_effect:flag backend_config:text api_version called_computation:graphs "
     "custom_attributes:bytes"},
    {6, "STABLEHLO_REDUCE", "dimensions:longs body_subgraph:graph"},
    {7, "STABLEHLO_SCATTER",
     "indices_are_sorted:flag update_window_dims:longs inserted_window_dims:longs scatter_dims_to_operand_dims:longs "
     "index_vector_dim:long unique_indices:flag update_computation_subgraph:graph"},
    {8, "STABLEHLO_COMPARE", "comparison_direction compare_type"},
    {9, "STABLEHLO_DYNAMIC_SLICE", "slice_sizes:longs"},
    {10, "STABLEHLO_PAD", "edge_padding_low:longs edge_padding_high:longs interior_padding:longs"},
    {11, "STABLEHLO_IOTA", "iota_dimension:long"},
    {12, "STABLEHLO_DOT_GENERAL",
     "lhs_batching_dimensions:longs rhs_batching_dimensions:longs lhs_contracting_dimensions:longs "
     "rhs_contracting_dimensions:longs precision_config:ints"},
    {13, "STABLEHLO_REDUCE_WINDOW",
     "window_dimensions:longs window_strides:longs base_dilations:longs window_dilations:longs padding:longs "
     "body_subgraph:graph"},
    {14, "STABLEHLO_SORT", "dimension:long is_stable:flag comparator_subgraph:graph"},
    {15, "STABLEHLO_WHILE", "cond_subgraph:graph body_subgraph:graph"},
    {16, "STABLEHLO_GATHER",
     "offset_dims:longs collapsed_slice_dims:longs start_index_map:longs index_vector_dim:long slice_sizes:longs "
     "indices_are_sorted:flag"},
    {17, "STABLEHLO_TRANSPOSE", "permutation:longs"},
    {19, "STABLEHLO_RNG_BIT_GENERATOR", "algorithm:DEFAULT|PHILOX|THREEFRY"},
    {20, "REDUCE_WINDOW", "reduce_function"},
    {21, "STABLEHLO_COMPOSITE",
     "name:text decomposition_subgraph:graph composite_attributes:bytes composite_attributes_format:FLEXBUFFERS| "
     "version"},
    {23, "STABLEHLO_CASE", "branch_subgraph:graphs"},
};

std::vector<std::string> piecesOf(std::string_view text, char separator) {
    std::vector<std::string> pieces;
    while (!text.empty()) {
        const std::size_t end = std::min(text.find(separator), text.size());
        pieces.emplace_back(text.substr(0, end));
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return pieces;
}

OptionField fieldNamed(const std::string& spelling) {
    using enum OptionField::Kind;
    if (spelling == "PADDING") return fieldNamed("padding:SAME|VALID");
    if (spelling == "FUSED") return fieldNamed("fused_activation_function:NONE|RELU|RELU_N1_TO_1|RELU6|TANH|SIGN_BIT");
    if (spelling == "ASYMMETRIC") return fieldNamed("asymmetric_quantize_inputs:flag");
    static const std::map<std::string, std::pair<OptionField::Kind, DType>> kinds{
        {"", {Integer, DType::Int32}},       {"long", {Integer, DType::Int64}},   {"flag", {Integer, DType::Bool}},
        {"real", {Real, DType::Float32}},    {"type", {Type, DType::Int8}},       {"text", {Text, DType::Unknown}},
        {"ints", {List, DType::Int32}},      {"longs", {List, DType::Int64}},     {"reals", {List, DType::Float32}},
        {"bytes", {Bytes, DType::UInt8}},    {"graph", {Subgraph, DType::Int32}}, {"graphs", {Subgraphs, DType::Int32}},
        {"unused", {Unused, DType::Unknown}}};
    const auto withDefault = piecesOf(spelling, '=');
    auto named = piecesOf(withDefault[0], ':');
    named.resize(2);
    if (named[1].find('|') != std::string::npos) return {named[0], Choice, DType::Int8, 0, piecesOf(named[1], '|')};
    const auto& [kind, type] = kinds.at(named[1]);
    return {named[0], kind, type, withDefault.size() > 1 ? std::stoi(withDefault[1]) : 0};
}

const std::vector<std::string>& builtinsByCode() {
    static const std::vector<std::string> all = piecesOf(builtinNames, ' ');
    return all;
}

}  // namespace

std::string builtinName(std::int64_t code) {
    const bool named = code >= 0 && code < std::ssize(builtinsByCode());
    return named ? builtinsByCode()[code] : fmt::format("{}{}", unnamedBuiltin, code);
}

std::optional<std::int64_t> builtinCode(std::string_view name) {
    std::int64_t code = std::ranges::find(builtinsByCode(), name) - builtinsByCode().begin();
    if (name.starts_with(unnamedBuiltin))
        std::from_chars(name.data() + unnamedBuiltin.size(), name.data() + name.size(), code);
    return code != customCode && builtinName(code) == name ? std::optional(code) : std::nullopt;
}

DType dtypeOfCode(std::int64_t code) {
    return code >= 0 && code < std::ssize(typesByCode) ? typesByCode[code] : DType::Unknown;
}

std::optional<std::int64_t> codeOfDType(DType dtype) {
    const auto* found = std::ranges::find(typesByCode, dtype);
    if (dtype == DType::Unknown || found == std::end(typesByCode)) return std::nullopt;
    return found - typesByCode;
}

const OptionsTable* optionsTableOf(std::string_view type) {
    static const auto byType = [] {
        std::map<std::string, OptionsTable, std::less<>> tables;
        const auto add = [&](const OptionsSpelling& spelling, bool inSecondUnion) {
            OptionsTable table{spelling.kind, inSecondUnion};
            for (const std::string& field : piecesOf(spelling.fields, ' ')) table.fields.push_back(fieldNamed(field));
            for (const std::string& name : piecesOf(spelling.operators, ' ')) tables[name] = table;
        };
        for (const OptionsSpelling& spelling : firstOptions) add(spelling, false);
        for (const OptionsSpelling& spelling : secondOptions) add(spelling, true);
        return tables;
    }();
    const auto found = byType.find(type);
    return found == byType.end() ? nullptr : &found->second;
}

}  // namespace graphstep::tflite
