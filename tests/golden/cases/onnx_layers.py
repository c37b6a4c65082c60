"""ONNX's convolutions, pools, products, normalizations, recurrent layers, sampling and signals."""

import numpy as np
from arrays import array, integers, positive, reals
from onnx import TensorProto as Type
from onnx_oracle import case, const, graph

IMAGE = (2, 4, 5, 4)
SMALL = (1, 2, 4, 5)
BLOCK = (2, 3, 4)


def convolutions():
    yield case("Conv", IMAGE, const(reals(3, 4, 3, 3)), const(reals(3)))
    yield case("Conv", IMAGE, (6, 2, 3, 2), (6,), group=2, strides=[2, 1], pads=[1, 0, 2, 1], dilations=[1, 2])
    yield case("Conv", IMAGE, const(reals(4, 1, 3, 3)), group=4, pads=[1, 1, 1, 1])
    yield from (case("Conv", IMAGE, (3, 4, 1, 1)), case("Conv", (1, 2, 7), (3, 2, 3), kernel_shape=[3], strides=[2]))
    yield case("Conv", (1, 2, 3, 4, 3), (2, 2, 2, 3, 2))
    for padding in ("SAME_UPPER", "SAME_LOWER", "VALID"):
        yield case("Conv", SMALL, (2, 2, 3, 2), auto_pad=padding, strides=[2, 2])
        yield case("ConvTranspose", (1, 2, 2, 3), (2, 1, 3, 3), auto_pad=padding, strides=[2, 2])
    window = {"strides": [2, 1], "pads": [1, 0, 0, 1], "output_padding": [1, 0], "dilations": [1, 2]}
    yield case("ConvTranspose", (1, 4, 2, 3), (4, 2, 3, 2), (4,), group=2, **window)
    yield case("ConvTranspose", (1, 2, 3, 3), (2, 1, 3, 3), strides=[2, 2], output_shape=[6, 6])
    yield case("ConvTranspose", (2, 2, 4), (2, 3, 2))
    yield case("DeformConv", SMALL, (3, 2, 2, 2), (1, 8, 3, 4))
    window = {"group": 2, "offset_group": 2, "strides": [2, 2], "pads": [1, 0, 1, 0]}
    yield case("DeformConv", SMALL, (2, 1, 2, 2), (1, 16, 3, 2), (2,), (1, 8, 3, 2), **window)
    yield case("com.microsoft.FusedConv", SMALL, (2, 2, 3, 3), (2,), (1, 2, 2, 3), activation="Relu")
    yield case("com.microsoft.FusedConv", SMALL, (2, 2, 3, 3), activation="Clip", activation_params=[-1.0, 2.0])
    yield case("CausalConvWithState", (2, 3, 5), (3, 1, 3), outputs=2, opset=27)
    yield case("CausalConvWithState", (2, 3, 1), (3, 1, 4), (3,), (2, 3, 3), outputs=2, opset=27, activation="silu")
    yield case("Col2Im", (1, 8, 6), [3, 4], [2, 2])
    yield case("Col2Im", (1, 4, 9), [4, 5], [2, 2], strides=[2, 1], pads=[1, 0, 1, 0], dilations=[1, 2])


def pools():
    for op in ("MaxPool", "AveragePool", "LpPool"):
        yield case(op, SMALL, kernel_shape=[2, 3])
        yield case(op, SMALL, kernel_shape=[3, 2], strides=[2, 2], pads=[1, 0, 1, 0], ceil_mode=1)
        yield case(op, SMALL, kernel_shape=[2, 2], dilations=[2, 1])
        yield case(op, SMALL, kernel_shape=[3, 2], strides=[2, 2], auto_pad="SAME_LOWER")
        yield from (case(op, (1, 2, 7), kernel_shape=[3], strides=[2]), case(f"Global{op}", IMAGE, opset=21))
    yield case("AveragePool", SMALL, kernel_shape=[3, 3], pads=[1, 1, 1, 1], count_include_pad=1)
    yield from (case("LpPool", SMALL, kernel_shape=[2, 2], p=3), case("GlobalLpPool", IMAGE, opset=21, p=1))
    yield from (case("MaxPool", IMAGE, outputs=2, kernel_shape=[2, 3], storage_order=order) for order in (0, 1))
    yield case("MaxPool", integers(-99, 99, 1, 1, 3, 4, 3, dtype="int8"), kernel_shape=[2, 2, 2])
    window = "<kernel_shape=[2, 2], strides=[2, 2]>"
    yield graph("MaxUnpool", f"p, i = MaxPool{window}(x) y = MaxUnpool{window}(p, i)", x=(2, 2, 4, 4))


def products():
    for left, right in (((3, 4), (4, 2)), ((2, 1, 3, 4), (3, 4, 2)), ((4,), (2, 4, 3)), ((3, 4), (4,)), ((4,), (4,))):
        yield case("MatMul", left, right)
    yield case("MatMul", integers(-99, 99, 2, 3), integers(-99, 99, 3, 2))
    yield case("MatMul", reals(2, 3).astype("float64"), const(reals(3, 2), "float64"))
    yield from (case("Gemm", (3, 4), (4, 2)), case("Gemm", (3, 4), const(reals(2, 4)), (2,), transB=1))
    yield case("Gemm", (4, 3), (4, 2), (3, 1), transA=1, alpha=0.5, beta=-2.0)
    yield case("com.microsoft.FusedGemm", (3, 4), (4, 2), (2,), activation="LeakyRelu", activation_alpha=0.2)
    yield case("com.microsoft.FusedMatMul", (2, 4, 3), (2, 2, 4), transA=1, transB=1, alpha=0.5)
    yield from (
        case("Einsum", BLOCK, (2, 4, 2), equation=form) for form in ("bij,bjk->bki", "...ij,...jk", "abc,acd->")
    )
    yield from (case("Einsum", (3, 3), equation="ii->i"), case("Det", (2, 3, 3)), case("Det", (2, 2)))


def normalizations():
    statistics = ((4,), (4,), (4,), positive(4))
    yield from (
        case("BatchNormalization", IMAGE, *statistics, epsilon=0.1),
        case("BatchNormalization", (3, 4), *statistics, opset=9),
    )
    yield case("BatchNormalization", IMAGE, *statistics, outputs=3, training_mode=1, momentum=0.7)
    yield case("InstanceNormalization", IMAGE, (4,), (4,), epsilon=0.1)
    yield case("GroupNormalization", IMAGE, (4,), (4,), num_groups=2, epsilon=0.1)
    yield case(
        "GroupNormalization", IMAGE, (2,), (2,), opset=18, reference=True, num_groups=2
    )  # Retired in ONNX Runtime.
    yield case("LayerNormalization", BLOCK, (4,))
    yield case("LayerNormalization", BLOCK, (3, 4), (3, 4), outputs=3, axis=1, epsilon=0.1)
    yield from (case("RMSNormalization", BLOCK, (4,)), case("RMSNormalization", BLOCK, (3, 4), axis=-2, epsilon=0.1))
    yield case("SimplifiedLayerNormalization", BLOCK, (4,), epsilon=0.1)
    yield from (case("LpNormalization", BLOCK), case("LpNormalization", BLOCK, axis=1, p=1))
    yield from (case("MeanVarianceNormalization", IMAGE), case("MeanVarianceNormalization", BLOCK, axes=[0, 2]))
    yield from (case("LRN", IMAGE, size=3), case("LRN", IMAGE, size=3, alpha=0.4, beta=0.6, bias=1.5))
    yield case("com.microsoft.SkipLayerNormalization", BLOCK, BLOCK, (4,), (4,), (4,), epsilon=0.1)
    yield case("com.microsoft.SkipSimplifiedLayerNormalization", BLOCK, BLOCK, (4,), (4,), epsilon=0.1)
    text = 'y, "", "", y_sum = com.microsoft.SkipLayerNormalization(x, skip, gamma)'
    yield graph("SkipLayerNormalization with its sum", text, x=BLOCK, skip=(1, 3, 4), gamma=(4,))
    ids, segments = integers(0, 5, 2, 3, dtype="int32"), integers(0, 2, 2, 3, dtype="int32")
    tables, mask = ((5, 4), (6, 4), (2, 4), (4,), (4,)), array([[1, 1, 0], [1, 1, 1]], "int32")
    yield case("com.microsoft.EmbedLayerNormalization", ids, segments, *tables, mask, outputs=3, epsilon=0.1)


def recurrent():
    def weights(gates, directions):
        shapes = ((3 * gates, 2), (3 * gates, 3), (6 * gates,))
        return [const(reals(directions, *shape, low=-0.8, high=0.8)) for shape in shapes]

    x, lengths = (4, 2, 2), array([4, 2], "int32")
    for op, gates, outputs in (("RNN", 1, 2), ("GRU", 3, 2), ("LSTM", 4, 3)):
        usual = {"outputs": outputs, "hidden_size": 3}
        yield case(op, x, *weights(gates, 1)[:2], **usual)
        yield case(op, x, *weights(gates, 2), lengths, (2, 2, 3), direction="bidirectional", **usual)
        yield case(op, x, *weights(gates, 1), direction="reverse", clip=0.5, **usual)
        yield case(op, x, *weights(gates, 1), reference=True, layout=1, **usual)  # ONNX Runtime has no layout=1.
    yield case("RNN", x, *weights(1, 1), hidden_size=3, activations=["LeakyRelu"], activation_alpha=[0.3])
    yield case("GRU", x, *weights(3, 1), hidden_size=3, linear_before_reset=1, activations=["Sigmoid", "Relu"])
    yield case("LSTM", x, *weights(4, 1), None, (1, 2, 3), (1, 2, 3), (1, 9), outputs=3, hidden_size=3)
    yield case("LSTM", x, *weights(4, 1), hidden_size=3, input_forget=1)


def resizing():
    x = (1, 1, 4, 5)
    for mode in ("nearest", "linear", "cubic"):
        for how in ("half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"):
            yield case("Resize", x, None, None, [1, 1, 7, 3], mode=mode, coordinate_transformation_mode=how)
        yield case("Resize", x, None, [1, 1, 0.6, 1.5], mode=mode)
    for rounding in ("round_prefer_ceil", "floor", "ceil"):
        yield case(
            "Resize", x, None, [1, 1, 2, 2.0], nearest_mode=rounding, coordinate_transformation_mode="asymmetric"
        )
    yield case(
        "Resize", x, None, [1, 1, 1.7, 0.7], mode="linear", coordinate_transformation_mode="half_pixel_symmetric"
    )
    yield case("Resize", x, None, [1, 1, 2, 2.0], mode="cubic", cubic_coeff_a=-0.5, exclude_outside=1)
    yield from (
        case("Resize", (1, 1, 6, 8), None, None, [1, 1, 2, 3], mode=m, antialias=1) for m in ("linear", "cubic")
    )
    for policy in ("not_larger", "not_smaller"):
        yield case("Resize", x, None, None, [8, 7], axes=[2, 3], keep_aspect_ratio_policy=policy)
    crop = {"mode": "linear", "coordinate_transformation_mode": "tf_crop_and_resize", "extrapolation_value": 9.0}
    yield case("Resize", x, [0, 0, 0.2, 0.4, 1, 1, 1.2, 0.9], None, [1, 1, 3, 3], **crop)
    yield from (
        case(op, x, [1, 1, 2, 1.5], opset=v, mode=m)
        for op, v in (("Resize", 10), ("Upsample", 9))
        for m in ("nearest", "linear")
    )
    yield from (
        case("Resize", x, const([], "float32"), [1, 1, 1.5, 2], opset=11, mode=m) for m in ("nearest", "linear")
    )
    yield case("Resize", x, None, None, [1, 1, 3, 7], opset=13, mode="cubic")
    yield case("Upsample", x, opset=7, mode="linear", scales=[1.0, 1.0, 2.0, 3.0])
    yield case("Upsample", x, opset=7, scales=[1.0, 1.0, 2.0, 3.0])


def sampling():
    for mode in ("linear", "nearest", "cubic"):
        for corners, padding in ((0, "zeros"), (1, "border"), (0, "reflection")):
            grid = reals(1, 3, 3, 2, low=-1.4, high=1.4)
            yield case("GridSample", SMALL, grid, mode=mode, padding_mode=padding, align_corners=corners)
    yield case("GridSample", SMALL, (1, 2, 3, 2), opset=16, mode="bilinear")
    yield case("GridSample", (1, 1, 3, 3, 3), reals(1, 2, 2, 2, 3, low=-1, high=1))
    yield case("AffineGrid", (2, 2, 3), [2, 1, 3, 4])
    yield case("AffineGrid", (1, 3, 4), [1, 1, 2, 3, 2], align_corners=1)
    boxes, images = array([[0.5, 1, 6, 7], [2, 0, 7.5, 5]]), array([1, 0], "int64")
    size = {"output_height": 2, "output_width": 3, "spatial_scale": 0.5}
    yield from (case("RoiAlign", IMAGE, boxes, images, opset=opset, **size) for opset in (10, 16))
    yield case("RoiAlign", IMAGE, boxes, images, opset=16, mode="max", sampling_ratio=2, **size)
    regions = array([[1, 0, 1, 6, 7], [0, 2, 0, 7, 5]])
    yield case("MaxRoiPool", IMAGE, regions, opset=21, pooled_shape=[2, 2], spatial_scale=0.5)
    corners = reals(2, 9, 2, low=0, high=1)
    boxes = np.concatenate([corners, corners + 0.75], axis=2)
    for centered in (0, 1):
        yield case("NonMaxSuppression", boxes, (2, 2, 9), [3], [0.3], [-0.5], dynamic=True, center_point_box=centered)


def signals():
    for op in ("HannWindow", "HammingWindow", "BlackmanWindow"):
        yield from (case(op, 8), case(op, 7, periodic=0))
    yield case("HannWindow", 6, output_datatype=Type.DOUBLE)
    yield from (case("DFT", (2, 8, 1)), case("DFT", (2, 6, 2), inverse=1), case("DFT", (1, 6, 1), 8, onesided=1))
    yield from (case("DFT", (1, 4, 3, 2), None, 1), case("DFT", (1, 3, 4, 1), opset=17, axis=2))
    yield from (case("STFT", (2, 20, 1), 4, (8,)), case("STFT", (1, 12, 1), 3, None, 4, onesided=0))
    yield case("MelWeightMatrix", 4, 32, 8000, 100.0, 3800.0)


def cases():
    for group in (convolutions, pools, products, normalizations, recurrent, resizing, sampling, signals):
        yield from group()
