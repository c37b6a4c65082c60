"""Where LiteRT's kernels depart from the plain meaning of an operator: limits, absent options and unusual scales."""

from dataclasses import replace

import numpy as np
import tflite_cases
from archive import Golden
from arrays import array
from tflite_cases import (
    QUANTIZED_TYPES,
    Case,
    Port,
    bias,
    const,
    filters,
    given,
    like,
    lstm_weights,
    quantized,
    real,
    span,
    state,
    table,
    weight,
)
from tflite_oracle import ORACLE, golden, inputs_of

NAN, INF, LOWEST = np.nan, np.inf, np.finfo(np.float32).min


def floats(values):
    return given(values, "float32")


def named(note, case, **flags):
    return replace(golden(case, **flags), name=f"{case.op} {note}")


def refused(note, case):
    """A case that LiteRT must refuse."""
    try:
        golden(case)
    except (RuntimeError, ValueError):
        result = f"t{sum(port is not None for port in case.inputs)}"
        files = {"model.tflite": tflite_cases.encode(case)}
        return Golden(f"{case.op} {note}", ORACLE, files, inputs_of(case), {result: array([])}, "refusal")
    raise AssertionError(f"LiteRT runs {case.op} {note}")


def ranges():
    for bounds in ((0, 1, 0.1), (0, 0.3, 0.1), (1, 2.2, 0.2), (0.5, -0.4, -0.3), (1e4, 1e4 + 1, 0.001), (0, 300, 0.1)):
        yield named(f"{bounds}", Case("RANGE", [const(bound, "float32") for bound in bounds]))
    yield named("of inputs", Case("RANGE", [floats(0), floats(0.9), floats(0.3)]), dynamic=True)
    yield refused("away from its limit", Case("RANGE", [given(1), given(5), given(-1)], [Port("int32")]))


def casts():
    numbers = floats([-1e20, -70000, -300, -1.5, -0.5, 1.9, 127.5, 300, 70000, 3e9, 1e20, INF, -INF, NAN])
    for dtype in ("uint8", "int8", "int16", "int32", "int64", "bool"):
        yield named(f"to {dtype}", Case("CAST", [numbers], [Port(dtype)]))
    for dtype in ("uint8", "int8", "int16"):
        yield named(f"wraps to {dtype}", Case("CAST", [given([-70000, -1, 200, 300, 70000])], [Port(dtype)]))


def absent_options():
    yield named("without options", Case("SOFTMAX", [real(2, 4)]))
    yield named("without beta", Case("SOFTMAX", [real(2, 4)], options=table("Softmax")))
    yield named("without options", Case("LEAKY_RELU", [real(9)]))
    yield named("without options", Case("L2_NORMALIZATION", [real(2, 4)]))
    yield named("without options", Case("LOCAL_RESPONSE_NORMALIZATION", [real(1, 2, 2, 4)], reference=False))
    on, off = const(2, "float32"), const(-1, "float32")
    yield named("without options", Case("ONE_HOT", [given([0, 2]), const(3), on, off]))
    yield named("to the old scalar shape", Case("RESHAPE", [real(1, 1)], options=table("Reshape", newShape=[0])))
    empty = table("FullyConnected", quantSpec=[])
    yield named("with an empty quant_spec", Case("FULLY_CONNECTED", [real(2, 3), weight(4, 3), None], options=empty))


def limits():
    tiny = floats([[3e-7, 4e-7], [6e-7, 9e-7], [0, 0], [3, 4]])
    yield named("of tiny rows", Case("L2_NORMALIZATION", [tiny], options=table("L2Norm")))
    rows = floats([[1, NAN, 3], [NAN, 2, 1], [3, 1, NAN], [NAN] * 3, [-INF] * 3, [INF] * 3, [-INF, LOWEST, NAN]])
    for op in ("REDUCE_MAX", "REDUCE_MIN"):
        yield named("of NaN and infinity", Case(op, [rows, const([1])], options=table("Reducer")))
        yield named("of nothing", Case(op, [real(2, 0), const([1])], options=table("Reducer")))
    for op, name in (("ARG_MAX", "ArgMax"), ("ARG_MIN", "ArgMin")):
        yield named("of NaN and infinity", Case(op, [rows, const(1)], [Port("int32")], table(name, outputType=2)))
    window = table("Pool2D", padding=1, strideW=1, strideH=1, filterWidth=3, filterHeight=1)
    image = floats(np.delete(rows.data, 5, 0).reshape(1, 6, 3, 1))  # LiteRT's kernels disagree on +inf.
    yield named("of NaN and -inf", Case("MAX_POOL_2D", [image], options=window))
    for op in ("UNSORTED_SEGMENT_MAX", "UNSORTED_SEGMENT_MIN"):
        yield named("with an empty segment", Case(op, [given([4, -7]), given([0, 2]), const(3)], [Port("int32")]))
    yield refused("of a negative segment", Case("SEGMENT_SUM", [real(2, 3), given([-1, 0])]))
    yield named("near whole quotients", Case("FLOOR_DIV", [floats([1, 6, 0.3, -1]), floats([0.1, 0.2, 0.1, 0.1])]))
    yield named("past the width", Case("RIGHT_SHIFT", [given([[77], [-77]]), given([-1, 31, 32, 40])], [Port("int32")]))
    yield refused("to a negative integer", Case("POW", [given([2, 1]), given([3, -1])], [Port("int32")]))


def recurrences():
    for fused in (0, 1, 3):
        ports = [*lstm_weights(False, False, False), state(3, 6), state(3, 6)]
        options = table("UnidirectionalSequenceLSTM", fusedActivationFunction=fused)
        yield named(
            f"activation={fused}", Case("UNIDIRECTIONAL_SEQUENCE_LSTM", [real(3, 4, 5), *ports], options=options)
        )
    ports = [*lstm_weights(True, True, True), state(3, 4), state(3, 6)]
    yield named("hybrid without activation", Case("LSTM", [real(3, 5), *ports], options=table("LSTM")))


def quantized_layers():
    # With so many results, some tell whether the two scales are multiplied in float32 or in float64.
    x, w = quantized("uint8", 1, 60, 60, 1), filters("uint8", 64, 1, 1, 1)
    options = table("Conv2D", strideW=1, strideH=1)
    yield named("uint8", Case("CONV_2D", [x, w, bias(x, w, 64)], [span("uint8", 0.9)], options))
    for dtype, zero in (("int8", 0), ("uint8", 128)):
        x = quantized(dtype, 60, 7)
        x.data[0], x.data[1, 1:] = x.zero, x.zero
        yield named(dtype, Case("L2_NORMALIZATION", [x], [Port(dtype, scale=[1 / 128], zero=zero)], table("L2Norm")))
    for dtype in QUANTIZED_TYPES:
        x = quantized(dtype, 2, 5, 7, 2)
        for corners, centers in ((False, False), (True, False), (False, True)):
            options = table("ResizeBilinear", alignCorners=corners, halfPixelCenters=centers)
            for size in ([13, 17], [3, 1]):
                note = f"{dtype} {size} corners={corners} centers={centers}"
                yield named(note, Case("RESIZE_BILINEAR", [x, const(size)], like(x), options))


def quantized_arithmetic():
    for dtype in ("int8", "uint8"):
        for reach in (0.2, 2.3):
            pair = [quantized(dtype, 40, 1, reach=reach), quantized(dtype, 40, reach=reach * 0.7, offset=20)]
            for op in ("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"):
                yield named(f"{dtype} up to {reach}", Case(op, pair, [Port("bool")]))
    for dtype in ("int8", "int16"):
        x = quantized(dtype, 300, offset=-128)
        x.data = np.maximum(x.data, x.zero)
        yield named(dtype, Case("SQRT", [x], [span(dtype, 1.3, -128)]))
    for op, name in (("ADD", "Add"), ("SUB", "Sub")):
        for exponents in ((-12, -10, -10), (-10, -13, -10), (-10, -10, -10)):
            pair = [replace(quantized("int16", 200), scale=[2.0**exponent]) for exponent in exponents[:2]]
            result = [Port("int16", scale=[2.0 ** exponents[2]])]
            for options in (None, table(name, potScaleInt16=True), table(name, potScaleInt16=False)):
                yield named(f"int16 {exponents} {options and options[1]}", Case(op, pair, result, options))


def unequal_scales():
    """No converter writes these, but an edit of a scale does."""
    for dtype in QUANTIZED_TYPES:
        x, other = quantized(dtype, 3, 20), quantized(dtype, 3, 20, reach=1.4, offset=30)
        result = [span(dtype, 2.6, 11)]
        for op in ("MAXIMUM", "MINIMUM"):
            yield named(f"{dtype} rescaled", Case(op, [x, other], result))
        yield named(f"{dtype} rescaled", Case("TOPK_V2", [x, const(3)], [*result, Port("int32")]))
        yield named(f"{dtype} rescaled", Case("PAD", [x, const([[1, 0], [0, 2]])], result))
        if dtype != "int8":
            yield named(f"{dtype} rescaled", Case("CONCATENATION", [x, other], result, table("Concatenation")))
        image = quantized(dtype, 1, 3, 3, 2)
        yield named(f"{dtype} rescaled", Case("RESIZE_BILINEAR", [image, const([5, 4])], result))
    for dtype in ("int8", "int16"):
        x, other = quantized(dtype, 30), quantized(dtype, 30, reach=1.4, offset=30)
        other.data[other.data == 0] = 1
        for op in ("FLOOR_DIV", "FLOOR_MOD", "BITWISE_XOR", "RIGHT_SHIFT"):
            yield named(f"{dtype} rescaled", Case(op, [x, other], [span(dtype, 2.6, 11)]))
        yield named(f"{dtype} rescaled", Case("NEG", [x], [span(dtype, 2.6, 11)]))


def versions():
    for op, inputs, newest in (("ABS", [real(3)], 5), ("ADD", [real(3), real(3)], 6), ("CEIL", [real(3)], 1)):
        yield named(f"version {newest}", Case(op, inputs, version=newest))


def cases():
    lists = ranges, casts, absent_options, limits, recurrences, quantized_layers, quantized_arithmetic, unequal_scales
    for each in (*lists, versions):
        yield from each()
