"""A two-sided 95% interval for the mean of losses in [0, 1]."""

# mypy: disable-error-code="import-untyped, import-not-found"
from __future__ import annotations

import math
from typing import Any

import numpy as np

from .common import Data, Fit, Workload, find, peer


def upper_margin(d: Data, interval: tuple[float, float]) -> float:
    """In standard errors. A limit that barely clears the sample's mean is no bound."""
    margin = float((interval[1] - d.y.mean()) / d.y.std() * math.sqrt(len(d.y)))
    return margin if margin > 0.1 else math.inf


def confseq(d: Data, name: str, **options: Any) -> Fit:
    vars(np).setdefault("float_", np.float64)  # confseq predates NumPy 2
    interval = find("confseq", name)
    return lambda _: interval(d.y, alpha=0.05, **options)


WORKLOADS = {
    "betting": Workload("losses", upper_margin, [peer("confseq", confseq, "betting.betting_ci", breaks=1_000)]),
}
