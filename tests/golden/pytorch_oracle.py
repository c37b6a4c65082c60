"""Exports small functions with torch.export, and asks PyTorch's eager mode for their results."""

import io
import json
import zipfile

import numpy as np
import torch
from archive import Golden
from arrays import reals
from torch.utils import _pytree


class Wrapped(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return tuple(_pytree.tree_leaves(self.function(*inputs)))


def without_traces(value):
    """Stack traces hold the paths of the machine that exported."""
    if isinstance(value, dict):
        return {key: without_traces(item) for key, item in value.items() if key not in ("stack_trace", "from_node")}
    return [without_traces(item) for item in value] if isinstance(value, list) else value


def archive_of(program):
    """As torch.export.save writes it, less the pickled sample inputs."""
    saved, result = io.BytesIO(), io.BytesIO()
    torch.export.save(program, saved)
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(result, "w") as new:
        for name in old.namelist():
            data = old.read(name)
            if name.endswith("/models/model.json"):
                data = json.dumps(without_traces(json.loads(data)), separators=(",", ":"))
            if "sample_inputs" not in name and "/.data/" not in name:
                new.writestr(zipfile.ZipInfo(name), data)
    return result.getvalue()


def case(name, function, *inputs, decompose=False, open_axes=None, **flags):
    """An input is a tuple (the shape of random floats) or an array. `open_axes` has a list for each input."""
    torch.manual_seed(0)
    arrays = [reals(*value) if isinstance(value, tuple) else value for value in inputs]
    module = Wrapped(function).eval()
    tensors = [torch.from_numpy(np.array(array)) for array in arrays]
    shapes = open_axes and [tuple(dict.fromkeys(axes, torch.export.Dim.DYNAMIC) for axes in open_axes)]
    program = torch.export.export(module, tuple(tensor.clone() for tensor in tensors), dynamic_shapes=shapes)
    program = program.run_decompositions() if decompose else program
    with torch.no_grad():
        results = [torch.as_tensor(result).numpy() for result in module(*tensors)]
    signature = program.graph_signature
    return Golden(
        name + (", decomposed" if decompose else ""),
        f"PyTorch {torch.__version__}",
        {"model.pt2": archive_of(program)},
        dict(zip(signature.user_inputs, arrays, strict=True)),
        dict(zip(signature.user_outputs, results, strict=True)),
        **flags,
    )


def both_forms(name, function, *inputs, **options):
    for decompose in (False, True):
        yield case(name, function, *inputs, decompose=decompose, **options)
