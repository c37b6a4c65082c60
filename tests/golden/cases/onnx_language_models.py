"""What ONNX Runtime's quantizers, optimizer and model builder write, and the standard's newest operators."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from arrays import array, integers, positive, reals
from onnx_oracle import case, const, from_model, graph

MS = "com.microsoft."


def packed(*shape):
    return const(integers(0, 256, *shape, dtype="uint8"))


def scales(*shape):
    return const(positive(*shape) / 16)


def quantized():
    rows = array([[3, 0], [-1, 2]], "int64")
    yield case(MS + "GatherBlockQuantized", packed(4, 16), rows, scales(4, 2), block_size=16)
    yield case(MS + "GatherBlockQuantized", packed(4, 48), rows, scales(4, 3), packed(4, 3), block_size=16, bits=8)
    yield case(MS + "GatherBlockQuantized", packed(4, 24), rows, scales(4, 3), packed(4, 2), block_size=16)
    for kind in (0, 1):
        yield case(MS + "MatMulBnb4", (2, 3, 24), packed(48), scales(6), K=24, N=4, block_size=16, quant_type=kind)
    byte = const(3, "uint8")
    weights = const(integers(-60, 60, 8, 24, dtype="int8"))
    yield case(
        MS + "QAttention",
        integers(0, 256, 2, 3, 8, dtype="uint8"),
        weights,
        const(reals(24)),
        0.01,
        0.01,
        array([3, 2], "int32"),
        byte,
        const(1, "int8"),
        num_heads=2,
    )
    ids = integers(0, 2, 2, 3, dtype="int32")
    tables = [packed(5, 8), packed(4, 8), packed(2, 8), packed(8), packed(8)]
    yield case(
        MS + "QEmbedLayerNormalization", ids, ids, *tables, np.ones_like(ids), *[0.02] * 5, *[byte] * 5, outputs=2
    )
    for directions, direction in ((1, "forward"), (2, "bidirectional")):
        lstm = [const(integers(-60, 60, directions, size, 16, dtype="int8")) for size in (3, 4)]
        ranges = [const(positive(directions) / 100), const([0] * directions, "int8")] * 2
        yield case(
            MS + "DynamicQuantizeLSTM",
            (3, 2, 3),
            *lstm,
            *[None] * 5,
            *ranges,
            outputs=3,
            hidden_size=4,
            direction=direction,
        )


def experts():
    for name in ("relu", "gelu", "silu"):
        yield case(
            MS + "MoE",
            (3, 4),
            (3, 4),
            const(reals(4, 6, 4)),
            const(reals(4, 6)),
            const(reals(4, 4, 6)),
            k=2,
            activation_type=name,
            normalize_routing_weights=int(name == "relu"),
        )
    gated = {"k": 2, "activation_type": "swiglu", "swiglu_fusion": 1, "normalize_routing_weights": 1}
    yield case(
        MS + "MoE",
        (1, 3, 4),
        (3, 4),
        const(reals(4, 6, 4)),
        None,
        const(reals(4, 4, 3)),
        activation_alpha=1.7,
        activation_beta=1.0,
        swiglu_limit=1.5,
        **gated,
    )
    yield case(
        MS + "QMoE", (3, 32), (3, 3), packed(3, 32, 16), scales(3, 32), None, packed(3, 32, 8), scales(3, 32), **gated
    )
    yield case(
        MS + "QMoE",
        (3, 32),
        (3, 3),
        packed(3, 32, 16),
        scales(3, 32, 2),
        None,
        packed(3, 32, 8),
        scales(3, 32, 1),
        block_size=16,
        **gated,
    )


def decoders():
    prompt = [(1, 3, 16), (1, 3, 8), (1, 3, 8), None, None, array([2], "int32"), const(3, "int32"), *[None] * 4]
    yield case(MS + "GroupQueryAttention", *prompt, (2,), outputs=3, num_heads=2, kv_num_heads=1)
    yield case(MS + "GroupQueryAttention", *prompt[:7], outputs=3, num_heads=2, kv_num_heads=1, smooth_softmax=1)
    yield case(
        MS + "CausalConvWithState", (2, 3, 4), const(reals(3, 1, 3)), None, (2, 3, 2), outputs=2, activation="silu"
    )
    rates = [-positive(1, 3, 4), positive(1, 3, 4) / 4]
    yield case(
        MS + "LinearAttention",
        (1, 3, 6),
        (1, 3, 6),
        (1, 3, 8),
        (1, 4, 3, 2),
        *rates,
        outputs=2,
        q_num_heads=2,
        kv_num_heads=4,
    )
    yield case(MS + "LinearAttentionGate", (2, 3, 4), const(reals(4)), const(reals(4)), (2, 3, 4), outputs=2)
    yield case(MS + "GatedRMSNorm", (2, 3, 8), const(reals(4)), (2, 3, 8))
    yield case(MS + "GatedAdd", (2, 4), (2, 4), (2, 1))
    for layout in (0, 1):
        angles = [const(reals(9, 8)), const(reals(9, 8))]
        yield case(
            MS + "MRotaryEmbedding",
            (2, 3, 32),
            integers(0, 9, 3, 2, 3),
            *angles,
            mrope_section=[4, 3, 1],
            mrope_layout=layout,
            num_heads=2,
        )


def newest():
    options = {"opset": 29, "reference": True}
    yield case("Pack", integers(0, 8, 3, 5, dtype="uint8"), bits=3, axis=0, **options)
    yield case("Unpack", integers(0, 243, 2, 2, dtype="uint8"), 7, radix=3, group_size=5, **options)
    yield case("LogCumSumExp", (2, 3, 2), axis=1, **options)
    yield case("GroupedMatMul", (3, 4), (2, 4, 5), integers(0, 2, 3, 2), (2, 5), **options)
    sizes = {"q4_0": 18, "q4_1": 20, "q5_0": 22, "q5_1": 24, "q8_0": 34, "q8_1": 36, "iq4_nl": 18, "mxfp4": 17}
    for name, size in (sizes | {"q4_k": 144, "q5_k": 176, "q6_k": 210}).items():
        # Without this bit, no scale is huge or NaN.
        blocks = integers(0, 256, 2 * size, dtype="uint8")
        for at in (1, 3, 209) if name != "mxfp4" else (0,):
            blocks[at % size :: size] &= 0xBF if name != "mxfp4" else 0x7F
        yield case(
            "DequantizePacked", blocks, format=f"gguf:{name}", shape=[2, 32 if name in sizes else 256], **options
        )
    for code in (27, 28):
        yield graph(
            f"float6 type {code}", f"small = Cast<to={code}>(x)  y = Cast<to=1>(small)", 28, True, x=reals(16) * 5
        )


def retired():
    yield case("ImageScaler", (1, 2, 2, 2), opset=8, scale=0.5, bias=[1.0, 2.0])
    yield case("Scale", (3,), opset=8, scale=2.0)
    yield case("Crop", (1, 1, 5, 6), opset=8, border=[1, 2, 2, 0])
    yield case("Crop", (1, 1, 5, 6), opset=8, border=[1, 2, 0, 0], scale=[2, 3])
    yield case("ParametricSoftplus", (5,), opset=8, alpha=2.0, beta=0.5)
    yield case("DynamicSlice", (3, 4), [1], [3], [1], opset=8)


def blocked():
    """The file is what the optimizer saves. Its last layer's padded filters show the size of a block."""
    text = """a = Conv<pads=[1,1,1,1]>(x, w1)  b = Relu(a)  c = MaxPool<kernel_shape=[2,2]>(b)
              d = Conv<group=16, pads=[1,1,1,1]>(c, w2)  e = Conv(d, w3)  f = Add(e, c)
              g = Resize<mode="nearest", coordinate_transformation_mode="asymmetric", nearest_mode="floor">(f, , s)
              h = AveragePool<kernel_shape=[3,3]>(g)  i = Conv(h, w4, b4)  y = GlobalAveragePool(i)"""
    shapes = {"w1": (16, 3, 3, 3), "w2": (16, 1, 3, 3), "w3": (16, 16, 1, 1), "w4": (8, 16, 1, 1), "b4": (8,)}
    weights = {name: const(reals(*shape) / 4) for name, shape in shapes.items()}
    plain = graph("blocked channels", text, 17, x=(1, 3, 5, 5), s=[1.0, 1.0, 2.0, 2.0], **weights)
    with tempfile.TemporaryDirectory() as folder:
        options = onnxruntime.SessionOptions()
        options.optimized_model_filepath = str(Path(folder, "model.onnx"))
        options.log_severity_level = 4
        onnxruntime.InferenceSession(plain.files["model.onnx"], options, ["CPUExecutionProvider"])
        model = onnx.load(options.optimized_model_filepath)
    assert any(node.domain == "com.microsoft.nchwc" for node in model.graph.node)
    yield from_model(plain.name, model, plain.inputs)


def cases():
    for group in (quantized, experts, decoders, newest, retired, blocked):
        yield from group()
