"""Converts small Keras models with seeded weights to TFLite, for tflite_compare.py. Needs TensorFlow.

usage: tflite_models.py FOLDER [REGEX]
"""

import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers

FORMS = ("float", "float16", "dynamic", "int8")


def transformer() -> Any:
    tokens = keras.Input((12,), dtype="int32", batch_size=2)
    x = layers.Embedding(50, 48)(tokens)
    for _ in range(2):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(4, 12)(x, x, use_causal_mask=True))
        x = layers.LayerNormalization()(x + layers.Dense(48)(layers.Dense(96, activation="gelu")(x)))
    return keras.Model(tokens, layers.Dense(50, activation="softmax")(x))


def segmenter() -> Any:
    image = keras.Input((32, 32, 3))
    fine = layers.PReLU(shared_axes=[1, 2])(layers.Conv2D(16, 3, padding="same")(image))
    coarse = layers.LeakyReLU()(layers.Conv2D(24, 3, padding="same", dilation_rate=2)(layers.MaxPool2D()(fine)))
    raised = [layers.Conv2DTranspose(8, 3, 2, "same")(coarse), layers.UpSampling2D(interpolation="bilinear")(coarse)]
    return keras.Model(image, layers.Conv2D(2, 1, activation="sigmoid")(layers.Concatenate()([fine, *raised])))


def listener() -> Any:
    sound = keras.Input((640,), batch_size=1)
    frames = layers.Lambda(lambda x: tf.math.log(tf.abs(tf.signal.stft(x, 64, 32)) + 0.1), output_shape=(19, 33))(sound)
    x = layers.LSTM(20, return_sequences=True)(layers.Conv1D(16, 3, activation="relu")(frames))
    return keras.Model(sound, layers.Dense(5)(layers.GRU(12)(x)))


def application(name: str, size: int, **options: Any) -> Any:
    return getattr(keras.applications, name)(weights=None, input_shape=(size, size, 3), classes=10, **options)


MODELS: dict[str, tuple[Callable[[], Any], tuple[str, ...]]] = {
    "transformer": (transformer, FORMS),
    "segmenter": (segmenter, FORMS),
    "mobilenet_v2": (partial(application, "MobileNetV2", 64, alpha=0.35), (*FORMS, "int16")),
    "mobilenet_v3": (partial(application, "MobileNetV3Small", 64, include_preprocessing=False), FORMS),
    "listener": (listener, ("float", "dynamic")),
}


def samples(model: Any, random: np.random.Generator, batch: int = 1) -> Iterator[list[Any]]:
    shape = [size or batch for size in model.inputs[0].shape]
    for _ in range(4):
        values = random.integers(0, 50, shape) if model.inputs[0].dtype == "int32" else random.normal(0, 1, shape)
        yield [values.astype(model.inputs[0].dtype)]


def seed_weights(model: Any, random: np.random.Generator) -> None:
    """Fresh normalizations let the signal die out, so they take their statistics from a batch."""
    for weight in model.trainable_weights:
        if len(weight.shape) == 1 or weight.name == "alpha":
            weight.assign(weight.numpy() + random.normal(0, 0.1, weight.shape))
    for layer in model.layers:
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = 0.0
    model(next(samples(model, random, 8))[0], training=True)


def convert(saved: Path, form: str, data: Callable[[], Iterator[list[Any]]]) -> bytes:
    converter = tf.lite.TFLiteConverter.from_saved_model(str(saved))
    if form != "float":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if form == "float16":
        converter.target_spec.supported_types = [tf.float16]
    if form in ("int8", "int16"):
        converter.representative_dataset = data
    if form == "int16":
        converter.target_spec.supported_ops = [
            tf.lite.OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8
        ]
    return bytes(converter.convert())


def with_state_and_signatures(saved: Path) -> bytes:
    """Two signatures, one with a variable and one with a branch and a loop."""
    module = tf.Module()
    module.total = tf.Variable([[1.0, 2.0, 3.0]])

    def accumulate(x: Any) -> dict[str, Any]:
        before = module.total * 2
        module.total.assign_add(x)
        return {"before": before, "after": module.total + 1}

    def decide(x: Any) -> dict[str, Any]:
        chosen = tf.cond(tf.reduce_sum(x) > 0, lambda: tf.sin(x), lambda: x * 3)
        return {"y": tf.while_loop(lambda turn, _: turn < 3, lambda turn, y: (turn + 1, y * x + 1), (0, chosen))[1]}

    spec = tf.TensorSpec([1, 3])
    signatures = {step.__name__: tf.function(step).get_concrete_function(spec) for step in (accumulate, decide)}
    tf.saved_model.save(module, str(saved), signatures)
    return bytes(tf.lite.TFLiteConverter.from_saved_model(str(saved)).convert())


def main(folder: Path, only: str = "") -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if re.search(only, "signatures") and not (folder / "signatures.tflite").exists():
        (folder / "signatures.tflite").write_bytes(with_state_and_signatures(folder / "signatures"))
    for name, (build, forms) in MODELS.items():
        missing = [form for form in forms if not (folder / f"{name}-{form}.tflite").exists()]
        if not missing or not re.search(only, name):
            continue
        keras.utils.set_random_seed(8)
        model, random = build(), np.random.default_rng(8)
        seed_weights(model, random)
        # A recurrent layer converts only with a fixed batch.
        fixed = [tf.TensorSpec(model.input_shape)] if name == "listener" else None
        model.export(str(folder / name), verbose=False, input_signature=fixed)
        for form in missing:
            (folder / f"{name}-{form}.tflite").write_bytes(
                convert(folder / name, form, partial(samples, model, random))
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
