"""Counts activation transposes after a conversion to NHWC: `layout_compare.py GRAPHSTEP [--onnx2tf] MODEL...`.

Every model gets batch 1 and, where they are open, 224 rows and columns. With --onnx2tf, the inputs are supplied
channels-last, as that tool arranges, and its TFLite file is counted too.
"""

import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx

ONNX2TF_SECONDS = 120


def input_shapes(path: Path) -> dict[str, list[int]]:
    inputs = onnx.load(path, load_external_data=False).graph.input
    return {
        value.name: [dim.dim_value or (224 if axis else 1) for axis, dim in enumerate(value.type.tensor_type.shape.dim)]
        for value in inputs
    }


def spelled(shapes: dict[str, list[int]], separator: str) -> list[str]:
    return [f"{name}{separator}{','.join(map(str, dims))}" for name, dims in shapes.items()]


def cell(count: int, size: int | str) -> str:
    return f"{count} | {size / 1024:,.0f}" if isinstance(size, int) else f"{count} | depends on data"


def planned(program: str, path: Path, *flags: str) -> dict[str, Any]:
    sizes = [f"--shape={shape}" for shape in spelled(input_shapes(path), "=")]
    done = subprocess.run([program, "layout", path, "--to=NHWC", "--json", *sizes, *flags], capture_output=True)
    return json.loads(done.stdout)


def convert_with_onnx2tf(path: Path, folder: Path) -> bool:
    """Writes out/model_float32.tflite in the folder."""
    # It downloads sample images unless they are at hand, and uses them only to compare numbers.
    samples = np.random.default_rng(0).random((20, 128, 128, 3), dtype=np.float32)
    np.save(folder / "calibration_image_sample_data_20x128x128x3_float32.npy", samples)
    onnx.save(onnx.load(path), folder / "model.onnx")  # It rewrites its input.
    command = ["onnx2tf", "-i", "model.onnx", "-o", "out", "-n", "-ois", *spelled(input_shapes(path), ":")]
    try:
        subprocess.run(command, cwd=folder, capture_output=True, check=True, timeout=ONNX2TF_SECONDS)
    except subprocess.SubprocessError:
        return False
    return True


def converted_by_onnx2tf(path: Path) -> str:
    from ai_edge_litert import schema_py_generated as schema

    with tempfile.TemporaryDirectory() as folder:
        if not convert_with_onnx2tf(path, Path(folder)):
            return "fails | –"
        model = schema.ModelT.InitFromPackedBuf((Path(folder) / "out/model_float32.tflite").read_bytes(), 0)
    graph = model.subgraphs[0]
    moved = [
        graph.tensors[operator.inputs[0]]
        for operator in graph.operators
        if model.operatorCodes[operator.opcodeIndex].builtinCode == schema.BuiltinOperator.TRANSPOSE
    ]
    return cell(len(moved), sum(4 * math.prod(map(int, tensor.shape)) for tensor in moved))


def row(program: str, path: Path, with_onnx2tf: bool) -> str:
    flags = [f"--input-layout={name}=NHWC" for name in input_shapes(path)] if with_onnx2tf else []
    fewest = planned(program, path, *flags)
    classic = planned(program, path, "--classic", *flags)
    totals = (fewest["transposes_before"], classic["transposes_after"], fewest["transposes_after"])
    cells = [cell(total["count"], total["bytes"]) for total in totals]
    return f"| {' | '.join([path.parent.name, *cells, *([converted_by_onnx2tf(path)] if with_onnx2tf else [])])} |"


if __name__ == "__main__":
    for argument in sys.argv[2:]:
        if argument != "--onnx2tf":
            print(row(sys.argv[1], Path(argument), "--onnx2tf" in sys.argv), flush=True)
