"""Saves what users store, as a release writes it: `make.py PROGRAM FOLDER`. Needs TensorFlow.

Run it once for each release that changes a format, into a new folder. A folder is never made again, since it stands for
files that users have. Beside each model lie its inputs and the outputs that the release computed, and `layouts.json`
has the layouts that the release read back from it.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

RANDOM = np.random.default_rng(0)


def normal(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def weight(array):
    return {"dtype": str(array.dtype), "shape": list(array.shape), "data": array.ravel().tolist()}


def node(name, op, *inputs, **attrs):
    return {"name": name, "op": op, "inputs": list(inputs), "attrs": attrs}


def described(path, dialect, shape, weights, nodes, **more):
    model = {
        "graphstep": 1,
        "dialect": dialect,
        "inputs": {"image": {"dtype": "float32", "shape": shape}},
        "weights": {name: weight(array) for name, array in weights.items()},
        "nodes": nodes,
        "outputs": [nodes[-1]["name"]],
    }
    path.write_text(json.dumps(model | more))
    return path


def onnx_sources(folder):
    weights = {"w": normal(8, 4, 3, 3), "b": normal(8), "dense": normal(3, 96)}
    layers = [
        node("conv", "Conv", "image", "w", "b", pads=[1, 1, 1, 1]),
        node("act", "Relu", "conv"),
        node("pool", "MaxPool", "act", kernel_shape=[2, 2], strides=[2, 2]),
        node("flat", "Flatten", "pool"),
        node("scores", "Gemm", "flat", "dense", transB=1),
    ]
    plain = described(folder / "plain.graph.json", "onnx", ["batch", 4, 6, 8], weights, layers, version=17)

    def branch(op):
        return {"graph": {"captures": ["real"], "nodes": [node(op.lower(), op, "real")], "outputs": [op.lower()]}}

    nodes = [
        node("quantized", "QuantizeLinear", "image", "scale", "zero"),
        node("real", "DequantizeLinear", "quantized", "scale", "zero"),
        node("top", "ReduceMax", "real", keepdims=0),
        node("high", "Greater", "top", "scale"),
        node("chosen", "If", "high", then_branch=branch("Tanh"), else_branch=branch("Neg")),
    ]
    weights = {"scale": np.array(0.05, np.float32), "zero": np.array(3, np.int8)}
    return plain, described(folder / "branch.graph.json", "onnx", [1, 4, 6, 8], weights, nodes, version=17)


def symbol_source(folder, dialect):
    if dialect == "mxnet":
        nodes = [
            node("conv", "Convolution", "image", "w", "b", kernel=[3, 3], num_filter=8),
            node("act", "Activation", "conv", act_type="relu"),
            node("pool", "Pooling", "act", kernel=[2, 2], stride=[2, 2], pool_type="avg"),
        ]
    else:
        nodes = [
            node("conv", "conv2d", "image", "w", "b", kernel_size=[3, 3], channels=8),
            node("act", "relu", "conv"),
            node("pool", "avg_pool2d", "act", pool_size=[2, 2], strides=[2, 2]),
        ]
    weights = {"w": normal(8, 4, 3, 3), "b": normal(8)}
    return described(folder / f"{dialect}.graph.json", dialect, [1, 4, 6, 8], weights, nodes)


def tensorflow_sources(folder):
    filters, bias, dense = normal(3, 3, 4, 8), normal(8), normal(96, 3)

    @tf.function(input_signature=[tf.TensorSpec([1, 6, 8, 4], name="image")])
    def network(image):
        features = tf.nn.relu6(tf.nn.bias_add(tf.nn.conv2d(image, filters, 1, "SAME"), bias))
        pooled = tf.nn.max_pool2d(features + tf.sigmoid(features), 2, 2, "VALID")
        return tf.nn.softmax(tf.reshape(pooled, [1, 96]) @ dense / 40)

    function = network.get_concrete_function()
    paths = [folder / name for name in ("frozen.pb", "float.tflite", "int8.tflite")]
    paths[0].write_bytes(convert_variables_to_constants_v2(function).graph.as_graph_def().SerializeToString())
    converter = tf.lite.TFLiteConverter.from_concrete_functions([function], network)
    paths[1].write_bytes(converter.convert())
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([normal(1, 6, 8, 4)] for _ in range(8))
    converter.inference_input_type = converter.inference_output_type = tf.int8
    paths[2].write_bytes(converter.convert())
    return paths


def main():
    program, target = sys.argv[1], Path(sys.argv[2])
    target.mkdir()

    def call(*words):
        return json.loads(subprocess.run([program, *map(str, words), "--json"], check=True, stdout=-1).stdout)

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        plain, branching = onnx_sources(folder)
        mxnet, nnvm = symbol_source(folder, "mxnet"), symbol_source(folder, "nnvm")
        frozen, floats, quantized = tensorflow_sources(folder)
        last, first = ["--to=NHWC", "--input-layout=image=NHWC"], ["--to=NCHW", "--input-layout=image=NCHW"]
        exports = {
            "onnx-nhwc.graph.json": [plain, *last],
            "onnx-blocked.graph.json": [plain, "--to=NCHW4c"],
            "onnx-branch.graph.json": [branching],
            "tensorflow-nchw.graph.json": [frozen, *first],
            "tflite-float.graph.json": [floats],
            "tflite-int8.graph.json": [quantized],
            "mxnet-nhwc.graph.json": [mxnet, *last],
            "nnvm-nhwc.graph.json": [nnvm, *last],
            "onnx-nhwc.onnx": [plain, *last],
            "onnx-blocked.onnx": [plain, "--to=NCHW4c"],
            "tensorflow-nchw.pb": [frozen, *first],
            "tflite-int8.tflite": [quantized, "--input-layout=image=NCHW"],
            "mxnet-nhwc-symbol.json": [mxnet, *last],
            "nnvm-nhwc.json": [nnvm, *last],
        }
        layouts = {}
        for name, words in exports.items():
            model = target / name
            call("layout", *words, "-o", model)
            layouts[name] = {key: layout for key, layout in call("layout", model)["layouts"].items() if layout}
            inputs = {}
            for port in call("info", model)["inputs"]:
                shape = [size if isinstance(size, int) else 2 for size in port["shape"]]
                inputs[port["name"]] = (normal(*shape) * (1 if port["dtype"] == "float32" else 30)).astype(
                    port["dtype"]
                )
            np.savez(folder / "in.npz", **inputs)
            call("run", model, "--inputs", folder / "in.npz", "-o", folder / "out.npz")
            np.savez(target / f"{name}.npz", **inputs, **np.load(folder / "out.npz"))
        (target / "layouts.json").write_text(json.dumps(layouts, indent=1) + "\n")


if __name__ == "__main__":
    main()
