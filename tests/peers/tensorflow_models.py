"""Keras models with seeded weights, frozen for tensorflow_compare.py."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import applications, layers
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

Arrays = dict[str, np.ndarray]


@dataclass
class KerasCase:
    build: Callable[[], Any]
    shape: tuple[int, ...]
    dtype: str = "float32"
    #: Gives TensorFlow 1 loops, which are inferred and exported but not run.
    lowered: bool = False


def application(name: str, **settings: Any) -> KerasCase:
    build = partial(getattr(applications, name), weights=None, input_shape=(64, 48, 3), classes=10, **settings)
    return KerasCase(build, (2, 64, 48, 3))


def transformer() -> Any:
    tokens = keras.Input((None,), dtype="int32")
    positions = layers.Lambda(lambda t: tf.range(tf.shape(t)[1])[None], output_shape=(None,))(tokens)
    x = layers.Embedding(50, 32)(tokens) + layers.Embedding(64, 32)(positions)
    for causal in (False, True):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(4, 8)(x, x, use_causal_mask=causal))
        x = layers.LayerNormalization()(x + layers.Dense(32)(layers.Dense(64, activation="gelu")(x)))
    return keras.Model(tokens, layers.Dense(3, activation="softmax")(x[:, 0]))


def segmenter() -> Any:
    image = keras.Input((None, None, 3))
    skip = layers.Conv2D(8, 3, padding="same", dilation_rate=2, activation="relu")(image)
    x = layers.GroupNormalization(2)(layers.SeparableConv2D(8, 3, 2, "same", depth_multiplier=2)(skip))
    wide = [layers.Conv2DTranspose(4, 3, 2, "same")(x), layers.UpSampling2D(interpolation="bilinear")(x), skip]
    return keras.Model(image, layers.Conv2D(2, 1)(layers.Cropping2D(1)(layers.Concatenate()(wide))))


def listener() -> Any:
    frames = keras.Input((12, 6))
    x = layers.Conv1D(8, 3, padding="causal", dilation_rate=2)(frames)
    return keras.Model(frames, layers.GRU(5)(layers.Bidirectional(layers.LSTM(7, return_sequences=True))(x)))


KERAS_CASES = {
    "MobileNetV2": application("MobileNetV2", alpha=0.35),
    "MobileNetV3Small": application("MobileNetV3Small"),
    "EfficientNetB0": application("EfficientNetB0"),
    "transformer": KerasCase(transformer, (2, 11), "int32"),
    "segmenter": KerasCase(segmenter, (2, 12, 20, 3)),
    "recurrent": KerasCase(listener, (3, 12, 6)),
    "recurrent, lowered": KerasCase(listener, (3, 12, 6), lowered=True),
}


def seed_weights(model: Any, sample: np.ndarray) -> None:
    """No weight keeps a constant default, and batch statistics are the sample's, so that activations do not fade."""
    rng = np.random.default_rng(0)
    for weight in model.trainable_weights:
        if len(weight.shape) == 1:
            weight.assign(weight + rng.uniform(-0.2, 0.2, weight.shape).astype(np.float32))
    normalizations = [layer for layer in model.layers if isinstance(layer, layers.BatchNormalization)]
    for layer in normalizations:
        layer.momentum = 0.0
    if normalizations:
        model(sample, training=True)


def frozen(case: KerasCase) -> tuple[Any, Arrays]:
    keras.utils.set_random_seed(0)
    model = case.build()
    samples = np.random.default_rng(1).uniform(0, 50, (16, *case.shape[1:])).astype(case.dtype)
    samples = samples if samples.ndim != 3 else samples / 25 - 1
    seed_weights(model, samples)
    signature = tf.TensorSpec(model.input.shape, case.dtype, "x")
    function = tf.function(lambda x: model(x, training=False)).get_concrete_function(signature)
    constant = convert_variables_to_constants_v2(function, lower_control_flow=case.lowered)
    return constant.graph.as_graph_def(add_shapes=True), {"x": samples[: case.shape[0]]}
