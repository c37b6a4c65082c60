"""Attention and rotary embeddings, in ONNX and in ONNX Runtime's own domain."""

from arrays import array, booleans, integers, reals
from onnx_oracle import case, graph

Q, KV, PAST = (2, 2, 3, 4), (2, 2, 5, 4), (2, 2, 2, 4)
TOKENS = (2, 3, 8)


def standard():
    mask = booleans(3, 5)
    mask[:, 0] = True
    yield from (case("Attention", Q, KV, KV), case("Attention", Q, KV, KV, mask, scale=0.3))
    yield case("Attention", Q, KV, (2, 2, 5, 3), (2, 1, 3, 5), softcap=1.5)
    yield case("Attention", Q, Q, Q, is_causal=1)
    yield case("Attention", (1, 3, 16), (1, 5, 8), (1, 5, 6), q_num_heads=4, kv_num_heads=2)
    yield case("Attention", Q, Q, Q, None, PAST, PAST, outputs=3, is_causal=1)
    for mode in range(4):
        yield case("Attention", Q, Q, Q, (3, 5), PAST, PAST, outputs=4, qk_matmul_output_mode=mode)
    yield case("Attention", Q, KV, KV, None, None, None, array([5, 2], "int64"), opset=24)
    flex = {"opset": 26, "reference": True}  # ONNX Runtime does not know the preview domain.
    yield case("ai.onnx.preview.FlexAttention", (1, 4, 3, 4), (1, 2, 5, 4), (1, 2, 5, 3), scale=0.3, **flex)
    change = "score_mod = m (float[2, 2, 3, 5] s) => (float[2, 2, 3, 5] t) { t = Tanh(s) }"
    text = f"y = ai.onnx.preview.FlexAttention<{change}>(q, k, v)"
    yield graph("FlexAttention with score_mod", text, q=Q, k=KV, v=KV, **flex)
    for rule in ("linear", "gated", "delta", "gated_delta"):
        decay = reals(*TOKENS, low=-1, high=0) if "gated" in rule else None
        beta = reals(2, 3, 1, low=0, high=1) if "delta" in rule else None
        inputs = (TOKENS, reals(*TOKENS, low=-0.5, high=0.5), (2, 3, 6), (2, 2, 4, 3), decay, beta)
        yield case("LinearAttention", *inputs, outputs=2, opset=27, update_rule=rule, q_num_heads=2, kv_num_heads=2)


def rotary():
    positions = integers(0, 6, 2, 3)
    yield case("RotaryEmbedding", Q, (6, 2), (6, 2), positions)
    yield case("RotaryEmbedding", Q, (2, 3, 2), (2, 3, 2), interleaved=1)
    yield case("RotaryEmbedding", TOKENS, (6, 1), (6, 1), positions, num_heads=2, rotary_embedding_dim=2)
    yield case("com.microsoft.RotaryEmbedding", TOKENS, positions, (6, 2), (6, 2))
    yield case("com.microsoft.RotaryEmbedding", Q, array([2], "int64"), (6, 2), (6, 2), interleaved=1)


def fused():
    op, weights, lengths = "com.microsoft.Attention", reals(8, 24, low=-0.5, high=0.5), array([3, 2], "int32")
    padding = array([[1, 1, 0], [1, 0, 1]], "int32")
    yield from (case(op, TOKENS, weights, (24,), mask, num_heads=2) for mask in (None, lengths, padding))
    yield case(op, TOKENS, weights, (24,), None, (2, *PAST), outputs=2, num_heads=2, unidirectional=1)
    yield case(
        op, TOKENS, weights, (24,), None, None, (2, 2, 3, 3), num_heads=2, scale=0.3, qkv_hidden_sizes=[6, 6, 12]
    )
    op = "com.microsoft.MultiHeadAttention"
    yield case(op, TOKENS, (2, 5, 8), (2, 5, 6), (22,), num_heads=2)
    yield case(op, TOKENS, TOKENS, TOKENS, None, padding, (1, 2, 3, 3), num_heads=2, scale=0.3)
    yield case(op, TOKENS, TOKENS, TOKENS, None, None, None, PAST, PAST, outputs=3, num_heads=2, unidirectional=1)
    yield case(op, TOKENS, KV, KV, num_heads=2)

    def grouped(*inputs, length, caches=(), **attributes):
        sizes = (array([length - 1], "int32"), array(length, "int32"))
        heads = {"num_heads": 2, "kv_num_heads": 1}
        return case(
            "com.microsoft.GroupQueryAttention",
            *inputs,
            *sizes,
            *caches,
            outputs=3,
            dynamic=True,
            **heads,
            **attributes,
        )

    prompt, step = ((1, 3, 16), (1, 3, 8), (1, 3, 8), None, None), ((1, 1, 16), (1, 1, 8), (1, 1, 8))
    yield from (grouped(*prompt, length=3), grouped(*prompt, length=3, softcap=1.5, scale=0.3, local_window_size=2))
    yield grouped(*step, (1, 1, 2, 8), (1, 1, 2, 8), length=3)
    yield grouped((1, 3, 64), None, None, None, None, length=3, caches=((4, 8), (4, 8)), do_rotary=1)


def cases():
    for group in (standard, rotary, fused):
        yield from group()
