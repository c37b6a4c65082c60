"""Seeded inputs for the case lists."""

import numpy as np

_random = np.random.RandomState(0)  # NumPy keeps this generator's stream the same across versions.


def reseed():
    _random.seed(0)


def coarse(array):
    """Clears the low half of each float32, which nearly halves its size in the archive."""
    array = np.asarray(array)
    if array.dtype != np.float32:
        return array
    return np.asarray(array.view(np.uint32) & np.uint32(0xFFFF0000)).view(np.float32)


def reals(*shape, low=-2.0, high=2.0):
    return coarse(np.asarray(_random.uniform(low, high, shape), np.float32))


def positive(*shape):
    return reals(*shape, low=0.1, high=2)


def integers(low, high, *shape, dtype="int64"):
    """From `low` to below `high`."""
    return np.asarray(_random.randint(low, high, shape), dtype)


def booleans(*shape):
    return np.asarray(_random.uniform(size=shape) < 0.6)


def array(values, dtype="float32"):
    return np.array(values, dtype)
