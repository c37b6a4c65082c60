"""Makes the golden cases: asks a runtime for the answers to cases/LIST.py and writes data/LIST.golden.

usage: make.py LIST...                    needs the runtime that the list imports
       make.py --show LIST                each case's name and oracle
       make.py --unpack LIST CASE FOLDER  one case as a model, inputs.npz and answers.npz
"""

import importlib
import sys
from pathlib import Path

import archive
import arrays
import numpy as np

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "peers"))


def data_file(name):
    return HERE / "data" / f"{name}.golden"


def make(name):
    arrays.reseed()
    cases = list(importlib.import_module(f"cases.{name}").cases())
    size = data_file(name).write_bytes(archive.encode(cases))
    print(f"{name}: {len(cases)} cases, {size // 1024} KB")


def show(name):
    for case in archive.decode(data_file(name).read_bytes()):
        print(f"{case.name}\t{case.oracle}\t{case.check}")


def unpack(name, wanted, folder):
    case = {case.name: case for case in archive.decode(data_file(name).read_bytes())}[wanted]
    Path(folder).mkdir(parents=True, exist_ok=True)
    for file, data in case.files.items():
        Path(folder, file).write_bytes(data)
    np.savez(Path(folder, "inputs.npz"), **case.inputs)
    np.savez(Path(folder, "answers.npz"), **case.answers)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--show", name]:
            show(name)
        case ["--unpack", name, wanted, folder]:
            unpack(name, wanted, folder)
        case [first, *others] if not first.startswith("-"):
            for name in (first, *others):
                make(name)
        case _:
            sys.exit(__doc__)
