"""Compares graphstep with LiteRT's reference kernels. Needs ai-edge-litert; GRAPHSTEP names the program.

usage: tflite_compare.py cases [REGEX]      the table in tflite_cases.py: shapes, results, and the rewritten file
       tflite_compare.py models FILE...     every tensor's shape and value
       tflite_compare.py exports FILE...    rewritten files, run in LiteRT, against the original there
"""

import copy
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tflite_cases
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

Arrays = dict[str, Any]
Trials = Iterator[tuple[str, Callable[[], str]]]
PROGRAM = os.environ.get("GRAPHSTEP", "build/bin/graphstep")


class Mismatch(Exception):
    """graphstep and LiteRT differ."""


def graphstep(*words: object) -> str:
    done = subprocess.run([PROGRAM, *map(str, words)], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise Mismatch(f"{words[0]} exits with {done.returncode}: {(done.stderr or done.stdout).strip()[-400:]}")
    return done.stdout


def interpreter(model: Path, reference: bool = True) -> Any:
    kernels = OpResolverType.BUILTIN_REF if reference else OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    runner = Interpreter(str(model), experimental_op_resolver_type=kernels, experimental_preserve_all_tensors=True)
    runner.allocate_tensors()
    return runner


def litert(model: Path, inputs: Arrays, every: bool = False, reference: bool = True) -> Arrays:
    runner = interpreter(model, reference)
    for port in runner.get_input_details():
        runner.set_tensor(port["index"], inputs[port["name"]])
    runner.invoke()
    graph = schema.ModelT.InitFromPackedBuf(model.read_bytes(), 0).subgraphs[0]
    wanted = [index for op in graph.operators for index in op.outputs] if every else graph.outputs
    used = {*graph.outputs, *(index for op in graph.operators for index in op.inputs)}
    wanted = [index for index in wanted if index in used]  # A loop does not fill an output that nothing reads.
    tensors = [(int(index), graph.tensors[index]) for index in wanted]
    return {t.name.decode(): runner.get_tensor(index) for index, t in tensors if t.type != schema.TensorType.RESOURCE}


def seeded_inputs(model: Path) -> Arrays:
    random, inputs = np.random.default_rng(1), {}
    for port in interpreter(model).get_input_details():
        dtype, shape = np.dtype(port["dtype"]), port["shape"]
        drawn = (
            random.normal(0, 1, shape)
            if dtype.kind == "f"
            else random.integers(0, 50 if dtype.itemsize > 1 else 256, shape)
        )
        inputs[port["name"]] = drawn.astype(dtype)
    return inputs


def distance(name: str, got: Any, want: Any) -> float:
    """Integers by how far apart they are, and floats relative to the tensor's largest, or to 0.01 if that is less."""
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        raise Mismatch(f"{name} is {got.dtype}{got.shape}, not {want.dtype}{want.shape}")
    apart = np.abs(got.astype(np.complex128) - want)[got != want].max(initial=0)
    return float(apart / (np.abs(want).max(initial=0.01) if want.dtype.kind in "fc" else 1))


def distances(model: Path, inputs: Arrays, scratch: Path, reference: bool = True) -> Iterator[tuple[str, bool, float]]:
    """Checks the inferred shape of each result, and gives its name, whether it is a float, and how far off it is."""
    want = litert(model, inputs, True, reference)
    sizes = [f"--shape={name}={','.join(map(str, value.shape))}" for name, value in inputs.items()]
    inferred = json.loads(graphstep("shapes", model, "--json", *sizes))["tensors"]
    np.savez(scratch / "in.npz", **inputs)
    graphstep("run", model, "--inputs", scratch / "in.npz", "--all", "-o", scratch / "out.npz")
    with np.load(scratch / "out.npz") as got:
        for name, value in want.items():
            shape = inferred[name]["shape"]
            fits = shape is not None and len(shape) == value.ndim and inferred[name]["dtype"] == value.dtype.name
            if not fits or any(
                size != right and not isinstance(size, str) for size, right in zip(shape, value.shape, strict=True)
            ):
                raise Mismatch(f"{name} is inferred as {inferred[name]}, not {value.dtype}{value.shape}")
            yield name, value.dtype.kind in "fc", distance(name, got[name], value)


def require_same(got: Arrays, want: Arrays) -> None:
    for name, value in want.items():
        if (apart := distance(name, got[name], value)) != 0:
            raise Mismatch(f"the export changes {name} by {apart:.3g}")


def through_graph_json(model: Path, scratch: Path) -> Path:
    graphstep("export", model, "-o", scratch / "own.graph.json")
    graphstep("export", scratch / "own.graph.json", "-o", scratch / "back.tflite")
    return scratch / "back.tflite"


def cases(scratch: Path, only: str = "") -> Trials:
    def trial(case: tflite_cases.Case) -> str:
        model = scratch / "case.tflite"
        model.write_bytes(tflite_cases.encode(case))
        ports = enumerate(port for port in case.inputs if port)
        inputs = {f"t{index}": port.data for index, port in ports if not port.constant and not port.variable}
        for name, is_float, apart in distances(model, inputs, scratch, case.reference):
            if not apart <= (1e-5 if is_float else case.off_by):
                raise Mismatch(f"{name} is off by {apart:.3g}")
        require_same(litert(through_graph_json(model, scratch), inputs), litert(model, inputs))
        return ""

    for number, case in enumerate(tflite_cases.all_cases()):
        types = " ".join(f"{port.dtype}{'*' * (len(port.scale) > 1)}" for port in case.inputs[:3] if port)
        if re.search(only, label := f"{number} {case.op} {types}"):
            yield label, partial(trial, case)


def node_by_node(model: Path, scratch: Path) -> float:
    """The furthest that one node is off when it reads LiteRT's own tensors, so that no difference is handed on."""
    inputs = seeded_inputs(model)
    tensors = litert(model, inputs, every=True)
    file = schema.ModelT.InitFromPackedBuf(model.read_bytes(), 0)
    graph = file.subgraphs[0]
    graph.inputs, graph.outputs = list(graph.inputs), [op.outputs[0] for op in graph.operators]
    for op in graph.operators:
        op.inputs = list(op.inputs)
        for position, index in enumerate(op.inputs):
            value = tensors.get(graph.tensors[index].name.decode()) if index >= 0 else None
            if value is None or value.dtype == np.int32:  # Sizes stay computed, for inference to follow.
                continue
            given = copy.copy(graph.tensors[index])
            given.name, given.shape, given.shapeSignature = f"given{len(inputs)}", value.shape, None
            inputs[given.name], op.inputs[position] = value, len(graph.tensors)
            graph.inputs.append(len(graph.tensors))
            graph.tensors.append(given)
    (scratch / "apart.tflite").write_bytes(tflite_cases.packed(file))
    return max(apart for _, _, apart in distances(scratch / "apart.tflite", inputs, scratch))


def models(scratch: Path, *files: str) -> Trials:
    def trial(model: Path) -> str:
        found = list(distances(model, seeded_inputs(model), scratch))
        floats = [apart for _, is_float, apart in found if is_float]
        integers = [apart for _, is_float, apart in found if not is_float]
        said = f"{len(floats)} float tensors within {max(floats, default=0):.1g}; "
        said += f"{integers.count(0)} of {len(integers)} integer ones equal, all within {max(integers, default=0):.0f}"
        return said + (
            f"; node by node within {node_by_node(model, scratch):.1g}" if max(floats, default=0) > 1e-3 else ""
        )

    return ((Path(file).name, partial(trial, Path(file))) for file in files)


def signature_results(model: Path) -> Arrays:
    runner = Interpreter(str(model), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    results: Arrays = {}
    for key in runner.get_signature_list():
        call = runner.get_signature_runner(key)
        inputs = {name: np.ones(port["shape"], port["dtype"]) for name, port in call.get_input_details().items()}
        results |= {f"{key}.{name}": value for name, value in call(**inputs).items()}
    return results


def surroundings(model: Path) -> tuple[Any, Any, Any]:
    file = schema.ModelT.InitFromPackedBuf(model.read_bytes(), 0)
    metadata = {entry.name: bytes(file.buffers[entry.buffer].data) for entry in file.metadata or []}
    metadata.pop(b"graphstep.layouts", None)
    return file.description, metadata, Interpreter(str(model)).get_signature_list()


def round_trip(model: Path, scratch: Path) -> str:
    inputs, back = seeded_inputs(model), through_graph_json(model, scratch)
    require_same(litert(back, inputs), litert(model, inputs))
    require_same(signature_results(back), signature_results(model))
    if surroundings(back) != surroundings(model):
        raise Mismatch("the description, the metadata or the signatures changed")
    return ""


def channels_first(model: Path, scratch: Path) -> str:
    inputs = seeded_inputs(model)
    want = litert(model, inputs)
    layouts = json.loads(graphstep("layout", model, "--json"))["layouts"]
    images = [name for name in (*inputs, *want) if layouts[name] == "NHWC"]
    flags = [f"--{'input' if name in inputs else 'output'}-layout={name}=NCHW" for name in images]
    graphstep("layout", model, *flags, "-o", scratch / "nchw.tflite")

    def moved(arrays: Arrays) -> Arrays:
        return {name: value.transpose(0, 3, 1, 2).copy() if name in images else value for name, value in arrays.items()}

    require_same(litert(scratch / "nchw.tflite", moved(inputs)), moved(want))
    if surroundings(scratch / "nchw.tflite") != surroundings(model):
        raise Mismatch("the description, the metadata or the signatures changed")
    return ""


def cut_in_two(model: Path, scratch: Path) -> str:
    """The head is cut at a middle tensor, and the tail starts there and reads the original inputs if it needs them."""
    inputs = seeded_inputs(model)
    tensors = litert(model, inputs, every=True)
    other = litert(model, {name: np.zeros_like(value) for name, value in inputs.items()}, every=True)
    live = [name for name, value in tensors.items() if not np.array_equal(value, other[name])]
    if any(port["dtype"] == np.object_ for port in interpreter(model).get_tensor_details()):
        return "skipped, since a cut would lose the assignments to its variables"
    middle = live[len(live) // 2]
    graphstep("export", model, "--until", middle, "-o", scratch / "head.tflite")
    graphstep("export", model, "--from", middle, "-o", scratch / "tail.tflite")
    require_same(litert(scratch / "head.tflite", inputs), {middle: tensors[middle]})
    require_same(litert(scratch / "tail.tflite", inputs | tensors), litert(model, inputs))
    return ""


def takes_activation(options: Any) -> bool:
    """CONCATENATION has the option too, but LiteRT refuses it there."""
    return hasattr(options, "fusedActivationFunction") and not isinstance(options, schema.ConcatenationOptionsT)


def edited(model: Path, scratch: Path) -> str:
    """The first operator with a fused activation gets another, once through graphstep and once in the file itself."""
    file = schema.ModelT.InitFromPackedBuf(model.read_bytes(), 0)
    options = [op.builtinOptions for op in file.subgraphs[0].operators]
    at = next(index for index, table in enumerate(options) if takes_activation(table))
    options[at].fusedActivationFunction = schema.ActivationFunctionType.RELU_N1_TO_1
    (scratch / "want.tflite").write_bytes(tflite_cases.packed(file))
    graphstep("export", model, "-o", scratch / "own.graph.json")
    described = json.loads((scratch / "own.graph.json").read_text())
    described["nodes"][at]["attrs"]["fused_activation_function"] = "RELU_N1_TO_1"
    (scratch / "own.graph.json").write_text(json.dumps(described))
    graphstep("export", scratch / "own.graph.json", "-o", scratch / "edited.tflite")
    inputs = seeded_inputs(model)
    require_same(litert(scratch / "edited.tflite", inputs), litert(scratch / "want.tflite", inputs))
    return ""


def simplified(model: Path, scratch: Path) -> str:
    inputs, result = seeded_inputs(model), scratch / "simplified.tflite"
    report = json.loads(graphstep("simplify", model, "-o", result, "--json"))
    for got, want in ((litert(result, inputs), litert(model, inputs)), map(signature_results, (result, model))):
        for name, value in want.items():
            if (apart := distance(name, got[name], value)) > 1e-4:
                raise Mismatch(f"Simplify changes {name} by {apart:.3g}")
    return f"{report['nodes_before']} nodes become {report['nodes_after']}"


def exports(scratch: Path, *files: str) -> Trials:
    for model in map(Path, files):
        for rewrite in (round_trip, channels_first, cut_in_two, edited, simplified):
            yield f"{model.name} {rewrite.__name__}", partial(rewrite, model, scratch)


def main(mode: str, *arguments: str) -> int:
    modes: dict[str, Callable[..., Trials]] = {"cases": cases, "models": models, "exports": exports}
    passed = failed = 0
    with tempfile.TemporaryDirectory() as scratch:
        for label, trial in modes[mode](Path(scratch), *arguments):
            try:
                said = trial()
                passed += 1
            except (Mismatch, RuntimeError, ValueError) as error:  # The last two are LiteRT's refusals.
                said = f"FAILED, {error}"
                failed += 1
            if said:
                print(f"{label}: {said}", flush=True)
    print(f"{mode}: {passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
