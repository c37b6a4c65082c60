"""Asks MXNet for the results of an OperatorCase from tests/peers/mxnet_cases.py."""

import json
import os
import tempfile
from pathlib import Path

import mxnet as mx
import numpy as np
from archive import Golden
from arrays import reals
from mxnet_compare import forward, internal_shapes

os.environ["MXNET_SUBGRAPH_BACKEND"] = "NONE"  # The answer is that of the graph as saved, without MXNet's fusions.


def from_symbol(name, symbol, inputs, weights=None, **flags):
    """`flags` are fields of Golden."""
    files = {"model-symbol.json": json.dumps(json.loads(symbol.tojson()), separators=(",", ":")).encode()}
    if weights:
        with tempfile.TemporaryDirectory() as folder:
            mx.nd.save(f"{folder}/w", {key: mx.nd.array(value, dtype=value.dtype) for key, value in weights.items()})
            files["model-0000.params"] = Path(folder, "w").read_bytes()
    return Golden(name, f"MXNet {mx.__version__}", files, inputs, forward(symbol, inputs | (weights or {})), **flags)


def golden(case, **flags):
    symbol = case.symbol()
    given = {name: value if isinstance(value, tuple) else np.shape(value) for name, value in case.inputs.items()}
    shapes = internal_shapes(symbol, given)

    def elements(name):
        value = case.inputs.get(name, shapes[name])
        if not isinstance(value, tuple):
            return np.array(value, np.float32) if isinstance(value, list) else value
        drawn = reals(*value, low=case.low, high=case.high)
        return np.abs(drawn) if name.endswith("_var") else drawn

    inputs = {name: elements(name) for name in given}
    weights = {name: elements(name) for name in symbol.list_inputs() if name not in given and "label" not in name}
    name = " ".join([case.op, *(f"{key}={value}" for key, value in case.attributes.items())])[:100]
    return from_symbol(name, symbol, inputs, weights, **flags)
