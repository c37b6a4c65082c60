"""Writes convnet's weights and the examples' sample inputs beside this file. Needs NumPy.

The network is not trained: its first layer detects edges and colours, so that its channels are worth looking at, and
the rest is generated from a fixed seed.
"""

import json
import struct
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def stem_filters() -> Floats:
    """Edges in eight directions, then red, green, blue and brightness."""
    y, x = np.mgrid[-2:3, -2:3]
    blur = np.exp(-(x * x + y * y) / 3)
    blur /= blur.sum()
    edges = [np.stack([(x * np.cos(a) + y * np.sin(a)) * blur] * 3) for a in np.arange(8) * np.pi / 4]
    mixes = [(1, -0.5, -0.5), (-0.5, 1, -0.5), (-0.5, -0.5, 1), (0.4, 0.4, 0.4)]
    return np.stack(edges + [np.stack([share * blur for share in mix]) for mix in mixes])


def sample_image() -> Floats:
    """A red disc, a green square and a blue triangle."""
    y, x = np.mgrid[0:48, 0:48]
    image = np.full((48, 48, 3), 0.05)
    image[(x - 14) ** 2 + (y - 14) ** 2 < 100] = (0.95, 0.25, 0.2)
    image[(abs(x - 35) < 8) & (abs(y - 16) < 8)] = (0.2, 0.85, 0.35)
    image[(y < 44) & (y - 27 > abs(x - 23) * 1.1)] = (0.25, 0.45, 1.0)
    return image.transpose(2, 0, 1)[None]


def save_safetensors(path: Path, tensors: dict[str, Floats]) -> None:
    header, data = {}, b""
    for name, tensor in tensors.items():
        raw = tensor.astype("<f4").tobytes()
        header[name] = {"dtype": "F32", "shape": tensor.shape, "data_offsets": [len(data), len(data) + len(raw)]}
        data += raw
    text = json.dumps(header)
    text += " " * (-len(text) % 8)
    path.write_bytes(struct.pack("<Q", len(text)) + text.encode() + data)


def main() -> None:
    folder, random = Path(__file__).parent, np.random.default_rng(7)
    weights = {
        "stem.weight": stem_filters(),
        "stem.bias": np.full(12, -0.02),
        "block.weight": random.normal(0, 0.06, (12, 12, 3, 3)),
        "block.bias": random.normal(0, 0.02, 12),
        "dense.weight": random.normal(0, 0.15, (10, 192)),
        "dense.bias": random.normal(0, 0.1, 10),
    }
    save_safetensors(folder / "convnet.safetensors", weights)
    np.savez_compressed(folder / "convnet-inputs.npz", image=np.ascontiguousarray(sample_image(), np.float32))
    np.savez_compressed(folder / "nan-hunt-inputs.npz", tokens=random.normal(0, 1, (4, 8)).astype(np.float32))


if __name__ == "__main__":
    main()
