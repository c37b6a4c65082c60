#include "core/formats/nnvm/dialect.h"
#include "core/formats/nnvm/spelling.h"
#include "core/ops/generate/fill.h"
#include "core/ops/index/gather.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/math/reduce.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/crop.h"
#include "core/ops/shape/identity.h"
#include "core/ops/shape/layout_transform.h"
#include "core/ops/shape/pad.h"
#include "core/ops/shape/reshape.h"
#include "core/ops/shape/reshape_like.h"
#include "core/ops/shape/slice.h"
#include "core/ops/shape/split.h"
#include "core/ops/shape/squeeze.h"

namespace graphstep {
namespace {

void bindNnvmArithmetic(Dialect& nnvm) {
    using enum BinaryFunction;
    using Named = std::pair<std::string, BinaryFunction>;
    const auto pair = [&](const std::string& name, BinaryFunction function, Broadcasting broadcasting) {
        nnvm.bind(name, Elementwise{.function = function, .broadcasting = broadcasting, .numericTruth = true})
            .inputs({"lhs", "rhs"});
    };
    const auto withScalar = [&](const std::string& name, BinaryFunction function, bool first) {
        nnvm.bind("__" + name + "_scalar__", Elementwise{.function = function, .scalarFirst = first})
            .field(&Elementwise::scalar, attribute("scalar"));
    };
    for (const auto& [name, function] : std::initializer_list<Named>{
             {"add", Add}, {"sub", Sub}, {"mul", Mul}, {"div", Div}, {"mod", FMod}, {"pow", Pow}}) {
        pair("elemwise_" + name, function, Broadcasting::None);
        pair("broadcast_" + name, function, Broadcasting::Mutual);
        nnvm.alias("__" + name + "_symbol__", "broadcast_" + name);
        if (function != FMod) withScalar(name, function, false);
        if (function == Sub || function == Div || function == Pow) withScalar("r" + name, function, true);
    }
    for (const auto& [name, function] : std::initializer_list<Named>{{"max", Max},
                                                                     {"min", Min},
                                                                     {"left_shift", ShiftLeft},
                                                                     {"right_shift", ShiftRight},
                                                                     {"greater", Greater},
                                                                     {"less", Less},
                                                                     {"equal", Equal},
                                                                     {"not_equal", NotEqual},
                                                                     {"greater_equal", GreaterOrEqual},
                                                                     {"less_equal", LessOrEqual}})
        pair("broadcast_" + name, function, Broadcasting::Mutual);
    for (const auto& [name, function] :
         std::initializer_list<Named>{{"greater", Greater}, {"less", Less}, {"logical_and", And}, {"logical_or", Or}})
        pair(name, function, Broadcasting::None);
    withScalar("lshift", ShiftLeft, false);
    withScalar("rshift", ShiftRight, false);
    nnvm.bind("elemwise_sum", Elementwise{Add, Broadcasting::None}).inputs({PortSpec("args*").countedBy("num_args")});
    for (const bool largest : {true, false})
        nnvm.bind(largest ? "argmax" : "argmin",
                  ArgReduce{.largest = largest, .resultType = DType::Int32, .neverScalar = true})
            .when([](NodeReader& reader) { return tupleAt(reader, "axis").size() <= 1 && !flagAt(reader, "exclude"); })
            .field(&ArgReduce::keepDims, attribute("keepdims").orDefault(0))
            .field(&ArgReduce::resultType, attribute("dtype").optional())
            .custom([](NodeReader& reader, ArgReduce& op) {
                if (const Ints axes = tupleAt(reader, "axis"); !axes.empty()) op.axis = Axis(axes.front());
            });
}

void bindNnvmFills(Dialect& nnvm) {
    const auto shaped = [&](const char* name, double value) {
        return nnvm.bind(name, Fill{.value = Operand(Tensor::scalar(value)), .zeroIsOpen = true})
            .inputs({})
            .field(&Fill::shape, attribute("shape"), tupleOperandCodec())
            .field(&Fill::dtype, attribute("dtype").orDefault("float32"));
    };
    shaped("zeros", 0);
    shaped("ones", 1);
    shaped("full", 0).field(&Fill::value, attribute("fill_value"));
    nnvm.bind<Fill>("full_like").field(&Fill::value, attribute("fill_value"));
}

/// A bare number counts equal parts, and a tuple lists cuts.
void readNnvmSplit(NodeReader& reader, Split& op) {
    if (wordAt(reader, "indices_or_sections").find_first_of("([") == std::string::npos)
        op.parts = integerAt(reader, "indices_or_sections");
    else
        op.cuts = tupleAt(reader, "indices_or_sections");
}

void readNewAxes(NodeReader& reader, Unsqueeze& op) {
    const std::int64_t axis = integerAt(reader, "axis");
    const std::int64_t count = integerAt(reader, "num_newaxis", 1);
    if (count < 1 || count > maxRank || axis < -maxRank || axis > maxRank)
        throw Error("{} axes cannot be inserted at {}", count, axis);
    Ints axes(count);
    for (std::int64_t index = 0; index < count; ++index) axes[index] = axis < 0 ? axis - index : axis + index;
    op.axes = Operand(axes);
}

void bindNnvmMovement(Dialect& nnvm) {
    nnvm.bind<Identity>("copy");
    nnvm.bind<Identity>("block_grad");
    nnvm.bind<Flatten>("flatten");
    nnvm.bind("reshape", Reshape{.codes = Reshape::Codes::Cursor})
        .field(&Reshape::shape, attribute("shape"), tupleOperandCodec());
    nnvm.bind<ReshapeLike>("reshape_like").inputs({"data", "shape_like"});
    nnvm.bind<Unsqueeze>("expand_dims").custom(readNewAxes);
    nnvm.bind<Concat>("concatenate").inputs({"data*"}).field(&Concat::axis, attribute("axis").orDefault(1));
    nnvm.bind<Split>("split")
        .outputs({"output*"})
        .field(&Split::axis, attribute("axis").orDefault(1))
        .custom(readNnvmSplit);
    nnvm.bind<Slice>("strided_slice").custom([](NodeReader& reader, Slice& op) {
        readSliceBounds(reader, op, "stride");
    });
    nnvm.bind("flip", Slice{Operand(Ints{INT64_MAX}), Operand(Ints{INT64_MIN}), Operand(Ints{0}), Operand(Ints{-1})})
        .field(&Slice::axes, attribute("axis").optional(), tupleOperandCodec())
        .readOnly();
    nnvm.bind<Crop>("slice_like")
        .inputs({"data", "slice_like"})
        .field(&Crop::axes, attribute("axis").optional(), tupleCodec());
    nnvm.bind<Gather>("take")
        .when([](NodeReader& reader) { return reader.attribute("axis") != nullptr; })
        .inputs({"data", "indices"})
        .field(&Gather::axis, attribute("axis"));
    Codec<Operand> pairs = tupleOperandCodec();
    pairs.decode = [flat = pairs.decode](const AttributeValue& value) {
        Operand amounts = flat(value);
        if (amounts.literal().count() % 2 != 0) throw Error("expected a pair for each axis, not '{}'", textOf(value));
        return amounts;
    };
    pairs.encode = [](const Operand& amounts) -> AttributeValue {
        const Ints flat = amounts.literal().integers();
        Strings items;
        for (std::size_t at = 0; at + 1 < flat.size(); at += 2) items.push_back(textOf(Ints{flat[at], flat[at + 1]}));
        return items;
    };
    nnvm.bind("pad", Pad{.paired = true})
        .field(&Pad::pads, attribute("pad_width"), pairs)
        .field(&Pad::value, attribute("pad_value").optional());
    nnvm.bind<LayoutTransform>("__layout_transform__")
        .field([](LayoutTransform& op) -> Layout& { return op.change.from; }, attribute("src_layout"))
        .field([](LayoutTransform& op) -> Layout& { return op.change.to; }, attribute("dst_layout"));
}

}  // namespace

void bindNnvmTensors(Dialect& nnvm) {
    bindNnvmArithmetic(nnvm);
    bindNnvmFills(nnvm);
    bindNnvmMovement(nnvm);
}

}  // namespace graphstep
