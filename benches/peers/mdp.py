"""Race `mlt mdp` against QuantEcon's DiscreteDP, by the best of its methods.

    python mdp.py [PROCESS...] [--states N] [--mlt PATH] [--seed S] [--json]

Each side is timed from the five columns in memory to the values, at discount 0.99. Both are scored
here, against values iterated to rounding level. The exit status is 1 if an enclosure of mlt's is
too wide or misses, or if mlt is slower than the goal.
"""

# mypy: disable-error-code="import-untyped, import-not-found"
from __future__ import annotations

import argparse
import json
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from quantecon.markov import DiscreteDP
from scipy import sparse

from options import parser_for, print_verdicts
from peers import RUNS
from workloads import Array

DISCOUNT = 0.99
TOLERANCE = 1e-6
GOAL = 2.0  # times the speed of QuantEcon
PATIENCE = 3.0  # seconds after which a method of the peer is not repeated
SLACK = 1e-10  # a bound on the error of the reference values
EVALUATION_STEPS = (5, 20, 80)  # the peer's k, whose default is 20


class Process(NamedTuple):
    """Arrays indexed by state, action and outcome."""

    next: Array
    probability: Array
    reward: Array


def random(rng: np.random.Generator, states: int) -> Process:
    """Two actions, each to five states anywhere. It mixes in a few steps."""
    shape = (states, 2, 5)
    return Process(rng.integers(states, size=shape), rng.dirichlet(np.ones(5), size=shape[:2]), rng.random(shape))


def grid(rng: np.random.Generator, states: int) -> Process:
    """Four moves on a square, which slip to either side. Steps cost, except into one cell in 5,000, which pays."""
    side = math.isqrt(states)
    row, column = np.divmod(np.arange(side * side), side)
    moves = [(0, 1), (1, 0), (0, -1), (-1, 0)]
    ends = np.stack([(row + y).clip(0, side - 1) * side + (column + x).clip(0, side - 1) for y, x in moves], axis=1)
    to = ends[:, [[move, (move + 1) % 4, (move - 1) % 4] for move in range(4)]]
    paid = -rng.uniform(0.05, 0.1, side * side)
    paid[rng.choice(side * side, 1 + states // 5_000, replace=False)] = 1.0
    return Process(to, np.broadcast_to([0.8, 0.1, 0.1], to.shape), paid[to])


def chain(rng: np.random.Generator, states: int) -> Process:
    """A walk on a line, of up to two places a step, with a drift to the left or to the right."""
    to = np.broadcast_to((np.arange(states)[:, None, None] + np.arange(-2, 3)).clip(0, states - 1), (states, 2, 5))
    left = np.array([0.15, 0.3, 0.25, 0.2, 0.1])
    return Process(to, np.broadcast_to([left, left[::-1]], to.shape), rng.random(states)[to])


PROCESSES: dict[str, Callable[[np.random.Generator, int], Process]] = {"random": random, "grid": grid, "chain": chain}


def columns(process: Process) -> dict[str, Array]:
    state, action, _ = np.indices(process.next.shape)
    return {name: array.ravel() for name, array in ({"state": state, "action": action} | process._asdict()).items()}


def peer_model(table: dict[str, Array]) -> Any:
    """QuantEcon's sparse form, with a row for each pair of a state and an action."""
    states, actions = int(table["state"].max()) + 1, int(table["action"].max()) + 1
    pair = table["state"] * actions + table["action"]
    rewards = np.bincount(pair, table["probability"] * table["reward"])
    moves = sparse.csr_matrix((table["probability"], (pair, table["next"])), shape=(states * actions, states))
    return DiscreteDP(rewards, moves, DISCOUNT, *np.divmod(np.arange(states * actions), actions))


def reference(model: Any) -> Array:
    """The optimal values, to within SLACK by MacQueen's bounds."""
    values = model.solve("mpi", epsilon=SLACK, max_iter=10_000).v
    updated = model.bellman_operator(values)
    change = (updated - values) * DISCOUNT / (1 - DISCOUNT)
    if np.ptp(change) > 2 * SLACK:
        raise RuntimeError("the reference values did not converge")
    return np.asarray(updated + (change.min() + change.max()) / 2)


def peer(table: dict[str, Array], truth: Array, factorable: bool) -> dict[str, Any]:
    """The fastest accurate method. Policy iteration factors a matrix, which for a random process does not end."""
    methods = [("mpi", k) for k in EVALUATION_STEPS] + [("vi", 0)] + [("pi", 0)] * factorable
    results = []
    for method, k in methods:
        times: list[tuple[float, float]] = []
        while len(times) < RUNS and sum(total for total, _ in times) < PATIENCE:
            start = time.perf_counter()
            model = peer_model(table)
            built = time.perf_counter()
            values = model.solve(method, epsilon=TOLERANCE, max_iter=10_000, k=k).v
            end = time.perf_counter()
            times.append((end - start, end - built))
        if (error := float(np.abs(values - truth).max())) <= TOLERANCE:
            results.append((*min(times), f"{method}, k={k}" if k else method, error))
    return dict(zip(["peer_seconds", "peer_solving", "peer_method", "peer_error"], min(results), strict=True))


def ours(mlt: Path, table: dict[str, Array]) -> tuple[float, Array, Array]:
    """The seconds of mlt's fastest run, and its bounds in the order of the states."""
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch) / "process.csv"
        pl.DataFrame(table).write_csv(file)
        command = [str(part) for part in (mlt, "mdp", file, "--discount", DISCOUNT, "--tol", TOLERANCE, "--json")]
        runs = (json.loads(subprocess.check_output(command)) for _ in range(RUNS))
        best = min(runs, key=lambda run: run["seconds"]["fit"])
    states = sorted(best["states"], key=lambda state: int(state["name"]))
    lower, upper = (np.array([state[end] for state in states]) for end in ("lower", "upper"))
    return best["seconds"]["fit"], lower, upper


def race(name: str, args: argparse.Namespace) -> dict[str, Any]:
    table = columns(PROCESSES[name](np.random.default_rng(args.seed), args.states))
    truth = reference(peer_model(table))  # This also compiles the peer's loops.
    seconds, lower, upper = ours(args.mlt.resolve(), table)
    theirs = peer(table, truth, factorable=name != "random")
    width, ratio = float((upper - lower).max()), theirs["peer_seconds"] / seconds
    holds = width <= TOLERANCE and bool(np.all((lower - SLACK <= truth) & (truth <= upper + SLACK)))
    verdict = "inaccurate" if not holds else "slow" if ratio < GOAL else "ok"
    facts = {"ratio": ratio, "goal": GOAL, "seconds": seconds, "width": width}
    return {"process": name, "transitions": len(table["state"]), "verdict": verdict} | facts | theirs


def describe(row: dict[str, Any]) -> str:
    return (
        "{process:7} {verdict:10} {ratio:6.2f}x (goal {goal:g}x)  mlt {seconds:.3g} s, width {width:.1e};"
        " QuantEcon ({peer_method}) {peer_seconds:.3g} s, of which solving {peer_solving:.3g} s, error {peer_error:.1e}"
    ).format(**row)


def main() -> int:
    parser = parser_for(__doc__, "process", PROCESSES)
    parser.add_argument("--states", type=int, default=100_000)
    parser.add_argument("--json", action="store_true", help="one object a line")
    args = parser.parse_args()

    return print_verdicts((race(name, args) for name in args.names), describe, args.json)


if __name__ == "__main__":
    sys.exit(main())
