"""NNVM's operators. No runtime for them can be installed today, so NumPy computes what NNVM's manual defines."""

import json

import numpy as np
from archive import Golden
from arrays import array, integers, positive, reals
from numpy.lib.stride_tricks import sliding_window_view

BLOCK = (2, 3, 4)
IMAGE = (1, 4, 5, 4)
TYPE_CODES = {"float32": 0, "int32": 4}


def case(op, compute, *inputs, check="values", graph_attributes=None, **attributes):
    """An input is an array or the shape of random floats. `compute` takes the arrays and gives the result or a list."""
    given = {f"x{i}": reals(*value) if isinstance(value, tuple) else value for i, value in enumerate(inputs)}
    nodes = [
        {"op": "null", "name": name, "inputs": [], "attrs": {"dtype": str(TYPE_CODES[value.dtype.name])}}
        for name, value in given.items()
    ]
    spelled = {key: str(value) for key, value in attributes.items()}
    nodes.append({"op": op, "name": "y", "attrs": spelled, "inputs": [[i, 0, 0] for i in range(len(given))]})
    results = compute(*(value.astype("float64") if value.dtype.kind == "f" else value for value in given.values()))
    results = results if isinstance(results, list) else [results]
    # NNVM has no booleans: a truth has the type of the inputs.
    narrowed = {"f": "float32", "i": "int32", "b": next(iter(given.values())).dtype if given else None}
    answers = {f"y:{i}" if i else "y": each.astype(narrowed[each.dtype.kind]) for i, each in enumerate(results)}
    heads = [[len(given), index, 0] for index in range(len(results))]
    model = {"nodes": nodes, "arg_nodes": list(range(len(given))), "heads": heads}
    files = {"model.json": json.dumps(model | {"attrs": graph_attributes or {}}, separators=(",", ":")).encode()}
    name = " ".join([op, *(f"{key}={value}" for key, value in spelled.items())])[:100]
    return Golden(name, f"NumPy {np.__version__}", files, given, answers, check)


def pointwise():
    plain = "abs ceil exp floor negative tanh trunc logical_not copy"
    halves = array([-2.5, -1.5, -0.5, 0, 0.4, 0.5, 1.5, 2.5])
    yield from (case(op, getattr(np, op), halves) for op in plain.split())
    yield from (case(op, getattr(np, op), positive(5)) for op in ("log", "log2", "sqrt"))
    yield case("round", lambda x: np.trunc(x + np.copysign(0.5, x)), halves)
    yield from (case("relu", lambda x: x.clip(0), halves), case("sigmoid", lambda x: 1 / (1 + np.exp(-x)), halves))
    yield case("leaky_relu", lambda x: np.where(x > 0, x, x * 0.3), halves, alpha=0.3)
    yield case("prelu", lambda x, a: np.where(x > 0, x, x * a[:, None]), BLOCK, (3,))
    yield case("prelu", lambda x, a: np.where(x > 0, x, x * a), BLOCK, (4,), axis=2)
    yield case("clip", lambda x: x.clip(-1, 0.45), halves, a_min=-1, a_max=0.45)
    yield case("cast", lambda x: x.astype("int32"), halves, dtype="int32")
    yield from (case("block_grad", np.copy, BLOCK), case("dropout", np.copy, BLOCK, rate=0.3))
    arithmetic = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide, "pow": np.power}
    for name, function in (arithmetic | {"mod": np.fmod}).items():
        yield case(f"elemwise_{name}", function, positive(2, 3), (2, 3))
        yield case(f"broadcast_{name}", function, positive(2, 1), (3,))
    for name, function in arithmetic.items():
        yield case(f"__{name}_scalar__", lambda x, f=function: f(x, 1.5), positive(4), scalar=1.5)
        if name in ("sub", "div", "pow"):
            yield case(f"__r{name}_scalar__", lambda x, f=function: f(1.5, x), positive(4), scalar=1.5)
    left, right = array([[1], [2], [40]], "int32"), array([0, 2, 3], "int32")
    on_integers = "left_shift right_shift greater less equal not_equal greater_equal less_equal max min"
    for name in on_integers.split():
        yield case(f"broadcast_{name}", getattr(np, name + "imum" * (len(name) == 3)), left, right)
    yield case("__lshift_scalar__", lambda x: x << 2, left, scalar=2)
    yield case("__rshift_scalar__", lambda x: x >> 2, left, scalar=2)
    for op in ("greater", "less", "logical_and", "logical_or"):
        yield case(op, getattr(np, op), array([0, 0, 1, 3]), array([0, 2, 0, 3]))
    yield case("elemwise_sum", lambda *terms: sum(terms), BLOCK, BLOCK, BLOCK, num_args=3)
    yield case("where", lambda c, x, y: np.where(c[:, None], x, y), array([1, 0]), (2, 3), (2, 3))


def reductions():
    for op in ("sum", "mean", "prod", "max", "min"):
        reduce = getattr(np, op)
        yield case(op, lambda x, f=reduce: f(x).reshape(1), BLOCK)
        yield case(op, lambda x, f=reduce: f(x, (0, 2), keepdims=True), BLOCK, axis=(1,), exclude=True, keepdims=True)
    yield case("argmax", lambda x: x.argmax(1), BLOCK, axis=1)
    yield case("argmin", lambda x: x.argmin(-1, keepdims=True), BLOCK, axis=-1, keepdims=True)
    yield case("softmax", lambda x: np.exp(x) / np.exp(x).sum(1, keepdims=True), BLOCK, axis=1)
    yield case("log_softmax", lambda x: x - np.log(np.exp(x).sum(-1, keepdims=True)), (3, 4))


def movement():
    yield from (case("zeros", lambda: np.zeros((2, 3)), shape=(2, 3)), case("zeros_like", np.zeros_like, BLOCK))
    yield from (
        case("ones", lambda: np.ones(2, int), shape=(2,), dtype="int32"),
        case("ones_like", np.ones_like, BLOCK),
    )
    yield case("full", lambda: np.full(3, 2.5), shape=(3,), fill_value=2.5)
    yield case("full_like", lambda x: np.full_like(x, 2.5), BLOCK, fill_value=2.5)
    yield case("flatten", lambda x: x.reshape(2, 12), BLOCK)
    yield case("reshape", lambda x: x.reshape(6, 2, 2), BLOCK, shape=(-3, -4, 2, -1))
    yield case("reshape_like", lambda x, like: x.reshape(like.shape), BLOCK, (6, 4))
    yield case("expand_dims", lambda x: x[:, None, None], BLOCK, axis=1, num_newaxis=2)
    yield case("squeeze", lambda x: x[..., 0], (1, 3, 1), axis=2)
    yield case("transpose", lambda x: x.transpose(1, 2, 0), BLOCK, axes=(1, 2, 0))
    yield case("broadcast_to", lambda x: np.broadcast_to(x, BLOCK), (2, 1, 4), shape=(0, 3, 4))
    yield case("concatenate", lambda *parts: np.concatenate(parts, 1), BLOCK, (2, 1, 4))
    for cuts in (2, (1, 3)):
        yield case("split", lambda x, cuts=cuts: np.split(x, cuts, 2), BLOCK, indices_or_sections=cuts, axis=2)
    yield case(
        "strided_slice", lambda x: x[1:2, 2:0:-1, 0:4:2], BLOCK, begin=(1, 2, 0), end=(2, 0, 4), stride=(1, -1, 2)
    )
    yield case("flip", lambda x: x[:, ::-1], BLOCK, axis=1)
    yield case("slice_like", lambda x, _: x[:, :2, :3], BLOCK, (1, 2, 3), axis=(1, 2))
    yield case("take", lambda x, at: x.take(at, 1), BLOCK, integers(0, 3, 2, 2, dtype="int32"), axis=1)
    yield case("gather_nd", lambda x, at: x[at[0], at[1]], BLOCK, integers(0, 2, 2, 5, dtype="int32"))
    pads = ((1, 0), (2, 1))
    yield case("pad", lambda x: np.pad(x, pads, constant_values=1.5), (2, 3), pad_width=pads, pad_value=1.5)
    for layout, change in (("NHWC", last), ("NCHW2c", blocked)):
        yield case("__layout_transform__", change, IMAGE, src_layout="NCHW", dst_layout=layout)


def last(x):
    return x.transpose(0, 2, 3, 1)


def first(x):
    return x.transpose(0, 3, 1, 2)


def blocked(x):
    return x.reshape(len(x), -1, 2, *x.shape[2:]).transpose(0, 1, 3, 4, 2)


def windows(x, size, strides=(1, 1), pads=(0, 0), fill=0.0):
    padded = np.pad(x, [(0, 0), (0, 0), *((pad, pad) for pad in pads)], constant_values=fill)
    return sliding_window_view(padded, size, (2, 3))[:, :, :: strides[0], :: strides[1]]


def convolve(x, w, **window):
    return np.einsum("nchwij,ocij->nohw", windows(x, w.shape[2:], **window), w)


def convolutions():
    def grouped(x, w, b):
        halves = zip(np.split(x, 2, 1), np.split(w, 2), strict=True)
        return np.concatenate([convolve(*half, strides=(2, 1), pads=(1, 0)) for half in halves], 1) + b[:, None, None]

    def transposed(x, w):
        result = np.zeros((1, 3, 8, 8))
        for row, column in np.ndindex(3, 3):
            result[..., 2 * row : 2 * row + 3, 2 * column : 2 * column + 3] += np.tensordot(x[..., row, column], w, 1)
        return result[..., 1:-1, 1:-1]

    window = {"kernel_size": (3, 2), "strides": (2, 1), "padding": (1, 0)}
    yield case("conv2d", grouped, IMAGE, (6, 2, 3, 2), (6,), channels=6, groups=2, **window)
    window = {"channels": 3, "kernel_size": (3, 2), "use_bias": False, "layout": "NHWC", "kernel_layout": "HWIO"}
    yield case("conv2d", lambda x, w: last(convolve(first(x), w.transpose(3, 2, 0, 1))), IMAGE, (3, 2, 4, 3), **window)
    window = {"kernel_size": (3, 3), "strides": (2, 2), "padding": (1, 1), "output_padding": (1, 1)}
    yield case("conv2d_transpose", transposed, (1, 2, 3, 3), (2, 3, 3, 3), channels=3, use_bias=False, **window)
    inputs = (1, 2, 3, 3), (2, 3, 3, 3), (3,)
    yield case("conv2d_transpose", lambda x, w, b: transposed(x, w) + b[:, None, None], *inputs, channels=3, **window)
    yield case("dense", lambda x, w, b: x @ w.T + b, (2, 4), (3, 4), (3,), units=3)
    yield case("dense", lambda x, w: x @ w.T, (2, 4), (3, 4), units=3, use_bias=False)
    yield case("matmul", lambda a, b: np.tensordot(a, b.T, 1), BLOCK, (2, 3, 4), transpose_b=True)


def layers():
    def pooled(reduce, fill):
        return lambda x: reduce(windows(x, (3, 2), (2, 2), (1, 1), fill), (4, 5))

    def normalized(x, gamma, beta, mean, variance):
        return (x - mean) / np.sqrt(variance + 0.1) * gamma + beta

    def response(x):
        squares = sliding_window_view(np.pad(x**2, [(0, 0), (1, 1), (0, 0), (0, 0)]), 3, 1).sum(-1)
        return x / (1.5 + 0.4 / 3 * squares) ** 0.6

    def bilinear(x):
        for axis, size in ((2, 7), (3, 3)):
            known = np.arange(x.shape[axis])
            places = np.linspace(0, known[-1], size)
            x = np.apply_along_axis(lambda line, at=places, known=known: np.interp(at, known, line), axis, x)
        return x

    window = {"pool_size": (3, 2), "strides": (2, 2), "padding": (1, 1)}
    yield case("max_pool2d", pooled(np.max, -np.inf), IMAGE, **window)
    yield case("avg_pool2d", pooled(np.nanmean, np.nan), IMAGE, **window)
    yield case("avg_pool2d", pooled(np.mean, 0), IMAGE, count_include_pad=True, **window)
    yield case("global_max_pool2d", lambda x: x.max((2, 3), keepdims=True), IMAGE)
    yield case("global_avg_pool2d", lambda x: x.mean((1, 2), keepdims=True), IMAGE, layout="NHWC")
    yield case("batch_norm", normalized, IMAGE, (4,), (4,), (4,), positive(4), axis=3, epsilon=0.1)
    yield case("lrn", response, IMAGE, size=3, axis=1, alpha=0.4, beta=0.6, bias=1.5)
    yield case("upsampling", lambda x: x.repeat(2, 2).repeat(2, 3), (1, 2, 2, 3), scale=2)
    yield case("resize", bilinear, IMAGE, size=(7, 3), layout="NCHW", align_corners=True)


def cases():
    for group in (pointwise, reductions, movement, convolutions, layers):
        yield from group()
    stored = {"shape": ["list_shape", [[2, 3], [6]]], "dltype": ["list_str", ["float32"] * 2]}
    compiled = {"func_name": "fuse_flatten", "num_inputs": 1, "num_outputs": 1}
    yield case("tvm_op", np.ravel, (2, 3), check="stored", graph_attributes=stored, **compiled)
