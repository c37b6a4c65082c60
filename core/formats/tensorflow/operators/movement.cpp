#include "core/formats/tensorflow/dialect.h"
#include "core/formats/tensorflow/operators/slices.h"
#include "core/ops/generate/fill.h"
#include "core/ops/generate/linspace.h"
#include "core/ops/generate/one_hot.h"
#include "core/ops/generate/range.h"
#include "core/ops/index/gather.h"
#include "core/ops/index/non_zero.h"
#include "core/ops/index/scatter.h"
#include "core/ops/shape/batch_space.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/depth_space.h"
#include "core/ops/shape/diagonal.h"
#include "core/ops/shape/expand.h"
#include "core/ops/shape/pad.h"
#include "core/ops/shape/rearrange.h"
#include "core/ops/shape/reshape.h"
#include "core/ops/shape/reverse_sequence.h"
#include "core/ops/shape/roll.h"
#include "core/ops/shape/shape_of.h"
#include "core/ops/shape/slice.h"
#include "core/ops/shape/split.h"
#include "core/ops/shape/squeeze.h"
#include "core/ops/shape/transpose.h"

namespace graphstep::tensorflow {
namespace {

void bindShapes(Dialect& dialect) {
    const Location sizeType = attribute("out_type").optional();
    dialect.bind<ShapeOf>("Shape", {.dtype = DType::Int32}).inputs({"input"}).field(&ShapeOf::dtype, sizeType);
    dialect.bind<ShapeOf>("ShapeN", {.dtype = DType::Int32})
        .inputs({PortSpec("input*").countedBy("N")})
        .outputs({PortSpec("output*").countedBy("N")})
        .field(&ShapeOf::dtype, sizeType);
    dialect.bind<SizeOf>("Size", {DType::Int32}).inputs({"input"}).field(&SizeOf::dtype, sizeType);
    dialect.bind<RankOf>("Rank").inputs({"input"});
    dialect.bind<BroadcastShapes>("BroadcastArgs").inputs({"s0", "s1"});
    dialect.bind<Reshape>("Reshape").inputs({"tensor", "shape:Tshape"}).field(&Reshape::shape, input("shape"));
    dialect.bind<Squeeze>("Squeeze").inputs({"input"}).field(&Squeeze::axes, attribute("squeeze_dims").optional());
    dialect.bind<Unsqueeze>("ExpandDims").inputs({"input", "dim:Tdim"}).field(&Unsqueeze::axes, input("dim"));
    dialect.bind<Transpose>("Transpose").inputs({"x", "perm:Tperm"}).field(&Transpose::order, constantInput("perm"));
    dialect.bind<Expand>("BroadcastTo").inputs({"input", "shape:Tidx"}).field(&Expand::shape, input("shape"));
    dialect.bind<Tile>("Tile").inputs({"input", "multiples:Tmultiples"}).field(&Tile::repeats, input("multiples"));
}

void bindGenerators(Dialect& dialect) {
    dialect.bind<Fill>("Fill")
        .inputs({"dims:index_type", "value"})
        .field(&Fill::shape, input("dims"))
        .field(&Fill::value, input("value"));
    dialect.bind<Fill>("ZerosLike");
    dialect.bind<Fill>("OnesLike", {.value = Operand(Tensor::scalar<std::int32_t>(1))});
    const std::vector numbers{DType::Int32,    DType::Int64,   DType::Float16,
                              DType::BFloat16, DType::Float32, DType::Float64};
    dialect
        .bind<Range>("Range",
                     {.stepping = Range::Stepping::Multiplied, .roundsQuotient = true, .refusesWrongDirection = true})
        .inputs({PortSpec("start:Tidx").of(numbers), PortSpec("limit:Tidx").of(numbers),
                 PortSpec("delta:Tidx").of(numbers)})
        .field(&Range::start, input("start"))
        .field(&Range::limit, input("limit"))
        .field(&Range::delta, input("delta"));
    dialect.bind<Linspace>("LinSpace").inputs({"start", "stop", "num:Tidx"}).field(&Linspace::count, input("num"));
    dialect.bind<OneHot>("OneHot", {.negativeCountsFromEnd = false})
        .inputs({"indices:TI", "depth:int32", "on_value", "off_value"})
        .field(&OneHot::depth, input("depth"))
        .field(&OneHot::on, input("on_value"))
        .field(&OneHot::off, input("off_value"))
        .field(&OneHot::axis, attribute("axis").optional());
}

void bindJoinsAndCuts(Dialect& dialect) {
    const PortSpec counted = PortSpec("x*").countedBy("N");
    dialect.bind<Concat>("ConcatV2")
        .inputs({counted, "concat_dim:Tidx"})
        .field(&Concat::axis, constantInput("concat_dim"));
    dialect.bind<Concat>("Concat")
        .inputs({"concat_dim:int32", counted})
        .field(&Concat::axis, constantInput("concat_dim"));
    dialect.bind<Stack>("Pack").inputs({counted}).field(&Stack::axis, attribute("axis").optional());
    const auto split = [&](const char* type, const char* count, const Location& axis, Split preset = {}) {
        return dialect.bind<Split>(type, std::move(preset))
            .outputs({PortSpec("output*").countedBy(count)})
            .field(&Split::parts, attribute(count))
            .field(&Split::axis, axis);
    };
    split("Split", "num_split", constantInput("split_dim")).inputs({"split_dim:int32", "value"});
    split("SplitV", "num_split", constantInput("split_dim"))
        .inputs({"value", "size_splits:Tlen", "split_dim:int32"})
        .field(&Split::sizes, input("size_splits"));
    split("Unpack", "num", attribute("axis").optional(), {.dropAxis = Split::DropAxis::Always}).inputs({"value"});
    dialect.bind<Slice>("Slice")
        .inputs({"input", "begin:Index", "size:Index"})
        .field(&Slice::starts, input("begin"))
        .field(&Slice::sizes, input("size"));
    withStridedSliceFields(
        dialect.bind<StridedSlice>("StridedSlice").inputs({"input", "begin:Index", "end:Index", "strides:Index"}));
}

void readDepthLayout(NodeReader& reader, DepthSpace& op) {
    const AttributeValue format = detail::spellingAt(reader, attribute("data_format").orDefault("NHWC"));
    op.layout = names<Layout>({{"NHWC", Layout("NHWC")}, {"NCHW", Layout("NCHW")}}).decode(format);
}

/// On a processor TensorFlow runs it only channels-last, so no other layout is written.
void writeDepthLayout(const DepthSpace& op, Spelling& spelling) {
    if (op.layout == Layout("NHWC")) spelling.source.set("data_format", op.layout.text());
}

void bindRearrangements(Dialect& dialect) {
    const auto pad = [&](const char* type) {
        return dialect.bind<Pad>(type, {.paired = true})
            .inputs({"input", "paddings:Tpaddings"})
            .field(&Pad::pads, input("paddings"));
    };
    pad("Pad");
    pad("PadV2")
        .inputs({"input", "paddings:Tpaddings", "constant_values"})
        .field(&Pad::value, input("constant_values"));
    pad("MirrorPad")
        .field(&Pad::mode, attribute("mode"),
               names<Pad::Mode>({{"REFLECT", Pad::Mode::Reflect}, {"SYMMETRIC", Pad::Mode::Symmetric}}));

    const auto blocks = [&](const std::string& type, BatchSpace::Direction direction, const char* margins) {
        dialect.bind<BatchSpace>(type + "ND", {direction})
            .inputs({"input", "block_shape:Tblock_shape", PortSpec(fmt::format("{0}:T{0}", margins))})
            .field(&BatchSpace::block, input("block_shape"))
            .field(&BatchSpace::margins, input(margins));
        const auto square = [](const AttributeValue& side) { return Operand(Ints(2, toInteger(side))); };
        dialect.bind<BatchSpace>(type, {direction})
            .inputs(
                {"input", PortSpec(fmt::format("{}:{}", margins,
                                               direction == BatchSpace::Direction::ToBatch ? "Tpaddings" : "Tidx"))})
            .field(&BatchSpace::block, attribute("block_size"), Codec<Operand>{square})
            .field(&BatchSpace::margins, input(margins));
    };
    blocks("SpaceToBatch", BatchSpace::Direction::ToBatch, "paddings");
    blocks("BatchToSpace", BatchSpace::Direction::ToSpace, "crops");

    for (const auto& [type, direction] :
         {std::pair{"DepthToSpace", DepthSpace::Direction::ToSpace}, {"SpaceToDepth", DepthSpace::Direction::ToDepth}})
        dialect.bind<DepthSpace>(type, {direction})
            .inputs({"input"})
            .field(&DepthSpace::blockSize, attribute("block_size"))
            .custom(readDepthLayout, writeDepthLayout);

    dialect.bind<Reverse>("ReverseV2").inputs({"tensor", "axis:Tidx"}).field(&Reverse::axes, input("axis"));
    dialect.bind<Roll>("Roll")
        .inputs({"input", "shift:Tshift", "axis:Taxis"})
        .field(&Roll::shifts, input("shift"))
        .field(&Roll::axes, input("axis"));
    dialect.bind<ReverseSequence>("ReverseSequence")
        .inputs({"input", "seq_lengths:Tlen"})
        .field(&ReverseSequence::timeAxis, attribute("seq_dim"))
        .field(&ReverseSequence::batchAxis, attribute("batch_dim").orDefault(0));
    dialect.bind<Band>("MatrixBandPart", {.boundsAreDistances = true})
        .inputs({"input", "num_lower:Tindex", "num_upper:Tindex"})
        .field(&Band::first, input("num_lower"))
        .field(&Band::last, input("num_upper"));
}

/// Newer files can ask for indices that are out of range to be ignored.
bool refusesBadIndices(NodeReader& reader) {
    const AttributeValue* policy = reader.attribute("bad_indices_policy");
    return !policy || textOf(*policy) != "IGNORE";
}

void bindIndexing(Dialect& dialect) {
    dialect.bind<Gather>("GatherV2", {.takesNegative = false})
        .inputs({"params:Tparams", "indices:Tindices", "axis:Taxis"})
        .field(&Gather::axis, constantInput("axis"))
        .field(&Gather::batchAxes, attribute("batch_dims").optional());
    dialect.bind<Gather>("Gather", {.takesNegative = false})
        .inputs({"params:Tparams", "indices:Tindices"})
        .ignore({"validate_indices"});
    dialect.bind<Gather>("ResourceGather")
        .inputs({"resource:", "indices:Tindices"})
        .ignore({"validate_indices", "dtype"})
        .field(&Gather::batchAxes, attribute("batch_dims").optional())
        .custom([](NodeReader&, Gather& op) { op.axis = Axis(op.batchAxes); });
    dialect.bind<GatherND>("GatherNd", {.takesNegative = false})
        .inputs({"params:Tparams", "indices:Tindices"})
        .when(refusesBadIndices);
    dialect.bind<ScatterIntoZeros>("ScatterNd")
        .inputs({"indices:Tindices", "updates", "shape:Tindices"})
        .when(refusesBadIndices)
        .field(&ScatterIntoZeros::shape, input("shape"));
    using kernels::Merge;
    for (const auto& [name, merge] :
         {std::pair{"Update", Merge::Replace}, {"Add", Merge::Add}, {"Min", Merge::Minimum}, {"Max", Merge::Maximum}})
        dialect.bind<ScatterND>(std::string("TensorScatter") + name, {merge})
            .inputs({"tensor", "indices:Tindices", "updates"})
            .when(refusesBadIndices);
    dialect.bind<NonZero>("Where", {.rowPerElement = true}).inputs({"input"});
}

}  // namespace

void bindMovement(Dialect& dialect) {
    bindShapes(dialect);
    bindGenerators(dialect);
    bindJoinsAndCuts(dialect);
    bindRearrangements(dialect);
    bindIndexing(dialect);
}

}  // namespace graphstep::tensorflow
