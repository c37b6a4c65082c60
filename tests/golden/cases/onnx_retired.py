"""ONNX operators that neither ONNX Runtime nor onnx.reference computes. NumPy follows their specification."""

import numpy as np
from archive import Golden
from arrays import array, integers, positive
from onnx import helper
from onnx_oracle import const, model_of

BLOCK = (2, 3, 4)


def case(op, opset, compute, *inputs, **attributes):
    """`compute` takes the inputs that are fed, and gives the result or a list."""
    domain, _, op_type = op.rpartition(".")
    given = {f"x{index}": value for index, value in enumerate(inputs)}
    _, fed = model_of([], given, [], opset)
    results = compute(*fed.values())
    answers = {f"y{index}": each for index, each in enumerate(results if isinstance(results, list) else [results])}
    node = helper.make_node(op_type, given, answers, domain=domain or None, **attributes)
    model, _ = model_of([node], given | fed, answers, opset)
    return Golden(f"{op}-{opset}", f"NumPy {np.__version__}", {"model.onnx": model.SerializeToString()}, fed, answers)


def cases():
    yield case("Reshape", 1, lambda x: x.reshape(2, 12), BLOCK, shape=[0, -1])
    yield case("Concat", 1, lambda a, b: np.concatenate([a, b], 1), BLOCK, (2, 1, 4))
    yield case("Split", 1, lambda x: [x[:, :1], x[:, 1:]], BLOCK, axis=1, split=[1, 2])
    yield case(
        "Pad", 1, lambda x: np.pad(x, [(0, 2), (1, 0)], constant_values=3), (2, 3), paddings=[0, 1, 2, 0], value=3.0
    )
    yield case("Selu", 1, lambda x: 1.0507 * np.where(x > 0, x, 1.6732 * np.expm1(x)), BLOCK)
    yield case("Upsample", 1, lambda x: x.repeat(2, 2).repeat(3, 3), (1, 2, 2, 2), height_scale=2.0, width_scale=3.0)
    yield case("Sub", 6, lambda a, b: a - b[:, None], BLOCK, (3,), broadcast=1, axis=1)
    yield case("Mul", 6, np.multiply, BLOCK, (3, 4), broadcast=1)
    yield case("PRelu", 6, lambda x, slope: np.where(x > 0, x, x * slope[:, None]), BLOCK, (3,))

    def normalized(x, *by_channel):
        scale, bias, mean, variance = (each[:, None] for each in by_channel)
        return (x - mean) / np.sqrt(variance + 0.125) * scale + bias

    yield case("BatchNormalization", 6, normalized, BLOCK, (3,), (3,), (3,), positive(3), is_test=1, epsilon=0.125)

    def mean(x):
        return array(np.rint((x - 3.0).mean(1, keepdims=True) * 0.5 / 0.71) + 9, "uint8")

    inputs = integers(0, 256, *BLOCK, dtype="uint8"), 0.5, const(3, "uint8"), 0.71, const(9, "uint8")
    yield case("com.microsoft.QLinearReduceMean", 13, mean, *inputs, axes=[1], keepdims=1)
