"""Turns models and arrays in memory into the files that the programs read."""

from __future__ import annotations

import copy
import os
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Union

from graphstep._programs import Error, report

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    Arrays = dict[str, NDArray[Any]]
    PathLike = Union[str, os.PathLike[str]]
    # By name, in the order of the model's inputs as a tuple, one array, or a file or folder as for --inputs.
    Inputs = Union[Mapping[str, ArrayLike], tuple[ArrayLike, ...], ArrayLike, PathLike, None]

LARGEST_MESSAGE = 2**31 - 1


def is_path(value: object) -> bool:
    return isinstance(value, (str, os.PathLike))


def _is_a(value: object, class_name: str) -> bool:
    """By name, so that neither onnx nor torch is imported for nothing."""
    return any(kind.__name__ == class_name for kind in type(value).__mro__)


def as_array(value: Any) -> NDArray[Any]:
    import numpy  # The `graphstep` command starts faster without it.

    if hasattr(value, "detach"):
        value = value.detach().cpu()
        value = value.float() if "bfloat16" in str(value.dtype) else value
    return numpy.asarray(value)


def save_arrays(path: PathLike, arrays: Mapping[str, ArrayLike]) -> None:
    """As numpy.savez does, which takes a tensor named "file" for its own argument."""
    from numpy.lib.format import write_array

    with zipfile.ZipFile(path, "w") as archive:
        for name, value in arrays.items():
            with archive.open(name + ".npy", "w", force_zip64=True) as entry:
                write_array(entry, as_array(value), allow_pickle=False)


def load_arrays(path: PathLike) -> Arrays:
    import numpy

    with numpy.load(path) as archive:
        return dict(archive)


def _save_onnx(model: Any, path: Path) -> None:
    if sum(weight.ByteSize() for weight in model.graph.initializer) < LARGEST_MESSAGE // 2:
        path.write_bytes(model.SerializeToString())
        return
    import onnx

    # Saving external data takes the weights out of the message.
    onnx.save_model(copy.deepcopy(model), path, save_as_external_data=True, location=path.name + ".data")


def _save_torch(model: Any, examples: Any, path: Path) -> None:
    import torch

    if not _is_a(model, "ExportedProgram"):
        if examples is None or is_path(examples):
            raise Error("a module needs example_inputs, from which torch.export traces it")
        if isinstance(examples, Mapping):
            model = torch.export.export(model, (), {name: _as_torch(value) for name, value in examples.items()})
        else:
            model = torch.export.export(model, tuple(map(_as_torch, _in_order(examples))))
    torch.export.save(model, path)


def _as_torch(value: Any) -> Any:
    import torch

    return torch.as_tensor(value) if _is_a(value, "ndarray") else value


def _in_order(inputs: Any) -> Sequence[Any]:
    return inputs if isinstance(inputs, tuple) else (inputs,)


def named_inputs(model: Path, inputs: Any) -> Mapping[str, ArrayLike]:
    if is_path(inputs):
        return load_arrays(inputs)
    if isinstance(inputs, Mapping):
        return inputs
    names = [entry["name"] for entry in report("info", [model], {})["inputs"]]
    if len(_in_order(inputs)) > len(names):
        raise Error(f"there are {len(_in_order(inputs))} arrays, and the model takes {', '.join(names)}")
    return dict(zip(names, _in_order(inputs)))


class Scratch:
    """A folder for the files of one call."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)

    def model(self, model: Any, examples: Any = None, name: str = "model") -> Path:
        if is_path(model):
            return Path(model).absolute()
        if _is_a(model, "ModelProto"):
            _save_onnx(model, path := self.folder / f"{name}.onnx")
        elif _is_a(model, "ExportedProgram") or _is_a(model, "Module"):
            _save_torch(model, examples, path := self.folder / f"{name}.pt2")
        else:
            raise TypeError(
                f"expected a path, a ModelProto, an ExportedProgram or a torch module, not {type(model).__name__}"
            )
        return path

    def inputs(self, model: Path, inputs: Inputs) -> Inputs:
        if inputs is None or is_path(inputs):
            return inputs
        save_arrays(path := self.folder / "inputs.npz", named_inputs(model, inputs))
        return path

    def model_and_inputs(self, model: Any, inputs: Inputs, examples: Any) -> tuple[Path, Inputs]:
        """Each of `inputs` and `examples` stands in for the other."""
        path = self.model(model, inputs if examples is None else examples)
        return path, self.inputs(path, examples if inputs is None else inputs)


@contextmanager
def scratch() -> Iterator[Scratch]:
    with TemporaryDirectory(prefix="graphstep-") as folder:
        yield Scratch(folder)
