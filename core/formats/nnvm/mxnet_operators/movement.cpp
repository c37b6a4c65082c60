#include "core/formats/nnvm/mxnet_dialect.h"
#include "core/formats/nnvm/spelling.h"
#include "core/ops/generate/fill.h"
#include "core/ops/generate/one_hot.h"
#include "core/ops/generate/range.h"
#include "core/ops/index/gather.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/crop.h"
#include "core/ops/shape/depth_space.h"
#include "core/ops/shape/expand.h"
#include "core/ops/shape/pad.h"
#include "core/ops/shape/rearrange.h"
#include "core/ops/shape/reshape.h"
#include "core/ops/shape/reshape_like.h"
#include "core/ops/shape/reverse_sequence.h"
#include "core/ops/shape/shape_of.h"
#include "core/ops/shape/slice.h"
#include "core/ops/shape/split.h"
#include "core/ops/shape/squeeze.h"
#include "core/ops/shape/transpose.h"

namespace graphstep {
namespace {

PortSpec countedData() {
    return PortSpec("data*").countedBy("num_args");
}

void readMxnetReshape(NodeReader& reader, Reshape& op) {
    Ints shape = tupleAt(reader, "shape");
    Ints target = tupleAt(reader, "target_shape");
    const bool keepsFirst = flagAt(reader, "keep_highest");
    op.fromEnd = flagAt(reader, "reverse") && !shape.empty();
    if (shape.empty() && target.empty()) throw Error("the attribute 'shape' is missing");
    std::ranges::replace(target, 0, -1);
    if (keepsFirst && !target.empty()) target.front() = 0;
    op.shape = Operand(shape.empty() ? target : shape);
}

void bindMxnetReshapes(Dialect& mxnet) {
    mxnet.bind("Reshape", Reshape{.codes = Reshape::Codes::Cursor})
        .custom(readMxnetReshape)
        .whenNew([](const Reshape& op, const PortFacts& ports, Source& source) {
            const auto shape = ports.integers(op.shape);
            if (!shape) throw Error("its shape must be a constant");
            source.set("shape", *shape);
            if (op.fromEnd) source.set("reverse", true);
        });
    mxnet.bind<Reshape>("_np_reshape")
        .where("order", "C", true)
        .field(&Reshape::shape, attribute("newshape"), tupleOperandCodec());
    mxnet.bind<ReshapeLike>("reshape_like")
        .inputs({"lhs", "rhs"})
        .field(&ReshapeLike::begin, attribute("lhs_begin").optional())
        .field(&ReshapeLike::end, attribute("lhs_end").optional())
        .field(&ReshapeLike::likeBegin, attribute("rhs_begin").optional())
        .field(&ReshapeLike::likeEnd, attribute("rhs_end").optional());
    mxnet.bind<Flatten>("Flatten");
    mxnet.bind<Unsqueeze>("expand_dims").custom([](NodeReader& reader, Unsqueeze& op) {
        op.axes = Operand(Ints{integerAt(reader, "axis")});
    });
    mxnet.bind<Transpose>("SwapAxis").custom([](NodeReader& reader, Transpose& op) {
        op.swapped = std::pair(Axis(integerAt(reader, "dim1", 0)), Axis(integerAt(reader, "dim2", 0)));
    });
    mxnet.bind("depth_to_space", DepthSpace{DepthSpace::Direction::ToSpace})
        .field(&DepthSpace::blockSize, attribute("block_size"));
    mxnet.bind("space_to_depth", DepthSpace{DepthSpace::Direction::ToDepth})
        .field(&DepthSpace::blockSize, attribute("block_size"));
    mxnet.bind<ShapeOf>("shape_array");
    mxnet.bind("size_array", SizeOf{.asList = true});
}

void bindMxnetSplits(Dialect& mxnet) {
    const auto splitting = [&](const char* name) {
        return mxnet.bind<Split>(name)
            .field(&Split::axis, attribute("axis").orDefault(1))
            .custom([](NodeReader& reader, Split& op) {
                // Before 0.10, parts that were too large to squeeze were left as they were.
                if (flagAt(reader, "squeeze_axis"))
                    op.dropAxis = reader.version() < 1000 ? Split::DropAxis::IfOne : Split::DropAxis::Always;
            });
    };
    splitting("SliceChannel")
        .outputs({PortSpec("output*").countedBy("num_outputs")})
        .field(&Split::parts, attribute("num_outputs"));
    splitting("_split_v2").outputs({"output*"}).custom([](NodeReader& reader, Split& op) {
        const Ints starts = tupleAt(reader, "indices");
        if (const std::int64_t sections = integerAt(reader, "sections", 0); sections > 0)
            op.parts = sections;
        else if (starts.empty() || starts.front() != 0)
            throw Error("its indices must begin with 0");
        else
            op.cuts.assign(starts.begin() + 1, starts.end());
    });
}

void readSliceAxis(NodeReader& reader, Slice& op) {
    op = {Operand(Ints{integerAt(reader, "begin")}), Operand(Ints{integerAt(reader, "end", INT64_MAX)}),
          Operand(Ints{integerAt(reader, "axis")})};
}

void readReversal(NodeReader& reader, Slice& op) {
    const Ints axes = tupleAt(reader, "axis");
    op = {Operand(Ints(axes.size(), INT64_MAX)), Operand(Ints(axes.size(), INT64_MIN)), Operand(axes),
          Operand(Ints(axes.size(), -1))};
}

void bindMxnetSlices(Dialect& mxnet) {
    mxnet.bind<Slice>("slice").custom(
        [](NodeReader& reader, Slice& op) { readSliceBounds(reader, op, "step"); },
        [](const Slice& op, Spelling& spelling) { writeSliceBounds(op, spelling, "step"); });
    mxnet.bind<Slice>("slice_axis").custom(readSliceAxis, [](const Slice& op, Spelling& spelling) {
        spelling.source.set("axis", op.axes.literal().integers().at(0));
    });
    mxnet.bind<Slice>("reverse").custom(readReversal, [](const Slice& op, Spelling& spelling) {
        spelling.source.set("axis", op.axes.literal().integers());
    });
    mxnet.bind<Crop>("slice_like")
        .inputs({"data", "shape_like"})
        .field(&Crop::axes, attribute("axes").optional(), tupleCodec());
    mxnet.bind("Crop", Crop{.axes = {2, 3}})
        .inputs({countedData()})
        .field(&Crop::centred, attribute("center_crop").optional())
        .custom([](NodeReader& reader, Crop& op) {
            const Ints size = tupleAt(reader, "h_w");
            const Ints offsets = tupleAt(reader, "offset");
            if (reader.node().portCount() < 2) op.size = Operand(size);
            if (!op.centred) op.offsets = offsets;
        });
    using enum Pad::Mode;
    mxnet.bind("Pad", Pad{.paired = true})
        .field(&Pad::mode, attribute("mode"),
               names<Pad::Mode>({{"constant", Constant}, {"edge", Edge}, {"reflect", Reflect}}))
        .field(&Pad::pads, attribute("pad_width"), tupleOperandCodec())
        .field(&Pad::value, attribute("constant_value").optional())
        .readOnly()
        .whenNew([](const Pad& op, const PortFacts& ports, Source&) {
            const Ints amounts = ports.integers(op.pads).value_or(Ints());
            if (!op.paired || (amounts.size() != 8 && amounts.size() != 10) || std::ranges::min(amounts) < 0 ||
                std::count(amounts.begin(), amounts.begin() + 4, 0) != 4)
                throw Error("it pads only the two or three axes after the first two");
        });
}

void bindMxnetIndexing(Dialect& mxnet) {
    using enum Gather::OutOfRange;
    mxnet.bind<Gather>("take")
        .inputs({"a", "indices"})
        .field(&Gather::axis, attribute("axis").optional())
        .field(&Gather::outOfRange, attribute("mode").orDefault("clip"),
               names<Gather::OutOfRange>({{"clip", Clip}, {"wrap", Wrap}, {"raise", Refuse}}));
    mxnet.bind<Pick>("pick")
        .inputs({"data", "index"})
        .field(&Pick::axis, attribute("axis").optional())
        .field(&Pick::keepsAxis, attribute("keepdims").optional())
        .field(&Pick::outOfRange, attribute("mode").optional(),
               names<Gather::OutOfRange>({{"clip", Clip}, {"wrap", Wrap}}));
    mxnet.bind<Pick>("batch_take").inputs({"a", "indices"});
    mxnet.bind("one_hot", OneHot{.negativeCountsFromEnd = false})
        .inputs({"indices"})
        .field(&OneHot::depth, attribute("depth"))
        .custom([](NodeReader& reader, OneHot& op) {
            const Tensor values = Tensor::list(Reals{realAt(reader, "off_value", 0), realAt(reader, "on_value", 1)});
            op.values = Operand(values.cast(plainCodec<DType>().decode(wordAt(reader, "dtype", "float32"))));
        });
    using enum SequenceSteps::Action;
    const std::pair<const char*, SequenceSteps::Action> actions[] = {
        {"SequenceMask", Mask}, {"SequenceLast", TakeLast}, {"SequenceReverse", Reverse}};
    for (const auto& [name, action] : actions)
        for (const bool withLengths : {false, true}) {
            auto row = mxnet.bind(name, SequenceSteps{action});
            row.when(flagIs("use_sequence_length", withLengths))
                .field(&SequenceSteps::stepAxis, attribute("axis").optional())
                .field(&SequenceSteps::filler, attribute("value").optional());
            if (withLengths) row.inputs({"data", "sequence_length"});
        }
}

void readMxnetRange(NodeReader& reader, Range& op) {
    const auto number = [](double value) { return Operand(Tensor::scalar(value)); };
    const bool hasStop = reader.attribute("stop") != nullptr;
    op.start = number(hasStop ? realAt(reader, "start") : 0);
    op.limit = number(realAt(reader, hasStop ? "stop" : "start"));
    op.delta = number(realAt(reader, "step", 1));
}

void bindMxnetCopies(Dialect& mxnet) {
    mxnet.bind<Concat>("Concat").inputs({countedData()}).field(&Concat::axis, attribute("dim").orDefault(1));
    mxnet.bind<Stack>("stack").inputs({countedData()}).field(&Stack::axis, attribute("axis").optional());
    mxnet.bind<Repeat>("repeat")
        .field(&Repeat::times, attribute("repeats"))
        .field(&Repeat::axis, attribute("axis").optional());
    mxnet.bind("tile", Tile{.alignsRanks = true}).field(&Tile::repeats, attribute("reps"), tupleOperandCodec());
    mxnet.bind<StretchAxes>("broadcast_axis")
        .field(&StretchAxes::axes, attribute("axis").optional(), tupleCodec())
        .field(&StretchAxes::sizes, attribute("size").optional(), tupleCodec());
    mxnet.bind<Expand>("broadcast_like").inputs({"lhs", "rhs"}).when([](NodeReader& reader) {
        return !reader.attribute("lhs_axes") && !reader.attribute("rhs_axes");
    });
    mxnet.bind<StretchAxes>("broadcast_like")
        .inputs({"lhs", "rhs"})
        .field(&StretchAxes::axes, attribute("lhs_axes"), tupleCodec())
        .field(&StretchAxes::likeAxes, attribute("rhs_axes"), tupleCodec());

    const auto filling = [&](const char* name, double value) {
        return mxnet.bind(name, Fill{.value = Operand(Tensor::scalar(value))})
            .inputs({})
            .field(&Fill::shape, attribute("shape"), tupleOperandCodec())
            .field(&Fill::dtype, attribute("dtype").orDefault("float32"))
            .custom(
                [](NodeReader& reader, Fill& op) { op.zeroIsOpen = !hasNumpyShapes(reader.node().source->version); });
    };
    filling("_zeros", 0);
    filling("_ones", 1);
    filling("_full", 0).field(&Fill::value, attribute("value"));
    static constexpr auto countsOnce = [](NodeReader& reader) {
        return integerAt(reader, "repeat", 1) == 1 && !flagAt(reader, "infer_range");
    };
    mxnet.bind("_arange", Range{.stepping = Range::Stepping::Multiplied, .refusesWrongDirection = true})
        .when(countsOnce)
        .inputs({})
        .field(&Range::dtype, attribute("dtype").orDefault("float32"))
        .custom(readMxnetRange);
    mxnet.bind("_contrib_arange_like", RangeLike{.stepping = Range::Stepping::Multiplied})
        .when(countsOnce)
        .field(&RangeLike::start, attribute("start").optional())
        .field(&RangeLike::step, attribute("step").optional())
        .field(&RangeLike::axis, attribute("axis").optional());
}

}  // namespace

void bindMxnetMovement(Dialect& mxnet) {
    bindMxnetReshapes(mxnet);
    bindMxnetSplits(mxnet);
    bindMxnetSlices(mxnet);
    bindMxnetIndexing(mxnet);
    bindMxnetCopies(mxnet);
}

}  // namespace graphstep
