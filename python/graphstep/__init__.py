"""A debugger for neural-network graphs: its window and its commands, from Python.

A model is a path, an `onnx.ModelProto`, a `torch.export.ExportedProgram`, or a `torch.nn.Module` with `example_inputs`.
Further keywords are the command's flags: `dim={"batch": 4}` is `--dim batch=4`, and `all=True` is `--all`.
"""

from graphstep._capture import capture
from graphstep._commands import convert, diff, info, run, shapes, simplify, why
from graphstep._display import Picture, draw_models_in_notebooks, picture, show
from graphstep._programs import Error

__all__ = [
    "Error",
    "Picture",
    "capture",
    "convert",
    "diff",
    "info",
    "picture",
    "run",
    "shapes",
    "show",
    "simplify",
    "why",
]

draw_models_in_notebooks()
