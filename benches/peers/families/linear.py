"""Least squares, the lasso and linear classifiers."""

# mypy: disable-error-code="import-untyped, import-not-found"
from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from scipy import optimize, sparse, special

from workloads import Array

from .common import EX, SK, Data, Fit, Linear, Workload, coefficients, find, peer

# Least squares and lasso


def ridge_objective(d: Data, fit: Linear) -> float:
    w, b = fit
    return float(np.mean((d.x @ w + b - d.y) ** 2) / 2 + d.lam / 2 * w @ w)


def lasso_objective(d: Data, fit: Linear) -> float:
    w, b = fit
    return float(np.mean((d.x @ w + b - d.y) ** 2) / 2 + d.lam * np.abs(w).sum())


def ridge(d: Data, package: str) -> Fit:
    if d.lam:
        model = find(package, "linear_model.Ridge")(alpha=1 / d.c)
    else:
        model = find(package, "linear_model.LinearRegression")()
    return lambda _: coefficients(model.fit(d.x, d.y))


def ridge_numpy(d: Data) -> Fit:
    def fit(_: float) -> Linear:
        n, p = d.x.shape
        mean, moment = np.stack([np.ones(n), d.y]) @ d.x / n
        gram = d.x.T @ d.x / n - np.outer(mean, mean) + d.lam * np.eye(p)
        w = np.linalg.solve(gram, moment - mean * d.y.mean())
        return w, d.y.mean() - mean @ w

    return fit


def glum(d: Data, family: str) -> Fit:
    from glum import GeneralizedLinearRegressor

    model = partial(GeneralizedLinearRegressor, family=family, alpha=d.lam, l1_ratio=0)
    y = (d.y + 1) / 2 if family == "binomial" else d.y
    return lambda tol: coefficients(model(gradient_tol=tol or 1e-4).fit(d.x, y))


def lasso(d: Data, package: str) -> Fit:
    model = partial(find(package, "Lasso"), alpha=d.lam, max_iter=10_000)
    x = np.asfortranarray(d.x)
    model().fit(np.asfortranarray(x[:100, :50]), d.y[:100])  # compiles skglm's kernels
    return lambda tol: coefficients(model(tol=tol).fit(x, d.y))


# Linear classifiers


def logistic_objective(d: Data, fit: Linear) -> float:
    w, b = fit
    return float(np.logaddexp(0, -d.y * (d.x @ w + b)).mean() + d.lam / 2 * w @ w)


def multinomial_objective(d: Data, fit: Linear) -> float:
    w, b = fit
    log_p = special.log_softmax(d.x @ w + b, axis=1)
    return float(-log_p[np.arange(len(d.y)), d.y].mean() + d.lam / 2 * np.sum(w**2))


def hinge_objective(d: Data, fit: Linear) -> float:
    w, b = fit
    return float(np.maximum(0, 1 - d.y * (d.x @ w + b)).mean() + d.lam / 2 * w @ w)


def logistic(d: Data, package: str, solver: str, **options: Any) -> Fit:
    model = partial(
        find(package, "linear_model.LogisticRegression"),
        C=d.c, solver=solver, fit_intercept=d.intercept, max_iter=20_000, random_state=0, **options,
    )  # fmt: skip
    return lambda tol: coefficients(model(tol=tol).fit(d.x, d.y))


def multinomial_optimum(d: Data) -> Linear:
    """L-BFGS to machine precision, in coordinates that roughly whiten the Hessian."""
    n = len(d.y)
    x, onehot = np.c_[d.x, np.ones(n)], np.eye(d.y.max() + 1)[d.y]
    penalty = np.r_[np.full(d.x.shape[1], d.lam), 0.0]
    basis = np.linalg.inv(np.linalg.cholesky(0.01 * x.T @ x / n + np.diag(penalty))).T

    def objective(flat: Array) -> tuple[float, Array]:
        w = basis @ flat.reshape(len(basis), -1)
        log_p = special.log_softmax(x @ w, axis=1)
        shrink = penalty[:, None] * w
        gradient = ((np.exp(log_p) - onehot).T @ x).T / n + shrink
        return -np.sum(onehot * log_p) / n + np.sum(shrink * w) / 2, (basis.T @ gradient).ravel()

    start = np.zeros(len(basis) * onehot.shape[1])
    best = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", tol=1e-13).x
    w = basis @ best.reshape(len(basis), -1)
    return w[:-1], w[-1]


def liblinear(d: Data, solver: int) -> Fit:
    from liblinear import liblinearutil as lib

    problem = lib.problem(d.y, sparse.csr_matrix(d.x))
    bias = "-B 1 -R" if d.intercept else ""

    def fit(tol: float) -> Linear:
        model = lib.train(problem, lib.parameter(f"-s {solver} -c {d.c} -e {tol} {bias} -q"))
        p = model.get_nr_feature()
        w = np.ctypeslib.as_array(model.w, (p + d.intercept,)) * model.get_labels()[0]
        return np.pad(w[:p], (0, d.x.shape[1] - p)), w[p] if d.intercept else 0.0

    return fit


def linear_svm(d: Data) -> Fit:
    from sklearn.svm import LinearSVC

    model = partial(LinearSVC, C=d.c, loss="hinge", fit_intercept=False, max_iter=100_000, random_state=0)
    return lambda tol: coefficients(model(tol=tol).fit(d.x, d.y))


RIDGE = [peer("numpy normal equations", ridge_numpy), peer(EX, ridge, EX), peer(SK, ridge, SK)]
NEWTON = peer("sklearn newton-cholesky", logistic, SK, "newton-cholesky", tol=3e-4)
OTHER_LOGISTIC = [
    peer("sklearnex lbfgs", logistic, EX, "lbfgs", tol=1.0),
    peer("glum", glum, "binomial", tol=1e-2),
    peer("sklearnex newton-cg", logistic, EX, "newton-cg", tol=3e-5),
    peer("sklearn newton-cg", logistic, SK, "newton-cg", tol=3e-5),
    peer("sklearn lbfgs", logistic, SK, "lbfgs", tol=1e-5),
]


def logistic_optimum(d: Data) -> Any:
    return logistic(d, SK, "newton-cholesky" if d.intercept else "newton-cg")(1e-10)


WORKLOADS = {
    "ridge": Workload("regression", ridge_objective, [*RIDGE, peer("glum", glum, "normal")], 1e-4),
    "least-squares": Workload("regression", ridge_objective, RIDGE),
    "ridge-small": Workload("regression-small", ridge_objective, RIDGE, 1e-3),
    "logistic": Workload(
        "classification",
        logistic_objective,
        [NEWTON, *OTHER_LOGISTIC, peer("liblinear primal", liblinear, 0, tol=1e-4)],
        1e-4,
        logistic_optimum,
    ),
    "logistic-small": Workload(
        "classification-small",
        logistic_objective,
        [peer("liblinear primal", liblinear, 0, tol=1e-3), NEWTON, *OTHER_LOGISTIC],
        1e-3,
        logistic_optimum,
    ),
    "multinomial": Workload(  # 10,000 rows; --scale 6 gives all 60,000
        "fashion-10k",
        multinomial_objective,
        [
            peer("sklearn newton-cg", logistic, SK, "newton-cg", tol=1e-5),
            peer("sklearnex newton-cg", logistic, EX, "newton-cg", tol=1e-5),
            peer("sklearnex lbfgs", logistic, EX, "lbfgs", tol=3e-6),
            peer("sklearn lbfgs", logistic, SK, "lbfgs", tol=3e-6),
        ],
        1e-4,
        multinomial_optimum,
    ),
    "sparse-logistic": Workload(
        "text",
        logistic_objective,
        [
            peer("liblinear dual", liblinear, 7, tol=3.0),
            peer("sklearn liblinear dual", logistic, SK, "liblinear", tol=3.0, dual=True),
            peer("sklearn newton-cg", logistic, SK, "newton-cg", tol=1e-5),
            peer("sklearn lbfgs", logistic, SK, "lbfgs", tol=3e-7),
            peer("liblinear primal", liblinear, 0, tol=3e-4),
            peer("sklearn saga", logistic, SK, "saga", tol=3e-2),
        ],
        5e-6,
        logistic_optimum,
    ),
    "sparse-svm": Workload(
        "text",
        hinge_objective,
        [peer(SK, linear_svm, tol=3e-3), peer("liblinear dual", liblinear, 3, tol=3e-3)],
        5e-6,
        lambda d: linear_svm(d)(1e-4),
        1e-4,
    ),
    "lasso": Workload(
        "wide",
        lasso_objective,
        [
            peer("skglm", lasso, "skglm", tol=1e-4),
            peer("celer", lasso, "celer", tol=3e-4),
            peer(SK, lasso, "sklearn.linear_model", tol=3e-4),
        ],
        1e-2,
        lambda d: lasso(d, "skglm")(1e-10),
    ),
}
