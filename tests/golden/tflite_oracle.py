"""Asks LiteRT's reference kernels for the results of a model, or of a Case from tests/peers/tflite_cases.py."""

from importlib.metadata import version

import tflite_cases
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from archive import Golden

ORACLE = f"LiteRT {version('ai-edge-litert')}"


def from_model(name, model, inputs, reference=True, **flags):
    """`model` is the file's bytes, and `flags` are fields of Golden."""
    kernels = OpResolverType.BUILTIN_REF if reference else OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    runner = Interpreter(model_content=model, experimental_op_resolver_type=kernels, num_threads=1)
    runner.allocate_tensors()
    for port in runner.get_input_details():
        runner.set_tensor(port["index"], inputs[port["name"]])
    runner.invoke()
    answers = {port["name"]: runner.get_tensor(port["index"]) for port in runner.get_output_details()}
    oracle = f"{ORACLE}, {'reference' if reference else 'built-in'} kernels"
    return Golden(name, oracle, {"model.tflite": model}, inputs, answers, **flags)


def inputs_of(case):
    ports = enumerate(port for port in case.inputs if port)
    return {f"t{index}": port.data for index, port in ports if not port.constant and not port.variable}


def golden(case, **flags):
    name = " ".join([case.op, *(port.dtype for port in case.inputs[:2] if port)])
    return from_model(
        name, tflite_cases.encode(case), inputs_of(case), case.reference, **{"off_by": case.off_by} | flags
    )
