"""Boosting: 100 trees of 31 leaves, rate 0.1, 255 bins. A fit returns a function for P(y = +1)."""

# mypy: disable-error-code="import-untyped, import-not-found"
from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from workloads import Array

from .common import SK, THREADS, Data, Fit, Workload, find, peer


def held_out_log_loss(d: Data, predict: Callable[[Array], Array]) -> float:
    p = predict(d.load("X_test"))
    return float(-np.log(np.where(d.load("y_test") > 0, p, 1 - p)).mean())


def boosting(d: Data, package: str, name: str, **options: Any) -> Fit:
    classifier, y = find(package, name), (d.y > 0).astype(np.int32)

    def fit(_: float) -> Callable[[Array], Array]:
        model = classifier(learning_rate=0.1, **options).fit(d.x, y)
        return lambda x: model.predict_proba(x)[:, 1]

    return fit


WORKLOADS = {
    "boosting": Workload(
        "tabular",
        held_out_log_loss,
        [
            peer(SK, boosting, SK, "ensemble.HistGradientBoostingClassifier", early_stopping=False),
            peer("xgboost", boosting, "xgboost", "XGBClassifier", max_leaves=31, max_depth=0, grow_policy="lossguide"),
            peer("lightgbm", boosting, "lightgbm", "LGBMClassifier", num_leaves=31, n_jobs=THREADS, verbose=-1),
        ],
    ),
}
