"""One-node graphs for mxnet_compare.py, at least one for each MXNet row that has a kernel."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import mxnet as mx
import numpy as np

IMAGE = (2, 4, 7, 6)
BLOCK = (2, 3, 4)


@dataclass
class OperatorCase:
    op: str
    # A tuple is the shape of random elements, and a list or array is the elements. MXNet makes the other inputs itself.
    inputs: dict[str, Any]
    attributes: dict[str, Any]
    low: float = -2
    high: float = 2

    def symbol(self) -> mx.sym.Symbol:
        if self.op.startswith("_contrib_"):
            make = getattr(mx.sym.contrib, self.op.removeprefix("_contrib_"))
        else:
            make = getattr(mx.sym._internal if self.op.startswith("_") else mx.sym, self.op)
        variables = [mx.sym.var(name, dtype=getattr(value, "dtype", None)) for name, value in self.inputs.items()]
        return make(*variables, name="op", **self.attributes)


def case(op: str, *inputs: Any, low: float = -2, high: float = 2, **attributes: Any) -> OperatorCase:
    return OperatorCase(op, {f"in{index}": value for index, value in enumerate(inputs)}, attributes, low, high)


def words(text: str) -> list[str]:
    return text.split()


def doubles(*shape: int) -> np.ndarray:
    """In float64 MXNet uses its own kernel, where the MKL-DNN one fails or computes something else."""
    return np.random.default_rng(shape).uniform(-2, 2, shape)


def arithmetic() -> Iterator[OperatorCase]:
    halves = [-2.5, -1.5, -0.5, 0, 0.4, 0.5, 1.5, 2.5]
    for op in words("ceil floor fix trunc round rint sign logical_not _contrib_round_ste _contrib_sign_ste"):
        yield case(op, halves)
    anywhere = """abs arcsinh arctan cbrt cos cosh degrees erf exp expm1 negative radians rcbrt reciprocal relu
        sigmoid sin sinh softsign square tanh hard_sigmoid _copy BlockGrad make_loss MakeLoss Dropout zeros_like
        ones_like Flatten transpose shape_array size_array _contrib_div_sqrt_dim"""
    for op in words(anywhere):
        yield case(op, BLOCK)
    for op in words("arccos arcsin arctanh gamma gammaln log log10 log1p log2 rsqrt sqrt tan"):
        yield case(op, BLOCK, low=0.1, high=0.9)
    yield case("arccosh", BLOCK, low=1.1)
    yield case("clip", BLOCK, a_min=-1, a_max=0.5)
    yield case("smooth_l1", BLOCK, scalar=1.5)
    yield from (case("Cast", BLOCK, dtype=dtype) for dtype in ("int32", "float16", "float64"))
    yield from (case("Activation", BLOCK, act_type=kind) for kind in words("relu sigmoid tanh softrelu softsign"))
    yield from (case("LeakyReLU", IMAGE, act_type=kind) for kind in words("leaky elu selu gelu prelu"))
    yield case("LeakyReLU", IMAGE, (1,), act_type="prelu")
    left, right = [[-3, 0, 2], [5, 2, 1]], [[2, 3, 2], [-3, 0.5, 4]]
    binary = """mod power maximum minimum hypot equal not_equal greater greater_equal lesser lesser_equal
        logical_and logical_or logical_xor plus minus mul div"""
    for name in words(binary):
        yield case(f"_{name}", left, right)
        yield case(f"_{name}_scalar", left, scalar=2)
        yield case(f"broadcast_{name}", left, right[:1])
    yield from (case(f"_r{name}_scalar", right, scalar=2) for name in words("minus div mod power"))
    yield case("add_n", BLOCK, BLOCK, BLOCK)
    yield case("where", [1, 0], BLOCK, BLOCK)
    for op in words("sum mean prod max min"):
        yield from (
            case(op, BLOCK),
            case(op, BLOCK, axis=(0, -1), keepdims=True),
            case(op, BLOCK, axis=1, exclude=True),
        )
    yield from (case("norm", BLOCK), case("norm", BLOCK, ord=1, axis=1), case("argmax_channel", (3, 5)))
    yield from (case("argmax", BLOCK, axis=1), case("argmin", BLOCK, axis=-1, keepdims=True))
    yield from (case("sort", BLOCK, axis=1), case("argsort", BLOCK, is_ascend=False))
    yield from (case("topk", BLOCK, k=2, ret_typ=kind) for kind in ("indices", "value", "both"))
    yield from (case("dot", BLOCK, (4, 5, 2)), case("dot", (4, 3, 2), (5, 2, 4), transpose_a=True, transpose_b=True))
    yield from (case("dot", (3,), (3,)), case("batch_dot", BLOCK, (2, 5, 4), transpose_b=True))
    yield case("linalg_gemm2", BLOCK, (2, 3, 5), transpose_a=True, alpha=0.5)


def layers() -> Iterator[OperatorCase]:
    yield case("Convolution", IMAGE, kernel=(3, 2), num_filter=6, num_group=2, stride=(2, 1), pad=(1, 0), dilate=(1, 2))
    yield case("Convolution", (2, 3, 9), kernel=(3,), num_filter=4, no_bias=True)
    yield case("Convolution", (1, 2, 4, 5, 6), kernel=(2, 3, 3), num_filter=3)
    yield case("Deconvolution", IMAGE, kernel=(3, 4), num_filter=6, num_group=2, stride=(2, 2), pad=(1, 1), adj=(1, 0))
    yield case(
        "Deconvolution",
        doubles(*IMAGE),
        doubles(4, 2, 4, 4),
        doubles(2),
        kernel=(4, 4),
        num_filter=2,
        stride=(2, 2),
        target_shape=(13, 12),
        no_bias=False,
    )
    yield from (case("FullyConnected", IMAGE, num_hidden=5), case("FullyConnected", BLOCK, num_hidden=5, flatten=False))
    yield case("Embedding", [[0, 4], [2, 9]], input_dim=5, output_dim=3)
    for kind in ("max", "avg", "sum"):
        for convention in ("valid", "full"):
            yield case(
                "Pooling",
                IMAGE,
                kernel=(3, 3),
                stride=(2, 2),
                pad=(1, 1),
                pool_type=kind,
                pooling_convention=convention,
            )
        yield case("Pooling", IMAGE, kernel=(1, 1), global_pool=True, pool_type=kind)
    yield case("Pooling", IMAGE, kernel=(2, 2), pool_type="lp", p_value=2)
    yield case("Pooling", IMAGE, kernel=(3, 3), pad=(1, 1), pool_type="avg", count_include_pad=False, layout="NHWC")
    yield from (case("BatchNorm", IMAGE), case("BatchNorm", IMAGE, fix_gamma=False, axis=-1, eps=0.01))
    yield from (case("LayerNorm", BLOCK), case("LayerNorm", BLOCK, axis=1), case("InstanceNorm", IMAGE))
    yield from (case("GroupNorm", IMAGE, num_groups=2), case("LRN", IMAGE, nsize=3, alpha=0.3))
    yield from (case("L2Normalization", IMAGE, mode=mode) for mode in ("instance", "channel", "spatial"))
    yield from (case("softmax", BLOCK, temperature=2), case("log_softmax", BLOCK, axis=1))
    yield case("softmax", BLOCK, np.array([[1, 2, 3], [4, 2, 1]], np.int32), use_length=True)
    yield from (case("SoftmaxActivation", IMAGE, mode=mode) for mode in ("instance", "channel"))
    yield from (case("SoftmaxOutput", IMAGE, **flags) for flags in ({"multi_output": True}, {"preserve_shape": True}))
    yield from (case("SoftmaxOutput", (3, 4)), case("SoftmaxOutput", doubles(*BLOCK), doubles(2, 3)))
    yield from (
        case(f"{kind}Output", (3, 4)) for kind in words("LinearRegression LogisticRegression MAERegression SVM")
    )
    for mode in ("lstm", "gru", "rnn_tanh", "rnn_relu"):
        for both in (False, True):
            yield case(
                "RNN",
                (5, 2, 3),
                mode=mode,
                state_size=4,
                num_layers=2,
                bidirectional=both,
                state_outputs=both,
                low=-0.6,
                high=0.6,
            )
    yield case("_contrib_interleaved_matmul_selfatt_qk", (5, 2, 18), heads=2)
    yield case("_contrib_interleaved_matmul_selfatt_valatt", (5, 2, 18), (4, 5, 5), heads=2)
    yield case("_contrib_interleaved_matmul_encdec_qk", (3, 2, 6), (5, 2, 12), heads=2)
    yield case("_contrib_interleaved_matmul_encdec_valatt", (5, 2, 12), (4, 3, 5), heads=2)


def movement() -> Iterator[OperatorCase]:
    yield from (case("Reshape", IMAGE, shape=shape) for shape in ((0, -1), (-3, -2), (0, -4, -1, 2, -2), (-1, 0, 0)))
    yield from (case("Reshape", IMAGE, shape=(-1, 0), reverse=True), case("Reshape", IMAGE, target_shape=(0, 14)))
    yield from (case("reshape_like", BLOCK, (6, 4)), case("expand_dims", BLOCK, axis=-1), case("squeeze", (1, 3, 1)))
    yield case("reshape_like", (6, 4), (5, 2, 3), lhs_begin=0, lhs_end=1, rhs_begin=-2)
    yield from (case("transpose", IMAGE, axes=(0, 2, 3, 1)), case("SwapAxis", BLOCK, dim1=0, dim2=2))
    yield from (case("depth_to_space", (1, 8, 2, 3), block_size=2), case("space_to_depth", (1, 2, 4, 6), block_size=2))
    yield from (case("SliceChannel", IMAGE, num_outputs=2), case("split", BLOCK, num_outputs=3, squeeze_axis=True))
    yield from (case("_split_v2", IMAGE, indices=(0, 2, 3), axis=2), case("_split_v2", IMAGE, indices=(), sections=2))
    yield case("slice", IMAGE, begin=(None, 1, -2), end=(None, 3, None), step=(None, 1, -2))
    yield from (case("slice_axis", IMAGE, axis=-1, begin=1, end=None), case("reverse", IMAGE, axis=(1, 3)))
    yield from (case("slice_like", IMAGE, (1, 1, 3, 2), axes=(2, 3)), case("slice_like", BLOCK, (1, 2, 3)))
    yield from (case("Crop", IMAGE, h_w=(3, 2), offset=(1, 2)), case("Crop", IMAGE, (2, 1, 4, 3), center_crop=True))
    yield from (
        case("Pad", IMAGE, mode=mode, pad_width=(0, 0, 0, 0, 1, 2, 3, 0), constant_value=1.5)
        for mode in ("constant", "edge", "reflect")
    )
    yield from (case("take", BLOCK, [[0, 5], [-1, 2]], axis=1, mode=mode) for mode in ("clip", "wrap"))
    yield from (case("pick", BLOCK, [[0, 5, 1, 2], [2, 1, 0, 0]], axis=1, keepdims=keep) for keep in (False, True))
    yield from (
        case("batch_take", (2, 3), np.array([2, 0], np.int32)),
        case("gather_nd", BLOCK, [[1, 0, 1], [2, 0, 1]]),
    )
    yield case("one_hot", [[0, 2], [5, -1]], depth=3, on_value=4)
    for op in ("SequenceMask", "SequenceLast", "SequenceReverse"):
        yield from (case(op, (4, 2, 3)), case(op, (4, 2, 3), [3, 1], use_sequence_length=True))
    yield case("SequenceMask", BLOCK, [2, 1], use_sequence_length=True, axis=1, value=-9)
    yield from (
        case("Concat", BLOCK, (2, 1, 4)),
        case("stack", BLOCK, BLOCK, axis=-2),
        case("tile", BLOCK, reps=(2, 1)),
    )
    yield from (case("repeat", BLOCK, repeats=2, axis=1), case("repeat", BLOCK, repeats=3))
    yield from (
        case("broadcast_to", (2, 1, 4), shape=(0, 3, 0)),
        case("broadcast_axis", (1, 3, 1), axis=(0, 2), size=(2, 4)),
    )
    yield from (
        case("broadcast_like", (2, 1, 1), BLOCK),
        case("broadcast_like", (1, 2), BLOCK, lhs_axes=(0,), rhs_axes=(2,)),
    )
    yield from (
        case("_zeros", shape=(2, 3)),
        case("_ones", shape=(2,), dtype="int32"),
        case("_full", shape=(3,), value=2.5),
    )
    yield from (case("_arange", start=5), case("_arange", start=1, stop=3, step=0.25))
    yield from (case("_contrib_arange_like", BLOCK, axis=1, start=2), case("_contrib_arange_like", BLOCK, step=0.5))


def vision() -> Iterator[OperatorCase]:
    yield case("UpSampling", IMAGE, scale=2, sample_type="nearest")
    for mode in ("concat", "sum"):
        yield case("UpSampling", (1, 2, 2, 3), (1, 2, 4, 6), scale=4, sample_type="nearest", multi_input_mode=mode)
    yield from (
        case("UpSampling", IMAGE, (4, 1, k, k), scale=s, sample_type="bilinear", num_filter=4)
        for s, k in ((2, 4), (3, 5))
    )
    for aligns in (True, False):
        yield case("_contrib_BilinearResize2D", IMAGE, height=9, width=4, align_corners=aligns)
        yield case("_contrib_BilinearResize2D", IMAGE, scale_height=1.5, scale_width=2, align_corners=aligns)
    yield case("_contrib_BilinearResize2D", IMAGE, (2, 1, 9, 9), mode="like")
    yield from (case("_contrib_AdaptiveAvgPooling2D", IMAGE, output_size=size) for size in ((3, 4), (2,)))
    yield case("BilinearSampler", IMAGE, (2, 2, 3, 5), low=-1.2, high=1.2)
    regions = [[0, 1, 1, 9, 10], [1, 0, 2.5, 6, 11]]
    yield case("ROIPooling", IMAGE, regions, pooled_size=(2, 3), spatial_scale=0.5)
    for aligned in (False, True):
        yield case("_contrib_ROIAlign", IMAGE, regions, pooled_size=(2, 3), spatial_scale=0.5, aligned=aligned)
    yield case("_contrib_DeformableConvolution", IMAGE, (2, 8, 6, 5), kernel=(2, 2), num_filter=3)
    yield case(
        "_contrib_ModulatedDeformableConvolution", IMAGE, (2, 8, 6, 5), (2, 4, 6, 5), kernel=(2, 2), num_filter=3
    )
    yield case("_contrib_MultiBoxPrior", IMAGE, sizes=(0.2, 0.5), ratios=(1, 2, 0.5))
    yield case(
        "_contrib_MultiBoxPrior", IMAGE, sizes=(0.3,), ratios=(2, 3), steps=(0.1, 0.2), offsets=(0.3, 0.6), clip=True
    )
    rng = np.random.default_rng(3)
    flags: dict[str, Any]
    corners = rng.uniform(0, 0.5, (2, 20, 2))
    boxes = np.concatenate([corners, corners + rng.uniform(0.2, 0.5, corners.shape)], axis=2)
    rows = np.concatenate([rng.integers(0, 3, (2, 20, 1)), rng.uniform(-0.2, 1, (2, 20, 1)), boxes], axis=2).tolist()
    for flags in ({}, {"nms_topk": 9, "threshold": 0.5}, {"force_suppress": True, "nms_threshold": 0.3, "clip": False}):
        yield case("_contrib_MultiBoxDetection", (2, 4, 20), (2, 80), boxes[:1].tolist(), low=0, high=1, **flags)
    for flags in (
        {},
        {"id_index": 0, "topk": 9, "background_id": 1},
        {"overlap_thresh": 0.2, "out_format": "center"},
        {"in_format": "center"},
    ):
        yield case("_contrib_box_nms", rows, **flags)
    yield from (
        case("_contrib_box_iou", boxes.tolist(), boxes[0].tolist(), format=form) for form in ("corner", "center")
    )
    for form in ("corner", "center"):
        yield case("_contrib_box_decode", (2, 20, 4), boxes[:1].tolist(), std0=0.1, std2=0.2, clip=0.3, format=form)


def operator_cases() -> list[OperatorCase]:
    return [*arithmetic(), *layers(), *movement(), *vision()]
