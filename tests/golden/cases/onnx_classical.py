"""ai.onnx.ml, with models that scikit-learn trains on seeded data and skl2onnx converts."""

import numpy as np
from arrays import array, integers, reals
from onnx import helper, numpy_helper
from onnx_oracle import case, from_model, model_of
from skl2onnx import to_onnx
from sklearn import ensemble, linear_model, svm

ML = "ai.onnx.ml."


def trained(name, estimator, classes):
    samples = reals(60, 4)
    score = samples[:, 0] - samples[:, 1] * samples[:, 2]
    targets = np.digitize(score, np.quantile(score, np.arange(1, classes) / classes)) if classes else score
    estimator.fit(samples, targets)
    options = {"zipmap": False} if classes and not isinstance(estimator, svm.LinearSVC) else None
    model = to_onnx(estimator, samples[:1], options=options, target_opset={"": 18, "ai.onnx.ml": 3})
    model.graph.name = "g"
    return from_model(f"{name}, {classes or 'no'} classes", model, {"X": reals(9, 4)})


def with_version(name, op, inputs, version, outputs=1, **attributes):
    node = helper.make_node(op, ["x"], [f"y{index}" for index in range(outputs)], domain="ai.onnx.ml", **attributes)
    model, fed = model_of([node], {"x": inputs}, node.output, 18)
    model.opset_import[1].version = version
    return from_model(name, model, fed)


def cases():
    small = {"n_estimators": 3, "max_depth": 3, "random_state": 0}
    for classes in (2, 3):
        yield trained("random forest", ensemble.RandomForestClassifier(**small), classes)
        yield trained("boosted trees", ensemble.GradientBoostingClassifier(**small), classes)
        yield trained("logistic regression", linear_model.LogisticRegression(), classes)
        yield trained("linear SVC", svm.LinearSVC(), classes)
        yield trained("SVC", svm.SVC(kernel="poly", decision_function_shape="ovo"), classes)
        yield trained("SVC with probabilities", svm.SVC(probability=True, random_state=0), classes)
    yield trained("boosted trees", ensemble.GradientBoostingRegressor(**small), 0)
    yield trained("ridge", linear_model.Ridge(), 0)
    yield trained("SVR", svm.SVR(kernel="sigmoid"), 0)

    missing = array([[0.5, np.nan], [np.nan, 1], [1, 2], [3, -1]])
    stumps = {
        "nodes_treeids": [0, 0, 0, 1, 1, 1],
        "nodes_nodeids": [0, 1, 2] * 2,
        "nodes_featureids": [0, 0, 0, 1, 0, 0],
        "nodes_values": [1.0, 0, 0, 1.0, 0, 0],
        "nodes_truenodeids": [1, 0, 0] * 2,
        "nodes_falsenodeids": [2, 0, 0] * 2,
        "nodes_missing_value_tracks_true": [1, 0, 0, 0, 0, 0],
        "target_treeids": [0, 0, 1, 1],
        "target_nodeids": [1, 2, 1, 2],
        "target_ids": [0, 1, 0, 0],
        "target_weights": [0.1, 0.2, 0.3, 0.4],
        "n_targets": 2,
    }
    settings = zip(
        ("LT", "GTE", "GT", "EQ"),
        ("SUM", "MIN", "MAX", "AVERAGE"),
        ("LOGISTIC", "NONE", "SOFTMAX", "SOFTMAX_ZERO"),
        strict=True,
    )
    for mode, how, transform in settings:
        modes = [f"BRANCH_{mode}", "LEAF", "LEAF", "BRANCH_NEQ", "LEAF", "LEAF"]
        yield with_version(
            f"trees {mode} {how}",
            "TreeEnsembleRegressor",
            missing,
            3,
            nodes_modes=modes,
            aggregate_function=how,
            post_transform=transform,
            **stumps,
        )
    tensor = numpy_helper.from_array
    yield with_version(
        "TreeEnsemble with a set",
        "TreeEnsemble",
        missing,
        5,
        n_targets=1,
        tree_roots=[0],
        nodes_featureids=[0],
        nodes_modes=tensor(array([6], "uint8")),
        nodes_splits=tensor(array([0])),
        nodes_truenodeids=[0],
        nodes_trueleafs=[1],
        nodes_falsenodeids=[1],
        nodes_falseleafs=[1],
        leaf_targetids=[0, 0],
        leaf_weights=tensor(array([5, 7])),
        membership_values=tensor(array([9, 0.5, 3, np.nan])),
    )

    words = np.array([["b", "a"], ["c", "b"]], object)
    yield case(ML + "Scaler", (3, 2), offset=[1.0, 2.0], scale=[0.5, 3.0])
    yield case(ML + "Imputer", missing, imputed_value_floats=[7.0, 8.0], replaced_value_float=np.nan)
    yield case(ML + "Binarizer", (3, 2), threshold=0.5)
    for norm in ("MAX", "L1", "L2"):
        yield case(ML + "Normalizer", (3, 4), norm=norm)
    yield case(ML + "ArrayFeatureExtractor", (3, 4), [2, 0])
    yield case(ML + "FeatureVectorizer", (3, 2), (3, 3), inputdimensions=[3, 2])
    yield case(ML + "OneHotEncoder", words, cats_strings=["a", "b"])
    yield case(ML + "OneHotEncoder", integers(0, 4, 5), cats_int64s=[3, 1, 0])
    yield case(ML + "CategoryMapper", words, cats_strings=["a", "b"], cats_int64s=[4, 5])
    yield with_version(
        "LabelEncoder to strings", "LabelEncoder", integers(0, 4, 6), 2, keys_int64s=[1, 2], values_strings=["a", "b"]
    )
    yield with_version(
        "LabelEncoder of floats",
        "LabelEncoder",
        missing,
        4,
        keys_floats=[1.0, np.nan],
        values_floats=[4.0, 5.0],
        default_float=9.0,
    )
