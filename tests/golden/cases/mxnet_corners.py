"""MXNet operators at the edges of their definitions: NaN, zero divisors, rounding and empty windows."""

import mxnet as mx
import numpy as np
from arrays import array
from mxnet_cases import IMAGE, case, doubles
from mxnet_oracle import from_symbol, golden

NAN, INF = np.nan, np.inf


def arithmetic():
    for dtype in ("float32", "int32"):
        yield case("broadcast_mod", array([[-7], [0], [5]], dtype), array([[-3, 0, 2]], dtype))
        yield case("_mod_scalar", array([-7, 0, 5], dtype), scalar=0, is_int=True)
        yield case("_rmod_scalar", array([-3, 0, 2], dtype), scalar=5, is_int=True)
    for op in ("_plus_scalar", "_rminus_scalar", "_mul_scalar", "_div_scalar", "_maximum_scalar", "_power_scalar"):
        for dtype in ("int32", "uint8", "float32"):
            x = array([1, 2, 7], dtype)
            yield from (case(op, x, scalar=2.5, is_int=False), case(op, x, scalar=2, is_int=True))
            yield case(op, x, scalar=2.5)
    for op in ("_greater_scalar", "_equal_scalar", "_lesser_equal_scalar"):
        yield from (case(op, array([1, 2, 3], "int32"), scalar=2.5, is_int=flag) for flag in (False, True))


def ranges():
    for start, stop, step in ((0, 0.3, 0.1), (0, 0.6, 0.2), (1, 1.3, 0.1), (0, 2.1, 0.3), (5, -1.3, -0.7)):
        yield from (case("_arange", start=start, stop=stop, step=step, dtype=t) for t in ("float32", "float64"))
    yield case("_arange", start=0.5, stop=8, step=1.5, dtype="int32")
    yield case("_contrib_arange_like", np.zeros(5, "int32"), start=0.5, step=1.5)
    yield case("_contrib_arange_like", (2, 3), start=0.1, step=0.7, axis=1)


def pools():
    for power in (1, 2, 3):
        yield case("Pooling", doubles(1, 2, 4, 4), pool_type="lp", p_value=power, kernel=(2, 2))
    image = array([[NAN, 1, 2, NAN, -INF, -INF, NAN, NAN], [0, -1, 1, 3, -INF, -INF, NAN, NAN]]).reshape(1, 1, 2, 8)
    for dtype in ("float32", "float64"):
        yield case("Pooling", image.astype(dtype), pool_type="max", kernel=(2, 2), stride=(2, 2))
    # The last window lies wholly outside the input.
    yield case("Pooling", doubles(1, 1, 5, 5), pool_type="max", kernel=(1, 1), stride=(3, 3), pooling_convention="full")


def resizes():
    for corners in (False, True):
        for height, width in ((1, 1), (1, 9), (3, 4)):
            yield case("_contrib_BilinearResize2D", (1, 1, 4, 5), height=height, width=width, align_corners=corners)
        yield case("_contrib_BilinearResize2D", (1, 1, 4, 5), (1, 1, 1, 3), mode="like", align_corners=corners)


def at_their_defaults():
    window = {"kernel": (2, 2), "stride": (), "pad": (), "layout": "None", "cudnn_off": False}
    yield case("Convolution", IMAGE, num_filter=2, dilate=(), num_group=1, no_bias=False, cudnn_tune="None", **window)
    unset = {"p_value": "None", "count_include_pad": "None"}
    yield case("Pooling", IMAGE, pool_type="avg", global_pool=False, pooling_convention="valid", **unset, **window)
    yield case("softmax", (2, 3), axis=-1, temperature="None", use_length=False)
    yield case("sum", (2, 3), axis="None", keepdims=False, exclude=False)
    yield case("Reshape", (2, 3), shape=(3, 2), reverse=False, target_shape=(), keep_highest=False)
    yield case("take", (3, 2), [0, 4], axis=0, mode="clip")
    yield case("dot", (2, 3), (3, 2), transpose_a=False, transpose_b=False, forward_stype="None")
    yield case("Embedding", [0, 2], input_dim=3, output_dim=2, dtype="float32", sparse_grad=False)
    yield case("_arange", start=0, stop=4, step=1, repeat=1, infer_range=False, ctx="", dtype="float32")


def cases():
    for group in (arithmetic, ranges, pools, resizes, at_their_defaults):
        yield from map(golden, group())
    # The comparison allows for rounding, so the exact numbers are subtracted.
    error = mx.sym.arange(0.1, 30, 0.7, name="range").astype("float64") - mx.sym.arange(0.1, 30, 0.7, dtype="float64")
    yield from_symbol("_arange, bit for bit", error, {})
