// What each ONNX operator allows. A line has four parts, each a list of words:
//
//   operators   Gelu@20                 It exists from opset 20. Any word may have such a tag; "@1-9" is a range.
//   types       T=float,int8@14         Defines a letter as a set of element types.
//   ports       T T? int64/1 > T        Inputs, then outputs. Ports with one letter share an element type.
//                                       "?" is optional, "*" is all the remaining ports, and "/1" is a rank.
//               T > T | @11 T T? > T    The ports change at opset 11.
//   attributes  axis mode:s@11=DCR,CRD  An integer unless a kind follows: f, s, is, fs, ss, t(ensor), g(raph), any.
//                                       WINDOW and RECURRENT are shared lists, and "..." allows any others.
//
// The rows check required attributes and most enumerations, so values are listed only where a row takes more spellings
// than runtimes do. Where ONNX Runtime accepts more than the standard, the table does too. Element types are as in
// opset 6 for the opsets before it.

#include "core/formats/onnx/validity/constraints.h"

namespace graphstep::onnx {
namespace {

// clang-format off
constexpr ConstraintLine standardLines[] = {
    // Functions of one element
    {"Abs Sign@9", "T=number13", "T > T"},
    {"Neg", "T=float13,signed", "T > T"},
    {"Relu", "T=float13,signed@14", "T > T"},
    {"Erf@9", "T=float13,integer@9-12", "T > T"},
    {"Ceil Floor Exp Log Reciprocal Sigmoid Sqrt Tanh Expm1@29 Log1p@29", "T=float13", "T > T"},
    {"Sin@7 Cos@7 Tan@7 Asin@7 Acos@7 Atan@7 Sinh@9 Cosh@9 Asinh@9 Acosh@9 Atanh@9 Round@11 Softplus Softsign "
     "HardSwish@14 Mish@18", "T=float22", "T > T"},
    {"Elu ThresholdedRelu", "T=float22", "T > T", "alpha:f"},
    {"LeakyRelu", "T=float,bfloat16@16", "T > T", "alpha:f"},
    {"Celu@12", "T=float32,real@28", "T > T", "alpha:f"},
    {"Swish@24", "T=real", "T > T", "alpha:f"},
    {"HardSigmoid", "T=float22", "T > T", "alpha:f beta:f"},
    {"Affine@1-9 ScaledTanh@1-9", "T=float", "T > T", "alpha:f beta:f"},
    {"ParametricSoftplus@1-9", "T=float", "T > T", "alpha:f beta:f"},
    {"Scale@1-9", "T=float", "T > T", "scale:f"},
    {"ImageScaler@1-9", "T=float", "T > T", "scale:f bias:fs"},
    {"Crop@1-9", "T=float", "T > T", "border:is scale:is"},
    {"DynamicSlice@1-9", "T=plain I=index", "T I I I? > T"},
    {"Selu", "T=float22", "T > T", "alpha:f gamma:f"},
    {"Gelu@20", "T=real", "T > T", "approximate:s=none,tanh"},
    {"Shrink@9", "T=number", "T > T", "bias:f lambd:f"},
    {"Clip", "T=float13,integer@12", "T > T | @11 T T? T? > T", "min:f@1-10 max:f@1-10"},
    {"Not", "", "bool > bool"},
    {"BitwiseNot@18", "T=integer", "T > T"},
    {"IsNaN@9", "T=float13,float8@20", "T > bool"},
    {"IsInf@10", "T=float32,float64,real@20,float8@20", "T > bool", "detect_negative detect_positive"},
    {"Cast", "T=castable U=T", "T > U", "to:s@1-5 to@6 saturate@19 round_mode:s@24"},
    {"CastLike@15", "T=castable U=T", "T U > U", "saturate@19 round_mode:s@24"},
    {"BitCast@26", "T=number13,bool,complex,narrow U=T", "T > U", "to"},
    {"Identity", "T=storable", "T > T"},
    {"Dropout", "T=float13,float8@22 R=float22,float8@22", "T > T T? | @10 T > T bool? | @12 T R? bool? > T bool?",
     "ratio:f@1-11 is_test@1-6 seed@12"},

    // Functions of several elements
    {"Add Sub Mul Div", "T=arithmetic,integer@14", "T T > T", "axis@1-6 broadcast@1-6"},
    {"Pow", "T=float13,index@12 E=number,bfloat16@15", "T T > T | @12 T E > T", "axis@1-6 broadcast@1-6"},
    {"Mod@10", "T=number13", "T T > T", "fmod"},
    {"And Or Xor", "", "bool bool > bool", "axis@1-6 broadcast@1-6"},
    {"Equal", "T=bool,index,number13@11,string@19", "T T > bool", "axis@1-6 broadcast@1-6"},
    {"Less Greater", "T=float13,integer@9", "T T > bool", "axis@1-6 broadcast@1-6"},
    {"LessOrEqual@12 GreaterOrEqual@12", "T=number,bfloat16@16", "T T > bool"},
    {"BitwiseAnd@18 BitwiseOr@18 BitwiseXor@18", "T=integer", "T T > T"},
    {"BitShift@11", "T=unsigned,signed@28", "T T > T", "direction:s=LEFT,RIGHT"},
    {"PRelu", "T=float,wide@9,bfloat16@16", "T T > T"},
    {"Sum Mean", "T=float13", "T T* > T"},
    {"Min Max", "T=float13,integer@12", "T T* > T"},
    {"Where@9", "T=plain,bfloat16@16", "bool T T > T"},
    {"SwiGLU@28", "T=real", "T T > T", "alpha:f"},
    {"GeGLU@29", "T=real", "T T > T", "approximate:s=none,tanh"},

    // Reductions
    {"ReduceSum", "T=arithmetic", "T > T | @13 T int64/1? > T", "keepdims axes:is@1-12 noop_with_empty_axes@13"},
    {"ReduceMean ReduceProd ReduceL1 ReduceL2 ReduceSumSquare", "T=arithmetic", "T > T | @18 T int64/1? > T",
     "keepdims axes:is@1-17 noop_with_empty_axes@18"},
    {"ReduceLogSum ReduceLogSumExp", "T=float13,wide@1-27", "T > T | @18 T int64/1? > T",
     "keepdims axes:is@1-17 noop_with_empty_axes@18"},
    {"ReduceMin ReduceMax", "T=arithmetic,byte@12,bool@20", "T > T | @18 T int64/1? > T",
     "keepdims axes:is@1-17 noop_with_empty_axes@18"},
    {"ArgMin ArgMax", "", "number13 > int64", "axis keepdims select_last_index@12"},
    {"LogCumSumExp@29", "T=real", "T > T", "axis"},
    {"CumSum@11 CumProd@26", "T=wide,float32,float64,real@14", "T index > T", "exclusive reverse"},
    {"Det@11", "T=float22", "T > T"},

    // Reshaping, cutting and joining
    {"Reshape", "T=storable", "T > T | @5 T int64/1 > T", "shape:is@1-4 allowzero@14"},
    {"Flatten", "T=float,movable@9", "T > T", "axis"},
    {"Squeeze", "T=movable", "T > T | @13 T int64/1? > T", "axes:is@1-12"},
    {"Unsqueeze", "T=movable", "T > T | @13 T int64 > T", "axes:is@1-12"},
    {"Transpose", "T=movable", "T > T", "perm:is"},
    {"SpaceToDepth", "T=plain13", "T > T", "blocksize mode:s@28=DCR,CRD"},
    {"DepthToSpace", "T=plain13", "T > T", "blocksize mode:s@11=DCR,CRD"},
    {"Col2Im@18", "T=plain13", "T int64 int64 > T", "strides:is pads:is dilations:is"},
    {"Concat", "T=plain13", "T T* > T", "axis"},
    {"Split", "T=plain13", "T any? > T* | @2 T > T* | @13 T int64/1? > T*", "axis split:is@1-12 num_outputs@18"},
    {"Slice", "T=plain13 I=index", "T > T | @10 T I/1 I/1 I/1? I/1? > T", "starts:is@1-9 ends:is@1-9 axes:is@1-9"},
    {"CenterCropPad@18", "T=plain13", "T index > T", "axes:is"},
    {"Expand@8", "T=plain13", "T int64 > T"},
    {"Tile", "T=plain13", "T any any > T | @6 T int64/1 > T"},
    {"Pad", "T=float,integer@11,movable@13", "T > T | @11 T int64/1 T? > T | @18 T int64/1 T? index? > T",
     "mode:s=constant,reflect,edge,wrap paddings:is@1-1 pads:is@2-10 value:f@1-10"},
    {"Trilu@14", "T=plain13", "T int64? > T", "upper"},

    // Making tensors
    {"Constant", "", "> any", "..."},
    {"ConstantOfShape@9", "T=number,bool,bfloat16@20,float8@20,narrow", "int64/1 > T", "value:t"},
    {"Shape", "", "storable > int64", "start@15 end@15"},
    {"Size", "", "storable > int64"},
    {"Range@11", "T=float32,float64,int16,index,real@27", "T T T > T", "stash_type@27"},
    {"OneHot@9", "T=plain,bfloat16@28", "number number T > T", "axis"},
    {"EyeLike@9", "T=number,bool,bfloat16@22 U=T", "T > U", "k dtype"},
    {"RandomNormal", "", "> float22", "shape:is dtype seed:f mean:f scale:f"},
    {"RandomUniform", "", "> float22", "shape:is dtype seed:f low:f high:f"},
    {"RandomNormalLike", "T=plain,bfloat16@22", "T > float22", "dtype seed:f mean:f scale:f"},
    {"RandomUniformLike", "T=plain,bfloat16@22", "T > float22", "dtype seed:f low:f high:f"},
    {"Bernoulli@15", "T=number13,bool", "float22 > T", "dtype seed:f"},
    {"Multinomial@7", "", "float22 > index", "dtype seed:f sample_size"},

    // Indexing and selecting
    {"Gather GatherElements@11", "T=plain13", "T index > T", "axis"},
    {"GatherND@11", "T=plain13 I=int64,int32@29", "T I > T", "batch_dims@12"},
    {"Scatter@9-10", "T=plain", "T index T > T", "axis"},
    {"ScatterElements@11", "T=plain13", "T index T > T", "axis reduction:s@16"},
    {"ScatterND@11", "T=plain13 I=int64,int32@29", "T I T > T", "reduction:s@16"},
    {"TensorScatter@24", "T=plain13,float8,nibble,float4_e2m1fn,float8_e8m0fnu", "T T int64? > T", "axis mode:s"},
    {"ReverseSequence@10", "T=plain,bfloat16@28", "T int64 > T", "batch_axis=0,1 time_axis=0,1"},
    {"NonZero@9", "", "plain13 > int64"},
    {"Compress@9", "T=plain,bfloat16@28", "T bool > T", "axis"},
    {"Unique@11", "T=plain,bfloat16@28", "T > T int64? int64? int64?", "axis sorted"},
    {"TopK", "T=float,integer@11,bfloat16@24", "T > T int64 | @10 T int64/1 > T int64",
     "axis k@1-9 largest@11 sorted@11"},
    {"NonMaxSuppression@10", "", "float32 float32 int64? float32? float32? > int64", "center_point_box"},

    // Windows and sampling
    {"Conv", "T=float22", "T T T? > T", "WINDOW dilations:is group"},
    {"ConvTranspose", "T=float22", "T T T? > T", "WINDOW dilations:is group output_padding:is output_shape:is"},
    {"DeformConv@19", "T=float22", "T T T T? T? > T",
     "kernel_shape:is strides:is pads:is dilations:is group offset_group"},
    {"MaxPool", "T=float22,byte@12", "T > T | @8 T > T int64?", "WINDOW storage_order@8 dilations:is@10 ceil_mode@10"},
    {"AveragePool", "T=float22", "T > T", "WINDOW count_include_pad@7 ceil_mode@10 dilations:is@19"},
    {"LpPool", "T=float22", "T > T", "WINDOW p:f@1-1 p@2 ceil_mode@18 dilations:is@18"},
    {"GlobalMaxPool GlobalAveragePool", "T=float22", "T > T"},
    {"GlobalLpPool", "T=float22", "T > T", "p:f@1-1 p@2"},
    {"MaxUnpool@9", "T=float22", "T int64 int64? > T", "kernel_shape:is strides:is pads:is"},
    {"Upsample@1-9", "T=plain", "T > T | @9 T float32 > T",
     "mode:s=nearest,linear,cubic,bilinear@1-6 height_scale:f@1-6 width_scale:f@1-6 scales:fs@7-8"},
    {"Resize@10", "T=plain13", "T float32 > T | @11 T float float32 int64? > T | @13 T float? float32? int64? > T",
     "mode:s=nearest,linear,cubic nearest_mode:s@11=round_prefer_floor,round_prefer_ceil,floor,ceil "
     "coordinate_transformation_mode:s@11=half_pixel,half_pixel_symmetric,pytorch_half_pixel,align_corners,asymmetric,"
     "tf_half_pixel_for_nn,tf_crop_and_resize cubic_coeff_a:f@11 "
     "exclude_outside@11 extrapolation_value:f@11 antialias@18 axes:is@18 keep_aspect_ratio_policy:s@18"},
    {"GridSample@16", "T=plain,bfloat16@22", "T float22 > T",
     "align_corners padding_mode:s=zeros,border,reflection "
     "mode:s=nearest,linear@20,cubic@20,bilinear@16-19,bicubic@16-19"},
    {"AffineGrid@20", "T=real", "T int64 > T", "align_corners"},
    {"RoiAlign@10", "T=float22", "T T int64 > T",
     "mode:s output_height output_width sampling_ratio spatial_scale:f coordinate_transformation_mode:s@16"},
    {"MaxRoiPool", "T=float22", "T T > T", "pooled_shape:is spatial_scale:f"},

    // Layers
    {"MatMul", "T=float13,wide@9", "T T > T"},
    {"Gemm", "T=float13,wide@9", "T T T > T | @11 T T T? > T", "alpha:f beta:f transA transB broadcast@1-6"},
    {"Einsum@12", "T=number,bfloat16@28", "T T* > T", "equation:s"},
    {"Softmax LogSoftmax Hardmax", "T=float13", "T > T", "axis"},
    {"BatchNormalization", "T=float,bfloat16@14 S=T M=T",
     "T T T T T > T T? T? T? T? | @14 T T T M M > T M? M? | @15 T S S M M > T M? M?",
     "epsilon:f momentum:f is_test@1-6 spatial@1-8 training_mode@14"},
    {"InstanceNormalization", "T=float22", "T T T > T", "epsilon:f"},
    {"GroupNormalization@18", "T=real", "T T T > T", "num_groups epsilon:f stash_type@21"},
    {"LayerNormalization", "T=real S=real", "T S S? > real real? real? | @17 T T T? > T real? real?",
     "axis epsilon:f stash_type ..."},
    {"SimplifiedLayerNormalization", "", "real real > real real?", "axis epsilon:f stash_type ..."},
    {"RMSNormalization@23", "", "real real > real", "axis epsilon:f stash_type ..."},
    {"LpNormalization", "T=float22", "T > T", "axis p=1,2"},
    {"MeanVarianceNormalization", "T=float13", "T > T", "axes:is@9 epsilon:f@29"},
    {"LRN", "T=float13", "T > T", "size alpha:f beta:f bias:f"},
    {"RNN", "T=float22", "T T T T? int32? T? > T? T?", "RECURRENT"},
    {"GRU", "T=float22", "T T T T? int32? T? > T? T?", "RECURRENT linear_before_reset@3"},
    {"LSTM", "T=float22", "T T T T? int32? T? T? T? > T? T? T?", "RECURRENT input_forget"},
    {"Attention@23", "T=real V=real M=number13,bool",
     "T T V M? T? V? > T T? V? T? | @24 T T V M? T? V? int64? > T T? V? T?",
     "q_num_heads kv_num_heads scale:f softcap:f is_causal qk_matmul_output_mode softmax_precision "
     "left_window_size@25 right_window_size@25"},
    {"LinearAttention@27", "T=float32,half S=T", "T T T S? T? T? > T S | @29 T T T S? T? T? > T S S?",
     "q_num_heads kv_num_heads scale:f update_rule:s chunk_size v_num_heads@29"},
    {"GroupedMatMul@29", "T=real", "T T index T? > T", "transB"},
    {"Pack@29", "W=uint8,uint32", "uint8 > W", "radix bits group_size axis output_type"},
    {"Unpack@29", "W=uint8,uint32", "W int64 > uint8", "radix bits group_size axis"},
    {"DequantizePacked@29", "T=real", "uint8 > T", "format:s shape:is output_dtype"},
    {"RotaryEmbedding@23", "T=float32,half", "T T T int64/2? > T", "num_heads rotary_embedding_dim interleaved"},
    {"CausalConvWithState@27", "T=float32,half", "T T T? T? > T T", "activation:s dilation@29"},
    {"NegativeLogLikelihoodLoss@12", "T=float22", "T index T? > T", "ignore_index reduction:s"},
    {"SoftmaxCrossEntropyLoss@12", "T=float13", "T index T? > T T?", "ignore_index reduction:s"},

    // Quantization
    {"QuantizeLinear@10", "T=float32,int32,half@19 S=T,float8_e8m0fnu@24 Q=quantized",
     "T float32 Q? > Q | @19 T T Q? > Q | @23 T S Q? > Q",
     "axis@13 saturate@19 block_size@21 output_dtype@21 precision@23"},
    {"DequantizeLinear@10", "Q=quantized,int32 T=float32,half@19 S=T,float8_e8m0fnu@24", "Q T Q? > T | @23 Q S Q? > T",
     "axis@13 block_size@21 output_dtype@23"},
    {"DynamicQuantizeLinear@11", "", "float32 > uint8 float32 uint8"},
    {"QLinearConv@10", "X=byte W=byte Y=byte", "X float32 X W float32 W float32 Y int32? > Y",
     "WINDOW dilations:is group"},
    {"ConvInteger@10", "X=byte W=byte", "X W X? W? > int32", "WINDOW dilations:is group"},
    {"QLinearMatMul@10", "A=byte,float8@21 B=A Y=A S=float32,half@21", "A S A B S B S Y > Y"},
    {"MatMulInteger@10", "A=byte B=byte", "A B A? B? > int32"},

    // Signals and text
    {"DFT@17", "T=real", "T index? > T | @20 T index? int64? > T", "axis@17-19 inverse onesided"},
    {"STFT@17", "T=real I=index", "T I T? I? > T", "onesided"},
    {"HannWindow@17 BlackmanWindow@17", "", "index > number13", "periodic output_datatype"},
    {"HammingWindow@17", "", "index > number13", "periodic output_datatype alpha:f@29 beta:f@29"},
    {"MelWeightMatrix@17", "I=index F=real", "I I I F F > number13", "output_datatype"},
    {"StringConcat@20", "", "string string > string"},
    {"StringSplit@20", "", "string > string int64", "delimiter:s maxsplit"},
    {"StringNormalizer@10", "", "string > string", "stopwords:ss locale:s is_case_sensitive case_change_action:s"},
    {"RegexFullMatch@20", "", "string > bool", "pattern:s"},
    {"TfIdfVectorizer@9", "T=index,string", "T > float32",
     "mode:s min_gram_length max_gram_length max_skip_count ngram_counts:is ngram_indexes:is pool_int64s:is "
     "pool_strings:ss weights:fs"},
    {"ImageDecoder@20", "", "uint8 > uint8", "pixel_format:s"},

    // Control flow and containers
    {"If", "", "bool > any*", "then_branch:g else_branch:g"},
    {"Loop", "", "int64? bool? any* > any*", "body:g"},
    {"Scan@8", "", "int64? any* > any* | @9 any* > any*",
     "body:g num_scan_inputs directions:is@8-8 scan_input_axes:is@9 scan_input_directions:is@9 scan_output_axes:is@9 "
     "scan_output_directions:is@9"},
    {"SequenceEmpty@11", "", "> any", "dtype"},
    {"SequenceConstruct@11", "T=plain", "T T* > any"},
    {"SequenceAt@11", "", "any index > any"},
    {"SequenceInsert@11", "", "any plain index? > any"},
    {"SequenceErase@11", "", "any index? > any"},
    {"SequenceLength@11", "", "any > int64"},
    {"SequenceMap@17", "", "any any* > any*", "body:g"},
    {"SplitToSequence@11", "T=plain,bfloat16@24", "T index? > any", "axis keepdims"},
    {"ConcatFromSequence@11", "", "any > any", "axis new_axis"},
    {"Optional@15", "", "any? > any", "type:any"},
    {"OptionalHasElement@15", "", "any > bool | @18 any? > bool"},
    {"OptionalGetElement@15", "", "any > any"},
};

// ONNX Runtime adds ports and attributes to its own operators without a new version, so only types are stated.
constexpr ConstraintLine microsoftLines[] = {
    {"Gelu QuickGelu FastGelu BiasGelu FusedConv FusedMatMul", "T=real", "T* > T", "..."},
    {"FusedGemm", "T=real,wide", "T* > T", "..."},
    {"SkipLayerNormalization SkipSimplifiedLayerNormalization", "T=real", "T* > T any*", "..."},
    {"EmbedLayerNormalization", "T=real", "int32 int32? T T T? T T int32* > T any*", "..."},
    {"Attention", "T=real", "T T T? int32? T? T? int32? > T any*", "..."},
    {"MultiHeadAttention", "T=real", "T T? T? T? int32? T? T? T? int32* > T any*", "..."},
    {"GroupQueryAttention", "T=real", "T T? T? any? any? int32 int32 T? T? int64? T? any* > T any*", "..."},
    {"RotaryEmbedding", "T=real", "T int64 T T > T", "..."},
    {"MatMulNBits", "T=real", "T uint8 T any? int32? T? > T", "..."},
    {"QLinearAdd QLinearMul", "Q=byte", "Q float32 Q? Q float32 Q? float32 Q? > Q", "..."},
    {"QLinearSigmoid QLinearLeakyRelu QLinearSoftmax QLinearReduceMean QLinearAveragePool QLinearGlobalAveragePool",
     "Q=byte", "Q float32 Q? float32 Q? > Q", "..."},
    {"QLinearConv", "X=byte W=byte Y=byte", "X float32 X W float32 W float32 Y int32? > Y", "..."},
    {"QGemm", "A=byte B=byte", "A float32 A B float32 B int32? float32? byte? > any", "..."},
    {"MatMulIntegerToFloat", "A=byte B=byte T=real", "A B T T A? B? T? > T", "..."},
    {"DynamicQuantizeMatMul", "B=byte", "float32 B float32 B? float32? > float32", "..."},
};
// clang-format on

}  // namespace

std::span<const ConstraintLine> standardConstraintLines() {
    return standardLines;
}

std::span<const ConstraintLine> microsoftConstraintLines() {
    return microsoftLines;
}

// A name that ends in 13 or 22 gains bfloat16 in that opset.
std::string_view namedTypeSets() {
    return "index=int32,int64 byte=int8,uint8 nibble=int4,uint4 wide=index,uint32,uint64 "
           "signed=int8,int16,index unsigned=uint8,uint16,uint32,uint64 integer=signed,unsigned "
           "half=float16,bfloat16 float=float16,float32,float64 real=float,bfloat16 complex=complex64,complex128 "
           "float13=float,bfloat16@13 float22=float,bfloat16@22 arithmetic=float13,wide "
           "number=float,integer number13=number,bfloat16@13 "
           "plain=number,bool,string,complex plain13=plain,bfloat16@13 "
           "float8=float8_e4m3fn,float8_e4m3fnuz,float8_e5m2,float8_e5m2fnuz "
           "narrow=float6_e2m3fn@28,float6_e3m2fn@28,float8@21,nibble@21,float4_e2m1fn@23,float8_e8m0fnu@24,int2@25,"
           "uint2@25 "
           "movable=plain13,narrow storable=movable,float8@19 castable=number13,bool,string@9,float8@19,narrow "
           "quantized=byte,float6_e2m3fn@28,float6_e3m2fn@28,float8@19,nibble@21,int16@21,uint16@21,float4_e2m1fn@23,"
           "int2@25,uint2@25 "
           "any=plain,bfloat16,float8,nibble,float4_e2m1fn,float8_e8m0fnu,int2,uint2";
}

std::string_view sharedAttributes(std::string_view name) {
    if (name == "WINDOW") return "kernel_shape:is strides:is pads:is auto_pad:s=NOTSET,VALID,SAME_UPPER,SAME_LOWER";
    if (name == "RECURRENT")
        return "hidden_size direction:s=forward,reverse,bidirectional activations:ss activation_alpha:fs "
               "activation_beta:fs clip:f output_sequence@1-6 layout@14";
    return {};
}

}  // namespace graphstep::onnx
