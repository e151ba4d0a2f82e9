"""A scikit-learn model in a skops file, also one that version 0.1.1 stored.

scikit-learn 1.10 added splits on categories to its trees, and cannot load a tree from before.
Such a tree gets the new fields here, with the values that mean "no categories".
"""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import skops.io
from sklearn.ensemble._forest import BaseForest
from sklearn.tree._tree import NODE_DTYPE

from wsn_gym.jit.rows import Array

# What our models hold beyond the types that skops trusts by itself.
_TRUSTED_TYPES = [
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.tree._tree.Tree",
    "sklearn.utils._bunch.Bunch",
]
_SCHEMA, _LEAF = "schema.json", -1
_NEW_ATTRIBUTES = (
    "categorical_features",
    "is_categorical_",
    "_categorical_counts",
    "_categorical_encoder",
    "_preprocessor",
)


def save_estimator(estimator: Any, path: Path) -> None:
    skops.io.dump(estimator, path, compression=zipfile.ZIP_DEFLATED)


def load_estimator(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    schema = json.loads(files[_SCHEMA], object_hook=lambda part: _renewed(part, files))
    files[_SCHEMA] = json.dumps(schema).encode()
    with zipfile.ZipFile(renewed := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    estimator = skops.io.loads(renewed.getvalue(), _TRUSTED_TYPES)
    for model in estimator, *getattr(estimator, "estimators_", ()):  # a vote holds a forest
        for part in (model, *model.estimators_) if isinstance(model, BaseForest) else ():
            vars(part).update(dict.fromkeys(_NEW_ATTRIBUTES) | vars(part))
    return estimator


def _renewed(part: dict[str, Any], files: dict[str, bytes]) -> dict[str, Any]:
    """A part of the schema. If it is an old tree, its arrays in `files` change too."""
    arguments = (
        part["__reduce__"]["args"]["content"] if part.get("__loader__") == "TreeNode" else []
    )
    if len(arguments) == 3:
        nodes_file = part["content"]["content"]["nodes"]["file"]
        files[nodes_file] = _as_bytes(_with_kinds(np.load(io.BytesIO(files[nodes_file]))))
        files[name := f"categories-{nodes_file}"] = _as_bytes(
            np.full(int(arguments[0]["content"]), -1)
        )
        arguments.append(arguments[1] | {"file": name, "__id__": name})
    return part


def _with_kinds(old: Array) -> Array:
    nodes = np.zeros(len(old), NODE_DTYPE)
    for name in old.dtype.names or ():
        nodes[name] = old[name]
    nodes["split_kind"] = np.where(old["left_child"] == _LEAF, _LEAF, 0)
    return nodes


def _as_bytes(values: Array) -> bytes:
    np.save(file := io.BytesIO(), values)
    return file.getvalue()
