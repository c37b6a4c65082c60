"""ONNX parameters that arrive only at run time, other element types, and empty tensors."""

from functools import partial

from arrays import array, booleans, integers, positive, reals
from onnx_oracle import case

BLOCK = (2, 3, 4)
IMAGE = (1, 2, 4, 5)


def ints(values):
    return array(values, "int64")


def fed_parameters():
    sized = partial(case, dynamic=True)
    yield from (sized("Reshape", BLOCK, ints([0, -1])), sized("Expand", (3, 1), ints([2, 1, 4])))
    yield from (sized("Squeeze", (1, 3, 1), ints([-1])), sized("Unsqueeze", (2, 3), ints([-1, 0])))
    yield from (sized("Tile", (2, 3), ints([2, 1])), sized("ConstantOfShape", ints([2, 3])))
    yield sized("Slice", BLOCK, ints([-1]), ints([0]), ints([2]), ints([-2]))
    yield sized("Split", BLOCK, ints([1, 2]), outputs=2, axis=1)
    yield sized("Pad", (2, 3), ints([0, 1, 2, 0]), array(1.5))
    yield sized("CenterCropPad", (5, 4), ints([2, 7]))
    yield from (sized("ReduceMax", BLOCK, ints([1]), keepdims=keep) for keep in (0, 1))
    yield from (sized("TopK", BLOCK, ints([2]), outputs=2), sized("Range", ints(9), ints(1), ints(-3)))
    yield sized("OneHot", integers(0, 4, 3), ints(4), array([-1, 2]))
    yield sized("Resize", IMAGE, None, array([1, 1, 1.5, 0.5]), mode="linear")
    yield sized("Resize", IMAGE, None, None, ints([1, 2, 3, 7]))
    yield sized("Col2Im", (1, 8, 6), ints([3, 4]), ints([2, 2]))
    yield sized("AffineGrid", (1, 2, 3), ints([1, 1, 3, 2]))
    yield from (sized("HannWindow", ints(6)), sized("DFT", (1, 6, 1), ints(4), ints(1)))
    yield sized("STFT", (1, 12, 1), ints(3), None, ints(4))
    yield from (case("CumSum", BLOCK, ints(1)), case("Trilu", BLOCK, ints(1)))


def element_types():
    def wide(*shape):
        return reals(*shape).astype("float64") / 3

    yield from (case(op, wide(2, 5)) for op in ("Exp", "Tanh", "Sigmoid", "Softmax", "ReduceMean", "ReduceLogSumExp"))
    yield case("Gemm", wide(2, 3), wide(3, 2), wide(2))
    yield case("LayerNormalization", wide(2, 5), wide(5), stash_type=1, epsilon=0.125)
    yield case("MaxPool", wide(*IMAGE), kernel_shape=[2, 2])
    halves = [positive(*shape).astype("float16") for shape in (IMAGE, (2, 2, 2, 2), (5, 3))]
    yield from (case("Conv", *halves[:2]), case("MatMul", halves[0], halves[2]), case("Softmax", halves[2]))
    large = ints([2**53 + 1, -(2**62) - 1, 3])
    yield from (case(op, large, ints([1, 2, 3])) for op in ("Add", "Sub", "Div", "Max", "Mod"))
    yield from (case("Abs", large), case("CumSum", large, 0), case("Equal", large, large - 1))
    yield from (case(op, array([200, 7], "uint8"), array([100, 9], "uint8")) for op in ("Add", "Sub", "Mul"))
    words = array([["a", "bc"], ["", "d"]], object)
    yield from (
        case("Transpose", words),
        case("Gather", words.ravel(), [1, 1, 0]),
        case("Concat", words, words, axis=1),
    )
    yield from (case("Tile", booleans(2, 2), [1, 2]), case("ReduceMax", booleans(3, 2), [1]))


def empty():
    yield from (case("MatMul", (2, 0), (0, 3)), case("Add", (0, 3), (3,)), case("Transpose", (2, 0, 3)))
    yield from (case("Gather", BLOCK, ints([])), case("Conv", (0, 2, 4, 4), (3, 2, 2, 2)))
    yield from (case(f"Reduce{kind}", (2, 0), [1]) for kind in ("Prod", "Max", "Min", "L2", "LogSumExp"))
    yield from (case("Pad", (0, 2), [1, 0, 1, 0], 2.0), case("NonZero", array([0, 0]), dynamic=True))


def cases():
    for group in (fed_parameters, element_types, empty):
        yield from group()
