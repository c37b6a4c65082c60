#include "core/formats/tensorflow/operators/slices.h"
#include "core/formats/tflite/operators/rows.h"
#include "core/ops/generate/fill.h"
#include "core/ops/generate/one_hot.h"
#include "core/ops/generate/range.h"
#include "core/ops/index/dynamic_update_slice.h"
#include "core/ops/index/gather.h"
#include "core/ops/index/non_zero.h"
#include "core/ops/index/scatter.h"
#include "core/ops/shape/batch_space.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/depth_space.h"
#include "core/ops/shape/expand.h"
#include "core/ops/shape/identity.h"
#include "core/ops/shape/pad.h"
#include "core/ops/shape/rearrange.h"
#include "core/ops/shape/reshape.h"
#include "core/ops/shape/reverse_sequence.h"
#include "core/ops/shape/shape_of.h"
#include "core/ops/shape/slice.h"
#include "core/ops/shape/split.h"
#include "core/ops/shape/squeeze.h"
#include "core/ops/shape/transpose.h"

namespace graphstep::tflite {
namespace {

void bindReshapes(Dialect& tflite) {
    // Where both are given, the input wins over the option if it is a list.
    tflite.bind<Reshape>("RESHAPE")
        .inputs({"input", "shape"})
        .when([](NodeReader& reader) {
            const int at = reader.position("shape");
            return at >= 0 && (!reader.constant(at) || reader.constant(at)->extents.size() == 1);
        })
        .ignore({"new_shape"})
        .field(&Reshape::shape, input("shape"), Codec<Operand>{plainCodec<Operand>().decode, [](const Operand& shape) {
                                                                   return asInt32(shape.literal());
                                                               }});
    tflite.bind<Reshape>("RESHAPE")
        .inputs({"input", "shape?"})
        .dataOrder({"input"})
        .field(&Reshape::shape, attribute("new_shape").orDefault(AttributeValue(Ints())))
        .custom([](NodeReader&, Reshape& op) {
            // Old converters spell a scalar's shape so.
            if (op.shape == Operand(Ints{0})) op.shape = Operand(Ints());
        });
    tflite.bind<Squeeze>("SQUEEZE").field(&Squeeze::axes, attribute("squeeze_dims").optional());
    tflite.bind<Unsqueeze>("EXPAND_DIMS").inputs({"input", int32Port("axis")}).field(&Unsqueeze::axes, input("axis"));
    tflite.bind<Transpose>("TRANSPOSE")
        .inputs({"input", "perm"})
        .field(&Transpose::order, constantInput("perm"),
               Codec<Ints>{plainCodec<Ints>().decode, [](const Ints& order) { return asInt32(Tensor::list(order)); }});
    using enum DepthSpace::Direction;
    for (const auto& [type, direction] : {std::pair{"DEPTH_TO_SPACE", ToSpace}, {"SPACE_TO_DEPTH", ToDepth}})
        tflite.bind<DepthSpace>(type, {.direction = direction, .layout = Layout("NHWC")})
            .field(&DepthSpace::blockSize, attribute("block_size"));
    tflite.bind<BatchSpace>("SPACE_TO_BATCH_ND")
        .inputs({"input", int32Port("block_shape"), int32Port("paddings")})
        .field(&BatchSpace::block, input("block_shape"))
        .field(&BatchSpace::margins, input("paddings"));
    tflite.bind<BatchSpace>("BATCH_TO_SPACE_ND", {BatchSpace::Direction::ToSpace})
        .inputs({"input", int32Port("block_shape"), int32Port("crops")})
        .field(&BatchSpace::block, input("block_shape"))
        .field(&BatchSpace::margins, input("crops"));
    // A sparse weight is made dense as it is read.
    tflite.bind<Identity>("DENSIFY", {.hasEffect = true}).readOnly();
}

void countParts(const Split& /*op*/, const PortFacts& ports, Source& source) {
    source.set("num_splits", std::int64_t{ports.outputCount()});
}

void bindJoinsAndSplits(Dialect& tflite) {
    withActivation(tflite.bind<Concat>("CONCATENATION"))
        .inputs({"values*"})
        .field(&Concat::axis, attribute("axis").orDefault(0));
    tflite.bind<Stack>("PACK")
        .inputs({PortSpec("values*").countedBy("values_count")})
        .field(&Stack::axis, attribute("axis").orDefault(0));
    tflite.bind<Split>("UNPACK", {.dropAxis = Split::DropAxis::Always})
        .outputs({"outputs*"})
        .field(&Split::parts, attribute("num"))
        .field(&Split::axis, attribute("axis").orDefault(0));
    tflite.bind<Split>("SPLIT")
        .inputs({int32Port("axis"), "input"})
        .outputs({"outputs*"})
        .field(&Split::parts, attribute("num_splits"))
        .field(&Split::axis, constantInput("axis"))
        .whenNew(countParts);
    tflite.bind<Split>("SPLIT_V")
        .inputs({"input", int32Port("size_splits"), int32Port("axis")})
        .outputs({"outputs*"})
        .field(&Split::parts, attribute("num_splits"))
        .field(&Split::sizes, input("size_splits"))
        .field(&Split::axis, constantInput("axis"))
        .whenNew(countParts);
}

void bindSlicesAndPads(Dialect& tflite) {
    tflite.bind<Slice>("SLICE")
        .inputs({"input", int32Port("begin"), int32Port("size")})
        .field(&Slice::starts, input("begin"))
        .field(&Slice::sizes, input("size"));
    tensorflow::withStridedSliceFields(
        tflite.bind<StridedSlice>("STRIDED_SLICE")
            .inputs({"input", int32Port("begin"), int32Port("end"), int32Port("strides")}))
        .field(&StridedSlice::relativeEnds, attribute("offset").optional());
    for (const char* type : {"PAD", "PADV2"})
        tflite.bind<Pad>(type, {.paired = true})
            .inputs({"input", int32Port("paddings"), "constant_values?"})
            .field(&Pad::pads, input("paddings"))
            .field(&Pad::value, input("constant_values"));
    tflite.bind<Pad>("MIRROR_PAD", {.paired = true})
        .inputs({"input", int32Port("paddings")})
        .field(&Pad::pads, input("paddings"))
        .field(&Pad::mode, attribute("mode").orDefault("REFLECT"),
               names<Pad::Mode>({{"REFLECT", Pad::Mode::Reflect}, {"SYMMETRIC", Pad::Mode::Symmetric}}));
    tflite.bind<Reverse>("REVERSE_V2").inputs({"input", int32Port("axis")}).field(&Reverse::axes, input("axis"));
    tflite.bind<ReverseSequence>("REVERSE_SEQUENCE")
        .inputs({"input", "seq_lengths"})
        .field(&ReverseSequence::timeAxis, attribute("seq_dim"))
        .field(&ReverseSequence::batchAxis, attribute("batch_dim").orDefault(0));
}

void bindIndexing(Dialect& tflite) {
    tflite.bind<Gather>("GATHER", {.takesNegative = false})
        .inputs({"params", "indices"})
        .field(&Gather::axis, attribute("axis").orDefault(0))
        .field(&Gather::batchAxes, attribute("batch_dims").optional());
    tflite.bind<GatherND>("GATHER_ND", {.takesNegative = false}).inputs({"params", "indices"});
    tflite.bind<ScatterIntoZeros>("SCATTER_ND")
        .inputs({"indices", "updates", "shape"})
        .field(&ScatterIntoZeros::shape, input("shape"));
    tflite.bind<DynamicUpdateSlice>("DYNAMIC_UPDATE_SLICE")
        .inputs({"operand", "update", "start_indices"})
        .field(&DynamicUpdateSlice::starts, input("start_indices"));
    tflite.bind<NonZero>("WHERE", {.rowPerElement = true}).inputs({"condition"});
    tflite.bind<OneHot>("ONE_HOT", {.negativeCountsFromEnd = false})
        .inputs({"indices", int32Port("depth"), "on_value", "off_value"})
        .field(&OneHot::depth, input("depth"))
        .field(&OneHot::on, input("on_value"))
        .field(&OneHot::off, input("off_value"))
        .field(&OneHot::axis, attribute("axis").orDefault(0));
}

void bindShapesAndFills(Dialect& tflite) {
    tflite.bind<ShapeOf>("SHAPE", {.dtype = DType::Int32})
        .field(&ShapeOf::dtype, attribute("out_type").optional())
        .whenNew([](const ShapeOf& op, const PortFacts&, Source& source) { source.set("out_type", op.dtype); });
    tflite.bind<RankOf>("RANK");
    tflite.bind<BroadcastShapes>("BROADCAST_ARGS").inputs({"s0", "s1"});
    tflite.bind<Expand>("BROADCAST_TO").inputs({"input", "shape"}).field(&Expand::shape, input("shape"));
    tflite.bind<Tile>("TILE").inputs({"input", "multiples"}).field(&Tile::repeats, input("multiples"));
    tflite.bind<Fill>("FILL")
        .inputs({"dims", "value"})
        .field(&Fill::shape, input("dims"))
        .field(&Fill::value, input("value"));
    tflite.bind<Fill>("ZEROS_LIKE");
    tflite
        .bind<Range>("RANGE",
                     {.stepping = Range::Stepping::Accumulated, .roundsQuotient = true, .refusesWrongDirection = true})
        .inputs({"start", "limit", "delta"})
        .field(&Range::start, input("start"))
        .field(&Range::limit, input("limit"))
        .field(&Range::delta, input("delta"));
}

}  // namespace

void bindMovement(Dialect& tflite) {
    for (const auto bind : {bindReshapes, bindJoinsAndSplits, bindSlicesAndPads, bindIndexing, bindShapesAndFills})
        bind(tflite);
}

}  // namespace graphstep::tflite
