"""Quantized operators, in ONNX and in ONNX Runtime's own domain."""

import numpy as np
from arrays import array, booleans, integers, positive
from onnx import TensorProto as Type
from onnx_oracle import case, const, graph

MS = "com.microsoft."


def values(dtype, *shape):
    return integers(np.iinfo(dtype).min, np.iinfo(dtype).max + 1, *shape, dtype=dtype)


def zero(dtype, offset):
    return const(offset + (128 if dtype == "uint8" else 0), dtype)


def quantized(dtype, *shape, scale=0.0213, offset=-7):
    """The values, their scale and their zero point."""
    return values(dtype, *shape), scale, zero(dtype, offset)


def conversions():
    ties = array([-300, -1.25, -0.75, -0.25, 0.25, 0.75, 1.1, 300])
    for domain in ("", MS):
        for dtype in ("uint8", "int8", "int16"):
            yield case(f"{domain}QuantizeLinear", ties, 0.5, zero(dtype, 3))
            yield case(f"{domain}DequantizeLinear", *quantized(dtype, 7))
    yield from (case("QuantizeLinear", ties, 0.5), case("QuantizeLinear", ties, 0.5, output_dtype=Type.INT8))
    yield case("QuantizeLinear", (3, 4), [0.02, 0.05, 0.1], const([1, -2, 3], "int8"), axis=0)
    yield case("DequantizeLinear", values("int8", 2, 3), positive(3), values("int8", 3))
    yield case("QuantizeLinear", (2, 6), positive(2, 2) / 8, values("uint8", 2, 2), axis=1, block_size=3)
    yield case("DequantizeLinear", values("uint8", 2, 5), positive(2, 2), axis=1, block_size=3)
    for name in ("INT4", "UINT4"):
        text = f"q = QuantizeLinear<output_dtype={getattr(Type, name)}>(x, s) y = DequantizeLinear(q, s)"
        yield graph(f"QuantizeLinear to {name} and back", text, x=ties, s=0.5)
    yield from (case("DynamicQuantizeLinear", x, outputs=3) for x in ((3, 4), positive(5)))


def products():
    for dtype in ("uint8", "int8"):
        x, w, result = quantized(dtype, 1, 4, 4, 5), quantized(dtype, 4, 2, 3, 2, offset=0), (0.31, zero(dtype, 5))
        window = {"group": 2, "pads": [1, 0, 1, 1], "strides": [2, 1]}
        yield case("ConvInteger", x[0], w[0], x[2], zero(dtype, 2), **window)
        yield case("QLinearConv", *x, *w, *result, integers(-999, 999, 4, dtype="int32"), **window)
        yield case("QLinearConv", *x, w[0], positive(4) / 64, w[2], *result, **window)
        last = quantized(dtype, 1, 4, 5, 4)
        yield case(MS + "QLinearConv", *last, *w, *result, channels_last=1, **window)
        a, b = quantized(dtype, 2, 3, 5), quantized(dtype, 5, 4, offset=4)
        yield from (case("MatMulInteger", a[0], b[0], a[2], b[2]), case("QLinearMatMul", *a, *b, *result))
        yield case(MS + "MatMulIntegerToFloat", a[0], b[0], a[1], positive(4), a[2], values(dtype, 4), (4,))
        yield case(MS + "DynamicQuantizeMatMul", (3, 5), *b, (4,))
        rows, bias = quantized(dtype, 3, 4), integers(-999, 999, 5, dtype="int32")
        yield from (case(MS + "QGemm", *rows, *b, bias, *tail, transB=1, alpha=0.5) for tail in ((), result))
    packed = {"K": 32, "N": 3, "block_size": 16}
    weights, scales = const(values("uint8", 3, 2, 8)), const(positive(6) / 8)
    yield case(MS + "MatMulNBits", (2, 32), weights, scales, bits=4, **packed)
    yield case(MS + "MatMulNBits", (1, 2, 32), weights, scales, const(values("uint8", 3)), None, (3,), bits=4, **packed)
    yield case(MS + "MatMulNBits", (2, 32), const(values("uint8", 3, 2, 16)), scales, bits=8, **packed)


def others():
    for dtype in ("uint8", "int8"):
        x, other, result = quantized(dtype, 1, 2, 4, 5), quantized(dtype, 5, scale=0.0117), (0.0307, zero(dtype, 5))
        yield from (case(MS + op, *x, *other, *result) for op in ("QLinearAdd", "QLinearMul"))
        yield from (case(MS + "QLinearLeakyRelu", *x, *result, alpha=0.2), case(MS + "QLinearSigmoid", *x, *result))
        yield case(MS + "QLinearAveragePool", *x, *result, kernel_shape=[2, 3], strides=[2, 1], pads=[0, 1, 0, 1])
        yield from (case(MS + "QLinearGlobalAveragePool", *x, *result, channels_last=last) for last in (0, 1))
        text = "y = com.microsoft.QLinearSoftmax<axis=-1, opset=13>(x, s, z, t, u)"
        yield graph(MS + "QLinearSoftmax", text, x=x[0], s=x[1], z=x[2], t=1 / 256, u=zero(dtype, -128))
        yield case(MS + "QLinearConcat", *result, *x, *quantized(dtype, 1, 1, 4, 5, scale=0.0117), axis=1)
        yield case(MS + "QLinearWhere", booleans(4, 5), *x, *other, *result)


def cases():
    for group in (conversions, products, others):
        yield from group()
