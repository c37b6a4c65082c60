#include "core/formats/tflite/new_nodes.h"

#include "core/formats/tensorflow/new_nodes.h"
#include "core/ops/math/cast.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/quantization/min_max_quantize.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/pad.h"
#include "core/ops/shape/reshape.h"
#include "core/ops/shape/slice.h"

namespace graphstep::tflite {
namespace {

/// For an operator that computes. Narrow integers would be taken for quantized values.
bool computesWith(std::string_view type, DType dtype) {
    constexpr std::string_view onBooleans[] = {"LOGICAL_AND", "LOGICAL_NOT", "LOGICAL_OR", "REDUCE_ALL", "REDUCE_ANY"};
    constexpr std::string_view onInt64[] = {"ADD",         "CUMSUM",     "EQUAL",     "GREATER",    "GREATER_EQUAL",
                                            "LESS",        "LESS_EQUAL", "MAXIMUM",   "MEAN",       "MINIMUM",
                                            "MUL",         "NEG",        "NOT_EQUAL", "REDUCE_MAX", "REDUCE_MIN",
                                            "REDUCE_PROD", "SUB",        "SUM",       "FLOOR_MOD",  "TOPK_V2"};
    constexpr std::string_view onInt32[] = {"ABS",       "ADD_N", "ARG_MAX",     "ARG_MIN", "BITWISE_XOR",       "DIV",
                                            "FLOOR_DIV", "POW",   "RIGHT_SHIFT", "SIGN",    "SQUARED_DIFFERENCE"};
    if (std::ranges::count(onBooleans, type) > 0) return dtype == DType::Bool;
    const bool takesInt64 = std::ranges::count(onInt64, type) > 0;
    if (dtype == DType::Int32)
        return takesInt64 || std::ranges::count(onInt32, type) > 0 || type.starts_with("UNSORTED_");
    return dtype == DType::Float32 || (dtype == DType::Int64 && takesInt64);
}

/// For an operator that only moves or makes elements.
bool moves(std::string_view type, DType dtype) {
    constexpr std::string_view withoutBooleans[] = {
        "BATCH_TO_SPACE_ND", "DEPTH_TO_SPACE", "MIRROR_PAD", "PACK",   "PAD", "PADV2",
        "SPACE_TO_BATCH_ND", "SPACE_TO_DEPTH", "SPLIT",      "SPLIT_V"};
    if (type == "RESHAPE" || type == "SQUEEZE" || type == "EXPAND_DIMS") return true;
    if (dtype == DType::Bool) return std::ranges::count(withoutBooleans, type) == 0;
    if (dtype == DType::Int64) return type != "SPLIT" && type != "UNPACK";
    if (dtype == DType::UInt8) return type != "FILL";
    return dtype == DType::Unknown || dtype == DType::Float32 || dtype == DType::Int32 || dtype == DType::Int8 ||
           (dtype == DType::String && (type == "GATHER" || type == "SLICE" || type == "STRIDED_SLICE"));
}

/// Many kernels are written for a fixed number of axes.
void checkRank(const Operator& op, const PortFacts& ports, const Source& source) {
    constexpr std::pair<std::string_view, int> limits[] = {{"ADD", 6},
                                                           {"BATCH_MATMUL", 5},
                                                           {"BROADCAST_TO", 8},
                                                           {"MIRROR_PAD", 5},
                                                           {"MUL", 6},
                                                           {"PAD", 5},
                                                           {"PADV2", 5},
                                                           {"PRELU", 4},
                                                           {"SELECT_V2", 5},
                                                           {"SLICE", 5},
                                                           {"SQUARED_DIFFERENCE", 6},
                                                           {"STRIDED_SLICE", 5},
                                                           {"SUB", 6},
                                                           {"TRANSPOSE", 6}};
    const auto* found = std::ranges::find(limits, source.type, &std::pair<std::string_view, int>::first);
    const auto* binary = op.as<Elementwise>();
    const bool broadcasts = binary && ports.input(0).shape != ports.input(1).shape;
    int limit = found != std::end(limits) && (!binary || broadcasts) ? found->second : maxRank;
    if (broadcasts && found == std::end(limits))
        limit = source.type == "DIV" || source.type == "MAXIMUM" || source.type == "MINIMUM" ? 5 : 4;
    if (ports.output().rank() > limit) throw Error("it takes at most {} axes", limit);
    if (source.type == "ATAN2" && broadcasts) throw Error("it does not broadcast");
}

void checkTypes(const Operator& op, const PortFacts& ports, const Source& source) {
    const DType data = ports.input(0).dtype;
    if (const DType result = ports.output().dtype; isFloat(result) && byteSize(result) == 1)
        throw Error("it cannot give {}", nameOf(result));
    const Category category = op.category();
    const bool computes = category != Category::Shape && category != Category::Constant &&
                          category != Category::Control && category != Category::Other && !op.as<Cast>();
    if ((computes ? op.as<Where>() != nullptr : !op.as<Cast>()) && !moves(source.type, ports.output().dtype))
        throw Error("it does not take {}", nameOf(ports.output().dtype));
    if (data == DType::Unknown || !computes) return;
    if (op.as<Where>() ? data != DType::Bool : !computesWith(source.type, data))
        throw Error("it does not take {}", nameOf(data));
    if (const DType other = ports.input(1).dtype; op.as<Elementwise>() && other != DType::Unknown && other != data)
        throw Error("its operands have one element type");
}

}  // namespace

void checkNewNode(const Operator& op, const PortFacts& ports, const Source& source) {
    if (source.type == "EMBEDDING_LOOKUP" || source.type == "SEGMENT_SUM" || source.type.starts_with("STABLEHLO_"))
        throw Error("it is only read");
    tensorflow::checkSharedLimits(op, ports);
    checkTypes(op, ports, source);
    checkRank(op, ports, source);
    for (const Attribute& attribute : source.attributes)
        if (std::holds_alternative<WeightPtr>(attribute.value))
            throw Error("the option '{}' cannot be a tensor", attribute.name);
    if (source.type.starts_with("UNSORTED_") && ports.input(1).dtype != DType::Int32)
        throw Error("its segment ids are int32");
    if (const auto* reverse = op.as<Reverse>(); reverse && ports.operand(reverse->axes).count() != Dim(1))
        throw Error("it reverses one axis");
    if (const auto* fake = op.as<FakeQuantize>(); fake && fake->narrow)
        throw Error("it has no kernel for a narrow range");
    if (source.type == "ADD_N" && ports.inputCount() < 2) throw Error("it adds at least two tensors");
    if (const auto* concat = op.as<Concat>(); concat && concat->activation) throw Error("it takes no activation");
    if (const auto* pad = op.as<Pad>(); pad && pad->value.present() && source.type == "PAD")
        throw Error("it pads only with zeros");
    if (const auto* reshape = op.as<Reshape>();
        reshape && !reshape->shape.literal() && ports.operand(reshape->shape).dtype != DType::Int32)
        throw Error("its shape must be int32");
}

}  // namespace graphstep::tflite
