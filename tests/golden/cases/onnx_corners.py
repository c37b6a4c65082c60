"""ONNX's corner cases, and what opsets 25 to 29 added."""

import numpy as np
from onnx_oracle import case, const


def resizing():
    for mode in ("nearest", "linear", "cubic"):
        for scales in ([1, 1, 0.5, 0.5], [1, 1, 1.7, 0.6]):
            yield case("Resize", (1, 1, 5, 7), None, scales, mode=mode, coordinate_transformation_mode="align_corners")


def pooling():
    window = {"kernel_shape": [7, 2], "strides": [7, 2]}
    for op in ("MaxPool", "AveragePool", "LpPool"):
        yield case(op, (1, 2, 6, 6), opset=19, **window)
    for opset in (17, 19):
        yield case("AveragePool", (1, 2, 6, 6), opset=opset, count_include_pad=1, **window)
    yield case("MaxPool", (1, 1, 3), kernel_shape=[4])
    yield case("MaxPool", (1, 1, 3), kernel_shape=[5], strides=[2], ceil_mode=1)
    yield case("AveragePool", (1, 1, 8), kernel_shape=[3], strides=[2], dilations=[2], ceil_mode=1, count_include_pad=1)
    for length in (3, 4, 6, 9):
        yield case("MaxPool", (1, 1, length), kernel_shape=[5], strides=[2])
    indices = np.int64([[[[6, 7], [10, 13]]]])
    yield case("MaxUnpool", (1, 1, 2, 2), indices, [1, 1, 5, 5], kernel_shape=[2, 2], strides=[2, 2])


def defaults():
    for bound in ({"min": 0.0}, {"max": 1.0}):
        yield case("Clip", np.float32([np.inf, -np.inf, 0.5]), opset=9, **bound)


def attention():
    queries, keys = (2, 2, 3, 4), (2, 1, 6, 4)
    hidden_row = np.array([[False] * 6, [True, False] * 3, [True] * 6])
    yield case("Attention", queries, keys, keys, hidden_row)
    yield case("Attention", queries, keys, keys, np.where(hidden_row, 0.5, -np.inf).astype("f"))
    for lengths in ([6, 4], [2, 0]):
        yield case("Attention", queries, keys, keys, None, None, None, np.int64(lengths), opset=24, is_causal=1)
    for window in ({"left_window_size": 1}, {"left_window_size": 1, "right_window_size": 2}, {"right_window_size": -1}):
        yield case("Attention", queries, keys, keys, opset=25, reference=True, **window)
    grouped = [(2, 3, 16), (2, 3, 8), (2, 3, 8), None, None, np.int32([2, 2]), const(3, np.int32)]
    for spelled in ({"causal": 1, "sliding_window_cache": 0, "qk_norm_epsilon": 1e-6}, {"causal": 0}):
        yield case("com.microsoft.GroupQueryAttention", *grouped, outputs=3, num_heads=2, kv_num_heads=1, **spelled)


def newest():
    latest = {"opset": 29, "reference": True}
    yield case("HammingWindow", 8, **latest)
    yield case("HammingWindow", 8, alpha=0.6, beta=0.4, periodic=0, **latest)
    yield case("HammingWindow", 8, opset=28)
    yield case("MeanVarianceNormalization", (2, 2, 3, 2), epsilon=0.5, **latest)
    yield case("Expm1", (5,), **latest)
    yield case("Log1p", np.float32([1e-8, 0.5, 3]), **latest)
    yield case("SwiGLU", (2, 3), (2, 3), alpha=0.5, **latest)
    yield case("GeGLU", (2, 3), (2, 3), approximate="tanh", **latest)
    yield case("SpaceToDepth", (1, 2, 2, 4), blocksize=2, mode="CRD", **latest)
    yield case("Gemm", (2, 4, 3), (4, 5), (3, 1), transA=1, beta=0.5, **latest)
    yield case("Gemm", (4,), (5, 4), (5,), transA=1, transB=1, **latest)
    yield case("ScatterElements", np.int32([1, -2, 3]), [0, 1, 0], np.int32([2, -1, 2]), reduction="mean", **latest)
    yield case("ScatterND", (3, 2), const([[0], [0]], np.int32), (2, 2), reduction="mean", **latest)
    yield case("CausalConvWithState", (1, 2, 3), (2, 1, 3), (2,), (1, 2, 4), dilation=2, outputs=2, **latest)
    heads = {"q_num_heads": 2, "kv_num_heads": 2, "v_num_heads": 4, "update_rule": "gated"}
    yield case("LinearAttention", (2, 3, 4), (2, 3, 4), (2, 3, 12), None, (2, 3, 4), outputs=3, **heads, **latest)


def cases():
    yield from resizing()
    yield from pooling()
    yield from defaults()
    yield from attention()
    yield from newest()
