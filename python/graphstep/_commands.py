"""One function for each subcommand. Those that return a dictionary return its JSON report."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from graphstep._files import load_arrays, save_arrays, scratch
from graphstep._programs import Report, call, report

if TYPE_CHECKING:
    from graphstep._files import Arrays, Inputs, PathLike


def info(model: Any, *, example_inputs: Any = None, **flags: object) -> Report:
    """The model's inputs, outputs, operators and cost."""
    with scratch() as files:
        return report("info", [files.model(model, example_inputs)], flags)


def shapes(model: Any, *, example_inputs: Any = None, **flags: object) -> Report:
    """Every tensor's type and shape under "tensors", and what does not fit under "conflicts"."""
    with scratch() as files:
        return report("shapes", [files.model(model, example_inputs)], flags)


def why(model: Any, tensor: str, axis: int | None = None, *, example_inputs: Any = None, **flags: object) -> Report:
    """The steps by which a tensor's shape, or one axis of it, follows from the inputs."""
    with scratch() as files:
        return report("why", [files.model(model, example_inputs), tensor], {**flags, "axis": axis})


def run(model: Any, inputs: Inputs = None, *, example_inputs: Any = None, **flags: object) -> Arrays:
    """The outputs by name; with `tensor=[...]` those tensors, and with `all=True` every one.

    Inputs that are not given are drawn from a fixed seed.
    """
    with scratch() as files:
        path, given = files.model_and_inputs(model, inputs, example_inputs)
        results = files.folder / "results.npz"
        call("run", [path], {**flags, "inputs": given, "output": results})
        return load_arrays(results)


def _rewrite(command: str, model: Any, inputs: Inputs, examples: Any, flags: Mapping[str, object]) -> Report:
    with scratch() as files:
        path, given = files.model_and_inputs(model, inputs, examples)
        return report(command, [path], {**flags, "inputs": given})


def simplify(
    model: Any, output: PathLike | None = None, inputs: Inputs = None, *, example_inputs: Any = None, **flags: object
) -> Report:
    """Simplifies the model and verifies the result. After a mismatch, nothing is written to `output`."""
    return _rewrite("simplify", model, inputs, example_inputs, {**flags, "output": output})


def convert(
    model: Any, output: PathLike, inputs: Inputs = None, *, example_inputs: Any = None, **flags: object
) -> Report:
    """Writes the model as .onnx or .tflite, and verifies the result. After a mismatch, nothing is written."""
    return _rewrite("convert", model, inputs, example_inputs, {**flags, "output": output})


def diff(model: Any, other: Any, inputs: Inputs = None, *, example_inputs: Any = None, **flags: object) -> Report:
    """Compares the model with another, or with arrays by name such as those of capture()."""
    with scratch() as files:
        path, given = files.model_and_inputs(model, inputs, example_inputs)
        if isinstance(other, Mapping):
            save_arrays(second := files.folder / "saved.npz", other)
        else:
            second = files.model(other, inputs if example_inputs is None else example_inputs, "other")
        return report("diff", [path, second], {**flags, "inputs": given})
