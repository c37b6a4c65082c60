"""Converts each golden case and runs the result in its real runtime: `convert_golden.py GRAPHSTEP FORMAT [REGEX]`.

FORMAT is onnx or tflite. The tests hold a conversion to the answers with graphstep's own kernels, which cannot show
that a runtime rejects the file or reads it differently. Cases with NaN, infinities or extreme numbers are left out.
"""

import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from ai_edge_litert.interpreter import Interpreter

GOLDEN = Path(__file__).resolve().parents[1] / "golden"
sys.path.insert(0, str(GOLDEN))
import archive  # noqa: E402


def is_ordinary(array):
    return array.dtype.kind in "biuf" and array.size > 0 and bool((np.abs(array.astype(np.float64)) < 2**31).all())


def run(path, inputs):
    if path.suffix == ".tflite":
        runner = Interpreter(str(path), num_threads=1).get_signature_runner("serving_default")
        return runner(**{name: inputs[name] for name in runner.get_input_details()})
    onnx.checker.check_model(path, full_check=True)
    onnxruntime.set_default_logger_severity(4)
    session = onnxruntime.InferenceSession(path)
    results = session.run(None, {port.name: inputs[port.name] for port in session.get_inputs()})
    return {port.name: result for port, result in zip(session.get_outputs(), results, strict=True)}


def outcome(program, suffix, case):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, data in case.files.items():
            (folder / name).write_bytes(data)
        np.savez(folder / "inputs.npz", **case.inputs)
        result = folder / f"converted.{suffix}"
        words = [program, "convert", folder / next(iter(case.files)), "-o", result, "--inputs", folder / "inputs.npz"]
        words += [f"--shape={name}={','.join(map(str, array.shape))}" for name, array in case.inputs.items()]
        done = subprocess.run([*words, "--threads=1"], capture_output=True, text=True, timeout=60)
        if done.returncode != 0:
            return "refused" if done.returncode == 2 else "mismatch", done.stderr or done.stdout[-300:]
        try:
            got = run(result, case.inputs)
        except Exception as error:  # A runtime's own errors have many types.
            return "REJECTED", str(error)
    for name, answer in case.answers.items():
        if name not in got:
            continue
        mine = np.asarray(got[name])
        allowed = 1e-4 + 2e-3 * np.abs(answer).max() if answer.dtype.kind == "f" else 2 * (answer.itemsize <= 2)
        if (mine.shape, mine.dtype) != (answer.shape, answer.dtype):
            return "WRONG", f"{name} is {mine.dtype} {mine.shape}"
        if not np.allclose(mine.astype(float), answer.astype(float), rtol=0, atol=allowed * (answer.dtype != bool)):
            return "WRONG", f"{name} differs"
    return "right", ""


def main(program, suffix, pattern=""):
    cases = [
        case
        for path in sorted((GOLDEN / "data").glob("*.golden"))
        for case in archive.decode(path.read_bytes())
        if case.check == "values" and re.search(pattern, case.name)
        if not next(iter(case.files)).endswith(suffix)
        if all(map(is_ordinary, [*case.inputs.values(), *case.answers.values()]))
    ]
    counts = Counter()
    with ProcessPoolExecutor(2) as pool:
        results = pool.map(outcome, [program] * len(cases), [suffix] * len(cases), cases, chunksize=8)
        for case, (verdict, detail) in zip(cases, results, strict=True):
            counts[verdict] += 1
            if verdict != "right":
                print(f"{verdict} {case.name}: {' '.join(detail.split())[:330]}", flush=True)
    print(dict(counts))
    return 1 if counts["WRONG"] + counts["REJECTED"] else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
