// The operators that reshape, cut, join, pad or make tensors.
#include "core/formats/onnx/dialect.h"
#include "core/formats/onnx/type_codes.h"
#include "core/ops/generate/fill.h"
#include "core/ops/generate/one_hot.h"
#include "core/ops/generate/range.h"
#include "core/ops/nn/col2im.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/crop.h"
#include "core/ops/shape/depth_space.h"
#include "core/ops/shape/diagonal.h"
#include "core/ops/shape/expand.h"
#include "core/ops/shape/pad.h"
#include "core/ops/shape/reshape.h"
#include "core/ops/shape/shape_of.h"
#include "core/ops/shape/slice.h"
#include "core/ops/shape/split.h"
#include "core/ops/shape/squeeze.h"
#include "core/ops/shape/transpose.h"

namespace graphstep {
namespace {

void bindReshaping(Dialect& onnx) {
    using enum Reshape::Codes;
    const auto reshape = [&] {
        return onnx.bind("Reshape", Reshape{.codes = ZeroCopies}).inputs({"data", "shape"}).outputs({"reshaped"});
    };
    const Codec<Reshape::Codes> allowZero{
        [](const AttributeValue& value) { return toBool(value) ? Plain : ZeroCopies; },
        [](Reshape::Codes codes) { return AttributeValue(std::int64_t{codes == Plain}); }};
    reshape().until(5).inputs({"data"}).field(&Reshape::shape, attribute("shape"));
    reshape().since(5).until(14).field(&Reshape::shape, input("shape"));
    reshape()
        .since(14)
        .field(&Reshape::shape, input("shape"))
        .field(&Reshape::codes, attribute("allowzero").optional(), allowZero);
    onnx.bind<Flatten>("Flatten")
        .inputs({"input"})
        .outputs({"output"})
        .field(&Flatten::axis, attribute("axis").optional());

    const auto squeeze = [&] { return onnx.bind<Squeeze>("Squeeze").outputs({"squeezed"}); };
    squeeze().until(13).inputs({"data"}).field(&Squeeze::axes, attribute("axes").optional());
    squeeze().since(13).inputs({"data", "axes?"}).field(&Squeeze::axes, input("axes"));
    const auto unsqueeze = [&] { return onnx.bind<Unsqueeze>("Unsqueeze").outputs({"expanded"}); };
    unsqueeze().until(13).inputs({"data"}).field(&Unsqueeze::axes, attribute("axes"));
    unsqueeze().since(13).inputs({"data", "axes"}).field(&Unsqueeze::axes, input("axes"));

    onnx.bind<Transpose>("Transpose")
        .inputs({"data"})
        .outputs({"transposed"})
        .field(&Transpose::order, attribute("perm").optional());

    const auto blocks = [&](const char* type, DepthSpace::Direction direction) {
        return onnx.bind(type, DepthSpace{direction})
            .inputs({"input"})
            .outputs({"output"})
            .field(&DepthSpace::blockSize, attribute("blocksize"));
    };
    const auto modes = names<bool>({{"DCR", false}, {"CRD", true}});
    blocks("SpaceToDepth", DepthSpace::Direction::ToDepth)
        .since(28)
        .when(hasAnyAttribute({"mode"}))
        .field(&DepthSpace::channelsOutermost, attribute("mode").optional(), modes);
    blocks("SpaceToDepth", DepthSpace::Direction::ToDepth);
    blocks("DepthToSpace", DepthSpace::Direction::ToSpace).until(11);
    blocks("DepthToSpace", DepthSpace::Direction::ToSpace)
        .since(11)
        .field(&DepthSpace::channelsOutermost, attribute("mode").optional(), modes);
    onnx.bind<Col2Im>("Col2Im")
        .since(18)
        .inputs({"input", "image_shape", "block_shape"})
        .outputs({"output"})
        .field(&Col2Im::image, input("image_shape"))
        .field(&Col2Im::block, input("block_shape"))
        .field(&Col2Im::strides, attribute("strides").optional())
        .field(&Col2Im::dilations, attribute("dilations").optional())
        .field(&Col2Im::pads, attribute("pads").optional());
}

void bindJoiningAndCutting(Dialect& onnx) {
    const auto concat = [&] { return onnx.bind<Concat>("Concat").inputs({"inputs*"}).outputs({"concat_result"}); };
    concat().until(4).field(&Concat::axis, attribute("axis").orDefault(1));
    concat().since(4).field(&Concat::axis, attribute("axis"));

    const auto split = [&](Split preset = {}) {
        return onnx.bind("Split", std::move(preset))
            .inputs({"input", "split?"})
            .outputs({"outputs*"})
            .field(&Split::axis, attribute("axis").optional());
    };
    split().until(2).field(&Split::sizes, attribute("split").optional()).field(&Split::sizes, input("split"));
    split().since(2).until(13).inputs({"input"}).field(&Split::sizes, attribute("split").optional());
    split().since(13).until(18).field(&Split::sizes, input("split"));
    split({.lastMayBeSmaller = true})
        .since(18)
        .field(&Split::sizes, input("split"))
        .field(&Split::parts, attribute("num_outputs").optional());

    onnx.bind<Slice>("Slice")
        .until(10)
        .inputs({"data"})
        .outputs({"output"})
        .field(&Slice::starts, attribute("starts"))
        .field(&Slice::ends, attribute("ends"))
        .field(&Slice::axes, attribute("axes").optional());
    onnx.bind<Slice>("Slice")
        .since(10)
        .inputs({"data", "starts", "ends", "axes?", "steps?"})
        .outputs({"output"})
        .field(&Slice::starts, input("starts"))
        .field(&Slice::ends, input("ends"))
        .field(&Slice::axes, input("axes"))
        .field(&Slice::steps, input("steps"));
    onnx.bind("CenterCropPad", Crop{.centred = true, .pads = true})
        .since(18)
        .inputs({"input_data", "shape"})
        .outputs({"output_data"})
        .field(&Crop::size, input("shape"))
        .field(&Crop::axes, attribute("axes").optional());
}

void bindGrowing(Dialect& onnx) {
    onnx.bind<Expand>("Expand")
        .since(8)
        .inputs({"input", "shape"})
        .outputs({"output"})
        .field(&Expand::shape, input("shape"));
    onnx.bind<Tile>("Tile")
        .until(6)
        .inputs({"input", "tiles", "axis"})
        .outputs({"output"})
        .field(&Tile::repeats, input("tiles"))
        .field(&Tile::axis, input("axis"));
    onnx.bind<Tile>("Tile")
        .since(6)
        .inputs({"input", "repeats"})
        .outputs({"output"})
        .field(&Tile::repeats, input("repeats"));

    using enum Pad::Mode;
    const auto modes = names<Pad::Mode>({{"constant", Constant}, {"reflect", Reflect}, {"edge", Edge}, {"wrap", Wrap}});
    const auto pad = [&] {
        return onnx.bind<Pad>("Pad")
            .inputs({"data"})
            .outputs({"output"})
            .field(&Pad::mode, attribute("mode").optional(), modes);
    };
    pad().until(2).field(&Pad::pads, attribute("paddings")).field(&Pad::value, attribute("value").optional());
    pad().since(2).until(11).field(&Pad::pads, attribute("pads")).field(&Pad::value, attribute("value").optional());
    pad()
        .since(11)
        .until(18)
        .inputs({"data", "pads", "constant_value?"})
        .field(&Pad::pads, input("pads"))
        .field(&Pad::value, input("constant_value"));
    pad()
        .since(18)
        .inputs({"data", "pads", "constant_value?", "axes?"})
        .field(&Pad::pads, input("pads"))
        .field(&Pad::value, input("constant_value"))
        .field(&Pad::axes, input("axes"));
}

void bindMaking(Dialect& onnx) {
    onnx.bind<ShapeOf>("Shape").until(15).inputs({"data"}).outputs({"shape"});
    onnx.bind<ShapeOf>("Shape")
        .since(15)
        .inputs({"data"})
        .outputs({"shape"})
        .field(&ShapeOf::start, attribute("start").optional())
        .field(&ShapeOf::end, attribute("end").optional());
    onnx.bind<SizeOf>("Size").inputs({"data"}).outputs({"size"});
    onnx.bind<Fill>("ConstantOfShape")
        .since(9)
        .inputs({"input"})
        .outputs({"output"})
        .field(&Fill::shape, input("input"))
        .field(&Fill::value, attribute("value").optional());
    // Numbers are always worked out in 64 bits, which is at least what `stash_type` asks for.
    onnx.bind<Range>("Range")
        .since(11)
        .inputs({"start", "limit", "delta"})
        .outputs({"output"})
        .ignore({"stash_type"})
        .field(&Range::start, input("start"))
        .field(&Range::limit, input("limit"))
        .field(&Range::delta, input("delta"));
    onnx.bind<OneHot>("OneHot")
        .since(9)
        .inputs({"indices", "depth", "values"})
        .outputs({"output"})
        .field(&OneHot::depth, input("depth"))
        .field(&OneHot::values, input("values"))
        .field(&OneHot::axis, attribute("axis").optional());
    onnx.bind<EyeLike>("EyeLike")
        .since(9)
        .inputs({"input"})
        .outputs({"output"})
        .field(&EyeLike::diagonal, attribute("k").optional())
        .field(&EyeLike::dtype, attribute("dtype").optional(), onnxTypeCodec());
    onnx.bind<Band>("Trilu")
        .since(14)
        .inputs({"input", "k?"})
        .outputs({"output"})
        .custom([](NodeReader& reader, Band& op) {
            const AttributeValue* upper = reader.attribute("upper");
            const Operand k = reader.operand("k");
            (!upper || toBool(*upper) ? op.first : op.last) = k.present() ? k : Operand(Ints{0});
        });
}

}  // namespace

void bindOnnxMovement(Dialect& onnx) {
    bindReshaping(onnx);
    bindJoiningAndCutting(onnx);
    bindGrowing(onnx);
    bindMaking(onnx);
}

}  // namespace graphstep
