"""Sets Convert beside onnx2tf: `convert_compare.py GRAPHSTEP ONNX2TF FOLDER...`.

Each folder holds a model.onnx and a case.json with its input shapes. Both tools convert it to TFLite at those shapes,
and LiteRT with XNNPACK runs the two files in turn on two threads. Prints a Markdown table.
"""

import json
import math
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx
from ai_edge_litert.interpreter import Interpreter

PEER_SECONDS = 100
ROUNDS = 5
SECONDS_A_ROUND = 0.15


def seconds_of(words, folder):
    start = time.perf_counter()
    try:
        subprocess.run(words, capture_output=True, timeout=PEER_SECONDS, check=True, cwd=folder)
    except subprocess.SubprocessError:
        return None
    return time.perf_counter() - start


def loaded(path):
    """None if LiteRT cannot run the file."""
    try:
        interpreter = Interpreter(str(path), num_threads=2)
        interpreter.allocate_tensors()
        for port in interpreter.get_input_details():
            interpreter.set_tensor(port["index"], np.ones(port["shape"], port["dtype"]))
        interpreter.invoke()
    except (RuntimeError, ValueError):
        return None
    return interpreter


def best_milliseconds(interpreters):
    best = [math.inf] * len(interpreters)
    for _ in range(ROUNDS):
        for index, interpreter in enumerate(interpreters):
            end = time.perf_counter() + SECONDS_A_ROUND
            while interpreter and time.perf_counter() < end:
                start = time.perf_counter()
                interpreter.invoke()
                best[index] = min(best[index], 1000 * (time.perf_counter() - start))
    return best


def measure(program, peer, case, scratch):
    shapes = json.loads((case / "case.json").read_text())["sizes"][0]["input_shapes"]
    model = str((case / "model.onnx").resolve())
    listed = {name: ",".join(map(str, shape)) for name, shape in shapes.items()}
    ours = [program, "convert", model, "-o", "ours.tflite", *(f"--shape={n}={s}" for n, s in listed.items())]
    # onnx2tf's files take and give images channels-last, so ours do too.
    for port in onnx.load(model, load_external_data=False).graph.output:
        ours += [f"--output-layout={port.name}=NHWC"] * (len(port.type.tensor_type.shape.dim) == 4)
    ours += [f"--input-layout={name}=NHWC" for name, shape in shapes.items() if len(shape) == 4]
    # onnx2tf overwrites the model that it is given.
    theirs = [
        peer,
        "-i",
        shutil.copytree(case, scratch / "copy") / "model.onnx",
        "-o",
        "theirs",
        "-ois",
        *(f"{n}:{s}" for n, s in listed.items()),
    ]
    seconds = [seconds_of(words, scratch) for words in (ours, theirs)]
    files = [scratch / "ours.tflite", scratch / "theirs" / "model_float32.tflite"]
    return seconds, best_milliseconds([loaded(path) for path in files])


def main(program, peer, *cases):
    print("| Model | graphstep, s | onnx2tf, s | Our file, ms | Its file, ms | Ratio |\n|---|--:|--:|--:|--:|--:|")
    ratios = []
    for case in map(Path, cases):
        with tempfile.TemporaryDirectory() as scratch:
            seconds, (ours, theirs) = measure(str(Path(program).resolve()), peer, case, Path(scratch))
        cells = ["fails" if each is None else f"{each:.1f}" for each in seconds]
        cells += ["–" if math.isinf(each) else f"{each:.2f}" for each in (ours, theirs)]
        ratios += [] if math.isinf(ours + theirs) else [ours / theirs]
        cells.append("–" if math.isinf(ours + theirs) else f"{ratios[-1]:.2f}")
        print("|", " | ".join([case.name, *cells]), "|", flush=True)
    print(f"\nGeometric mean of the ratios: {math.exp(np.mean(np.log(ratios))):.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
