"""The MXNet cases of tests/peers, and the operators that those leave out."""

import json
from dataclasses import replace

import mxnet as mx
from arrays import array, reals
from mxnet_cases import BLOCK, IMAGE, case, operator_cases
from mxnet_oracle import from_symbol, golden


def further():
    yield from (case("LeakyReLU", BLOCK, act_type=kind, slope=0.4) for kind in ("leaky", "elu"))
    yield case("FullyConnected", (2, 4), num_hidden=3, no_bias=True)
    window = {"kernel": (2, 2), "num_filter": 2, "no_bias": True, "stride": (2, 2), "num_deformable_group": 2}
    yield case("_contrib_DeformableConvolution", IMAGE, (2, 16, 3, 3), **window)
    yield case("_contrib_ModulatedDeformableConvolution", IMAGE, (2, 16, 3, 3), (2, 8, 3, 3), **window)
    yield from (case("cast_storage", BLOCK, stype="default"), case("_contrib_gradientmultiplier", BLOCK, scalar=2))
    yield case("_identity_with_attr_like_rhs", BLOCK, BLOCK)
    yield case("_arange", start=1, stop=7, step=2, dtype="int32")


def without_kernels():
    signed, low, high = array([[-90, 3, 127]], "int8"), array([-2]), array([2])
    yield case("_contrib_quantize", BLOCK, low, high, out_type="int8")
    yield case("_contrib_quantize_v2", BLOCK, out_type="auto", min_calib_range=0, max_calib_range=2)
    yield case("_contrib_dequantize", signed, low, high)
    yield case("_contrib_requantize", signed.astype("int32"), low, high)
    anchors, labels = [[[0, 0, 0.5, 0.5], [0.2, 0.3, 0.9, 1]]], [[[1, 0.1, 0.1, 0.5, 0.6]]]
    yield case("_contrib_MultiBoxTarget", anchors, labels, (1, 3, 2))
    limits = {"rpn_pre_nms_top_n": 8, "rpn_post_nms_top_n": 5, "scales": (2,), "ratios": (1, 2)}
    yield case("_contrib_Proposal", (1, 4, 3, 3), (1, 8, 3, 3), [[48, 48, 1]], low=0, high=1, **limits)


def fused():
    """What MXNet's own MKL-DNN pass makes of a convolution or a dense layer with an activation."""
    x = mx.sym.var("x")
    layers = {
        "_sg_mkldnn_conv": (mx.sym.Convolution(x, kernel=(3, 2), num_filter=3, name="f"), IMAGE, (3, 4, 3, 2)),
        "_sg_mkldnn_fully_connected": (mx.sym.FullyConnected(x, num_hidden=3, name="f"), (2, 5), (3, 5)),
    }
    for name, (layer, shape, weights) in layers.items():
        symbol = mx.sym.Activation(layer, act_type="relu", name="act").get_backend_symbol("MKLDNN")
        if json.loads(symbol.tojson())["nodes"][-1]["op"] != name:
            raise RuntimeError(f"this build of MXNet does not make {name}")
        yield from_symbol(name, symbol, {"x": reals(*shape)}, {"f_weight": reals(*weights), "f_bias": reals(3)})


def respelled():
    """Names that MXNet reads and its Python functions do not write."""
    for op, attributes in (("identity", {}), ("stop_gradient", {}), ("_np_reshape", {"newshape": "(4, -1)"})):
        nodes = [
            {"op": "null", "name": "x", "inputs": []},
            {"op": op, "name": "y", "attrs": attributes, "inputs": [[0, 0, 0]]},
        ]
        version = {"mxnet_version": ["int", 10900]}
        text = json.dumps({"nodes": nodes, "arg_nodes": [0], "heads": [[1, 0, 0]], "attrs": version})
        made = from_symbol(op, mx.sym.load_json(text), {"x": reals(*BLOCK)})
        yield replace(made, files={"model-symbol.json": text.encode()})


def cases():
    yield from map(golden, [*operator_cases(), *further()])
    yield from (golden(each, check="inference") for each in without_kernels())
    yield golden(case("Dropout", BLOCK, mode="always", p=0.3), check="shapes")
    randomized = mx.sym.LeakyReLU(mx.sym.var("x"), act_type="rrelu", lower_bound=0.2, upper_bound=0.5, name="y")
    yield from_symbol("LeakyReLU act_type=rrelu", randomized[0], {"x": reals(*BLOCK)})
    yield from fused()
    yield from respelled()
