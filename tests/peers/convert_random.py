"""Converts random graphs to TFLite and back: `convert_random.py GRAPHSTEP CHECKS FIRST COUNT [--open]`.

CHECKS is the folder that holds random_graphs.py. LiteRT runs the TFLite file, ONNX Runtime runs the ONNX file made from
that, and both must give what ONNX Runtime gives for the original. Sizes are fixed, unless --open leaves them open and
tries two. The exit status is 1 if any answer is wrong.
"""

import argparse
import importlib
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
from ai_edge_litert.interpreter import Interpreter


class Refused(Exception):
    pass


def convert(program, source, result, flags=()):
    words = [program, "convert", str(source), "-o", str(result), "--threads=1", *flags]
    done = subprocess.run(words, capture_output=True, text=True, timeout=120)
    if done.returncode == 2:
        raise Refused(" ".join(done.stderr.strip().split("\n")[:2]))
    if done.returncode != 0:
        said = [line for line in done.stdout.split("\n") if line.startswith("Mismatch")]
        raise AssertionError(f"to {result.suffix}: exit {done.returncode}: {said or done.stdout[-300:]}")


def run_litert(path, inputs):
    runner = Interpreter(str(path), num_threads=1).get_signature_runner("serving_default")
    return runner(**{name: inputs[name] for name in runner.get_input_details()})


def trial(graphs, program, seed, folder, leaves_open):
    model, *given = graphs.generate(seed)
    given = given if leaves_open else given[:1]
    original, lite, back = (folder / name for name in ("model.onnx", "model.tflite", "back.onnx"))
    onnx.save(model, original)
    shapes = [f"--shape={v.name}={','.join(map(str, given[0][v.name].shape))}" for v in model.graph.input]
    expected = [graphs.Runtime(model)(inputs) for inputs in given]

    def require_same(runtime, run):
        for inputs, answers in zip(given, expected, strict=True):
            got = {name: np.asarray(array) for name, array in run(inputs).items()}
            if text := graphs.first_difference(got, answers):
                raise AssertionError(f"{runtime}: {text}")

    convert(program, original, lite, [] if leaves_open else shapes)
    require_same("LiteRT", lambda inputs: run_litert(lite, inputs))
    convert(program, lite, back)
    onnx.checker.check_model(back)
    require_same("ONNX Runtime", graphs.Runtime(onnx.load(back)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("checks")
    parser.add_argument("first", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--open", action="store_true")
    options = parser.parse_args()
    sys.path.insert(0, options.checks)
    graphs = importlib.import_module("random_graphs")
    counts = Counter()
    for seed in range(options.first, options.first + options.count):
        with tempfile.TemporaryDirectory() as folder:
            try:
                trial(graphs, options.program, seed, Path(folder), options.open)
                counts["right"] += 1
            except Refused as refusal:
                counts["refused"] += 1
                print(f"{seed} refused: {refusal}", flush=True)
            except Exception as error:  # A runtime's own errors have many types.
                counts["wrong"] += 1
                print(f"{seed} WRONG: {' '.join(str(error).split())[:400]}", flush=True)
    print(f"{counts['right']} right, {counts['refused']} refused, {counts['wrong']} wrong")
    return 1 if counts["wrong"] else 0


if __name__ == "__main__":
    sys.exit(main())
