"""Checks `diff` across formats: `conversion_diff.py GRAPHSTEP FOLDER MODEL...`, with ONNX models.

onnx2tf converts each model to TFLite, into FOLDER, where it is kept for the next time. The right conversion must show
no divergence. Then one layer of the ONNX model at a time is given a fault, and the nodes at which the two are said to
part must include that layer.
"""

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import onnx
from layout_compare import convert_with_onnx2tf
from onnx import numpy_helper

Weights = npt.NDArray[np.float32]
FAULTS: list[Callable[[Weights], Weights]] = [
    lambda weights: weights[::-1],  # The filters in the wrong order.
    lambda weights: weights * np.float32(1.1),
]
PLACES = (0.1, 0.5, 0.9)


def diff(program: str, first: Path, second: Path) -> Any:
    return json.loads(subprocess.run([program, "diff", first, second, "--json"], capture_output=True).stdout)


def with_fault(path: Path, place: float, fault: Callable[[Weights], Weights], faulty: Path) -> str:
    """Returns the title of the layer that was changed."""
    model = onnx.load(path)
    stored = {tensor.name: tensor for tensor in model.graph.initializer}
    layers = [node for node in model.graph.node if node.op_type in ("Conv", "Gemm") and node.input[1] in stored]
    layer = layers[int(place * len(layers))]
    weights = fault(numpy_helper.to_array(stored[layer.input[1]]))
    layer.input[1] = "faulty_weights"
    model.graph.initializer.append(numpy_helper.from_array(weights, layer.input[1]))
    onnx.save(model, faulty)
    return f"{layer.name or layer.output[0]} ({layer.op_type})"


def row(program: str, path: Path, folder: Path) -> str:
    converted = folder / "out/model_float32.tflite"
    if not converted.exists() and not convert_with_onnx2tf(path, folder):
        return f"| {path.parent.name} | not converted |"
    right = diff(program, path, converted)
    partings = []
    for place in PLACES:
        for fault in FAULTS:
            layer = with_fault(path, place, fault, folder / "faulty.onnx")
            nodes = diff(program, folder / "faulty.onnx", converted)["parting"]["first"]
            partings.append(str(len(nodes)) if layer in nodes else "missed" if nodes else "unseen")
    verdict = right["first_divergence"] or right["not_compared"] or "none"
    return f"| {path.parent.name} | {len(right['tensors'])} | {verdict} | {', '.join(partings)} |"


if __name__ == "__main__":
    print("| Model | Tensors paired | Divergence | Nodes named for each fault |\n|---|---|---|---|")
    for model_path in map(Path, sys.argv[3:]):
        work = Path(sys.argv[2]) / model_path.parent.name
        work.mkdir(parents=True, exist_ok=True)
        print(row(sys.argv[1], model_path, work), flush=True)
