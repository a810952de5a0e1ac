"""Clustering, PCA and neighbours."""

# mypy: disable-error-code="import-untyped, import-not-found"
from __future__ import annotations

import os
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from workloads import Array

from .common import EX, SK, Data, Fit, Workload, find, peer


def mean_inertia(d: Data, centres: Array) -> float:
    x, c = d.x.astype(np.float64), centres.astype(np.float64)
    return float(np.mean(np.sum(x**2, axis=1) + np.min(np.sum(c**2, axis=1) - 2 * (x @ c.T), axis=1)))


def unexplained_variance(d: Data, components: Array) -> float:
    x = d.x - d.x.mean(axis=0, dtype=np.float64)
    basis, _ = np.linalg.qr(components.T.astype(np.float64))
    return float(1 - np.sum((x @ basis) ** 2) / np.sum(x**2))


def neighbour_error(d: Data, neighbours: Array) -> float:
    votes = np.eye(d.y.max() + 1)[d.y[neighbours]].sum(axis=1)
    return float(np.mean(votes.argmax(axis=1) != d.load("y_test")))


def _faiss() -> Any:
    """Faiss's wheel has an old OpenBLAS that takes recent AMD processors for pre-AVX ones."""
    if find("numpy._core._multiarray_umath", "__cpu_features__").get("AVX512_SKX"):
        os.environ["OPENBLAS_CORETYPE"] = "SkylakeX"
    return import_module("faiss")


def kmeans(d: Data, package: str, algorithm: str = "lloyd") -> Fit:
    init = d.load("init")
    model = partial(find(package, "cluster.KMeans"), len(init), n_init=1, max_iter=20, tol=0, algorithm=algorithm)
    return lambda _: model(init=init.copy()).fit(d.x).cluster_centers_


def kmeans_faiss(d: Data) -> Fit:
    faiss = _faiss()
    init = d.load("init")

    def fit(_: float) -> Array:
        model = faiss.Kmeans(init.shape[1], len(init), niter=20, max_points_per_centroid=len(d.y))
        model.train(d.x, init_centroids=init)
        return np.asarray(model.centroids)

    return fit


def pca(d: Data, package: str, solver: str) -> Fit:
    model = find(package, "decomposition.PCA")(50, svd_solver=solver, random_state=0)
    return lambda _: model.fit(d.x).components_


def knn(d: Data, package: str) -> Fit:
    model, queries = find(package, "neighbors.NearestNeighbors")(n_neighbors=5, algorithm="brute"), d.load("X_test")
    return lambda _: model.fit(d.x).kneighbors(queries, return_distance=False)


def knn_numpy(d: Data) -> Fit:
    queries = d.load("X_test")

    def fit(_: float) -> Array:
        half_norms = np.einsum("ij,ij->i", d.x, d.x) / 2
        nearest = []
        for block in np.array_split(queries, 1 + len(queries) // 1_000):
            distances = block @ d.x.T
            np.subtract(half_norms, distances, out=distances)
            nearest += [np.argpartition(row, 4)[:5].copy() for row in distances]
        return np.array(nearest)

    return fit


def knn_faiss(d: Data) -> Fit:
    faiss = _faiss()
    queries = d.load("X_test")
    return lambda _: faiss.knn(queries, d.x, 5)[1]


KMEANS = [
    peer("sklearn lloyd", kmeans, SK),
    peer(EX, kmeans, EX),
    peer("faiss", kmeans_faiss),
    peer("sklearn elkan", kmeans, SK, "elkan"),
]


WORKLOADS = {
    "kmeans": Workload("mixture", mean_inertia, KMEANS),
    "kmeans-fashion": Workload("fashion", mean_inertia, [KMEANS[1], KMEANS[0], *KMEANS[2:]]),
    "pca": Workload(
        "fashion",
        unexplained_variance,
        [
            peer(EX, pca, EX, "covariance_eigh"),
            peer("sklearn covariance", pca, SK, "covariance_eigh"),
            peer("sklearn randomized", pca, SK, "randomized"),
        ],
    ),
    "knn": Workload(
        "fashion",
        neighbour_error,
        [peer(EX, knn, EX), peer("numpy blocked", knn_numpy), peer("faiss", knn_faiss), peer(SK, knn, SK)],
    ),
}
