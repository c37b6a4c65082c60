"""The other ways in which TensorFlow saves a graph: SavedModels with variables, and text."""

import tempfile
from pathlib import Path

import numpy as np
from archive import Golden
from arrays import reals
from tensorflow_oracle import from_graph, tf

from tensorflow.core.protobuf import saved_model_pb2  # isort: skip  (TensorFlow is set up by then.)

ORACLE = f"TensorFlow {tf.__version__}"


def files_in(folder):
    """The model comes first. Debug information holds the paths of the machine that saved."""
    model = saved_model_pb2.SavedModel.FromString(Path(folder, "saved_model.pb").read_bytes())
    model.meta_graphs[0].graph_def.ClearField("debug_info")
    variables = {f"variables/{path.name}": path.read_bytes() for path in sorted(Path(folder, "variables").iterdir())}
    return {"saved_model.pb": model.SerializeToString(deterministic=True)} | variables


def saved(name, module, function, x):
    spec = tf.TensorSpec([None, *x.shape[1:]], name="features")
    served = tf.function(lambda features: {"scores": function(features)}).get_concrete_function(spec)
    with tempfile.TemporaryDirectory() as folder:
        tf.saved_model.save(module, folder, {"serving_default": served})
        return Golden(name, ORACLE, files_in(folder), {"features": x}, {"scores": served(x)["scores"].numpy()})


def with_variables():
    module = tf.Module()
    module.kernel, module.bias = tf.Variable(reals(3, 4)), tf.Variable(reals(4))
    layer = tf.function(lambda x: tf.nn.relu(x @ module.kernel + module.bias))
    yield saved("variables in a nested call", module, layer, reals(2, 3))
    looped = tf.Module()
    looped.factor = tf.Variable(reals(3))

    def loop(x):
        return tf.while_loop(lambda at, _: at < 3, lambda at, y: (at + 1, y * looped.factor), (tf.constant(0), x))[1]

    yield saved("a variable in a loop", looped, loop, reals(2, 3))


def from_a_session():
    x = reals(2, 3)
    with tf.Graph().as_default(), tf.compat.v1.Session() as session, tempfile.TemporaryDirectory() as folder:
        given = tf.compat.v1.placeholder(tf.float32, [None, 3])
        result = given * tf.compat.v1.Variable(reals(3), use_resource=False)
        session.run(tf.compat.v1.global_variables_initializer())
        tf.compat.v1.saved_model.simple_save(session, folder + "/model", {"x": given}, {"y": result})
        answers = {"y": session.run(result, {given: x})}
        return Golden("TensorFlow 1 variables", ORACLE, files_in(folder + "/model"), {"x": x}, answers)


def as_text():
    with tf.Graph().as_default() as graph:
        image = tf.compat.v1.placeholder(tf.float32, [None, 4, 4, 2], "x")
        features = tf.nn.conv2d(image, reals(3, 3, 2, 2), 2, "SAME")
        tf.maximum(tf.nn.leaky_relu(features, 0.25), -np.inf, name="y")
    case = from_graph("text GraphDef", graph.as_graph_def(), {"x": reals(1, 4, 4, 2)}, ["y"])
    case.files = {"model.pbtxt": str(graph.as_graph_def()).encode()}
    return case


def cases():
    yield from with_variables()
    yield from_a_session()
    yield as_text()
