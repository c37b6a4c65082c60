"""Compares graphstep with real TensorFlow 2.

    python tests/peers/tensorflow_compare.py [--corpus FOLDER] [--graphstep build/bin/graphstep] [--only REGEX]

It compares small graphs, Keras models that it freezes, and the models of a corpus, in which each folder has a
case.json that gives `model`, and an inputs.npz. Prints each difference and a count for each kind of comparison.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # Without it, a processor cannot run NCHW.

import numpy as np  # noqa: E402
import tensorflow as tf  # noqa: E402
from tensorflow_cases import OperatorCase, operator_cases  # noqa: E402
from tensorflow_models import KERAS_CASES, Arrays, frozen  # noqa: E402


class Difference(Exception):
    """graphstep and TensorFlow disagree."""


def read_graph(path: Path) -> Any:
    return tf.compat.v1.GraphDef.FromString(path.read_bytes())


def tensor_name(name: str) -> str:
    return name if ":" in name else f"{name}:0"


def run_tensorflow(graph_def: Any, inputs: Arrays, names: list[str]) -> Arrays:
    config = tf.compat.v1.ConfigProto(intra_op_parallelism_threads=1, inter_op_parallelism_threads=1)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = tf.compat.v1.OptimizerOptions.L0
    with tf.Graph().as_default(), tf.compat.v1.Session(config=config) as session:
        tf.import_graph_def(graph_def, name="")
        feeds = {tensor_name(name): value for name, value in inputs.items()}
        results = session.run({name: tensor_name(name) for name in names}, feeds)
    return {name: np.asarray(value) for name, value in results.items()}


def downstream(starts: list[Any], end: str = "") -> set[Any]:
    """All that follows some operations, up to those of a type."""
    found: set[Any] = set()
    while starts:
        op = starts.pop()
        if op not in found and op.type != end:
            found.add(op)
            starts += [reader for output in op.outputs for reader in output.consumers()] + op._control_outputs
    return found


def fetchable(graph_def: Any, inputs: Arrays, names: list[str]) -> list[str]:
    """Leaves out handles, spare inputs, and all that lies inside a TensorFlow 1 loop or condition."""
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(graph_def, name="")
    operations = graph.get_operations()
    inside = downstream([op for op in operations if op.type == "Enter"], "Exit")
    inside |= downstream([op for op in operations if op.type == "Switch" and op not in inside], "Merge")
    inside |= downstream([op for op in operations if op.type == "Placeholder" and op.name not in inputs])
    tensors = {name: graph.get_tensor_by_name(tensor_name(name)) for name in names}
    statistics = re.compile(r"FusedBatchNorm.*:[1-5]")
    return [
        name
        for name, tensor in tensors.items()
        if tensor.op not in inside
        and tensor.dtype not in (tf.resource, tf.variant, tf.string)
        and not statistics.fullmatch(f"{tensor.op.type}:{tensor.value_index}")
    ]


def require_close(got: Arrays, wanted: Arrays, tolerance: float) -> None:
    for name, right in wanted.items():
        right = right.view(right.dtype[0]) if right.dtype.names else right
        ours = got[name].view(got[name].dtype[0]) if got[name].dtype.names else got[name]
        if (ours.dtype, ours.shape) != (right.dtype, right.shape):
            raise Difference(f"{name} is {ours.dtype} {ours.shape}, should be {right.dtype} {right.shape}")
        close = ours == right
        if right.dtype.kind in "fc":
            scale = float(np.abs(right[np.abs(right).astype(float) < 1e30]).max(initial=1e-3))
            close = np.isclose(ours, right, tolerance, tolerance * scale, equal_nan=True)
        if not close.all():
            raise Difference(f"{name} has {ours[~close].ravel()[:4]}, should be {right[~close].ravel()[:4]}")


class Subject:
    """One graph, and the comparisons that can be made on it."""

    def __init__(self, binary: str, folder: Path, graph_def: Any, inputs: Arrays, tolerance: float) -> None:
        self.binary, self.folder, self.graph_def, self.inputs = binary, folder, graph_def, inputs
        self.tolerance = tolerance
        self.path = folder / "model.pb"
        self.path.write_bytes(graph_def.SerializeToString())
        self.sizes = [f"--shape={name}={','.join(map(str, value.shape))}" for name, value in inputs.items()]
        self.tally: Counter[str] = Counter()

    def call(self, *words: object) -> str:
        done = subprocess.run([self.binary, *map(str, words)], capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise Difference(f"{words[0]}: exit {done.returncode}: {(done.stderr or done.stdout).strip()[-400:]}")
        return done.stdout

    def report(self, *words: object) -> Any:
        return json.loads(self.call(*words, "--json"))

    @cached_property
    def tensors(self) -> dict[str, Any]:
        """Without those in subgraphs, which TensorFlow cannot fetch."""
        nodes = {node.name for node in self.graph_def.node}
        listed = self.report("shapes", self.path, *self.sizes)["tensors"]
        return {name: tensor for name, tensor in listed.items() if name.split(":")[0] in nodes}

    @cached_property
    def truth(self) -> Arrays:
        return run_tensorflow(self.graph_def, self.inputs, fetchable(self.graph_def, self.inputs, list(self.tensors)))

    @cached_property
    def results(self) -> Arrays:
        outputs = self.report("info", self.path)["outputs"]
        results = {output["name"]: self.truth[output["name"]] for output in outputs if output["name"] in self.truth}
        if not results:
            raise Difference("no output can be compared")
        return results

    def require_shapes(self, kind: str, tensors: dict[str, Any], symbols: dict[str, int]) -> None:
        def size(dim: int | str | None) -> int | None:
            try:
                return eval(dim, {"min": min, "max": max}, symbols) if isinstance(dim, str) else dim
            except NameError:
                return None

        for name, right in self.truth.items():
            shape = tensors[name]["shape"]
            sizes = [size(dim) for dim in ([None] * right.ndim if shape is None else shape)]
            if len(sizes) != right.ndim or any(a not in (None, b) for a, b in zip(sizes, right.shape, strict=True)):
                raise Difference(f"{name} is inferred as {shape}, but is {right.shape}")
            self.tally[f"{kind}: tensors {'open' if shape is None or None in sizes else 'known'}"] += 1

    def shapes(self) -> None:
        self.require_shapes("shapes", self.tensors, {})

    def symbolic(self) -> None:
        """Each size that the file leaves open is a symbol."""
        tensors = self.report("shapes", self.path)["tensors"]
        declared = ((tensors[name]["shape"] or (), value.shape) for name, value in self.inputs.items())
        pairs = (pair for dims, sizes in declared for pair in zip(dims, sizes, strict=False))
        self.require_shapes("symbolic", tensors, {dim: size for dim, size in pairs if isinstance(dim, str)})

    def values(self) -> None:
        np.savez(self.folder / "in.npz", allow_pickle=False, **self.inputs)
        self.call("run", self.path, "--inputs", self.folder / "in.npz", "--all", "-o", self.folder / "out.npz")
        got = dict(np.load(self.folder / "out.npz"))
        wanted = {name: value for name, value in self.truth.items() if name in got or name in self.results}
        require_close(got, wanted, self.tolerance)
        self.tally["values: tensors"] += len(wanted)

    def require_same_results(self, path: Path, inputs: Arrays | None = None) -> None:
        got = run_tensorflow(read_graph(path), inputs or self.inputs, list(self.results))
        require_close(got, self.results, self.tolerance)

    def own_format(self) -> None:
        """To .graph.json and back, which writes every node and function anew."""
        self.call("export", self.path, "-o", self.folder / "own.graph.json")
        self.call("export", self.folder / "own.graph.json", "-o", self.folder / "own.pb")
        self.require_same_results(self.folder / "own.pb")

    def simplified(self) -> None:
        """With the sizes that the file leaves open, and with those of the inputs."""
        for sizes in ([], self.sizes):
            self.call("simplify", self.path, *sizes, "-o", self.folder / "simplified.pb")
            self.require_same_results(self.folder / "simplified.pb")

    def layouts(self) -> None:
        """To NCHW and back, with the inputs' sizes given."""
        source = self.path
        for layout in ("NCHW", "NHWC"):
            result = self.folder / f"{layout}.pb"
            self.call("layout", source, *self.sizes, "--to", layout, "-o", result)
            formats = {node.attr["data_format"].s.decode() for node in read_graph(result).node if node.op == "Conv2D"}
            if {name or "NHWC" for name in formats} - {layout}:
                raise Difference(f"a convolution is not {layout}")
            self.require_same_results(result)
            source = result

    def cut(self) -> None:
        """In two at an activation near the middle, and the first part's result feeds the second."""
        nodes = {node.name: node for node in self.graph_def.node}
        needed, pending = set(), [name.split(":")[0] for name in self.results]
        while pending:
            if (name := pending.pop()) not in needed:
                needed.add(name)
                pending += [other.split(":")[0] for other in nodes[name].input if other[0] != "^"]
        offered = [name for name in nodes if name in self.truth and name in needed and self.truth[name].ndim > 1]
        kinds = ("Relu", "Relu6", "Sigmoid", "BiasAdd", "AddN", "Softmax", "RealDiv")
        places = [name for name in offered if nodes[name].op in kinds]
        middle = places[len(places) // 2]
        self.call("export", self.path, "--until", middle, "-o", self.folder / "head.pb")
        self.call("export", self.path, "--from", middle, "-o", self.folder / "tail.pb")
        head, tail = (read_graph(self.folder / name) for name in ("head.pb", "tail.pb"))

        def inputs_of(part: Any, offered: Arrays) -> Arrays:
            return {
                node.name: offered[node.name] for node in part.node if node.name in offered and node.op == "Placeholder"
            }

        joint = run_tensorflow(head, inputs_of(head, self.inputs), [middle])
        self.require_same_results(self.folder / "tail.pb", inputs_of(tail, self.inputs | joint))

    def edit(self) -> None:
        """The last sum or product becomes a difference, once in the .graph.json and once in the GraphDef."""
        description = self.folder / "edited.graph.json"
        self.call("export", self.path, "-o", description)
        described, edited = json.loads(description.read_text()), read_graph(self.path)
        chosen = {n.name for n in edited.node if n.op in ("Add", "AddV2", "BiasAdd", "Mul") and n.name in self.truth}
        last = [node for node in edited.node if node.name in chosen and self.truth[node.name].dtype.kind == "f"]
        last = [node for node in last if "data_format" not in node.attr or node.attr["data_format"].s == b"NHWC"][-1:]
        for node in last:
            node.op = "Sub"
            node.attr.pop("data_format", None)
            next(entry for entry in described["nodes"] if entry["name"] == node.name).update(op="Sub", attrs={})
        description.write_text(json.dumps(described))
        self.call("export", description, "-o", self.folder / "edited.pb")
        got = run_tensorflow(read_graph(self.folder / "edited.pb"), self.inputs, list(self.results))
        require_close(got, run_tensorflow(edited, self.inputs, list(self.results)), self.tolerance)


def graph_of(case: OperatorCase) -> tuple[Any, Arrays]:
    inputs = {f"x{index}": value for index, value in enumerate(case.inputs)}
    with tf.Graph().as_default() as graph:
        open_shapes = [tf.compat.v1.placeholder(v.dtype, [None] * v.ndim, name) for name, v in inputs.items()]
        case.build(*open_shapes)
    return graph.as_graph_def(), inputs


def corpus_case(folder: Path) -> tuple[Any, Arrays]:
    model = json.loads((folder / "case.json").read_text())["model"]
    return read_graph(folder / model), dict(np.load(folder / "inputs.npz"))


def subjects(corpus: Path | None) -> Iterator[tuple[str, str, Callable[[], tuple[Any, Arrays]], list[str]]]:
    small = ["shapes", "symbolic", "values", "own_format", "simplified"]
    whole = [*small, "layouts", "cut", "edit"]
    for case in operator_cases():
        yield "operators", case.name, partial(graph_of, case), small
    for name, model in KERAS_CASES.items():
        yield "keras", name, partial(frozen, model), [kind for kind in whole if kind != "values" or not model.lowered]
    for description in sorted(corpus.glob("*/case.json")) if corpus else ():
        facts = json.loads(description.read_text())
        kinds = [
            kind for kind in (small if "trap" in facts else whole) if kind != "values" or not facts.get("open_only")
        ]
        yield "corpus", description.parent.name, partial(corpus_case, description.parent), kinds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--graphstep", default="build/bin/graphstep")
    parser.add_argument("--only", default="", help="matched against GROUP/NAME")
    options = parser.parse_args()
    tried: Counter[str] = Counter()
    agreed: Counter[str] = Counter()
    tensors: Counter[str] = Counter()
    for group, name, make, kinds in subjects(options.corpus):
        if not re.search(options.only, f"{group}/{name}"):
            continue
        with tempfile.TemporaryDirectory() as folder:
            tolerance = 1e-5 if group == "operators" else 1e-3
            subject = Subject(options.graphstep, Path(folder), *make(), tolerance)
            for kind in kinds:
                tried[f"{group}: {kind}"] += 1
                try:
                    getattr(subject, kind)()
                    agreed[f"{group}: {kind}"] += 1
                except (Difference, KeyError, ValueError, tf.errors.OpError) as error:
                    print(f"{group}/{name}: {kind}: {type(error).__name__}: {str(error)[:500]}", flush=True)
            tensors.update({f"{group}: {key}": count for key, count in subject.tally.items()})
    for key, count in tried.items():
        print(f"{key}: {agreed[key]} of {count}")
    for key, count in sorted(tensors.items()):
        print(f"{key}: {count}")
    return int(agreed != tried)


if __name__ == "__main__":
    sys.exit(main())
