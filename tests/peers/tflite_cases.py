"""Small TFLite models, most of one node, for tflite_compare.py. They are written field by field, with no converter."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

RANDOM = np.random.default_rng(8)
TYPES = {
    "float32": 0,
    "float16": 1,
    "int32": 2,
    "uint8": 3,
    "int64": 4,
    "bool": 6,
    "int16": 7,
    "complex64": 8,
    "int8": 9,
}
QUANTIZED_TYPES = ("int8", "uint8", "int16")


@dataclass
class Port:
    """A tensor: an input if it has data and is not constant, and an output if it has none."""

    dtype: str = "float32"
    data: Any = None
    constant: bool = False
    scale: Sequence[float] = ()
    zero: int = 0
    axis: int = 0
    variable: bool = False


@dataclass
class Case:
    """`options` names the options table and then its fields, or for a custom operator holds the map's entries."""

    op: str
    inputs: Sequence[Port | None]
    outputs: Sequence[Port] = field(default_factory=lambda: [Port()])
    options: tuple[str, dict[str, Any]] | None = None
    off_by: int = 0  # How far integers may differ, where graphstep computes in float.
    reference: bool = True  # Otherwise LiteRT's usual kernel is the one to match.
    intermediates: Sequence[Port] = ()
    version: int = 1


def real(*shape: int, low: float = -2, high: float = 2) -> Port:
    return Port(data=RANDOM.uniform(low, high, shape).astype(np.float32))


def weight(*shape: int) -> Port:
    return Port(data=RANDOM.uniform(-0.6, 0.6, shape).astype(np.float32), constant=True)


def state(*shape: int) -> Port:
    return Port(data=np.zeros(shape, np.float32), variable=True)


def const(values: Any, dtype: str = "int32") -> Port:
    return Port(dtype, np.array(values, dtype), constant=True)


def given(values: Any, dtype: str = "int32") -> Port:
    return Port(dtype, np.array(values, dtype))


def absent(count: int) -> list[Port | None]:
    return [None] * count


def truth(*shape: int) -> Port:
    return Port("bool", RANDOM.random(shape) < 0.6)


def span(dtype: str, reach: float, offset: int = -7) -> Port:
    """An output whose real values reach about this far from 0."""
    zero = {"int8": offset, "uint8": 128 + offset, "int16": 0}[dtype]
    return Port(dtype, scale=[reach / (32767 if dtype == "int16" else 127)], zero=zero)


def quantized(dtype: str, *shape: int, reach: float = 2.3, offset: int = -7) -> Port:
    port, limits = span(dtype, reach, offset), np.iinfo(dtype)
    port.data = RANDOM.integers(limits.min, limits.max, shape, endpoint=True).astype(dtype)
    return port


def filters(dtype: str, *shape: int, axis: int | None = None) -> Port:
    scale = RANDOM.uniform(0.001, 0.004, 1 if axis is None or dtype == "uint8" else shape[axis]).tolist()
    zero = 120 if dtype == "uint8" else 0
    kind = "uint8" if dtype == "uint8" else "int8"
    return Port(kind, (RANDOM.integers(-120, 127, shape) + zero).astype(kind), True, scale, zero, axis or 0)


def bias(data: Port, weights: Port, count: int) -> Port:
    dtype = "int64" if data.dtype == "int16" else "int32"
    scale = [data.scale[0] * each for each in weights.scale]
    return Port(dtype, RANDOM.integers(-3000, 3000, count).astype(dtype), True, scale)


def packed(model: Any) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def encode(case: Case) -> bytes:
    model, graph, op, code = schema.ModelT(), schema.SubGraphT(), schema.OperatorT(), schema.OperatorCodeT()
    model.version, model.subgraphs, model.operatorCodes, model.buffers = 3, [graph], [code], [schema.BufferT()]
    graph.tensors, graph.inputs, graph.operators = [], [], [op]

    def add(port: Port | None) -> int:
        if port is None:
            return -1
        tensor, index = schema.TensorT(), len(graph.tensors)
        tensor.name, tensor.type, tensor.isVariable = f"t{index}", TYPES[port.dtype], port.variable
        tensor.shape = [] if port.data is None else list(port.data.shape)
        if port.scale:
            tensor.quantization = schema.QuantizationParametersT()
            tensor.quantization.scale, tensor.quantization.zeroPoint = port.scale, [port.zero] * len(port.scale)
            tensor.quantization.quantizedDimension = port.axis
        if port.constant:
            tensor.buffer = len(model.buffers)
            model.buffers.append(schema.BufferT())
            model.buffers[-1].data = np.frombuffer(port.data.tobytes(), np.uint8)
        elif port.data is not None and not port.variable:
            graph.inputs.append(index)
        graph.tensors.append(tensor)
        return index

    op.inputs = [add(port) for port in case.inputs]
    op.outputs = graph.outputs = [add(port) for port in case.outputs]
    op.intermediates = [add(port) for port in case.intermediates]
    code.builtinCode = getattr(schema.BuiltinOperator, case.op, schema.BuiltinOperator.CUSTOM)
    code.deprecatedBuiltinCode = min(code.builtinCode, 127)
    code.version = 2 if case.op == "BROADCAST_TO" else case.version
    if case.options and code.builtinCode == schema.BuiltinOperator.CUSTOM:
        code.customCode, op.customOptions = case.op, list(flexbuffers.Dumps(case.options[1]))
    elif case.options:
        op.builtinOptionsType = getattr(schema.BuiltinOptions, f"{case.options[0]}Options")
        op.builtinOptions = getattr(schema, f"{case.options[0]}OptionsT")(**case.options[1])
    return packed(model)


def table(name: str, **fields: Any) -> tuple[str, dict[str, Any]]:
    return name, fields


def like(port: Port, count: int = 1) -> list[Port]:
    return [Port(port.dtype, scale=port.scale, zero=port.zero)] * count


def layers() -> Iterator[Case]:
    """Each product in float, with quantized weights, and fully quantized."""

    def forms(data: Sequence[int], weights: Sequence[int], axis: int) -> Iterator[tuple[list[Port], list[Port]]]:
        units = weights[axis]
        yield [real(*data), weight(*weights), weight(units)], [Port()]
        for along in (axis, None):
            yield [real(*data), filters("int8", *weights, axis=along), weight(units)], [Port()]
        for dtype, along in (("int8", axis), ("int8", None), ("uint8", None), ("int16", axis)):
            x, w = quantized(dtype, *data), filters(dtype, *weights, axis=along)
            yield [x, w, bias(x, w, units)], [span(dtype, 3.1, 9)]

    for padding, stride, dilation, fused in ((0, 1, 1, 0), (0, 2, 1, 3), (1, 2, 1, 1), (0, 1, 2, 2)):
        window = {"padding": padding, "strideW": stride, "strideH": 1, "fusedActivationFunction": fused}
        dilated = {**window, "dilationWFactor": dilation, "dilationHFactor": dilation}
        for inputs, outputs in forms((2, 9, 8, 6), (8, 3, 2, 6), 0):
            yield Case("CONV_2D", inputs, outputs, table("Conv2D", **dilated))
        for inputs, outputs in forms((2, 9, 8, 4), (1, 3, 2, 8), 3):
            if inputs[0].scale or len(inputs[1].scale) != 1:  # LiteRT's hybrid kernel needs a scale for each channel.
                yield Case("DEPTHWISE_CONV_2D", inputs, outputs, table("DepthwiseConv2D", depthMultiplier=2, **dilated))
        for (x, w, b), outputs in forms((2, 5, 4, 6), (3, 3, 3, 6), 0):
            shape = const([2, 5 + 2 * padding, 4 * stride + padding, 3])
            if x.scale or len(w.scale) != 1:
                yield Case("TRANSPOSE_CONV", [shape, w, x, b], outputs, table("TransposeConv", **window))
        for op in ("AVERAGE_POOL_2D", "MAX_POOL_2D"):
            for x in (real(2, 9, 8, 5), *(quantized(dtype, 2, 9, 8, 5) for dtype in QUANTIZED_TYPES)):
                yield Case(op, [x], like(x), table("Pool2D", filterWidth=3, filterHeight=2, **window))
        for inputs, outputs in forms((6, 7, 24), (40, 24), 0):
            options = {"keepNumDims": padding == 1, "asymmetricQuantizeInputs": stride == 2}
            yield Case(
                "FULLY_CONNECTED", inputs, outputs, table("FullyConnected", fusedActivationFunction=fused, **options)
            )
    yield Case("FULLY_CONNECTED", [real(2, 3, 2, 4), weight(5, 24), None], options=table("FullyConnected"))
    yield Case(
        "CONV_2D", [real(1, 6, 6, 6), weight(4, 3, 3, 3), weight(4)], options=table("Conv2D", strideW=1, strideH=1)
    )
    cube = table("Conv3D", strideD=2, strideH=1, strideW=2)
    yield Case("CONV_3D", [real(1, 5, 4, 6, 3), weight(2, 3, 2, 3, 4), weight(4)], options=cube)
    yield Case("CONV_3D_TRANSPOSE", [const([1, 6, 4, 6, 2]), weight(2, 3, 2, 2, 4), real(1, 3, 4, 3, 4)], options=cube)
    for adjoint in (False, True):
        product = table("BatchMatMul", adjX=adjoint, adjY=adjoint)
        left, right = ((2, 3, 16, 9), (1, 12, 16)) if adjoint else ((2, 3, 9, 16), (1, 16, 12))
        yield Case("BATCH_MATMUL", [real(*left), real(*right)], options=product)
        yield Case("BATCH_MATMUL", [real(*left[1:]), filters("int8", *right)], options=product)
        for dtype in ("int8", "int16"):
            yield Case("BATCH_MATMUL", [quantized(dtype, *left), quantized(dtype, *right)], [span(dtype, 19)], product)
    for rows in (weight(9, 6), filters("int8", 9, 6), filters("int8", 9, 6, axis=0)):
        yield Case("EMBEDDING_LOOKUP", [given([3, 0, 8, 3]), rows])
    yield Case("L2_NORMALIZATION", [real(2, 3, 7)], options=table("L2Norm"))
    yield Case("L2_NORMALIZATION", [quantized("int8", 9, 7)], [Port("int8", scale=[1 / 128])], table("L2Norm"))
    response = table("LocalResponseNormalization", radius=2, bias=1.5, alpha=0.3, beta=0.6)
    # The reference kernel's window lacks its last channel.
    yield Case("LOCAL_RESPONSE_NORMALIZATION", [real(1, 3, 3, 9)], options=response, reference=False)
    yield Case("SOFTMAX", [real(3, 4, 9)], options=table("Softmax", beta=0.7))
    yield Case("LOG_SOFTMAX", [real(3, 9)])
    for dtype, zero in (("int8", -128), ("uint8", 0)):
        share = [Port(dtype, scale=[1 / 256], zero=zero)]
        yield Case("SOFTMAX", [quantized(dtype, 4000, 10, reach=5)], share, table("Softmax", beta=1.0))
        yield Case("SOFTMAX", [quantized(dtype, 900, 70, reach=40)], share, table("Softmax", beta=0.7))
        yield Case("LOGISTIC", [quantized(dtype, 600, reach=5)], share)
        yield Case("TANH", [quantized(dtype, 600)], [Port(dtype, scale=[1 / 128], zero=zero + 128)])
        yield Case("LOG_SOFTMAX", [quantized(dtype, 40, 10)], [Port(dtype, scale=[1 / 16], zero=zero + 255)], None, 1)
    for corners, centres in ((False, False), (True, False), (False, True)):
        for op, name in (("RESIZE_BILINEAR", "ResizeBilinear"), ("RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighbor")):
            for x in (real(1, 5, 6, 2), quantized("int8", 1, 5, 6, 2), quantized("uint8", 1, 5, 6, 2)):
                options = {"alignCorners": corners, "halfPixelCenters": centres}
                yield Case(op, [x, const([10, 9])], like(x), table(name, **options))


def lstm_weights(coupled: bool, extras: bool, hybrid: bool) -> list[Port | None]:
    """One direction of 6 cells over 5 features. The extras are peepholes and a projection to 4."""
    width = 4 if extras else 6

    def matrix(*shape: int) -> Port:
        return filters("int8", *shape) if hybrid else weight(*shape)

    def gates(ports: list[Port]) -> list[Port | None]:
        return [None if coupled else ports[0], *ports[1:]]

    return [
        *gates([matrix(6, 5) for _ in range(4)]),
        *gates([matrix(6, width) for _ in range(4)]),
        *(gates([matrix(6) for _ in range(3)]) if extras else absent(3)),
        *gates([weight(6) for _ in range(4)]),
        *([matrix(4, 6), weight(4)] if extras else absent(2)),
    ]


def sequences() -> Iterator[Case]:
    for coupled, extras, hybrid in np.ndindex(2, 2, 2):
        states = [state(3, 4 if extras else 6), state(3, 6)]
        scales = [None if coupled else weight(6), weight(6), weight(6), weight(6)] if coupled == extras else []
        ports = [*lstm_weights(bool(coupled), bool(extras), bool(hybrid)), *states, *scales]
        cell = {
            "fusedActivationFunction": 4,
            "cellClip": 0.8,
            "projClip": 0.4,
            "asymmetricQuantizeInputs": bool(extras),
        }
        data = real(7, 3, 5) if coupled else real(3, 7, 5)
        options = table("UnidirectionalSequenceLSTM", timeMajor=bool(coupled), **cell)
        yield Case("UNIDIRECTIONAL_SEQUENCE_LSTM", [data, *ports], options=options)
        yield Case("LSTM", [real(3, 5), *ports], options=table("LSTM", **cell))
    for merged in (False, True):
        both = [
            *lstm_weights(False, False, False),
            *lstm_weights(False, False, False),
            *(state(3, 6) for _ in range(4)),
        ]
        options = table("BidirectionalSequenceLSTM", fusedActivationFunction=4, mergeOutputs=merged, timeMajor=merged)
        yield Case("BIDIRECTIONAL_SEQUENCE_LSTM", [real(3, 3, 5), *both, *absent(9)], [Port()] * (2 - merged), options)
    plain = [weight(6, 5), weight(6, 6), weight(6), state(3, 6)]
    yield Case("RNN", [real(3, 5), *plain], options=table("RNN", fusedActivationFunction=1))
    yield Case(
        "UNIDIRECTIONAL_SEQUENCE_RNN", [real(3, 7, 5), *plain], options=table("SequenceRNN", fusedActivationFunction=4)
    )
    factored = [real(3, 5), weight(8, 5), weight(8, 6), weight(4), state(3, 48)]
    yield Case("SVDF", factored, options=table("SVDF", rank=2, fusedActivationFunction=1))
    yield Case("RFFT2D", [real(2, 3, 14), const([4, 16])], [Port("complex64")])
    for op in ("REAL", "IMAG", "COMPLEX_ABS"):
        yield Case(op, [given([1 + 2j, -3j, 4], "complex64")])
    yield Case("AudioSpectrogram", [real(300, 2)], options=table("", window_size=60, stride=25, magnitude_squared=True))
    mel = {"upper_frequency_limit": 4000, "lower_frequency_limit": 20, "filterbank_channel_count": 20}
    yield Case("Mfcc", [real(1, 4, 257, low=0), const([16000])], options=table("", dct_coefficient_count=9, **mel))


def integer_sequences() -> Iterator[Case]:
    x, result = quantized("int8", 3, 7, 5), span("int8", 0.5)
    weights = [filters("int8", 6, width) for width in (5, 6) for _ in range(4)]
    output_state = Port("int8", np.zeros((3, 6)), scale=result.scale, zero=result.zero, variable=True)
    states = [output_state, Port("int16", np.zeros((3, 6)), scale=[2**-11], variable=True)]
    ports = [x, *weights, *absent(3), *(bias(x, each, 6) for each in weights[:4]), None, None, *states, *absent(4)]
    options = table("UnidirectionalSequenceLSTM", fusedActivationFunction=4)
    inner = [*[Port("int16", scale=[2**-12])] * 4, result]
    yield Case("UNIDIRECTIONAL_SEQUENCE_LSTM", ports, [result], options, 2, intermediates=inner)
    over_time, memory = (
        quantized("int16", 8, 6, reach=1),
        Port("int16", np.zeros((3, 48)), scale=[2**-12], variable=True),
    )
    over_time.constant = True
    sums = Port("int32", np.arange(4, dtype=np.int32) * 9_000_000, True, [over_time.scale[0] * memory.scale[0]])
    factored = [quantized("int8", 3, 5), filters("int8", 8, 5), over_time, sums, memory]
    yield Case("SVDF", factored, [span("int8", 2, -128)], table("SVDF", rank=2, fusedActivationFunction=1), 1)


def arithmetic() -> Iterator[Case]:
    signed = "ABS NEG SIGN SQUARE CEIL FLOOR ROUND EXP SIN COS TANH LOGISTIC HARD_SWISH ELU RELU RELU6 RELU_N1_TO_1"
    for op in (*signed.split(), "RELU_0_TO_1"):
        yield Case(op, [real(3, 17, low=-7, high=7)])
    for op in ("SQRT", "RSQRT", "LOG"):
        yield Case(op, [real(3, 17, low=0.1)])
    for op in ("RELU", "RELU6", "RELU_N1_TO_1", "RELU_0_TO_1", "HARD_SWISH"):
        for dtype in ("int8", "uint8"):
            for reach in (1.3, 8.7, 90):
                yield Case(op, [quantized(dtype, 900, reach=reach)], [span(dtype, reach * 0.7, -60)])
    for op in ("ABS", "EXP", "ELU"):
        yield Case(op, [quantized("int8", 900)], [span("int8", 3.3, -60)])
    for op in ("TANH", "LOGISTIC", "SOFTMAX"):
        options = table("Softmax", beta=1.0) if op == "SOFTMAX" else None
        yield Case(op, [quantized("int16", 90, 10, reach=5)], [Port("int16", scale=[2**-15])], options, 8)
    yield Case("RSQRT", [quantized("int8", 900, offset=-128)], [span("int8", 2.9, -128)])
    for approximate in (False, True):
        yield Case("GELU", [real(40)], options=table("Gelu", approximate=approximate))
        yield Case("GELU", [quantized("int8", 900)], [span("int8", 1.9, -60)], table("Gelu", approximate=approximate))
    yield Case("LEAKY_RELU", [real(40)], options=table("LeakyRelu", alpha=0.15))
    yield Case("PRELU", [real(2, 4, 4, 3), weight(1, 1, 3)])
    for dtype in QUANTIZED_TYPES:
        yield Case("LEAKY_RELU", [quantized(dtype, 900)], [span(dtype, 1.9)], table("LeakyRelu", alpha=0.15))
        yield Case("QUANTIZE", [real(900, low=-3, high=3)], [span(dtype, 2.1)])
        yield Case("DEQUANTIZE", [quantized(dtype, 90)])
        yield Case("QUANTIZE", [quantized(dtype, 900)], [span("int8", 1.7, 11)])
        for op, name in (("ADD", "Add"), ("SUB", "Sub"), ("MUL", "Mul")):
            for other, fused in (((4, 30, 8), 0), ((8,), 1)):
                pair = [quantized(dtype, 4, 30, 8), quantized(dtype, *other, reach=1.1, offset=20)]
                yield Case(op, pair, [span(dtype, 2.9, 3)], table(name, fusedActivationFunction=fused))
        for op in ("MEAN", "SUM"):
            for axes, keep in (([1, 2], True), ([1, 2], False), ([-1], True)):
                result = span(dtype, 0.9 if op == "MEAN" else 20, 5)
                yield Case(op, [quantized(dtype, 3, 7, 7, 40), const(axes)], [result], table("Reducer", keepDims=keep))
        x = quantized(dtype, 5, 9)
        yield Case("MAXIMUM", [x, quantized(dtype, 9)], like(x))
        yield Case("REDUCE_MAX", [x, const([1])], like(x), table("Reducer"))
    for dtype in ("int8", "uint8"):
        yield Case("PRELU", [quantized(dtype, 2, 9, 9, 6), quantized(dtype, 6, reach=0.4)], [span(dtype, 1.9)])
        top = quantized(dtype, 90)
        top.data[abs(top.data.astype(int) - top.zero) < 3] = 9  # LiteRT's quotient of the smallest values overflows.
        yield Case("DIV", [top, quantized(dtype, 1)], [span(dtype, 5)], table("Div"), 1)
        yield Case("GREATER", [quantized(dtype, 90), quantized(dtype, 90)], [Port("bool")])
        yield Case("ARG_MAX", [quantized(dtype, 9, 20), const(1)], [Port("int32")], table("ArgMax", outputType=2))
    yield Case(
        "SQUARED_DIFFERENCE", [quantized("int8", 30, 30), quantized("int8", 30, 1, reach=1.1)], [span("int8", 6, -128)]
    )
    yield Case("DEQUANTIZE", [filters("int8", 4, 3, 5, axis=1)])
    yield Case("DEQUANTIZE", [const([0.1, -7, 300], "float16")])
    for op, name in (("ADD", "Add"), ("SUB", "Sub"), ("MUL", "Mul"), ("DIV", "Div")):
        yield Case(op, [real(2, 1, 5), real(3, 1)], options=table(name, fusedActivationFunction=2))
        yield Case(op, [given([7, -7, 9]), given([2, 2, -4])], [Port("int32")], table(name))
    for op in ("FLOOR_DIV", "FLOOR_MOD", "MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE"):
        yield Case(op, [real(3, 5), real(5)])
        yield Case(op, [given([7, -7, 9]), given([2, 2, -4])], [Port("int32")])
    yield Case("POW", [real(3, 5, low=0.1), real(5)])
    yield Case("ATAN2", [real(9), real(9)])
    yield Case("ADD_N", [real(2, 3), real(2, 3), real(2, 3)])
    for op in ("BITWISE_XOR", "RIGHT_SHIFT"):
        yield Case(op, [given([77, -77, 9]), given([2, 3, 0])], [Port("int32")])
    for op in ("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"):
        yield Case(op, [given([[1], [2]]), given([1, 2, 3])], [Port("bool")])
    for op in ("LOGICAL_AND", "LOGICAL_OR"):
        yield Case(op, [truth(3, 4), truth(4)], [Port("bool")])
    yield Case("LOGICAL_NOT", [truth(7)], [Port("bool")])
    yield Case("SELECT", [truth(3), real(3, 4), real(3, 4)])
    yield Case("SELECT_V2", [truth(3, 1), real(4), real(2, 3, 4)])
    for op in ("MEAN", "SUM", "REDUCE_PROD", "REDUCE_MAX", "REDUCE_MIN"):
        for axes, keep in (([0, -1], False), ([1], True), ([], False), ([1, -2], False)):
            yield Case(op, [real(2, 3, 4), const(axes)], options=table("Reducer", keepDims=keep))
    for op in ("REDUCE_ANY", "REDUCE_ALL"):
        yield Case(op, [truth(9, 2), const(1)], [Port("bool")], table("Reducer"))
    yield Case("ARG_MAX", [real(3, 5), const(-1)], [Port("int64")], table("ArgMax", outputType=4))
    yield Case("ARG_MIN", [real(3, 5), const([0])], [Port("int32")], table("ArgMin", outputType=2))
    yield Case("CUMSUM", [real(3, 5), const(1)], options=table("Cumsum", exclusive=True, reverse=True))
    yield Case("SEGMENT_SUM", [real(4, 3), given([0, 0, 1, 2])])
    for op in ("SUM", "PROD", "MAX", "MIN"):
        yield Case(f"UNSORTED_SEGMENT_{op}", [real(5, 3), given([2, 0, -1, 2, 1]), const(4)])
    yield Case("TOPK_V2", [real(3, 9), const(4)], [Port(), Port("int32")])
    for dtype in ("int32", "bool", "int64"):
        yield Case("CAST", [real(9, low=-9, high=9)], [Port(dtype)])
    yield Case("BITCAST", [real(9)], [Port("int32")])
    yield Case("FAKE_QUANT", [real(50)], options=table("FakeQuant", min=-1.1, max=1.7, numBits=6))


def movement() -> Iterator[Case]:
    for x in (real(2, 4, 6, 8), quantized("int8", 2, 4, 6, 8)):
        one = like(x)
        yield Case("RESHAPE", [x, const([4, -1, 3])], one)
        yield Case("RESHAPE", [x], one, table("Reshape", newShape=[-1, 16]))
        yield Case("EXPAND_DIMS", [x, const(-2)], one)
        yield Case("TRANSPOSE", [x, const([3, 0, 2, 1])], one)
        yield Case("DEPTH_TO_SPACE", [x], one, table("DepthToSpace", blockSize=2))
        yield Case("SPACE_TO_DEPTH", [x], one, table("SpaceToDepth", blockSize=2))
        yield Case("SPACE_TO_BATCH_ND", [x, const([2, 3]), const([[1, 1], [2, 1]])], one)
        yield Case("BATCH_TO_SPACE_ND", [x, const([1, 2]), const([[0, 1], [2, 1]])], one)
        yield Case("CONCATENATION", [x, x], one, table("Concatenation", axis=-2))
        yield Case("PACK", [x, x, x], one, table("Pack", valuesCount=3, axis=1))
        yield Case("UNPACK", [x], like(x, 4), table("Unpack", num=4, axis=1))
        yield Case("SPLIT", [const(2), x], like(x, 3), table("Split", numSplits=3))
        yield Case("SPLIT_V", [x, const([3, -1, 1]), const(-1)], like(x, 3), table("SplitV", numSplits=3))
        yield Case("SLICE", [x, const([0, 1, 2, 0]), const([1, -1, 3, 5])], one)
        bounds = [const([1, 3, 0, -2]), const([2, 0, 5, 1]), const([1, -2, 2, -1])]
        yield Case("STRIDED_SLICE", [x, *bounds], one, table("StridedSlice", beginMask=4, endMask=2, shrinkAxisMask=1))
        bounds = [const([0, 0, 1]), const([0, 0, 5]), const([1, 1, 2])]
        yield Case("STRIDED_SLICE", [x, *bounds], one, table("StridedSlice", ellipsisMask=1, newAxisMask=2))
        pads = const([[0, 0], [1, 2], [2, 0], [0, 3]])
        yield Case("PAD", [x, pads], one)
        yield Case("PADV2", [x, pads, Port(x.dtype, x.data.ravel()[:1], True, x.scale, x.zero)], one)
        for mode in (0, 1):
            yield Case("MIRROR_PAD", [x, pads], one, table("MirrorPad", mode=mode))
        yield Case("REVERSE_V2", [x, const([2])], one)
        yield Case("GATHER", [x, given([[3, 0], [1, 1]])], one, table("Gather", axis=2))
        yield Case("GATHER", [x, given([[3, 0], [1, 1]])], one, table("Gather", axis=2, batchDims=1))
        yield Case("GATHER_ND", [x, given([[1, 3], [0, 2]])], one)
        yield Case("TILE", [x, const([1, 2, 1, 2])], one)
        yield Case("SHAPE", [x], [Port("int64")], table("Shape", outType=4))
        yield Case("RANK", [x], [Port("int32")])
    pair = [quantized("uint8", 3, 90), quantized("uint8", 2, 90, reach=1.4, offset=30)]
    yield Case("CONCATENATION", pair, [span("uint8", 2.6)], table("Concatenation"))
    yield Case("SQUEEZE", [real(1, 3, 1, 2)], options=table("Squeeze"))
    yield Case("SQUEEZE", [real(1, 3, 1, 2)], options=table("Squeeze", squeezeDims=[-2]))
    yield Case("REVERSE_SEQUENCE", [real(3, 5, 2), given([5, 2, 3])], options=table("ReverseSequence", seqDim=1))
    yield Case("SCATTER_ND", [given([[1], [3], [1]]), real(3, 2), const([5, 2])])
    yield Case("DYNAMIC_UPDATE_SLICE", [real(2, 5, 3), real(1, 2, 3), given([1, 4, 0])])
    yield Case("WHERE", [truth(3, 4)], [Port("int64")])
    on, off = const(2, "float32"), const(-1, "float32")
    yield Case("ONE_HOT", [given([[0, -1], [3, 2]]), const(4), on, off], options=table("OneHot", axis=1))
    yield Case("BROADCAST_ARGS", [given([2, 1, 3]), given([4, 1])], [Port("int32")])
    yield Case("BROADCAST_TO", [real(3, 1), const([2, 3, 4])])
    yield Case("FILL", [const([2, 3]), real()])
    yield Case("ZEROS_LIKE", [real(2, 3)])
    yield Case("RANGE", [const(9), const(1), const(-3)], [Port("int32")])


def detection() -> Iterator[Case]:
    sizes = {"y_scale": 10.0, "x_scale": 9.0, "h_scale": 5.0, "w_scale": 4.0, "num_classes": 3, "max_detections": 8}
    limits = {"nms_score_threshold": 0.3, "nms_iou_threshold": 0.3, "detections_per_class": 4}
    for regular, classes in ((False, 1), (False, 2), (True, 1)):
        options = table("", use_regular_nms=regular, max_classes_per_detection=classes, **sizes, **limits)
        inputs = [real(1, 90, 4), real(1, 90, 4, low=0, high=1), real(90, 4, low=0.1, high=0.8)]
        yield Case("TFLite_Detection_PostProcess", inputs, [Port()] * 4, options)
    inputs = [real(30, 4), real(30, low=0, high=1), const(20), const(0.3, "float32"), const(0.2, "float32")]
    yield Case("NON_MAX_SUPPRESSION_V4", inputs, [Port("int32")] * 2)
    for sigma in (0, 0.5):
        yield Case("NON_MAX_SUPPRESSION_V5", [*inputs, const(sigma, "float32")], [Port("int32"), Port(), Port("int32")])


def all_cases() -> list[Case]:
    return [*layers(), *sequences(), *arithmetic(), *movement(), *detection(), *integer_sequences()]
