"""Runs the onnx package's own operator tests: `onnx_node_tests.py GRAPHSTEP`.

Tests with strings, sequences, optional values or random results are left out. So are casts to 2- and 4-bit integers,
whose inputs are out of range, which ONNX leaves undefined.
"""

import re
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
from onnx.backend.test.case.node import collect_testcases

LEFT_OUT = re.compile(r"bernoulli|training_dropout|random|cast(like)?_FLOAT(16)?_to_U?INT[24]")


def numeric(values):
    arrays = [onnx.numpy_helper.to_array(each) if isinstance(each, onnx.TensorProto) else each for each in values]
    plain = all(isinstance(each, (np.ndarray, np.generic)) and each.dtype.kind not in "OUS" for each in arrays)
    return [np.asarray(each) for each in arrays] if plain else None


def agrees(got, wanted):
    tolerance = 1e-3 if wanted.dtype.itemsize > 2 else 2e-2 if "float" in wanted.dtype.name else 0
    got, wanted = got.astype(np.float64), wanted.astype(np.float64)
    return got.shape == wanted.shape and np.allclose(got, wanted, tolerance, tolerance / 10, equal_nan=True)


def outcome(program, model, inputs, outputs, folder):
    onnx.save(model, folder / "model.onnx")
    words = [program, "run", folder / "model.onnx", "-o", folder / "out.npz"]
    for index, (value, array) in enumerate(zip(model.graph.input, inputs, strict=True)):
        onnx.save_tensor(onnx.numpy_helper.from_array(array), folder / f"{index}.pb")
        words += ["--input", f"{value.name}={folder / f'{index}.pb'}"]
    if subprocess.run(words, capture_output=True).returncode != 0:
        return "refused"
    results = np.load(folder / "out.npz")
    pairs = zip(model.graph.output, outputs, strict=True)
    return "pass" if all(agrees(results[value.name], wanted) for value, wanted in pairs) else "differ"


def main(program):
    warnings.simplefilter("ignore")
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for case in collect_testcases(None):
            inputs, outputs = map(numeric, case.data_sets[0])
            values = [*case.model.graph.input, *case.model.graph.output]
            tensors = all(value.type.HasField("tensor_type") for value in values)
            if inputs is None or outputs is None or not tensors or LEFT_OUT.search(case.name):
                continue
            result = outcome(program, case.model, inputs, outputs, Path(folder))
            counts[result] += 1
            if result != "pass":
                print(case.name, result)
    print(dict(counts))


if __name__ == "__main__":
    main(*sys.argv[1:])
