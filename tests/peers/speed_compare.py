"""Times graphstep's kernels beside ONNX Runtime, on two threads.

usage: speed_compare.py GRAPHSTEP MODEL... [--int8] [--decode] [-- FLAG...]

Inputs are those that graphstep draws, at the sizes that flags such as --dim give. --int8 first quantizes each model
with ONNX Runtime. --decode takes a decoder from ONNX Runtime's model builder, and times one token after 128.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort

RUNS = 40
PAST = 128


def best_of(count, job):
    times = []
    for _ in range(count):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def session_of(model, level=ort.GraphOptimizationLevel.ORT_ENABLE_ALL, folder=None):
    options = ort.SessionOptions()
    if folder:
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(folder))
    options.intra_op_num_threads, options.graph_optimization_level, options.log_severity_level = 2, level, 3
    return ort.InferenceSession(model, options)


def graphstep(program, *words):
    return json.loads(subprocess.run([program, *map(str, words), "--json"], capture_output=True, check=True).stdout)


def drawn_inputs(program, model, flags, file):
    names = [f"--tensor={entry.name}" for entry in session_of(model).get_inputs()]
    graphstep(program, "run", model, *names, *flags, "-o", file)
    return dict(np.load(file))


def decode_inputs(model):
    config = json.loads(model.with_name("genai_config.json").read_text())["model"]["decoder"]
    cache = (1, config["num_key_value_heads"], PAST, config["head_size"])
    inputs = {"input_ids": np.array([[42]]), "attention_mask": np.ones((1, PAST + 1), np.int64)}
    names = [entry.name for entry in session_of(model).get_inputs() if entry.name not in inputs]
    return inputs | {name: np.random.default_rng(0).normal(size=cache).astype(np.float32) for name in names}


def quantized(model, inputs, folder):
    from onnxruntime.quantization import CalibrationDataReader, quantize_static

    class Once(CalibrationDataReader):
        samples = iter([inputs])

        def get_next(self):
            return next(self.samples, None)

    onnx.save(onnx.load(model), folder / "float.onnx")
    quantize_static(folder / "float.onnx", folder / "int8.onnx", Once())
    return folder / "int8.onnx"


def warm(program, model, inputs, file):
    words = [program, "run", model, "--inputs", file, "--threads", "2", "--repeat", str(RUNS)]
    line = subprocess.run(words, capture_output=True, check=True, text=True).stdout
    session = session_of(model)
    return float(line.split(" in ")[1].split()[0]) / 1000, best_of(RUNS, lambda: session.run(None, inputs))


def inspected(program, model, inputs, file):
    def peer():
        whole = onnx.load(model, load_external_data=False)
        listed = {value.name for value in whole.graph.output}
        names = [name for node in whole.graph.node for name in node.output if name and name not in listed]
        whole.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
        session = session_of(whole.SerializeToString(), ort.GraphOptimizationLevel.ORT_DISABLE_ALL, model.parent)
        results = session.run(None, inputs)
        return [(each.min(), each.max(), each.mean()) for each in results if isinstance(each, np.ndarray) and each.size]

    return best_of(3, lambda: graphstep(program, "run", model, "--inputs", file, "--all")), best_of(3, peer)


def main():
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("program")
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--int8", action="store_true")
    parser.add_argument("--decode", action="store_true")
    options = parser.parse_args(sys.argv[1:split])
    measures = (warm,) if options.int8 or options.decode else (warm, inspected)
    ratios = {measure: [] for measure in measures}
    for path in options.models:
        with tempfile.TemporaryDirectory() as name:
            file = Path(name, "inputs.npz")
            inputs = (
                decode_inputs(path)
                if options.decode
                else drawn_inputs(options.program, path, sys.argv[split + 1 :], file)
            )
            np.savez(file, **inputs)
            model = quantized(path, inputs, Path(name)) if options.int8 else path
            times = {measure: measure(options.program, model, inputs, file) for measure in measures}
        print(
            f"| {path.parent.name} |",
            *(f"{ours * 1000:.1f} | {theirs * 1000:.1f} |" for ours, theirs in times.values()),
        )
        for measure, (ours, theirs) in times.items():
            ratios[measure].append(ours / theirs)
    print(
        "| Geometric mean of the ratios |", *(f"{statistics.geometric_mean(each):.2f} | |" for each in ratios.values())
    )


if __name__ == "__main__":
    main()
