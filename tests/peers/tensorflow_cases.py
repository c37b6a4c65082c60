"""Small TensorFlow graphs, most of one node, for tensorflow_compare.py."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import function as legacy_function

ops = tf.raw_ops
rng = np.random.default_rng(0)


@dataclass
class OperatorCase:
    name: str
    build: Callable[..., Any]
    inputs: tuple[np.ndarray, ...]


def case(name: str, build: Callable[..., Any], *inputs: np.ndarray) -> OperatorCase:
    return OperatorCase(name, build, inputs)


def reals(*shape: int) -> np.ndarray:
    return np.asarray(rng.standard_normal(shape), np.float32)


def integers(high: int, *shape: int) -> np.ndarray:
    return np.asarray(rng.integers(0, high, shape), np.int32)


def names(text: str) -> list[str]:
    return text.split()


def raw(op: str, *arrays: np.ndarray, **settings: Any) -> OperatorCase:
    """The arrays feed the operator's first inputs that are not among the settings."""
    function = getattr(ops, op)
    ports = [name for name in inspect.signature(function).parameters if name not in settings][: len(arrays)]
    shown = {key: value for key, value in settings.items() if np.size(value) < 12}
    name = f"{op} {[(str(a.dtype), a.shape) for a in arrays]} {shown}"
    return case(name, lambda *tensors: function(**dict(zip(ports, tensors, strict=True)), **settings), *arrays)


def pointwise() -> Iterator[OperatorCase]:
    edges = np.array([-np.inf, -2.5, -1.5, -0.5, 0, 0.5, 1, 1.5, 2.5, 7, np.inf, np.nan], np.float32)
    for op in names("Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Elu Erf Erfc Exp Expm1 Floor Inv IsFinite"):
        yield raw(op, edges)
    for op in names("IsInf IsNan Lgamma Log Log1p Neg Reciprocal Relu Relu6 Rint Round Rsqrt Selu Sigmoid Sign Sin"):
        yield raw(op, edges)
    for op in names("Sinh Softplus Softsign Sqrt Square Tan Tanh LeakyRelu ZerosLike OnesLike Snapshot"):
        yield raw(op, edges)
    left, right = np.array([[-7], [-2], [0], [3], [7]], np.int32), np.array([-3, -1, 2, 7], np.int32)
    for op in names("Add AddV2 Sub Mul Div FloorDiv FloorMod Mod TruncateDiv TruncateMod Maximum Minimum Greater"):
        yield raw(op, left, right)
        yield raw(op, left.astype(np.float32) / 2, right.astype(np.float32))
    for op in names("GreaterEqual Less LessEqual Equal NotEqual SquaredDifference BitwiseAnd BitwiseOr BitwiseXor"):
        yield raw(op, left, right)
    for op in names("RealDiv DivNoNan MulNoNan Atan2 Maximum Minimum Pow"):
        yield raw(op, edges[1:, None], np.array([-2, 0, 0.5, 3], np.float32))
    yield from (raw(op, left, np.abs(right)) for op in ("LeftShift", "RightShift", "Pow"))
    yield from (raw(op, left > 0, right > 0) for op in ("LogicalAnd", "LogicalOr"))
    yield from (raw("LogicalNot", left > 0), raw("Invert", left))
    yield from (raw("Select", reals(*shape) > 0, reals(3, 4), reals(3, 4)) for shape in ((), (3,), (3, 4)))
    yield raw("SelectV2", reals(3, 1) > 0, reals(4), reals())
    yield raw("ClipByValue", reals(9), clip_value_min=-0.5, clip_value_max=0.25)
    yield from (raw("Cast", edges[1:-2], DstT=to) for to in (tf.int32, tf.bool, tf.half, tf.complex64))
    yield raw("Bitcast", reals(4), type=tf.int32)
    yield case("AddN", lambda a, b: tf.add_n([a, b, a]), reals(2, 3), reals(2, 3))


def reductions() -> Iterator[OperatorCase]:
    axes: list[Any] = [[], 1, [-1, 0]]
    for op, axis, keep in product(names("Sum Mean Prod Min Max EuclideanNorm"), axes, (False, True)):
        yield case(f"{op} {axis} {keep}", partial(reduced, op, axis, keep), reals(2, 3, 4))
    yield case("Mean of integers", partial(reduced, "Mean", 1, False), integers(9, 3, 4) - 6)
    yield from (case(op, partial(reduced, op, 1, False), reals(6, 2) > 0) for op in ("All", "Any"))
    yield from (raw(op, integers(3, 4, 5), dimension=-1, output_type=tf.int32) for op in ("ArgMax", "ArgMin"))
    yield from (raw(op, reals(2, 4), axis=1, exclusive=True, reverse=True) for op in ("Cumsum", "Cumprod"))
    yield raw("TopKV2", integers(4, 2, 9), k=4)
    yield from (raw(op, reals(2, 3, 5)) for op in ("Softmax", "LogSoftmax"))
    for merge in ("Sum", "Prod", "Min", "Max"):
        yield raw(f"Segment{merge}", reals(5, 2), np.array([0, 0, 2, 3, 3], np.int32))
        yield raw(f"UnsortedSegment{merge}", reals(2, 3, 2), integers(4, 2, 3) - 1, num_segments=5)


def reduced(op: str, axis: Any, keep: bool, x: tf.Tensor) -> tf.Tensor:
    return getattr(ops, op)(input=x, axis=tf.constant(axis, tf.int32), keep_dims=keep)


def layers() -> Iterator[OperatorCase]:
    image = reals(2, 9, 8, 4)
    for padding, stride in product(("SAME", "VALID"), (1, 2, 3)):
        window = {"padding": padding, "strides": [1, stride, stride, 1]}
        yield raw("Conv2D", image, filter=reals(2, 3, 4, 5), **window)
        yield raw("DepthwiseConv2dNative", image, filter=reals(3, 2, 4, 3), **window)
        yield from (raw(op, image, ksize=[1, 3, 2, 1], **window) for op in ("MaxPool", "AvgPool", "MaxPoolV2"))
        yield raw("ExtractImagePatches", image, ksizes=[1, 2, 3, 1], rates=[1, 2, 1, 1], **window)
        rows, columns = (-(-size // stride) for size in ((9, 8) if padding == "SAME" else (7, 7)))
        gradient = reals(2, rows, columns, 4)
        yield raw("Conv2DBackpropInput", gradient, input_sizes=[2, 9, 8, 5], filter=reals(3, 2, 5, 4), **window)
        window["strides"] = [1, 1, stride, 2, 1]
        yield raw("Conv3D", reals(1, 4, 5, 6, 2), filter=reals(2, 3, 2, 2, 3), **window)
        for op in ("MaxPool3D", "AvgPool3D"):
            yield raw(op, reals(1, 4, 5, 6, 2), ksize=[1, 2, 3, 2, 1], **window)
    plain = {"strides": [1, 1, 1, 1], "padding": "SAME"}
    explicit = {"strides": [1, 2, 1, 1], "padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 2, 0, 1, 0, 0]}
    yield raw("Conv2D", image, filter=reals(3, 3, 4, 2), dilations=[1, 2, 3, 1], **plain)
    yield raw("Conv2D", image, filter=reals(3, 3, 2, 6), **plain)
    yield raw("Conv2D", image, filter=reals(3, 3, 4, 2), **explicit)
    yield raw("MaxPool", image, ksize=[1, 3, 3, 1], **explicit)
    yield raw("Conv2DBackpropInput", image, input_sizes=[2, 16, 9, 3], filter=reals(3, 3, 3, 4), **explicit)
    yield raw("Conv2DBackpropInput", image, input_sizes=[9, 8], filter=reals(3, 3, 3, 4), **plain)
    volume = {"input_sizes": [1, 4, 6, 5, 3], "filter": reals(2, 3, 3, 3, 2), "strides": [1, 2, 2, 2, 1]}
    yield raw("Conv3DBackpropInputV2", reals(1, 2, 3, 3, 2), padding="SAME", **volume)
    for training, order in product((False, True), ("NHWC", "NCHW")):
        yield case(f"FusedBatchNormV3 {training} {order}", partial(normalized, training, order), reals(2, 4, 3, 4))
    yield from (raw("BiasAdd", reals(2, 4, 4), bias=reals(4), data_format=order) for order in ("NHWC", "NCHW"))
    yield raw("LRN", image, depth_radius=1, alpha=0.3, beta=0.75, bias=2.0)
    yield raw("MatMul", reals(3, 2), reals(4, 3), transpose_a=True, transpose_b=True)
    yield raw("MatMul", integers(99, 2, 3), integers(99, 3, 4))
    yield raw("BatchMatMulV2", reals(2, 1, 3, 4), reals(5, 2, 4), adj_y=True)
    yield raw("BatchMatMulV3", reals(2, 4, 3), reals(4, 2), adj_x=True, Tout=tf.float32)
    yield case("Einsum", lambda a, b: tf.einsum("...c,cde->...de", a, b), reals(2, 3, 4), reals(4, 2, 5))


def normalized(training: bool, order: str, x: tf.Tensor) -> tf.Tensor:
    statistics = [reals(0), reals(0)] if training else [reals(4), np.abs(reals(4))]
    return tf.compat.v1.nn.fused_batch_norm(x, reals(4), reals(4), *statistics, 1e-3, order, training)[0]


def images() -> Iterator[OperatorCase]:
    options: list[dict[str, bool]] = [{}, {"align_corners": True}, {"half_pixel_centers": True}]
    for op, option, size in product(("NearestNeighbor", "Bilinear", "Bicubic"), options, ([46, 82], [3, 1], [14, 5])):
        yield raw(f"Resize{op}", reals(1, 14, 26, 2), size=size, **option)
    yield raw("ResizeBilinear", integers(256, 1, 3, 3, 1).astype(np.uint8), size=[5, 4])
    corners = rng.uniform(-0.2, 0.7, (40, 2))
    boxes = np.concatenate([corners, corners + rng.uniform(0.2, 0.6, (40, 2))], 1).astype(np.float32)
    for method, size in product(("bilinear", "nearest"), ([3, 4], [1, 1])):
        settings = {"crop_size": size, "method": method, "extrapolation_value": 9.0}
        yield raw("CropAndResize", reals(2, 7, 6, 2), boxes, integers(2, 40), **settings)
    limits = {"max_output_size": 30, "iou_threshold": 0.3}
    yield from (raw(op, boxes, reals(40), **limits) for op in ("NonMaxSuppression", "NonMaxSuppressionV2"))
    limits["score_threshold"] = 0.1
    yield raw("NonMaxSuppressionV3", boxes, reals(40), **limits)
    yield raw("NonMaxSuppressionV4", boxes, reals(40), pad_to_max_output_size=True, **limits)
    yield from (raw("NonMaxSuppressionV5", boxes, reals(40), soft_nms_sigma=sigma, **limits) for sigma in (0.0, 0.4))
    best = {"max_output_size_per_class": 3, "max_total_size": 8, "iou_threshold": 0.4, "score_threshold": 0.0}
    yield raw("CombinedNonMaxSuppression", boxes.reshape(2, 20, 1, 4), reals(2, 20, 3), **best)
    yield raw("CombinedNonMaxSuppression", boxes.reshape(2, 10, 2, 4), reals(2, 10, 2), pad_per_class=True, **best)


def movement() -> Iterator[OperatorCase]:
    x = reals(4, 5, 6)
    cut = np.s_
    subscripts = [cut[1], cut[-1, 1:], cut[..., ::-2], cut[None, ..., None], cut[:, None, 9:-9:-1], cut[-9::-1]]
    subscripts += [cut[1:3, ..., 2], cut[3:1], cut[:, -2:99, 5:0:-3], cut[0, 1, -6], cut[..., 1, None, :-1]]
    yield from (case(f"StridedSlice {s}", partial(lambda s, t: t[s], s), x) for s in subscripts)
    yield case("slice of a shape", lambda t: tf.zeros(tf.concat([tf.shape(t)[::2], [tf.shape(t)[1] * 2]], 0)), x)
    yield case("computed bounds", lambda t: t[: tf.shape(t)[0] // 2, tf.shape(t)[1] - 3 :], x)
    yield case(
        "computed axes", lambda t: tf.transpose(tf.concat([t, t], tf.rank(t) - 2), tf.range(tf.rank(t))[::-1]), x
    )
    yield raw("Slice", x, begin=[1, 0, 2], size=[2, -1, 3])
    yield case("Split", lambda t: tf.split(t, 3, -1), x)
    yield case("SplitV", lambda t: tf.split(t, [1, -1, 2], 1), x)
    yield case("Unpack, Pack", lambda t: tf.stack(tf.unstack(t, 5, axis=-2)[::-2], -1), x)
    yield case("Concat", lambda t: ops.Concat(concat_dim=1, values=[t, t]), x)
    yield case("IdentityN, ShapeN", lambda a, b: tf.shape_n(tf.identity_n([a, b])), x, reals(3, 2))
    yield from (raw(op, x) for op in ("Shape", "Size", "Rank"))
    yield case("Squeeze, ExpandDims", lambda t: tf.squeeze(tf.expand_dims(t, -2), [2]), x)
    yield from (
        raw("Reshape", x, shape=[2, -1]),
        raw("Tile", x, multiples=[1, 2, 3]),
        raw("Transpose", x, perm=[2, 0, 1]),
    )
    yield from (raw("BroadcastTo", reals(3, 1), shape=[2, 3, 4]), raw("BroadcastArgs", s0=[2, 1, 3], s1=[4, 1]))
    pads = [[1, 2], [0, 0], [3, 1]]
    yield from (raw("Pad", x, paddings=pads), raw("PadV2", x, paddings=pads, constant_values=2.0))
    yield from (raw("MirrorPad", x, paddings=pads, mode=mode) for mode in ("REFLECT", "SYMMETRIC"))
    yield raw("SpaceToBatchND", reals(2, 5, 6, 3), block_shape=[2, 3], paddings=[[1, 0], [1, 2]])
    yield raw("BatchToSpaceND", reals(12, 2, 3, 2), block_shape=[3, 2], crops=[[1, 0], [1, 2]])
    yield raw("SpaceToBatchND", x, block_shape=[4], paddings=[[2, 1]])
    yield from (raw(op, reals(1, 4, 6, 8), block_size=2) for op in ("DepthToSpace", "SpaceToDepth"))
    yield raw("SpaceToBatch", reals(1, 3, 4, 2), paddings=[[1, 0], [0, 2]], block_size=2)
    yield raw("BatchToSpace", reals(4, 3, 2, 2), crops=[[1, 0], [0, 2]], block_size=2)
    yield raw("Roll", x, shift=[-7, 2, 1], axis=[1, -1, 1])
    yield from (raw("LinSpace", start=0.5, stop=-2.0, num=count) for count in (1, 7))
    yield raw("ReverseV2", x, axis=[0, -1])
    yield raw("ReverseSequence", x, integers(6, 4), seq_dim=1)
    yield from (raw("MatrixBandPart", x, num_lower=low, num_upper=high) for low, high in ((-1, 0), (1, 2)))
    yield from (raw("GatherV2", x, integers(5, 4, 2), axis=axis, batch_dims=n) for axis, n in ((1, 0), (2, 1), (1, -1)))
    yield from (raw("Gather", x, integers(4, 3)), raw("GatherNd", x, integers(4, 3, 2)), raw("Where", x > 1))
    yield raw("ScatterNd", integers(2, 7, 2), reals(7, 3), shape=[2, 3, 3])
    for merge in ("Update", "Add", "Min", "Max"):
        yield raw(f"TensorScatter{merge}", x, np.array([[3, 1], [0, 4]], np.int32), reals(2, 6))
    yield from (raw("OneHot", integers(6, 2, 3) - 1, depth=4, on_value=2.0, off_value=-1.0, axis=a) for a in (-1, 1))
    yield from (raw("Fill", reals(), dims=[2, 3]), raw("Range", start=0.5, limit=-2.0, delta=-0.3))
    yield raw("EnsureShape", x, shape=[None, 5, None])


def quantization() -> Iterator[OperatorCase]:
    for mode, kind, narrow in product(("MIN_COMBINED", "MIN_FIRST", "SCALED"), (tf.quint8, tf.qint8), (False, True)):
        quantized = np.arange(256).astype(np.uint8)
        yield case(f"Dequantize {mode} {kind.name} {narrow}", partial(dequantized, mode, kind, narrow), quantized)
    for (low, high), narrow in product(((-1.1, 2.0), (0.3, 1.0), (-2.0, -0.5)), (False, True)):
        yield raw("FakeQuantWithMinMaxArgs", reals(99), min=low, max=high, num_bits=5, narrow_range=narrow)
    yield raw("FakeQuantWithMinMaxVars", reals(99), min=-0.7, max=1.3)
    yield raw("FakeQuantWithMinMaxVarsPerChannel", reals(9, 2), min=[-0.7, -2.0], max=[1.3, 0.4])


def dequantized(mode: str, kind: tf.DType, narrow: bool, quantized: tf.Tensor) -> tf.Tensor:
    return tf.quantization.dequantize(tf.bitcast(quantized, kind), -1.3, 0.9, mode, narrow_range=narrow)


def signals() -> Iterator[OperatorCase]:
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        wave = session.run(tf.audio.encode_wav(reals(700, 2) / 4, 16000))
    yield case("DecodeWav", lambda: tf.audio.decode_wav(wave))
    yield case("DecodeWav, padded", lambda: tf.audio.decode_wav(wave, 3, 800))
    for squared in (False, True):
        yield raw("AudioSpectrogram", reals(700, 2), window_size=100, stride=70, magnitude_squared=squared)
    yield raw("Mfcc", reals(1, 3, 257) ** 2, sample_rate=16000)
    yield raw("Mfcc", reals(2, 2, 129) ** 2, sample_rate=8000, filterbank_channel_count=20, dct_coefficient_count=20)
    numbers = (reals(2, 4, 6) + 1j * reals(2, 4, 6)).astype(np.complex64)
    yield from (raw(op, numbers) for op in names("FFT IFFT FFT2D IFFT3D Real Imag ComplexAbs Angle"))
    yield from (raw("RFFT", reals(2, 12), fft_length=[length]) for length in (12, 7))
    yield raw("RFFT2D", reals(2, 5, 6), fft_length=[4, 6])
    yield case("IRFFT", lambda t: tf.signal.irfft(tf.signal.rfft(t), [9]), reals(2, 9))
    yield case("IRFFT2D", lambda t: tf.signal.irfft2d(tf.signal.rfft2d(t)), reals(2, 4, 6))
    yield raw("Complex", reals(3, 1), reals(2))
    yield case("stft", lambda t: tf.abs(tf.signal.stft(t, 60, 25)), reals(2, 300))


def control() -> Iterator[OperatorCase]:
    @tf.function
    def halves(t: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        values, indices = tf.math.top_k(t, 2)
        return values, indices + 1

    def grown(t: tf.Tensor) -> Any:
        def turn(i: tf.Tensor, rows: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            return i + 1, tf.concat([rows, t], 0)

        shapes = (tf.TensorShape([]), tf.TensorShape([None, None]))
        return tf.while_loop(lambda i, rows: tf.reduce_sum(tf.abs(rows)) < 40, turn, (0, t), shapes)

    def direct(t: tf.Tensor) -> Any:
        return legacy_function.Defun(tf.float32, func_name="doubled")(lambda a: (a * 2, tf.shape(a)))(t)

    yield case("PartitionedCall", halves, reals(2, 5))
    yield case("direct call", direct, reals(2, 5))
    for truth in (True, False):
        yield case(
            f"If {truth}", lambda c, t: tf.cond(c, lambda: t[1:], lambda: halves(t)[0]), np.array(truth), reals(3, 4)
        )
        yield case(f"Switch {truth}", wired_condition, np.array(truth), reals(3, 4))
    yield case("Merge of constants", lambda c: tf.zeros([wired_condition(c, tf.ones([2]))[1]]), np.array(True))
    yield case("While", grown, reals(2, 3))
    yield case("TensorList", lambda t: tf.scan(lambda total, row: total * 0.5 + row, t), reals(5, 2, 3))
    yield case("PlaceholderWithDefault", lambda t: t + tf.compat.v1.placeholder_with_default(2.0, []), reals(3))


def wired_condition(condition: tf.Tensor, x: tf.Tensor) -> Any:
    tf.compat.v1.disable_control_flow_v2()
    result = tf.cond(condition, lambda: (tf.nn.relu(x)[1:], tf.constant(1)), lambda: (x * 2, tf.constant(2)))
    tf.compat.v1.enable_control_flow_v2()
    return result


def operator_cases() -> Iterator[OperatorCase]:
    for group in (pointwise, reductions, layers, images, movement, quantization, signals, control):
        yield from group()
