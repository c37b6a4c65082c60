"""Asks TensorFlow for the results of an OperatorCase from tests/peers/tensorflow_cases.py."""

from archive import Golden
from tensorflow_compare import run_tensorflow, tf


def from_graph(name, graph_def, inputs, outputs, **flags):
    """`flags` are fields of Golden. With check="refusal", TensorFlow must fail to compute the outputs."""
    try:
        answers = run_tensorflow(graph_def, inputs, outputs)
    except tf.errors.InvalidArgumentError:
        if flags.get("check") != "refusal":
            raise
        answers = dict.fromkeys(outputs, 0)
    else:
        if flags.get("check") == "refusal":
            raise RuntimeError(f"TensorFlow runs '{name}'")
    graph_def.ClearField("debug_info")
    files = {"model.pb": graph_def.SerializeToString(deterministic=True)}
    return Golden(name, f"TensorFlow {tf.__version__}", files, inputs, answers, **flags)


def golden(case, **flags):
    """The answers are the tensors that the case's function returns."""
    inputs = {f"x{index}": value for index, value in enumerate(case.inputs)}
    with tf.Graph().as_default() as graph:
        results = case.build(*(tf.compat.v1.placeholder(v.dtype, [None] * v.ndim, name) for name, v in inputs.items()))
    outputs = [tensor.name.removesuffix(":0") for tensor in tf.nest.flatten(results)]
    return from_graph(case.name.split(" [(")[0].split(" [] ")[0], graph.as_graph_def(), inputs, outputs, **flags)
