"""A golden case, and the file that holds the cases of one list. tests/passes/golden_cases.cpp reads it.

The file is Qt's qCompress format (a big-endian length, then zlib) around one line of JSON and the bytes that it points
into. Equal arrays are stored once.
"""

import json
import struct
import zlib
from collections import Counter
from dataclasses import dataclass

import numpy as np


@dataclass
class Golden:
    name: str
    oracle: str  # Who gave the answers, with its version.
    files: dict  # File name to bytes. The first is the model.
    inputs: dict
    answers: dict
    # "values" compares everything. "shapes" runs and compares shapes and types, for a random operator. "inference"
    # does not run, for an operator with no kernel. "refusal" expects the run to fail, as it does in the oracle.
    # "stored" compares the shapes and types that the file stores, for an operator with no shape rule.
    check: str = "values"
    dynamic: bool = False  # Sizes depend on the data, so InferShape may leave them unknown.
    off_by: int = 0  # For a quantized kernel that graphstep is documented to compute in float.


def encode(cases):
    blob, places, seen = bytearray(), {}, Counter()

    def store(data):
        if data not in places:
            places[data] = [len(blob), len(data)]
            blob.extend(data)
        return places[data]

    def tensor(name, array, with_elements=True):
        array = np.asarray(array)
        entry = {"name": name, "dtype": array.dtype.name, "shape": array.shape}
        if array.dtype.kind in "OSU":
            texts = [text if isinstance(text, bytes) else text.encode() for text in array.ravel().tolist()]
            return entry | {"dtype": "string", "strings": [store(text) for text in texts]}
        return entry | {"bytes": store((array if with_elements else np.zeros_like(array)).tobytes())}

    index = []
    for case in cases:
        seen[case.name] += 1
        index.append(
            {
                "name": case.name + (f" #{seen[case.name]}" if seen[case.name] > 1 else ""),
                "oracle": case.oracle,
                "check": case.check,
                "dynamic": case.dynamic,
                "off_by": case.off_by,
                "files": [{"name": name, "bytes": store(data)} for name, data in case.files.items()],
                "inputs": [tensor(*entry) for entry in case.inputs.items()],
                "answers": [tensor(*entry, case.check == "values") for entry in case.answers.items()],
            }
        )
    whole = json.dumps(index, separators=(",", ":")).encode() + b"\n" + blob
    return struct.pack(">I", len(whole)) + zlib.compress(whole, 9)


def decode(data):
    index, blob = zlib.decompress(data[4:]).split(b"\n", 1)

    def part(place):
        return blob[place[0] : place[0] + place[1]]

    def tensor(entry):
        if entry["dtype"] == "string":
            return np.array([part(place) for place in entry["strings"]]).reshape(entry["shape"])
        return np.frombuffer(part(entry["bytes"]), entry["dtype"]).reshape(entry["shape"])

    for case in json.loads(index):
        case["files"] = {entry["name"]: part(entry["bytes"]) for entry in case["files"]}
        for key in ("inputs", "answers"):
            case[key] = {entry["name"]: tensor(entry) for entry in case[key]}
        yield Golden(**case)
