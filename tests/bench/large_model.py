"""Reports the peak memory of inferring a model with 1 GiB of weights inside its file: `large_model.py GRAPHSTEP`."""

import subprocess
import sys
import tempfile
from pathlib import Path

import onnx
from onnx import TensorProto, helper

LAYERS = 16
WIDTH = 4096
TARGET_MIB = 150


def write_model(path: Path) -> None:
    def rows(name: str) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", WIDTH])

    nodes = [helper.make_node("MatMul", [f"x{layer}", f"w{layer}"], [f"x{layer + 1}"]) for layer in range(LAYERS)]
    model = helper.make_model(helper.make_graph(nodes, "large", [rows("x0")], [rows(f"x{LAYERS}")]))
    for layer in range(LAYERS):
        model.graph.initializer.add(
            name=f"w{layer}", data_type=TensorProto.FLOAT, dims=[WIDTH, WIDTH], raw_data=bytes(4 * WIDTH * WIDTH)
        )
    onnx.save(model, path)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "large.onnx"
        write_model(file)
        # GNU time measures the program alone. A child of this process would inherit its peak.
        done = subprocess.run(
            ["/usr/bin/time", "-f", "%M", sys.argv[1], "shapes", file], capture_output=True, check=True
        )
    peak = int(done.stderr) / 1024
    print(f"Inferred in {peak:.0f} MiB (at most {TARGET_MIB})")
    sys.exit(peak > TARGET_MIB)
