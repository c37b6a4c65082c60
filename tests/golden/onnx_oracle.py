"""Builds small ONNX models and asks ONNX Runtime for their results, or onnx.reference where it has no kernel."""

from dataclasses import dataclass

import numpy as np
import onnx
import onnxruntime
from archive import Golden
from arrays import reals
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as NoKernel

OPSET = 23


@dataclass
class Initializer:
    value: np.ndarray


def const(values, dtype=None):
    """An initializer. With no type given, Python's integers become int64 and its floats float32."""
    value = np.asarray(values, dtype)
    plain_floats = dtype is None and value.dtype == np.float64 and not isinstance(values, np.ndarray)
    return Initializer(value.astype(np.float32) if plain_floats else value)


def run(model, inputs, reference):
    if not reference:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
            return f"ONNX Runtime {onnxruntime.__version__}", session.run(None, inputs)
        except NoKernel:
            pass
    return f"onnx.reference {onnx.__version__}", ReferenceEvaluator(model).run(None, inputs)


def from_model(name, model, inputs, reference=False, **flags):
    """`reference` is for what ONNX Runtime cannot load or run. `flags` are fields of Golden."""
    try:
        oracle, results = run(model, inputs, reference)
    except Exception as error:
        raise RuntimeError(f"the oracle refuses '{name}': {str(error)[:400]}") from None
    answers = {output.name: result for output, result in zip(model.graph.output, results, strict=True)}
    return Golden(name, oracle, {"model.onnx": model.SerializeToString()}, inputs, answers, **flags)


def model_of(nodes, inputs, outputs, opset):
    """The outputs have no stored type or shape, so InferShape cannot copy them."""
    graph, fed = helper.make_graph(nodes, "g", [], [onnx.ValueInfoProto(name=name) for name in outputs]), {}
    for name, value in inputs.items():
        if isinstance(value, tuple | np.ndarray):
            fed[name] = reals(*value) if isinstance(value, tuple) else value
            dtype = helper.np_dtype_to_tensor_dtype(fed[name].dtype)
            graph.input.append(helper.make_tensor_value_info(name, dtype, fed[name].shape))
        else:
            stored = value if isinstance(value, Initializer) else const(value)
            graph.initializer.append(numpy_helper.from_array(stored.value, name))
    domains = sorted({node.domain for node in nodes} - {""})
    opsets = [helper.make_opsetid("", opset), *(helper.make_opsetid(domain, 1) for domain in domains)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=11), fed


def case(op, *inputs, outputs=1, opset=OPSET, reference=False, check="values", dynamic=False, **attributes):
    """One node. An input is a tuple (the shape of random floats), an array (fed as it is), None (absent), or a list,
    a number or const(...) (an initializer). `op` may start with a domain."""
    domain, _, op_type = op.rpartition(".")
    names = ["" if value is None else f"x{index}" for index, value in enumerate(inputs)]
    results = [f"y{index}" for index in range(outputs)]
    node = helper.make_node(op_type, names, results, domain=domain or None, **attributes)
    given = {name: value for name, value in zip(names, inputs, strict=True) if name}
    shown = [f"{key}={value}" for key, value in attributes.items() if isinstance(value, int | float | str | list)]
    name = " ".join([op if opset == OPSET else f"{op}-{opset}", *shown])[:100]
    return from_model(name, *model_of([node], given, results, opset), reference, check=check, dynamic=dynamic)


def graph(name, text, opset=OPSET, reference=False, check="values", dynamic=False, **inputs):
    """Several nodes in ONNX's text syntax. Inputs are as for case(), and each tensor named y... is an output."""
    nodes = onnx.parser.parse_graph(f"g () => () {{ {text} }}").node
    outputs = [output for node in nodes for output in node.output if output.startswith("y")]
    return from_model(name, *model_of(nodes, inputs, outputs, opset), reference, check=check, dynamic=dynamic)
