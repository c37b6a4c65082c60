"""Counts the nodes that Simplify, OnnxSlim and onnxsim leave: `simplify_compare.py GRAPHSTEP MODEL...`.

Sizes stay open. Constant nodes are not counted, and the nodes of subgraphs are. Prints a Markdown table.
"""

import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import onnx

PEER_SECONDS = 120


def operators(graph: onnx.GraphProto) -> Counter[str]:
    found = Counter(node.op_type for node in graph.node if node.op_type != "Constant")
    for attribute in (each for node in graph.node for each in node.attribute if each.HasField("g")):
        found += operators(attribute.g)
    return found


def operators_of(path: Path) -> Counter[str]:
    return operators(onnx.load(path, load_external_data=False).graph)


def attempt(command: list[str], result: Path) -> tuple[Counter[str] | None, float]:
    start = time.perf_counter()
    try:
        subprocess.run(command, capture_output=True, timeout=PEER_SECONDS, check=True)
    except subprocess.SubprocessError:
        return None, 0
    return operators_of(result), time.perf_counter() - start


def main(program: str, *models: str) -> None:
    print("| Model | Nodes | graphstep | s | OnnxSlim | s | onnxsim | s |\n|---|--:|--:|--:|--:|--:|--:|--:|")
    for model in models:
        cells = [Path(model).parent.name, f"{operators_of(Path(model)).total():,}"]
        for words in (
            [program, "simplify", model, "-o"],
            [sys.executable, "-m", "onnxslim", model],
            [sys.executable, "-m", "onnxsim", model],
        ):
            with tempfile.TemporaryDirectory() as folder:
                result = Path(folder) / "result.onnx"
                left, seconds = attempt([*words, str(result)], result)
            cells += ["fails", "–"] if left is None else [f"{left.total():,}", f"{seconds:.2f}"]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
