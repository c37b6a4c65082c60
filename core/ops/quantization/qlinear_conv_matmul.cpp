#include "core/ops/quantization/qlinear_conv_matmul.h"

#include "core/kernels/binary.h"
#include "core/kernels/packed_product.h"
#include "core/kernels/quantize.h"
#include "core/ops/layers.h"
#include "core/ops/quantization/quantize_linear.h"

namespace graphstep {
namespace {

enum QLinearInput : std::uint8_t {
    ProductBias = 2,
    LeftScale,
    LeftZero,
    RightScale,
    RightZero,
    ResultScale,
    ResultZero
};

void inferQLinearTypes(Inference& facts) {
    for (const Port& input : facts.inputs())
        if (const DType type = input.dtype(); type != DType::Unknown && !isInteger(type) && !isFloat(type))
            throw Error("it cannot compute with {}", nameOf(type));
    if (facts.input(ResultScale).present())
        facts.sameType({facts.input(facts.input(ResultZero).present() ? ResultZero : 0), facts.output()},
                       "quantized values have their zero point's type");
    else if (facts.input(RightScale).present())
        facts.sameType({facts.input(RightScale), facts.output()}, "reals have their scale's type");
    else
        facts.setType(facts.output(), DType::Int32, "products of quantized values are summed in 32 bits");
}

/// A scale or zero point, shaped to broadcast to `data`. A vector runs along `axis`.
Tensor alongAxis(const Tensor& parameter, const Tensor& data, int axis) {
    if (!parameter || parameter.count() == 1) return parameter ? parameter.reshaped({}) : parameter;
    Extents extents = parameter.extents();
    if (parameter.rank() == 1 && axis >= 0) extents.resize(data.rank() - axis, 1);
    for (std::size_t back = 1; back <= extents.size(); ++back)
        if (const std::int64_t extent = extents[extents.size() - back];
            back > data.rank() || (extent != 1 && extent != data.extents()[data.rank() - back]))
            throw Error("a scale or zero point of shape {} does not fit {}", extentsText(parameter.extents()),
                        extentsText(data.extents()));
    return parameter.reshaped(extents);
}

/// In float64, where sums of such products are exact.
Tensor lessZeroPoint(const Tensor& quantized, const Tensor& zeroPoint, int axis) {
    if (!zeroPoint) return quantized.cast(DType::Float64);
    Tensor result = Tensor::allocate(DType::Float64, quantized.extents());
    kernels::binary(kernels::BinaryFunction::Sub, quantized.cast(DType::Float64).view(),
                    alongAxis(zeroPoint, quantized, axis).cast(DType::Float64).view(), result.target());
    return result;
}

/// Rounds where the runtimes do: the scales are combined in their own type, and then multiply the sums in float32.
Tensor rescaledSums(const Execution& io, const Tensor& sums, const Tensor& leftScale, const Tensor& rightScale) {
    using enum kernels::BinaryFunction;
    if (!leftScale || !rightScale) return sums;
    const Tensor& widest = leftScale.count() == 1 ? rightScale : rightScale.count() == 1 ? leftScale : sums;
    Tensor factor = Tensor::allocate(rightScale.dtype(), widest.extents());
    kernels::binary(Mul, leftScale.view(), rightScale.view(), factor.target());
    const Tensor& resultScale = io.input(ResultScale);
    if (resultScale) kernels::binary(Div, factor.view(), resultScale.reshaped({}).view(), factor.target());
    Tensor reals = Tensor::allocate(DType::Float32, sums.extents());
    kernels::binary(Mul, sums.cast(DType::Float32).view(), factor.cast(DType::Float32).view(), reals.target());
    if (!resultScale) return reals;
    Tensor quantized = Tensor::allocate(io.outputType(), sums.extents());
    const Tensor zeroPoint = io.input(ResultZero) ? io.input(ResultZero).reshaped({}) : Tensor();
    kernels::quantize(reals.view(), Tensor::scalar(1.0F).view(), zeroPoint.view(), quantized.target());
    return quantized;
}

/// Packed zero points fill whole bytes for each unit.
Tensor realZeroPoints(const PackedMatMul& op, const Tensor& zeroPoints) {
    if (!zeroPoints || isFloat(zeroPoints.dtype())) return castIfPresent(zeroPoints, DType::Float32);
    const std::int64_t blocks = (op.features + op.blockSize - 1) / op.blockSize;
    const std::int64_t bytesInRow = (blocks * op.bits + 7) / 8;
    const auto bytes = zeroPoints.elements<std::uint8_t>();
    Tensor reals = Tensor::allocate(DType::Float32, {op.units, blocks});
    float* to = reals.writable<float>().data();
    for (std::int64_t unit = 0; unit < op.units; ++unit)
        for (std::int64_t bit = 0; bit < blocks * op.bits; bit += op.bits)
            *to++ = static_cast<float>(bytes[unit * bytesInRow + bit / 8] >> (bit % 8) & ((1 << op.bits) - 1));
    return reals;
}

kernels::PackedMatrix packedMatrixOf(const PackedMatMul& op, const Tensor& codes, const Tensor& scales,
                                     const Tensor& zeros) {
    return {codes.elements<std::uint8_t>().data(),
            scales.elements<float>().data(),
            zeros ? zeros.elements<float>().data() : nullptr,
            op.units,
            op.features,
            op.bits,
            op.blockSize};
}

}  // namespace

void QuantizedConvolution::infer(Inference& facts) const {
    inferQLinearTypes(facts);
    relate(facts, facts.input(1), facts.input(ProductBias));
}

LayoutAnswer QuantizedConvolution::under(const LayoutQuestion& question) const {
    QuantizedConvolution changed = *this;
    LayoutAnswer answer = changed.follow(question);
    answer.inputs.resize(LeftScale);
    answer.op = makeOperator(std::move(changed));
    return answer;
}

void QuantizedConvolution::run(Execution& io) const {
    const LayoutChange toPlain{layout, plainLayout(layout, "NC")};
    Convolution plain = *this;
    plain.layout = plain.weightLayout = {};
    const Tensor weights = relaid(io.input(1), {weightLayout, plainLayout(weightLayout, "OI")});
    const Tensor sums = compute(plain, {lessZeroPoint(relaid(io.input(0), toPlain), io.input(LeftZero), 1),
                                        lessZeroPoint(weights, io.input(RightZero), 0),
                                        castIfPresent(io.input(ProductBias), DType::Float64)});
    const Tensor dataScale = io.input(LeftScale) ? io.input(LeftScale).reshaped({}) : Tensor();
    deliver(io, relaid(rescaledSums(io, sums, dataScale, alongAxis(io.input(RightScale), sums, 1)), toPlain.inverse()));
}

void QuantizedMatMul::infer(Inference& facts) const {
    inferQLinearTypes(facts);
    relate(facts);
    if (facts.output().rank()) requireBroadcastsTo(facts, facts.input(ProductBias), facts.output().dims());
}

LayoutAnswer QuantizedMatMul::under(const LayoutQuestion&) const {
    return LayoutAnswer::refusal("multiplies matrices on the last two axes");
}

void QuantizedMatMul::run(Execution& io) const {
    std::vector<Tensor> left{io.input(0), io.input(LeftScale), io.input(LeftZero)};
    if (quantizesLeft) left = evaluate(FamilyOperator(DynamicQuantize{}), {io.input(0)}, 3);
    const Tensor& right = io.input(1);
    Tensor result = compute(MatMul{transposeLeft, transposeRight},
                            {lessZeroPoint(left[0], left[2], left[0].rank() - (transposeLeft ? 1 : 2)),
                             lessZeroPoint(right, io.input(RightZero), right.rank() - (transposeRight ? 2 : 1))});
    const Tensor& bias = io.input(ProductBias);
    const auto addBias = [&] {
        kernels::binary(kernels::BinaryFunction::Add, result.view(), bias.view(), result.target());
    };
    if (bias && isInteger(bias.dtype())) addBias();
    if (scale != 1) kernels::unary(kernels::UnaryFunction::Affine, result.view(), result.target(), scale);
    result = rescaledSums(io, result, alongAxis(left[1], result, result.rank() - 2),
                          alongAxis(io.input(RightScale), result, result.rank() - 1));
    if (bias && !isInteger(bias.dtype())) addBias();
    deliver(io, result);
}

void PackedMatMul::infer(Inference& facts) const {
    if (bits != 2 && bits != 4 && bits != 8) throw Error("weights of {} bits do not fill bytes", bits);
    if (blockSize < 8 || blockSize % 8 != 0) throw Error("a block of {} weights does not fill bytes", blockSize);
    facts.sameType({facts.input(0), facts.output()});
    facts.setType(facts.input(1), DType::UInt8, "packed weights are bytes");
    const Size blocks = ceilDiv(Size(features), blockSize);
    facts.equate(facts.input(1).count(), blocks * units * (blockSize / 8 * bits),
                 "each unit has whole blocks of weights");
    facts.equate(facts.input(2).count(), blocks * units, "each block has a scale");
    if (const Port zeros = facts.input(3); zeros.dtype() != DType::Unknown)
        facts.equate(zeros.count(), (isFloat(zeros.dtype()) ? blocks : ceilDiv(blocks * bits, 8)) * units,
                     "each block has a zero point");
    facts.setShape(facts.input(4), {features}, "each feature belongs to a block");
    facts.setShape(facts.input(5), {units}, "there is one bias for each unit");
    Sizes dims = facts.input(0).dims();
    if (!facts.input(0).rank()) return;
    facts.equate(facts.input(0)[-1], features, "a unit reads every feature");
    dims.back() = units;
    facts.setShape(facts.output(), dims, "each unit gives one feature");
}

Tensor PackedMatMul::unpacked(const Tensor& codes, const Tensor& scales, const Tensor& zeroPoints) const {
    Tensor weights = Tensor::allocate(DType::Float32, {units, features});
    kernels::unpackMatrix(packedMatrixOf(*this, codes, scales.cast(DType::Float32), realZeroPoints(*this, zeroPoints)),
                          weights.writable<float>().data());
    return weights;
}

void PackedMatMul::run(Execution& io) const {
    constexpr std::int64_t mostRowsWhilePacked = 24;
    if (io.input(4)) throw Error("weights whose features are reordered among the blocks are not supported");
    const Tensor data = io.input(0).cast(DType::Float32);
    const Tensor bias = castIfPresent(io.input(5), DType::Float32);
    const Tensor scales = derivedFrom(io, 2, [&] { return io.input(2).cast(DType::Float32); });
    const Tensor zeros =
        io.input(3) ? derivedFrom(io, 3, [&] { return realZeroPoints(*this, io.input(3)); }) : Tensor();
    const kernels::PackedMatrix matrix = packedMatrixOf(*this, io.input(1), scales, zeros);
    if (!kernels::canMultiplyPacked(matrix) || data.count() > mostRowsWhilePacked * features)
        return deliver(io, compute(Dense{}, {data, unpacked(io.input(1), scales, zeros), bias}));
    const std::int64_t rows = data.count() / features;
    Tensor result = Tensor::allocate(DType::Float32, {rows, units});
    kernels::multiplyPacked(data.elements<float>().data(), rows, matrix, result.writable<float>().data());
    if (bias) kernels::binary(kernels::BinaryFunction::Add, result.view(), bias.view(), result.target());
    deliver(io, result);
}

Dim PackedMatMul::operations(const PortFacts& ports) const {
    return 2 * ports.output().count() * features;
}

std::string PackedMatMul::summary(const PortFacts&) const {
    return fmt::format("{} bits", bits);
}

}  // namespace graphstep
