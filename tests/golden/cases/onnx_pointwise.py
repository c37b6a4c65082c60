"""ONNX's elementwise operators, casts and reductions."""

import numpy as np
from arrays import array, booleans, integers, positive, reals
from onnx import TensorProto as Type
from onnx_oracle import case, const, graph

BLOCK = (2, 3, 4)
HALVES = array([-7, -2.5, -1.5, -0.5, 0, 0.3, 0.5, 1, 1.5, 2.5, 7])
SPECIAL = array([-np.inf, -1, 0, 2, np.inf, np.nan])


def unary():
    anywhere = """Abs Asinh Atan Ceil Celu Cos Cosh Elu Erf Exp Floor Gelu HardSigmoid HardSwish Identity LeakyRelu Mish
        Neg Reciprocal Relu Round Selu Shrink Sigmoid Sign Sin Sinh Softplus Softsign Tan Tanh ThresholdedRelu
        com.microsoft.Gelu com.microsoft.QuickGelu com.microsoft.FastGelu"""
    yield from (case(op, HALVES) for op in anywhere.split())
    yield from (case(op, reals(9, low=-0.9, high=0.9)) for op in ("Acos", "Asin", "Atanh"))
    yield from (case(op, positive(9) + 1) for op in ("Acosh", "Log", "Sqrt"))
    yield from (case(op, SPECIAL) for op in ("IsNaN", "IsInf", "Abs", "Sqrt", "Log", "Exp"))
    yield from (case("IsInf", SPECIAL, **{side: 0}) for side in ("detect_negative", "detect_positive"))
    yield from (case(op, integers(-9, 9, 7, dtype="int32")) for op in ("Abs", "Neg", "Sign", "BitwiseNot", "Relu"))
    for op in ("Celu", "Elu", "LeakyRelu", "ThresholdedRelu", "com.microsoft.QuickGelu"):
        yield case(op, HALVES, alpha=0.4)
    yield case("Swish", HALVES, opset=24, alpha=0.7)
    yield case("Gelu", HALVES, approximate="tanh")
    yield case("HardSigmoid", HALVES, alpha=0.3, beta=0.4)
    yield case("Selu", HALVES, alpha=1.2, gamma=0.8)
    yield case("Shrink", HALVES, bias=0.25, lambd=1.0)
    yield from (case(op, HALVES, opset=9, alpha=0.5, beta=1.5) for op in ("Affine", "ScaledTanh"))
    yield case("Not", booleans(2, 3))
    yield case("Sqrt", positive(5).astype("float64"))
    yield case("Sigmoid", HALVES.astype("float16"))
    yield from (case("Clip", HALVES, *bounds) for bounds in ((-1.0, 2.0), (None, 0.5), (0.5,), (2.0, 1.0)))
    yield case("Clip", HALVES, opset=10, min=-1.0, max=0.4)
    yield case("Clip", integers(-9, 9, 9), array(-2, "int64"), array(3, "int64"))
    yield case("Dropout", BLOCK, 0.3, False, outputs=2)
    yield case("Dropout", BLOCK, opset=10, ratio=0.3)
    yield case("Dropout", BLOCK, opset=7, ratio=0.3)


def binary():
    left, right = array([[-7], [-2], [0], [3], [7]], "int32"), array([-3, -1, 2, 7], "int32")
    for op in ["Add", "Sub", "Mul", "Div", "Max", "Min", "Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual"]:
        yield case(op, left, right)
        yield case(op, left.astype("float32") / 2, right.astype("float32"))
    yield from (case(op, left, right) for op in ("BitwiseAnd", "BitwiseOr", "BitwiseXor", "Mod"))
    yield case("Mod", left, right, fmod=1)
    yield case("Mod", (3, 1), (4,), fmod=1)
    for side in ("LEFT", "RIGHT"):
        yield case("BitShift", array([1, 77, 200], "uint8"), array([[1], [3]], "uint8"), direction=side)
    yield from (case(op, booleans(4, 1), booleans(5)) for op in ("And", "Or", "Xor"))
    yield from (case(op, (2, 1, 3), (4, 1), (3,)) for op in ("Sum", "Max", "Min"))
    yield case("Mean", (2, 3), (2, 3), (2, 3))
    yield case("Pow", positive(2, 3), (3,))
    yield case("Pow", (2, 3), array([2, 3, -1], "int64"))
    yield case("Pow", left, array([0, 1, 3], "int32"))
    yield case("PRelu", (2, 3, 2, 2), (3, 1, 1))
    legacy = {"opset": 6, "reference": True}  # ONNX Runtime starts at opset 7.
    yield from (
        case(op, positive(2, 3), (2, 3), **legacy) for op in ("Add", "Sub", "Mul", "Div", "Pow", "Less", "Greater")
    )
    yield from (case(op, booleans(6), booleans(6), **legacy) for op in ("And", "Or", "Xor", "Equal"))
    yield case("Add", reals(4).astype("float16"), reals(4).astype("float16"))
    yield case("Equal", array(["a", "bc"], object), array(["a", "b"], object))
    yield from (case(f"com.microsoft.{op}", BLOCK, (4,)) for op in ("BiasGelu", "FastGelu"))
    yield case("Where", booleans(3, 1), (4,), (2, 1, 1))


def casts():
    yield from (case("Cast", HALVES, to=to) for to in (Type.INT32, Type.INT8, Type.BOOL, Type.FLOAT16, Type.DOUBLE))
    yield case("Cast", array([-300, -1, 0, 200, 70000], "int64"), to=Type.UINT8)
    yield case("Cast", booleans(5), to=Type.FLOAT)
    yield case("CastLike", HALVES, array([1], "int64"))
    yield case("BitCast", HALVES, opset=26, to=Type.INT32)
    for name in ("BFLOAT16", "FLOAT8E4M3FN", "FLOAT8E4M3FNUZ", "FLOAT8E5M2", "FLOAT8E5M2FNUZ"):
        text = f"n = Cast<to={getattr(Type, name)}>(x) y = Cast<to=1>(n)"
        yield graph(f"Cast through {name}", text, x=array([-1e6, -3.3, 0.001, 0.4789, 17, 300]))


def reductions():
    for kind in ["L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare"]:
        op = f"Reduce{kind}"
        yield case(op, positive(*BLOCK))
        yield case(op, positive(*BLOCK) if kind == "LogSum" else BLOCK, [0, -1], keepdims=0)
        yield case(op, positive(*BLOCK), opset=11, axes=[1])
    yield case("ReduceSum", BLOCK, const([], "int64"), noop_with_empty_axes=1)
    yield case("ReduceSum", (2, 0, 3), [1])
    yield from (case(op, integers(-9, 9, 3, 4, dtype="int32"), [1]) for op in ("ReduceMean", "ReduceMax", "ReduceSum"))
    for op in ("ArgMax", "ArgMin"):
        yield case(op, BLOCK)
        for last in (0, 1):
            yield case(op, integers(0, 2, 4, 5).astype("float32"), axis=-1, keepdims=0, select_last_index=last)
    for op, opset in (("CumSum", 23), ("CumProd", 26)):
        yield case(op, BLOCK, 1, opset=opset)
        yield case(op, BLOCK, -1, opset=opset, exclusive=1, reverse=1)
    for op in ("Softmax", "LogSoftmax", "Hardmax"):
        yield from (case(op, BLOCK), case(op, BLOCK, axis=1), case(op, BLOCK, opset=11))
    yield case("TopK", BLOCK, [2], outputs=2)
    yield case("TopK", integers(0, 3, 5, 2), [3], outputs=2, axis=0, largest=0)
    yield case("TopK", BLOCK, outputs=2, opset=9, k=2, axis=1)
    yield from (case("Unique", integers(0, 4, 9), outputs=4, dynamic=True, sorted=order) for order in (0, 1))
    yield case("Unique", integers(0, 2, 2, 6), outputs=4, dynamic=True, axis=1)
    for op in ("NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"):
        yield from (case(op, BLOCK, integers(0, 3, 2, 4), reduction=how) for how in ("none", "sum"))
        yield case(op, BLOCK, integers(0, 3, 2, 4), positive(3), ignore_index=1)
    yield case("SoftmaxCrossEntropyLoss", (3, 4), integers(0, 4, 3), outputs=2)


def cases():
    for group in (unary, binary, casts, reductions):
        yield from group()
