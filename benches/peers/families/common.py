"""What every family of workloads is made of."""

# mypy: disable-error-code="import-untyped, import-not-found"
from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from workloads import Array

THREADS = os.cpu_count() or 1
SK, EX = "sklearn", "sklearnex"


class Data:
    """A data set's files, loaded on first use, and the workload's penalty."""

    def __init__(self, folder: Path, lam: float) -> None:
        self.folder, self.lam = folder, lam

    def load(self, name: str) -> Array:
        return np.asarray(np.load(self.folder / f"{name}.npy"))

    def preload(self) -> None:
        for name in ("X", "y"):
            if any(self.folder.glob(f"{name}.np?")):
                getattr(self, name.lower())

    @cached_property
    def intercept(self) -> bool:
        return not (self.folder / "X.npz").exists()

    @cached_property
    def x(self) -> Any:
        return self.load("X") if self.intercept else sparse.load_npz(self.folder / "X.npz")

    @cached_property
    def y(self) -> Array:
        return self.load("y")

    @property
    def c(self) -> float:
        """The penalty as LIBSVM's cost parameter."""
        return 1 / (self.lam * len(self.y))


Fit = Callable[[float], Any]  # tolerance -> fitted parameters
Linear = tuple[Array, Any]  # weights, intercept


@dataclass(frozen=True)
class Peer:
    name: str
    prepare: Callable[[Data], Fit]
    tol: float | None = None  # where the search starts; None for a direct method


@dataclass(frozen=True)
class Workload:
    dataset: str
    score: Callable[[Data, Any], float]
    peers: list[Peer]  # fastest first, as last measured
    lam: float = 0.0
    reference: Callable[[Data], Any] | None = None  # parameters at the optimum
    target: float = 1e-6


def peer(name: str, prepare: Callable[..., Fit], *args: Any, tol: float | None = None, **options: Any) -> Peer:
    return Peer(name, lambda d: prepare(d, *args, **options), tol)


def find(package: str, name: str) -> Any:
    module, _, attribute = f"{package}.{name}".rpartition(".")
    return getattr(import_module(module), attribute)


def coefficients(model: Any) -> Linear:
    return np.squeeze(model.coef_).T, model.intercept_
