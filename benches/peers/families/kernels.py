"""Kernel machines, with k(a, b) = exp(-|a - b|^2 / (2 * features))."""

# mypy: disable-error-code="import-untyped, import-not-found"
from __future__ import annotations

from functools import partial

import numpy as np
from scipy import linalg

from workloads import Array

from .common import EX, SK, Data, Fit, Linear, Workload, find, peer


def _gamma(d: Data) -> float:
    return float(0.5 / d.x.shape[1])


def _kernel(d: Data, a: Array, b: Array) -> Array:
    g = _gamma(d)
    left = np.c_[2 * g * a, -g * np.sum(a**2, axis=1), np.ones(len(a))]
    k: Array = left @ np.c_[b, np.ones(len(b)), -g * np.sum(b**2, axis=1)].T
    return np.exp(k, out=k)


def _expansion(d: Data, alpha: Array) -> Array:
    used = np.flatnonzero(alpha)
    blocks = np.array_split(d.x, 1 + len(d.x) // 500)
    return np.concatenate([_kernel(d, block, d.x[used]) @ alpha[used] for block in blocks])


def kernel_svm_objective(d: Data, fit: Linear) -> float:
    alpha, b = fit
    f = _expansion(d, alpha)
    return float(np.maximum(0, 1 - d.y * (f + b)).mean() + d.lam / 2 * alpha @ f)


def kernel_ridge_objective(d: Data, alpha: Array) -> float:
    f = _expansion(d, alpha)
    return float(np.mean((f - d.y) ** 2) / 2 + d.lam / 2 * alpha @ f)


def kernel_svm(d: Data, package: str) -> Fit:
    svc = partial(find(package, "svm.SVC"), C=d.c, gamma=_gamma(d), cache_size=4_000)

    def fit(tol: float) -> Linear:
        model, alpha = svc(tol=tol).fit(d.x, d.y), np.zeros(len(d.y))
        alpha[model.support_] = model.dual_coef_[0]
        return alpha, model.intercept_[0]

    return fit


def kernel_ridge(d: Data) -> Fit:
    from sklearn.kernel_ridge import KernelRidge

    return lambda _: KernelRidge(alpha=1 / d.c, kernel="rbf", gamma=_gamma(d)).fit(d.x, d.y).dual_coef_


def kernel_ridge_numpy(d: Data) -> Fit:
    def fit(_: float) -> Array:
        k = _kernel(d, d.x, d.x)
        k.flat[:: len(k) + 1] += 1 / d.c
        factor = linalg.cho_factor(k.T, lower=True, overwrite_a=True, check_finite=False)
        return np.asarray(linalg.cho_solve(factor, d.y, check_finite=False))

    return fit


WORKLOADS = {
    "kernel-svm": Workload(
        "kernel-classification",
        kernel_svm_objective,
        [peer(EX, kernel_svm, EX, tol=1e-2), peer(SK, kernel_svm, SK, tol=1e-2)],
        5e-5,
        lambda d: kernel_svm(d, SK)(1e-5),
        1e-4,
    ),
    "kernel-ridge": Workload(
        "kernel-regression",
        kernel_ridge_objective,
        [peer("numpy cholesky", kernel_ridge_numpy), peer(SK, kernel_ridge)],
        1e-4,
    ),
}
