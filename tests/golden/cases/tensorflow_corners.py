"""TensorFlow operators at the edges of their definitions: NaN, rounding, empty parts, and runs that must fail."""

import numpy as np
from arrays import array, reals
from tensorflow_oracle import from_graph, golden, tf

from tensorflow_cases import case, ops, raw  # isort: skip  (TensorFlow is set up by then.)

NAN, INF = np.nan, np.inf


def ranges():
    bounds = [(0, 0.3, 0.1), (0, 0.6, 0.2), (1, 1.3, 0.1), (0, 2.1, 0.3), (0.1, 0.7, 0.1), (5, -1.3, -0.7), (2, 2, 1)]
    for dtype in ("float32", "float64"):
        for start, limit, delta in bounds:
            numbers = {"start": array(start, dtype), "limit": array(limit, dtype), "delta": array(delta, dtype)}
            yield golden(case(f"Range {dtype} {start} {limit} {delta}", lambda n=numbers: ops.Range(**n)))
    # The comparison allows for rounding, so the numbers are returned as their bits.
    numbers = [array(number) for number in (0.1, 30, 0.7)]
    yield golden(case("Range, bit for bit", lambda *n: tf.bitcast(tf.range(*n), tf.int32), *numbers), dynamic=True)
    for dtype in ("float32", "int32"):
        for numbers in ((5, 1, 1), (1, 5, -1), (1, 5, 0)):
            yield golden(raw("Range", *(array(number, dtype) for number in numbers)), check="refusal")


def pointwise():
    for op in ("LeftShift", "RightShift"):
        for dtype in ("int8", "int32", "int64"):
            yield golden(raw(op, array([[-77], [1], [93]], dtype), array([-3, 0, 7, 8, 31, 32, 63, 64, 100], dtype)))
        yield golden(raw(op, array([[1], [201]], "uint8"), array([0, 7, 8, 200], "uint8")))
    yield golden(raw("Pow", array([[-2], [0], [3]], "int32"), array([0, 1, 5], "int32")))
    yield golden(raw("Pow", array([2, 1], "int32"), array([2, -1], "int32")), check="refusal")
    yield golden(raw("Pow", array([2, -2, 0]), array([-1, -3, -1])))
    x = array([-3, 0.5, 3, NAN, INF])
    yield golden(raw("ClipByValue", x, clip_value_min=-1.0, clip_value_max=1.0))
    yield golden(raw("ClipByValue", x[:3], clip_value_min=1.0, clip_value_max=-1.0))


def reductions():
    rows = array(
        [[1, NAN, 3, 2], [NAN, 1, 3, 2], [3, 1, 2, NAN], [NAN] * 4, [NAN, -INF, -INF, NAN], [NAN, INF, INF, 0]]
    )
    for op in ("ArgMax", "ArgMin"):
        yield golden(raw(op, rows, dimension=1))
        yield golden(raw(op, rows.T.copy(), dimension=0))
    for merge in ("Min", "Max"):
        data, segments = array([[INF, -INF], [1, 2], [INF, -INF]]), array([0, 2, 2], "int32")
        yield golden(raw(f"Segment{merge}", data, segments), dynamic=True)
        for dtype in ("float16", "float32", "float64", "int8", "uint8", "int32", "int64"):
            yield golden(raw(f"UnsortedSegment{merge}", array([1, 2, 3], dtype), segments, num_segments=4))
    for segments in ([-1, 0, 1], [1, 0, 1]):
        yield golden(raw("SegmentSum", reals(3), array(segments, "int32")), check="refusal")


def pools():
    """In float64 TensorFlow uses its own kernel, which is the same on every processor."""
    image = array([[NAN, 1, 2, NAN, -INF, -INF, NAN, NAN], [0, -1, 1, 3, -INF, -INF, NAN, NAN]]).reshape(1, 2, 8, 1)
    window = {"ksize": [1, 2, 2, 1], "strides": [1, 2, 2, 1], "padding": "VALID"}
    for dtype in ("float32", "float64"):
        yield golden(raw("MaxPool", image.astype(dtype), **window))
        yield golden(raw("MaxPoolV2", image.astype(dtype), **window))
    yield golden(raw("MaxPool3D", image[None], ksize=[1, 1, 2, 2, 1], strides=[1, 1, 2, 2, 1], padding="VALID"))


def after(check, x):
    with tf.control_dependencies([check]):
        return tf.identity(x)


def checks():
    def asserting(x):
        return after(ops.Assert(condition=tf.reduce_all(x < 9), data=["too large", x]), x)

    def grouped(x):
        return after(tf.group(ops.Assert(condition=tf.reduce_all(x < 9), data=[x]), tf.no_op()), x) + 1

    def in_branch(x):
        return tf.cond(x[0] > 0, lambda: asserting(x), lambda: -x)

    def in_call(x):
        return tf.function(asserting, autograph=False)(x)

    for build in (asserting, grouped, in_branch, in_call):
        yield golden(case(f"Assert holds, {build.__name__}", build, array([1, 2])), dynamic=True)
        yield golden(case(f"Assert fails, {build.__name__}", build, array([1, 20])), check="refusal")
    yield golden(case("Assert in the branch not taken", in_branch, array([-1, 20])), dynamic=True)
    for op in ("CheckNumerics", "CheckNumericsV2"):
        yield golden(raw(op, array([1, -3e38]), message="x"))
        yield from (golden(raw(op, array([1, bad]), message="x"), check="refusal") for bad in (NAN, INF, -INF))


def with_and_without_defaults():
    """Python spells every attribute, and a stripped graph leaves out those at their default."""
    image, window = reals(1, 4, 4, 2), {"strides": [1, 1, 1, 1], "padding": "SAME"}
    for each in (
        raw("Conv2D", image, reals(2, 2, 2, 3), **window),
        raw("DepthwiseConv2dNative", image, reals(2, 2, 2, 1), **window),
        raw("MaxPool", image, ksize=[1, 2, 2, 1], **window),
        raw("MatMul", reals(2, 3), reals(3, 2)),
        raw("BatchMatMulV2", reals(2, 2, 3), reals(3, 2)),
        raw("LeakyRelu", image),
        raw("LRN", image),
        raw("ResizeBilinear", image, size=[3, 5]),
        raw("Cast", image, DstT=tf.int32),
        raw("ArgMax", image, dimension=1),
        raw("Sum", image, axis=1),
        raw("Cumsum", image, axis=1),
        raw("GatherV2", image, indices=[1, 0], axis=1),
        raw("OneHot", array([0, 2], "int32"), depth=3, on_value=1.0, off_value=0.0),
        raw("StridedSlice", image, begin=[0, 1], end=[1, 3], strides=[1, 1]),
    ):
        inputs = {f"x{index}": value for index, value in enumerate(each.inputs)}
        with tf.Graph().as_default() as graph:
            result = each.build(*(tf.compat.v1.placeholder(v.dtype, v.shape, name) for name, v in inputs.items()))
        yield from_graph(f"{result.op.type} with its defaults", graph.as_graph_def(), inputs, [result.op.name])
        export = tf.compat.v1.train.export_meta_graph
        stripped = export(graph_def=graph.as_graph_def(), graph=graph, strip_default_attrs=True).graph_def
        yield from_graph(f"{result.op.type} without its defaults", stripped, inputs, [result.op.name])


def cases():
    for group in (ranges, pointwise, reductions, pools, checks, with_and_without_defaults):
        yield from group()
