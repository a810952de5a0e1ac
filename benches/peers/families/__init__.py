"""The workloads, each with its score and its peers. A module imports a peer only when that peer is run."""

from . import approximation, bounds, kernels, linear, networks, reading, trees, unsupervised
from .common import Workload

WORKLOADS: dict[str, Workload] = {
    name: workload
    for family in (linear, kernels, unsupervised, trees, networks, reading, approximation, bounds)
    for name, workload in family.WORKLOADS.items()
}
