"""Holds graphstep against real MXNet 1.9.

    python tests/peers/mxnet_compare.py CORPUS [--graphstep build/bin/graphstep] [--only REGEX]

CORPUS has a folder for each model, with a case.json that gives `model`, `input_shapes` and optionally `weights`.
A model without weights gets seeded ones. Prints each difference and a count for each kind of comparison.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import mxnet as mx
import numpy as np
from mxnet_cases import OperatorCase, operator_cases

Arrays = dict[str, np.ndarray]
Shapes = dict[str, tuple[int, ...]]


class Difference(Exception):
    """graphstep and MXNet disagree."""


class NotComparable(Exception):
    """MXNet does not accept the model, or graphstep says that it has no kernel for it."""


@dataclass
class Graphstep:
    binary: Path
    scratch: Path

    def call(self, *words: object) -> str:
        done = subprocess.run([str(word) for word in (self.binary, *words)], capture_output=True, text=True)
        if done.returncode != 0:
            said = (done.stderr or done.stdout).strip()[-300:]
            raise (NotComparable if "no kernel" in said else Difference)(f"{words[0]}: exit {done.returncode}: {said}")
        return done.stdout

    def run(self, model: Path, inputs: Arrays) -> Arrays:
        arrays: dict[str, Any] = inputs
        np.savez(self.scratch / "in.npz", **arrays)
        self.call(
            "run", model, *(["--inputs", self.scratch / "in.npz"] if inputs else []), "-o", self.scratch / "out.npz"
        )
        with np.load(self.scratch / "out.npz") as written:
            return dict(written)


def tensor_names(symbol: mx.sym.Symbol) -> list[str]:
    graph = json.loads(symbol.tojson())
    return [graph["nodes"][node]["name"] + (f":{index}" if index else "") for node, index, _ in graph["heads"]]


def shape_flags(shapes: Shapes) -> list[str]:
    return [word for name, dims in shapes.items() for word in ("--shape", f"{name}={','.join(map(str, dims))}")]


def internal_shapes(symbol: mx.sym.Symbol, inputs: Shapes) -> Shapes:
    internals = symbol.get_internals()
    shapes = internals.infer_shape(**inputs)[1]
    if shapes is None:
        raise NotComparable("MXNet cannot infer its shapes")
    names = tensor_names(internals)
    uses = Counter(names)
    return {name: tuple(shape) for name, shape in zip(names, shapes, strict=True) if uses[name] == 1}


def forward(symbol: mx.sym.Symbol, arrays: Arrays) -> Arrays:
    given = {name: mx.nd.array(value, dtype=value.dtype) for name, value in arrays.items()}
    shapes = symbol.infer_shape(**{name: given[name].shape for name in symbol.list_arguments() if name in given})[0]
    arguments = [
        given.get(name, mx.nd.zeros(shape)) for name, shape in zip(symbol.list_arguments(), shapes, strict=True)
    ]
    states = [given[name] for name in symbol.list_auxiliary_states()]
    outputs = symbol.bind(mx.cpu(), arguments, aux_states=states, grad_req="null").forward(is_train=False)
    return dict(zip(tensor_names(symbol), (output.asnumpy() for output in outputs), strict=True))


def require_close(got: Arrays, want: Arrays, tolerance: float) -> None:
    for name, right in want.items():
        if name not in got or (got[name].shape, got[name].dtype) != (right.shape, right.dtype):
            found = f"{got[name].dtype}{got[name].shape}" if name in got else "missing"
            raise Difference(f"{name} is {found}, not {right.dtype}{right.shape}")
        allowed = tolerance * max(1e-3, float(np.abs(right[np.isfinite(right)]).max(initial=0)))
        if not np.allclose(got[name], right, rtol=0, atol=allowed, equal_nan=True):
            raise Difference(f"{name} is off by {np.abs(got[name] - right).max():.3g}, and {allowed:.3g} is allowed")


def same_shapes(tool: Graphstep, model: Path, symbol: mx.sym.Symbol, inputs: Shapes) -> None:
    want = internal_shapes(symbol, inputs)
    got = json.loads(tool.call("shapes", model, *shape_flags(inputs), "--json"))["tensors"]
    for name, shape in want.items():
        if got.get(name, {}).get("shape") != list(shape):
            raise Difference(f"{name} is {got.get(name, {}).get('shape')}, not {list(shape)}")


def load_arrays(path: Path) -> Arrays:
    return {name.split(":", 1)[-1]: value.asnumpy() for name, value in mx.nd.load(str(path)).items()}


def seeded_weights(symbol: mx.sym.Symbol, inputs: Shapes) -> Arrays:
    rng = np.random.default_rng(0)
    shapes = internal_shapes(symbol, inputs)
    weights = {}
    for name in symbol.list_inputs():
        if name in inputs or name.endswith("label"):
            continue
        values = rng.standard_normal(shapes[name]) / np.sqrt(
            np.prod(shapes[name][1:]) if len(shapes[name]) > 1 else 100
        )
        weights[name] = (values + name.endswith(("_var", "gamma"))).astype(np.float32)
    return weights


@dataclass
class ModelTrial:
    tool: Graphstep
    folder: Path
    facts: dict[str, Any]

    def __post_init__(self) -> None:
        self.model = self.tool.scratch / "net-symbol.json"
        self.model.write_bytes((self.folder / self.facts["model"]).read_bytes())
        self.shapes = {name: tuple(dims) for name, dims in self.facts["input_shapes"].items()}

    def symbol(self) -> mx.sym.Symbol:
        try:
            symbol = mx.sym.load_json(self.model.read_text(encoding="utf-8-sig"))
            internal_shapes(symbol, self.shapes)
        except mx.MXNetError as error:
            raise NotComparable("MXNet refuses it: " + str(error).strip().splitlines()[-1][-120:]) from None
        return symbol

    def prepare_run(self) -> tuple[Arrays, Arrays]:
        """Puts weights beside the model, and gives inputs with MXNet's outputs for them."""
        symbol, params = self.symbol(), self.tool.scratch / "net-0000.params"
        shapes = dict(self.shapes)
        if "weights" in self.facts:
            params.write_bytes((self.folder / self.facts["weights"]).read_bytes())
            shapes = {name: (min(dims[0], 2), *dims[1:]) for name, dims in shapes.items()}
            for node in (graph := json.loads(symbol.tojson()))["nodes"]:
                node.get("attrs", {}).pop("__shape__", None)
            symbol = mx.sym.load_json(json.dumps(graph))
        else:
            mx.nd.save(
                str(params), {name: mx.nd.array(value) for name, value in seeded_weights(symbol, shapes).items()}
            )
        rng = np.random.default_rng(1)
        inputs = {name: np.asarray(rng.uniform(0, 3, dims), np.float32) for name, dims in shapes.items()}
        return inputs, forward(symbol, {**load_arrays(params), **inputs})

    def compare_shapes(self) -> None:
        same_shapes(self.tool, self.model, self.symbol(), self.shapes)

    def compare_outputs(self) -> None:
        inputs, want = self.prepare_run()
        require_close(self.tool.run(self.model, inputs), want, 1e-3)

    def compare_export(self) -> None:
        symbol, copy = self.symbol(), self.tool.scratch / "copy-symbol.json"
        weights = ["--weights", self.folder / self.facts["weights"]] if "weights" in self.facts else []
        self.tool.call("export", self.model, *weights, "-o", copy)
        if json.loads(mx.sym.load(str(copy)).tojson()) != json.loads(symbol.tojson()):
            raise Difference("MXNet reads another graph from the export")
        if weights:
            require_close(load_arrays(next(copy.parent.glob("copy-*.params"))), load_arrays(weights[1]), 0)

    def compare_simplified(self) -> None:
        inputs, want = self.prepare_run()
        copy = self.tool.scratch / "simple-symbol.json"
        self.tool.call("simplify", self.model, *shape_flags({n: v.shape for n, v in inputs.items()}), "-o", copy)
        weights = load_arrays(next(copy.parent.glob("simple-*.params")))
        require_close(forward(mx.sym.load(str(copy)), {**weights, **inputs}), want, 1e-3)

    def compare_nhwc_export(self) -> None:
        """MXNet cannot run these on a CPU, so it only loads them and infers their shapes."""
        self.symbol()
        copy = self.tool.scratch / "nhwc-symbol.json"
        weights = ["--weights", self.folder / self.facts["weights"]] if "weights" in self.facts else []
        self.tool.call("layout", self.model, *weights, *shape_flags(self.shapes), "--to", "NHWC", "-o", copy)
        try:
            same_shapes(self.tool, copy, mx.sym.load(str(copy)), self.shapes)
        except NotComparable as error:
            raise Difference(str(error)) from None


def compare_model(compare: Callable[[ModelTrial], None], folder: Path, facts: dict[str, Any], tool: Graphstep) -> None:
    compare(ModelTrial(tool, folder, facts))


def compare_operator(case: OperatorCase, tool: Graphstep) -> None:
    rng = np.random.default_rng(2)
    symbol = case.symbol()
    given = {name: value if isinstance(value, tuple) else np.shape(value) for name, value in case.inputs.items()}
    shapes = internal_shapes(symbol, given)
    arrays = {name: rng.uniform(case.low, case.high, shapes[name]).astype(np.float32) for name in symbol.list_inputs()}
    arrays.update({name: np.abs(value) for name, value in arrays.items() if name.endswith("_var")})
    arrays.update({name: np.array(value, np.float32) for name, value in case.inputs.items() if isinstance(value, list)})
    arrays.update({name: value for name, value in case.inputs.items() if isinstance(value, np.ndarray)})
    model = tool.scratch / "op-symbol.json"
    symbol.save(str(model))
    same_shapes(tool, model, symbol, given)
    weights = {
        name: mx.nd.array(value) for name, value in arrays.items() if name not in given and not name.endswith("label")
    }
    mx.nd.save(str(tool.scratch / "op-0000.params"), weights)
    require_close(tool.run(model, {name: arrays[name] for name in given}), forward(symbol, arrays), 1e-4)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--graphstep", type=Path, default=Path("build/bin/graphstep"))
    parser.add_argument("--only", default="", help="a pattern for 'KIND: NAME'")
    arguments = parser.parse_args()
    os.environ["MXNET_SUBGRAPH_BACKEND"] = "NONE"  # The reference is the graph as saved, without MXNet's fusions.
    counts: dict[str, Counter[str]] = {}

    def attempt(kind: str, name: str, trial: Callable[[Graphstep], None]) -> None:
        if not re.search(arguments.only, f"{kind}: {name}"):
            return
        outcome = "same"
        with tempfile.TemporaryDirectory() as scratch:
            try:
                trial(Graphstep(arguments.graphstep.resolve(), Path(scratch)))
            except (Difference, NotComparable, mx.MXNetError) as error:
                outcome = "not comparable" if isinstance(error, NotComparable) else "DIFFERENT"
                print(f"{kind}: {name}: {outcome}: {str(error).strip()[-300:]}", flush=True)
        counts.setdefault(kind, Counter())[outcome] += 1

    for path in sorted(arguments.corpus.glob("*/case.json")):
        facts = json.loads(path.read_text())
        comparisons = {
            "shapes": ModelTrial.compare_shapes,
            "outputs, own weights" if "weights" in facts else "outputs, seeded weights": ModelTrial.compare_outputs,
            "export": ModelTrial.compare_export,
            "simplified": ModelTrial.compare_simplified,
            "NHWC export": ModelTrial.compare_nhwc_export,
        }
        for kind, compare in comparisons.items():
            attempt(kind, path.parent.name, partial(compare_model, compare, path.parent, facts))
    for case in operator_cases():
        attempt("operators", f"{case.op} {case.attributes}", partial(compare_operator, case))

    for kind, outcomes in counts.items():
        print(f"{kind}: " + ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))
    return int(any("DIFFERENT" in outcomes for outcomes in counts.values()))


if __name__ == "__main__":
    sys.exit(main())
