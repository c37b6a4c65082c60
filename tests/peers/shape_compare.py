"""Compares symbolic InferShape with ONNX's and ONNX Runtime's: `shape_compare.py GRAPHSTEP MODEL...`.

A shape counts as resolved if every size is a number or an expression over the inputs' own symbols.
"""

import contextlib
import json
import math
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import onnx
from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference

Shapes = dict[str, list[int | str | None] | None]
FUNCTIONS = {"min", "max", "floor", "ceiling", "Min", "Max", "Mod"}
SMALL_WEIGHT = 8192


def bare_model(path: Path) -> onnx.ModelProto:
    """Without stored shapes, which would hand every tool the answer. The peers read some small weights."""
    model = onnx.load(path, load_external_data=False)
    for tensor in model.graph.initializer:
        if tensor.external_data and math.prod(tensor.dims) <= SMALL_WEIGHT:
            onnx.external_data_helper.load_external_data_for_tensor(tensor, str(path.parent))
            tensor.ClearField("data_location")
            del tensor.external_data[:]
    del model.graph.value_info[:]
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    return model


def stored_shapes(model: onnx.ModelProto) -> Shapes:
    return {
        value.name: [dim.dim_value if dim.HasField("dim_value") else dim.dim_param or None for dim in tensor.shape.dim]
        for value in (*model.graph.value_info, *model.graph.output)
        if (tensor := value.type.tensor_type).HasField("shape")
    }


def share_resolved(model: onnx.ModelProto, shapes: Shapes) -> float:
    known = FUNCTIONS | {dim.dim_param for value in model.graph.input for dim in value.type.tensor_type.shape.dim}

    def resolved(size: int | str | None) -> bool:
        return isinstance(size, int) or (size is not None and set(re.findall(r"[A-Za-z_]\w*", size)) <= known)

    names = [name for node in model.graph.node if node.op_type != "Constant" for name in node.output if name]
    return sum((shape := shapes.get(name)) is not None and all(map(resolved, shape)) for name in names) / len(names)


def cell(model: onnx.ModelProto, infer: Callable[[], Shapes]) -> str:
    start = time.perf_counter()
    try:
        shapes = infer()
    except Exception:
        return "raises | –"
    milliseconds = (time.perf_counter() - start) * 1000
    return f"{int(share_resolved(model, shapes) * 1000) / 10:g}% | {milliseconds:,.0f}"


def row(program: str, path: Path) -> str:
    model = bare_model(path)

    def ours() -> Shapes:
        report = subprocess.run([program, "shapes", path, "--json"], capture_output=True, check=True).stdout
        return {name: fact["shape"] for name, fact in json.loads(report)["tensors"].items() if not fact.get("stored")}

    cells = (
        cell(model, ours),
        cell(model, lambda: stored_shapes(onnx.shape_inference.infer_shapes(model, data_prop=True))),
        cell(model, lambda: stored_shapes(SymbolicShapeInference.infer_shapes(model, auto_merge=True))),
    )
    return f"| {path.parent.name} | {' | '.join(cells)} |"


if __name__ == "__main__":
    graphstep, *models = (Path(argument).absolute() for argument in sys.argv[1:])
    # ONNX Runtime leaves a copy of a model that it cannot infer in the current folder.
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for model_file in models:
            print(row(str(graphstep), model_file), flush=True)
