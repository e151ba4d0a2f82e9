"""The one scoring module: any detector's predictions on labelled data, and their metrics."""

import time
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics

from wsn_gym.detectors.data import Data
from wsn_gym.detectors.interface import Detector, StoredDetector
from wsn_gym.detectors.labels import HOW_TO_NAME, attack_outputs, harmless, label_text
from wsn_gym.detectors.splits import rows_to_score
from wsn_gym.inputs.errors import InputError
from wsn_gym.jit.rows import Array

_CHUNK = 8192


@dataclass
class Scores:
    """`overall` has a row for the detector and one for each trivial answer."""

    part: str
    outputs: list[str]
    truth: Array
    predicted: Array
    overall: pd.DataFrame
    by_class: pd.DataFrame | None
    inference_us: float


def score(detector: Detector, data: Data, normal: str = "") -> Scores:
    """Rows that it was trained on never count. `normal` is the data's harmless label."""
    outputs = list(detector.outputs)
    forecast = outputs == ["energy_j"] or bool(getattr(detector, "target", ""))
    values = data.values(detector.inputs, getattr(detector, "categories", {}))
    if forecast:
        data.find_label(normal, None)
        truth = data.targets(None)
    else:
        classes, truth, trivial = _true_classes(detector, data, normal)
    rows, part = rows_to_score(detector, data, values)
    truth, began = truth[rows], time.perf_counter()
    stride = detector.stride if isinstance(detector, StoredDetector) else 1
    chunks = np.array_split(data.last_scored(rows, stride), -(-len(rows) // _CHUNK))
    predicted = np.concatenate(
        [detector.predict(data.windows(values, r, detector.window)[None])[0] for r in chunks]
    )
    inference_us = 1e6 * (time.perf_counter() - began) / len(rows)
    if predicted.shape != (len(rows), len(outputs)) or not np.isfinite(predicted).all():
        raise InputError(f"The detector {detector.name!r} must return a number for each output.")
    name = detector.model if isinstance(getattr(detector, "model", None), str) else detector.name  # type: ignore[attr-defined]

    def column(wanted: str) -> Array:
        return data.values([wanted], {})[rows, 0].astype(float)

    if forecast:
        now = column(outputs[0])
        answers = {name: predicted[:, 0], "no change": now}
        if "spent_j" in data.table:
            answers["falls as it did last round"] = now - column("spent_j")
        overall = {label: forecast_metrics(now, truth, answer) for label, answer in answers.items()}
        return Scores(
            part,
            outputs,
            now - truth,
            now - predicted[:, 0],
            pd.DataFrame(overall).T,
            None,
            inference_us,
        )
    if len(outputs) == 1:
        predicted = np.column_stack([1 - predicted, predicted])
    trivial = int(np.bincount(truth).argmax()) if trivial is None else trivial
    always = np.eye(len(classes))[np.full(len(rows), trivial)]
    overall = {
        name: overall_metrics(truth, predicted),
        f"always {classes[trivial]}": overall_metrics(truth, always),
    }
    if "lost" in classes and "parent_etx" in data.table and np.ptp(truth):
        lost = truth == classes.index("lost")
        overall["the link's own ETX"] = {"auc": metrics.roc_auc_score(lost, column("parent_etx"))}
    by_class = class_metrics(truth, predicted).rename(index=dict(enumerate(classes)))
    return Scores(part, classes, truth, predicted, pd.DataFrame(overall).T, by_class, inference_us)


def _true_classes(detector: Any, data: Data, normal: str) -> tuple[list[str], Array, int | None]:
    """The classes, each row's as an index, and the harmless one's index if it is known."""
    outputs, labels = list(detector.outputs), label_text(data.table["label"])
    present, own = list(labels.dropna().unique()), str(getattr(detector, "normal", ""))
    normal = data.find_label(normal, present)
    benign = harmless(present, normal or own)
    if len(outputs) == 1:  # it gives the chance that a row is not normal
        if not benign:
            raise InputError(f"None of the labels {present} is known as harmless. {HOW_TO_NAME}")
        return [benign[0], *attack_outputs(detector)], (~labels.isin(benign)).to_numpy(int), 0
    harmless_output = next(iter(harmless(outputs, own) or harmless(outputs, normal)), None)
    if harmless_output is None:
        return outputs, data.targets(outputs), None
    spelt_as_output = dict.fromkeys(set(benign) - {*map(str.lower, outputs)}, harmless_output)
    if normal and normal != harmless_output.lower() and normal not in spelt_as_output:
        raise InputError(f"The detector's harmless class is {harmless_output!r}, not {normal!r}.")
    truth = data.targets(outputs, spelt_as_output)
    return outputs, truth, outputs.index(harmless_output)


def forecast_metrics(now_j: Array, next_j: Array, forecast_j: Array) -> dict[str, float]:
    """The papers' MAPE is of energy left, which any forecast gets nearly right."""
    spent_j, guess_j = now_j - next_j, now_j - forecast_j
    return {
        "spent_mae_mj": 1e3 * metrics.mean_absolute_error(spent_j, guess_j),
        "spent_rmse_mj": 1e3 * metrics.root_mean_squared_error(spent_j, guess_j),
        "spent_r2": metrics.r2_score(spent_j, guess_j),
        "left_mape": metrics.mean_absolute_percentage_error(
            next_j[next_j > 0], forecast_j[next_j > 0]
        ),
    }


def class_metrics(truth: Array, chances: Array) -> pd.DataFrame:
    """Each class against the rest, for the classes that the data holds."""
    present, chosen = np.unique(truth), chances.argmax(axis=1)
    counts = metrics.multilabel_confusion_matrix(truth, chosen, labels=present)
    tn, fp, fn, tp = counts.reshape(-1, 4).T.astype(float)

    def share(part: Any, whole: Any) -> Array:
        return np.divide(part, whole, out=np.zeros(len(present)), where=whole > 0)

    recall, specificity = share(tp, tp + fn), share(tn, tn + fp)
    table = {
        "rows": tp + fn,
        "accuracy": (tp + tn) / len(truth),
        "precision": share(tp, tp + fp),
        "recall": recall,
        "specificity": specificity,
        "f1": share(2 * tp, 2 * tp + fn + fp),
        "f2": share(5 * tp, 5 * tp + 4 * fn + fp),
        "g_mean": np.sqrt(recall * specificity),
        "balanced_accuracy": (recall + specificity) / 2,
        "mcc": share(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))),
        "kappa": share(2 * (tp * tn - fn * fp), (tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)),
        "fdr": share(fp, tp + fp),
        "fpr": share(fp, fp + tn),
        "fnr": 1 - recall,
        "npv": share(tn, tn + fn),
        "auc": [
            metrics.roc_auc_score(truth == k, chances[:, k]) if len(present) > 1 else np.nan
            for k in present
        ],
    }
    return pd.DataFrame(table, present)


def overall_metrics(truth: Array, chances: Array) -> dict[str, float]:
    """Means over classes, but for the four that have a many-class form of their own."""
    chosen, by_class = chances.argmax(axis=1), class_metrics(truth, chances)
    with warnings.catch_warnings(action="ignore"):  # of data that holds one class
        return by_class.drop(columns="rows").mean().to_dict() | {
            "accuracy": metrics.accuracy_score(truth, chosen),
            "balanced_accuracy": by_class["recall"].mean(),
            "mcc": metrics.matthews_corrcoef(truth, chosen),
            "kappa": metrics.cohen_kappa_score(truth, chosen),
        }
