"""Asks another runtime for every tensor of a model."""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphstep._files import as_array, named_inputs, save_arrays, scratch
from graphstep._programs import Error

if TYPE_CHECKING:
    from graphstep._files import Arrays, Inputs, PathLike

# Numbers of fields in ONNX's messages.
MODEL_GRAPH, GRAPH_NODE, GRAPH_OUTPUT, NODE_OUTPUT, VALUE_NAME = 7, 1, 12, 2, 1
DELIMITED = 2


def capture(model: Any, inputs: Inputs, output: PathLike | None = None) -> Arrays:
    """The inputs and every node's results, from ONNX Runtime for an ONNX model and from LiteRT for a TFLite one.

    The runtime does not optimize the graph. Pass the result to diff(), or save it as `output`, an .npz file.
    """
    with scratch() as files:
        path = files.model(model, inputs)
        given = {name: as_array(value) for name, value in named_inputs(path, inputs).items()}
        with path.open("rb") as file:
            is_tflite = file.read(8)[4:] == b"TFL3"
        if not is_tflite and path.suffix.lower() != ".onnx":
            raise Error(f"{path.name}: only ONNX and TFLite models can be captured; convert() writes either")
        tensors = _from_litert(path, given) if is_tflite else _from_onnx_runtime(path, given)
    if output is not None:
        save_arrays(output, tensors)
    return tensors


def _runtime(module: str, package: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise Error(f"capturing this model needs its runtime: pip install {package}") from error


def _number(message: memoryview, at: int) -> tuple[int, int]:
    """A varint, and the position after it."""
    end = at
    while message[end] >= 0x80:
        end += 1
    return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(message[at : end + 1])), end + 1


def _fields(message: memoryview, wanted: int) -> Iterator[memoryview]:
    """Reading the few fields by hand spares the user the onnx package."""
    at = 0
    while at < len(message):
        key, at = _number(message, at)
        value, at = _number(message, at) if key & 7 in (0, DELIMITED) else (0, at + (8 if key & 7 == 1 else 4))
        if key & 7 == DELIMITED:
            if key >> 3 == wanted:
                yield message[at : at + value]
            at += value


def _field(number: int, payload: bytes) -> bytes:
    places = range(0, max(len(payload).bit_length(), 1), 7)
    length = [len(payload) >> place & 0x7F | (0x80 if place != places[-1] else 0) for place in places]
    return bytes([number << 3 | DELIMITED, *length]) + payload


def _with_every_output(model: bytes) -> bytes:
    """A second graph message is merged into the first."""
    graphs = list(_fields(memoryview(model), MODEL_GRAPH))
    listed = {
        bytes(name) for graph in graphs for value in _fields(graph, GRAPH_OUTPUT) for name in _fields(value, VALUE_NAME)
    }
    results = [
        bytes(name) for graph in graphs for node in _fields(graph, GRAPH_NODE) for name in _fields(node, NODE_OUTPUT)
    ]
    added = [_field(GRAPH_OUTPUT, _field(VALUE_NAME, name)) for name in results if name and name not in listed]
    return model + _field(MODEL_GRAPH, b"".join(added))


def _from_onnx_runtime(path: Path, inputs: Arrays) -> Arrays:
    runtime = _runtime("onnxruntime", "onnxruntime")
    options = runtime.SessionOptions()
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(path.parent))
    session = runtime.InferenceSession(_with_every_output(path.read_bytes()), options, ["CPUExecutionProvider"])
    names = [value.name for value in session.get_outputs() if value.type.startswith("tensor(")]
    results = dict(zip(names, session.run(names, inputs)))
    return inputs | {name: array.astype(str) if array.dtype == object else array for name, array in results.items()}


def _from_litert(path: Path, inputs: Arrays) -> Arrays:
    runtime = _runtime("ai_edge_litert.interpreter", "ai-edge-litert")
    # A delegate would compute many operators as one.
    interpreter = runtime.Interpreter(
        str(path),
        experimental_preserve_all_tensors=True,
        experimental_op_resolver_type=runtime.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    )
    indices = {entry["name"]: entry["index"] for entry in interpreter.get_input_details()}
    for signature in list(interpreter.get_signature_list())[:1]:
        details = interpreter.get_signature_runner(signature).get_input_details()
        indices |= {name: entry["index"] for name, entry in details.items()}
    if unknown := inputs.keys() - indices.keys():
        raise Error(f"the model has no input {', '.join(sorted(unknown))}; it takes {', '.join(indices)}")
    if missing := set(indices.values()) - {indices[name] for name in inputs}:
        raise Error(f"no array was given for {', '.join(name for name, index in indices.items() if index in missing)}")
    for name, array in inputs.items():
        interpreter.resize_tensor_input(indices[name], array.shape)
    interpreter.allocate_tensors()
    for name, array in inputs.items():
        interpreter.set_tensor(indices[name], array)
    interpreter.invoke()
    wanted = {*indices.values(), *(index for node in interpreter._get_ops_details() for index in node["outputs"])}
    kept = [
        entry for entry in interpreter.get_tensor_details() if entry["index"] in wanted and entry["dtype"] is not object
    ]
    return {
        entry["name"]: interpreter.get_tensor(entry["index"])
        for entry in kept
        if entry["name"] and 0 not in entry["shape"]
    }
