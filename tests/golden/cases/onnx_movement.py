"""ONNX's operators that move, pick or make elements, and its control flow, sequences and text."""

import numpy as np
from archive import Golden
from arrays import array, booleans, integers, reals
from onnx import TensorProto as Type
from onnx import numpy_helper, parser
from onnx_oracle import OPSET, case, from_model, graph, model_of

BLOCK = (2, 3, 4)


def shapes():
    yield from (case("Reshape", BLOCK, shape) for shape in ([0, -1], [4, 0, 2], [-1]))
    yield case("Reshape", (0, 3), [3, 0], allowzero=1)
    yield from (case("Flatten", BLOCK, axis=axis) for axis in (0, 2, -2, 3))
    yield from (
        case("Squeeze", (1, 3, 1)),
        case("Squeeze", (1, 3, 1), [-1]),
        case("Squeeze", (1, 3, 1), opset=11, axes=[0]),
    )
    yield from (case("Unsqueeze", (2, 3), [-1, 0]), case("Unsqueeze", (2, 3), opset=11, axes=[1, 3]))
    yield from (case("Transpose", BLOCK), case("Transpose", BLOCK, perm=[1, 2, 0]))
    yield from (case("Shape", BLOCK), case("Shape", BLOCK, start=-2, end=9), case("Size", BLOCK))
    yield from (case("Expand", (3, 1), [2, 1, 4]), case("Tile", (2, 3), [2, 2]))
    for mode in ("DCR", "CRD"):
        yield case("DepthToSpace", (1, 8, 2, 3), blocksize=2, mode=mode)
    yield case("SpaceToDepth", (1, 2, 4, 6), blocksize=2)
    text = "s = Shape(x) n = Gather(s, last) half = Div(n, two) to = Concat<axis=0>(rest, half) y = Reshape(x, to)"
    yield graph("Reshape to a computed shape", text, x=BLOCK, last=[2], two=[2], rest=[-1])


def pieces():
    yield from (case("Concat", BLOCK, (2, 1, 4), BLOCK, axis=-2), case("Concat", (0, 2), (3, 2), axis=0))
    yield case("Split", BLOCK, [1, 3], outputs=2, axis=-1)
    yield case("Split", (7, 2), outputs=3, num_outputs=3)
    yield from (
        case("Split", BLOCK, outputs=2, opset=13),
        case("Split", BLOCK, outputs=2, opset=11, axis=1, split=[2, 1]),
    )
    yield case("Slice", BLOCK, [1, -99], [99, -1])
    yield case("Slice", BLOCK, [-1, 0], [-99, 3], [2, -2], [-2, 2])
    yield from (case("Slice", BLOCK, [2], [1], [1]), case("Slice", BLOCK, opset=9, starts=[1], ends=[-1], axes=[2]))
    yield from (case("Pad", (3, 4), [1, 2, 2, 0], mode=mode) for mode in ("constant", "reflect", "edge", "wrap"))
    yield case("Pad", BLOCK, [-1, 1, 2, 0], 1.5, [2, 0])
    yield case("Pad", (2, 3), opset=10, pads=[0, 1, 2, 0], value=3.0)
    yield from (case("CenterCropPad", (5, 4), [2, 7]), case("CenterCropPad", BLOCK, [1], axes=[-1]))
    yield case("ReverseSequence", (4, 2, 3), array([3, 1], "int64"))
    yield case("ReverseSequence", BLOCK, array([2, 3], "int64"), batch_axis=0, time_axis=1)
    yield from (case("Trilu", BLOCK), case("Trilu", BLOCK, -1, upper=0), case("Trilu", BLOCK, 2))


def indexing():
    yield from (case("Gather", BLOCK, integers(-3, 3, 2, 2), axis=1), case("Gather", BLOCK, -1))
    yield case("GatherElements", BLOCK, integers(-4, 4, 2, 2, 5), axis=-1)
    yield case("GatherND", BLOCK, integers(-2, 2, 3, 2))
    yield case("GatherND", BLOCK, integers(0, 3, 2, 5, 1), batch_dims=1)
    distinct, repeated = array([[3, 0], [-1, 1]], "int64"), array([[1, 1], [2, -2]], "int64")
    yield case("Scatter", (2, 4), distinct, (2, 2), opset=10, axis=1)
    yield case("ScatterElements", (2, 4), distinct, (2, 2), axis=1)
    yield case("ScatterND", BLOCK, array([[1, -1], [0, 1]], "int64"), (2, 4))
    for how in ("add", "mul", "max", "min"):
        yield case("ScatterElements", (2, 4), repeated, (2, 2), axis=-1, reduction=how)
        yield case("ScatterND", (3, 2), array([[1], [0], [1]], "int64"), (3, 2), reduction=how)
    yield case("TensorScatter", (2, 2, 4, 2), (2, 2, 2, 2), array([2, 0], "int64"), opset=24)
    yield case("TensorScatter", (2, 4, 2), (2, 2, 2), array([3, 5], "int64"), opset=24, axis=1, mode="circular")
    yield case("Compress", BLOCK, array([1, 0, 1], bool), dynamic=True, axis=1)
    yield from (case("Compress", (2, 3), booleans(5), dynamic=True), case("NonZero", booleans(3, 4), dynamic=True))
    yield from (case("OneHot", integers(-5, 5, 2, 3), 4, [-1.0, 2.0], axis=axis) for axis in (-1, 1))


def sources():
    yield case("Constant", value=numpy_helper.from_array(reals(2, 3)))
    for value in ({"value_int": 3}, {"value_ints": [1, -2]}, {"value_float": 0.5}, {"value_floats": [0.5, 2.0]}):
        yield case("Constant", **value)
    yield case("ConstantOfShape", [2, 3])
    yield case("ConstantOfShape", [3], value=numpy_helper.from_array(array([7], "int32")))
    yield from (case("Range", 9, 1, -3), case("Range", 0.5, 2.1, 0.25), case("Range", 3, 1, 1))
    yield from (case("EyeLike", (3, 4)), case("EyeLike", (3, 4), k=-1, dtype=Type.INT64))
    yield case("RandomNormal", opset=21, check="shapes", shape=[2, 3], mean=1.0, scale=2.0, dtype=Type.DOUBLE)
    yield case("RandomUniform", opset=21, check="shapes", shape=[4], low=1.0, high=2.0)
    yield from (case(f"Random{kind}Like", BLOCK, opset=21, check="shapes", seed=1.0) for kind in ("Normal", "Uniform"))
    # ONNX Runtime expands a function body that gives 1 with the probability 1 - p, against the specification's text.
    yield case("Bernoulli", array([0, 1, 1, 0]), reference=True, dtype=Type.INT32)
    yield case("Multinomial", (2, 4), opset=21, check="shapes", sample_size=3, dtype=Type.INT64)


def control():
    branches = """y = If(c) <then_branch = t () => (float[2, 3] a) { a = Relu(x) },
                             else_branch = e () => (float[2, 3] b) { b = Mul(x, x) }>"""
    yield from (graph(f"If {truth}", branches, c=np.array(truth), x=(2, 3)) for truth in (True, False))
    loop = """y, y_each = Loop(n, go, x) <body = b (int64 i, bool c, float[3] v) => (bool d, float[3] w, float[3] s) {
        f = Cast<to=1>(i) w = Add(v, f) s = Mul(w, x) d = %s }>"""
    yield graph("Loop with a trip count", loop % "Identity(c)", n=3, go=True, x=(3,))
    yield graph("Loop that stops early", loop % "Less(i, stop)", dynamic=True, n=9, go=True, x=(3,), stop=2)
    body = "body = b (float[3] v, float[3] r) => (float[3] w, float[3] s) { w = Add(v, r) s = Mul(w, r) }"
    yield graph("Scan", f"y, y_each = Scan(v0, x) <num_scan_inputs=1, {body}>", v0=(3,), x=(4, 3))
    backward = "scan_input_axes=[1], scan_input_directions=[1], scan_output_axes=[1], scan_output_directions=[1]"
    text = f"y, y_each = Scan(v0, x) <num_scan_inputs=1, {backward}, {body}>"
    yield graph("Scan backward along axis 1", text, v0=(3,), x=(3, 4))
    text = f'y, y_each = Scan("", v0, x) <num_scan_inputs=1, {body}>'
    yield graph("Scan-8", text, opset=8, v0=(2, 3), x=(2, 4, 3))
    function = parser.parse_model("""<ir_version: 10, opset_import: ["": 21, "local": 1]>
        g (float[2, 3] x) => (float[] y) { y = local.Twice<slope=0.3>(x) }
        <domain: "local", opset_import: ["": 21]>
        Twice <slope> (a) => (b) { r = LeakyRelu<alpha: float = @slope>(a) b = Concat<axis=0>(r, a) }""")
    yield from_model("a local function", function, {"x": reals(2, 3)})


def sequences():
    three = {"a": (2, 3), "b": (1, 3), "c": (4, 3)}
    made, joined = "s = SequenceConstruct(a, b, c)", "y = ConcatFromSequence<axis=0>(t)"
    yield graph("SequenceAt, SequenceLength", f"{made} y = SequenceAt(s, at) y_n = SequenceLength(s)", at=-2, **three)
    yield graph("SequenceErase", f"{made} t = SequenceErase(s, at) {joined}", at=0, **three)
    yield graph("SequenceErase of the last", f"{made} t = SequenceErase(s) {joined}", **three)
    text = f"""e = SequenceEmpty<dtype=1>() r = SequenceInsert(e, a) s = SequenceInsert(r, b)
        t = SequenceInsert(s, c, at) {joined}"""
    yield graph("SequenceEmpty, SequenceInsert", text, at=1, **three)
    text = "s = SplitToSequence<axis=1, keepdims=0>(x) y = ConcatFromSequence<axis=-1, new_axis=1>(s)"
    yield graph("SplitToSequence, ConcatFromSequence on a new axis", text, x=BLOCK)
    for sizes in (3, [1, 3]):
        text = "s = SplitToSequence<axis=-1>(x, sizes) y = SequenceAt(s, at)"
        yield graph(f"SplitToSequence {sizes}", text, x=BLOCK, sizes=sizes, at=1)
    body = "body = m (float[2, 3] p, float[3] q) => (float[2, 3] r) { r = Mul(p, q) }"
    text = f"s = SequenceConstruct(a, b) t = SequenceMap(s, k) <{body}> {joined}"
    yield graph("SequenceMap", text, a=(2, 3), b=(2, 3), k=(3,))
    yield graph("Optional", "o = Optional(x) y_has = OptionalHasElement(o) y = OptionalGetElement(o)", x=(3,))
    yield graph("OptionalHasElement of nothing", 'y = OptionalHasElement("")')


def text():
    words = array(["a b", "", "The  cat sat", "the"], object)
    yield case("StringConcat", words, array([["x"], ["é"]], object))
    yield case("StringSplit", words, outputs=2, dynamic=True)
    yield case("StringSplit", words, outputs=2, dynamic=True, delimiter=" ", maxsplit=1)
    yield case("RegexFullMatch", words, check="inference", pattern="t.*")
    yield case(
        "StringNormalizer", words, check="inference", dynamic=True, stopwords=["the"], is_case_sensitive=1, locale="C"
    )
    pool = {"pool_int64s": [2, 3, 2, 3, 3, 1], "ngram_counts": [0, 2], "ngram_indexes": [3, 0, 1, 2]}
    grams = {"min_gram_length": 1, "max_gram_length": 2, "max_skip_count": 1, "weights": [0.5, 1.0, 2.0, 3.0]}
    for mode in ("TF", "IDF", "TFIDF"):
        yield case("TfIdfVectorizer", integers(1, 4, 2, 7), mode=mode, **pool, **grams)


def image():
    """ONNX Runtime has no ImageDecoder, and onnx.reference needs Pillow. The answer is the picture that was encoded."""
    pixels = integers(0, 256, 2, 3, 3, dtype="uint8")
    stream = np.frombuffer(b"P6 3 2 255\n" + pixels.tobytes(), np.uint8)
    model, inputs = model_of([parser.parse_node("y = ImageDecoder(x)")], {"x": stream}, ["y"], OPSET)
    files = {"model.onnx": model.SerializeToString()}
    yield Golden("ImageDecoder", f"NumPy {np.__version__}", files, inputs, {"y": pixels}, "inference", dynamic=True)


def older_opsets():
    yield from (case("Reshape", BLOCK, [0, -1], opset=13), case("Shape", BLOCK, opset=13))
    yield from (
        case("DepthToSpace", (1, 8, 2, 3), opset=9, blocksize=2),
        case("Pad", (2, 3), [0, 1, 2, 0], 3.0, opset=13),
    )


def cases():
    for group in (shapes, pieces, indexing, sources, control, sequences, text, image, older_opsets):
        yield from group()
