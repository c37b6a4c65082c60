"""The TensorFlow cases of tests/peers, and the operators that those leave out."""

import re
from dataclasses import replace

import numpy as np
from archive import Golden
from arrays import array, coarse, integers, positive, reals
from tensorflow_oracle import from_graph, golden, tf

from tensorflow_cases import case, operator_cases, ops, raw  # isort: skip  (TensorFlow is set up by then.)

DYNAMIC = re.compile(r"Where|NonMaxSuppression(V[235])?\b|Segment|While|If|Switch|Merge|DecodeWav$")
LARGEST = 12_000  # Bytes of answers. The resizes to 46×82 would be most of the archive.


def further():
    x = reals(2, 3, 4)
    yield from (raw(op, x) for op in ("DeepCopy", "PreventGradient", "StopGradient"))
    yield from (raw("CheckNumerics", x, message="x"), raw("BiasAddV1", x, reals(4)))
    yield case("Print", lambda t: ops.Print(input=t, data=[t], first_n=0), x)
    yield case("Assert, NoOp", checked, x)
    for op in ("FusedBatchNorm", "FusedBatchNormV2"):
        statistics = {"scale": reals(4), "offset": reals(4), "mean": reals(4), "variance": positive(4)}
        for training in (False, True):
            normalize = raw(op, x[None], epsilon=0.1, is_training=training, **statistics)
            yield replace(normalize, build=lambda t, build=normalize.build: build(t)[0])
    numbers = (x + 1j * reals(2, 3, 4)).astype(np.complex64)
    yield from (raw(op, numbers) for op in ("FFT3D", "IFFT2D"))
    yield raw("RFFT3D", x, fft_length=[2, 3, 4])
    yield case("IRFFT3D", lambda t: tf.signal.irfft3d(tf.signal.rfft3d(t)), x)
    yield case("TensorListPushBack", pushed, x)


def checked(x):
    with tf.control_dependencies([tf.group(ops.Assert(condition=tf.reduce_all(x < 9), data=[x]), tf.no_op())]):
        return tf.identity(x)


def pushed(x):
    items = ops.EmptyTensorList(element_shape=[3, 4], max_num_elements=-1, element_dtype=tf.float32)
    for item in (x[1], x[0]):
        items = ops.TensorListPushBack(input_handle=items, tensor=item)
    stacked = ops.TensorListStack(input_handle=items, element_shape=[3, 4], element_dtype=tf.float32)
    return stacked, ops.TensorListLength(input_handle=items)


def wired_loop(x):
    """A TensorFlow 1 loop over tensor arrays, which graphstep infers and does not run."""
    tf.compat.v1.disable_control_flow_v2()
    rows = tf.TensorArray(tf.float32, 3, element_shape=[2, 4]).unstack(x)
    doubled = tf.TensorArray(tf.float32, 3, element_shape=[2, 4])
    step = lambda i, out: (i + 1, out.write(i, rows.read(i) * 2))  # noqa: E731
    count, doubled = tf.while_loop(lambda i, _: i < 3, step, (0, doubled))
    size = ops.TensorArraySizeV3(handle=doubled.handle, flow_in=doubled.flow)
    results = count, size, doubled.stack(), tf.TensorArray(tf.float32, 3).unstack(x).concat()
    tf.compat.v1.enable_control_flow_v2()
    return results


def variables():
    """A GraphDef holds no values for its variables, so TensorFlow's own inference gives the shapes."""
    with tf.Graph().as_default() as graph:
        handle = ops.VarHandleOp(dtype=tf.float32, shape=[5, 3])
        results = (
            ops.VariableV2(shape=[2, 3], dtype=tf.int32),
            ops.ReadVariableOp(resource=handle, dtype=tf.float32),
            ops.ResourceGather(resource=handle, indices=[[0, 4]], dtype=tf.float32),
        )
    answers = {each.op.name: np.zeros(each.shape, each.dtype.as_numpy_dtype) for each in results}
    files = {"model.pb": graph.as_graph_def().SerializeToString(deterministic=True)}
    return Golden("variables", f"TensorFlow {tf.__version__}", files, {}, answers, "inference")


def shapes_only():
    yield variables()
    for op in ("RandomUniform", "RandomStandardNormal"):
        yield golden(raw(op, shape=[2, 3], dtype=tf.float32), check="shapes")
    yield golden(case("TensorFlow 1 loop", wired_loop, reals(3, 2, 4)), check="inference", dynamic=True)
    pixels = integers(0, 256, 2, 3, 3, dtype="uint8")
    for op, stream in (("DecodePng", tf.io.encode_png(pixels)), ("DecodeJpeg", tf.io.encode_jpeg(pixels))):
        yield golden(raw(op, contents=stream.numpy(), channels=3), check="inference", dynamic=True)
    header = b"BM" + array([58, 0, 54, 40, 1, 1, 24 << 16 | 1, 0, 4, 0, 0, 0, 0], "<u4").tobytes()
    yield golden(raw("DecodeBmp", contents=header + b"abc\0", channels=3), check="inference", dynamic=True)


def retired():
    """TensorFlow runs this operator only in a graph that says it is old enough."""
    inputs = {"x": reals(1, 2, 3, 4), "m": reals(4), "v": positive(4), "beta": reals(4), "gamma": reals(4)}
    with tf.Graph().as_default() as graph:
        for name, value in inputs.items():
            tf.compat.v1.placeholder(value.dtype, value.shape, name)
    graph_def = graph.as_graph_def()
    graph_def.versions.producer = 8
    node = graph_def.node.add(name="y", op="BatchNormWithGlobalNormalization", input=inputs)
    node.attr["T"].type, node.attr["variance_epsilon"].f = tf.float32.as_datatype_enum, 0.1
    node.attr["scale_after_normalization"].b = False
    yield from_graph(node.op, graph_def, inputs, ["y"])


def cases():
    for each in (*operator_cases(), *further()):
        made = golden(replace(each, inputs=tuple(map(coarse, each.inputs))), dynamic=bool(DYNAMIC.match(each.name)))
        if sum(answer.nbytes for answer in made.answers.values()) <= LARGEST:
            yield made
    yield from shapes_only()
    yield from retired()
