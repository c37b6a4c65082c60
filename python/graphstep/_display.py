"""The window, and pictures for notebooks."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from graphstep import _programs
from graphstep._files import Scratch, scratch

if TYPE_CHECKING:
    from graphstep._files import Inputs

# The window may outlive Python, so a shell removes its files.
REMOVING_ITS_FOLDER = ["/bin/sh", "-c", '"$@"; status=$?; rm -rf -- "$0"; exit $status']
DRAWN_TYPES = (("onnx.onnx_ml_pb2", "ModelProto"), ("torch.export.exported_program", "ExportedProgram"))


def show(model: Any, inputs: Inputs = None, *, example_inputs: Any = None, **flags: object) -> subprocess.Popen[bytes]:
    """Opens the window and returns at once. Call wait() on the result to wait until it is closed."""
    has_display = any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    if not has_display and "screenshot" not in flags:
        raise _programs.Error("there is no display to open the window on; picture(model) needs none")
    files = Scratch(tempfile.mkdtemp(prefix="graphstep-"))
    try:
        path, given = files.model_and_inputs(model, inputs, example_inputs)
        if not path.exists():
            raise _programs.Error(f"{path}: no such file")
        words = [str(files.folder), str(_programs.program()), str(path), *_programs.flags({**flags, "inputs": given})]
        # In a session of its own, the window survives Ctrl+C in Python.
        return subprocess.Popen(
            REMOVING_ITS_FOLDER + words, stdin=subprocess.DEVNULL, env=_programs.environment(), start_new_session=True
        )
    except BaseException:
        shutil.rmtree(files.folder)
        raise


@dataclass(frozen=True)
class Picture:
    """A drawing of a graph, which a notebook displays."""

    svg: str = field(repr=False)

    def _repr_svg_(self) -> str:
        return self.svg


def picture(model: Any, *, example_inputs: Any = None, **flags: object) -> Picture:
    """Draws the graph with its shapes and layouts. A large one is folded unless you pass `folded=False`."""
    with scratch() as files:
        drawing = files.folder / "graph.svg"
        _programs.call("render", [files.model(model, example_inputs)], {"folded": True, **flags, "output": drawing})
        return Picture(drawing.read_text(encoding="utf-8"))


def draw_models_in_notebooks() -> None:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is None:
        return
    for module, name in DRAWN_TYPES:
        shell.display_formatter.formatters["image/svg+xml"].for_type_by_name(
            module, name, lambda model: picture(model).svg
        )
        # The text of a ModelProto spells out its weights, and would be stored in the notebook too.
        if name == "ModelProto" and hasattr(shell, "kernel"):
            shell.display_formatter.formatters["text/plain"].for_type_by_name(
                module, name, lambda model, printer, _: printer.text(f"<ModelProto {model.graph.name}>")
            )
