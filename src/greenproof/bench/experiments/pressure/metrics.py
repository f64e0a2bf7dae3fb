"""The metrics that score a machine-learning task. Each takes two arrays with a column for each label."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import spearmanr
from sklearn import metrics


class Metric(NamedTuple):
    measure: Callable[[Any, Any], Any]  # of the truth and the predictions
    lower_is_better: bool = False
    numeric: bool = True  # if not, the arrays hold class names as text


def _by_column(measure: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda truth, predicted: np.mean(
        [measure(*pair) for pair in zip(truth.T, predicted.T, strict=True)]
    )


def _f1(truth: Any, predicted: Any) -> Any:
    binary = set(truth) <= {"0", "1"}
    return metrics.f1_score(
        truth, predicted, labels=["1"] if binary else None, average="macro", zero_division=0
    )


def _log_loss(truth: Any, predicted: Any) -> Any:
    if truth.shape[1] == 1:
        truth, predicted = np.hstack([1 - truth, truth]), np.hstack([1 - predicted, predicted])
    predicted = predicted.clip(1e-15, 1)
    return -np.mean(np.sum(truth * np.log(predicted / predicted.sum(axis=1, keepdims=True)), axis=1))


def _kappa(truth: Any, predicted: Any) -> Any:
    grades = np.arange(int(truth.min()), int(truth.max()) + 1)
    whole = (side.round().clip(grades[0], grades[-1]).astype(int) for side in (truth, predicted))
    return metrics.cohen_kappa_score(*whole, labels=grades, weights="quadratic")


METRICS = {
    "accuracy": Metric(_by_column(metrics.accuracy_score), numeric=False),
    "f1": Metric(_by_column(_f1), numeric=False),
    "roc-auc": Metric(_by_column(metrics.roc_auc_score)),
    "r2": Metric(metrics.r2_score),
    "quadratic-kappa": Metric(_by_column(_kappa)),
    "spearman": Metric(
        _by_column(lambda truth, predicted: spearmanr(truth, predicted)[0] if np.ptp(predicted) else 0)
    ),
    "rmse": Metric(metrics.root_mean_squared_error, lower_is_better=True),
    "rmsle": Metric(metrics.root_mean_squared_log_error, lower_is_better=True),
    "mae": Metric(metrics.mean_absolute_error, lower_is_better=True),
    "log-loss": Metric(_log_loss, lower_is_better=True),
}
