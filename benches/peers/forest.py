"""Race the mlt command's random forest against scikit-learn's, both at their defaults.

    python forest.py [TASK...] [--rows N...] [--mlt PATH] [--seed S] [--json]

Only the fit is timed, on all cores. Both forests are scored here, on the same fresh rows. The
exit status is 1 if mlt's is less accurate than allowed, or slower than the goal.
"""

# mypy: disable-error-code="import-untyped, import-not-found"
from __future__ import annotations

import argparse
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from families.common import Data
from options import parser_for, print_verdicts
from peers import RUNS
from race import Mlt
from workloads import Array, forest_rows

TASKS = {"binary": 2, "letters": 26, "numbers": None}  # the classes
TEST_ROWS = 20_000
GOAL = 3.0  # times the speed of scikit-learn
SLACK = 0.02  # relative; another seed moves either forest's score by about half of this
PATIENCE = 5.0  # seconds after which the peer's fit is not repeated


def score(classes: int | None, predicted: Array, truth: Array) -> float:
    """The error, or for numbers the RMSE."""
    return float(np.mean(predicted != truth) if classes else np.sqrt(np.mean((predicted - truth) ** 2)))


def peer(classes: int | None, data: Data, seed: int) -> tuple[float, Array]:
    """The seconds of scikit-learn's fastest fit, and its predictions."""
    forest = (RandomForestClassifier if classes else RandomForestRegressor)(n_jobs=-1, random_state=seed)
    x, y = data.x.astype(np.float32), data.y
    times: list[float] = []
    while len(times) < RUNS and sum(times) < PATIENCE:
        start = time.perf_counter()
        forest.fit(x, y)
        times.append(time.perf_counter() - start)
    return min(times), forest.predict(data.load("X_test"))


def race(task: str, rows: int, args: argparse.Namespace) -> dict[str, Any]:
    classes = TASKS[task]
    x, y = forest_rows(np.random.default_rng(args.seed), rows + TEST_ROWS, classes)
    with tempfile.TemporaryDirectory() as scratch:
        data = Data(Path(scratch), 0.0)
        for name, array in {"X": x[:rows], "y": y[:rows], "X_test": x[rows:]}.items():
            np.save(data.folder / f"{name}.npy", array)
        mlt = Mlt(args.mlt.resolve(), data, 0.0, data.folder / "model.mlt")
        mlt.fit("--model", "forest", "--task", "classification" if classes else "regression", "--seed", args.seed)
        ours = score(classes, mlt.predict("prediction"), y[rows:])
        peer_seconds, predicted = peer(classes, data, args.seed)
    theirs, ratio = score(classes, predicted, y[rows:]), peer_seconds / mlt.seconds
    verdict = "inaccurate" if not ours <= theirs * (1 + SLACK) else "slow" if ratio < GOAL else "ok"
    facts = {"ratio": ratio, "goal": GOAL, "seconds": mlt.seconds, "score": ours}
    return {"task": task, "rows": rows, "verdict": verdict, "peer_seconds": peer_seconds, "peer_score": theirs} | facts


def describe(row: dict[str, Any]) -> str:
    return (
        "{task:8} {rows:7} rows  {verdict:10} {ratio:6.2f}x (goal {goal:g}x)  mlt {seconds:.3g} s, score {score:.4f};"
        " scikit-learn {peer_seconds:.3g} s, score {peer_score:.4f}"
    ).format(**row)


def main() -> int:
    parser = parser_for(__doc__, "task", TASKS)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000, 20_000])
    parser.add_argument("--json", action="store_true", help="one object a line")
    args = parser.parse_args()

    return print_verdicts((race(task, rows, args) for rows in args.rows for task in args.names), describe, args.json)


if __name__ == "__main__":
    sys.exit(main())
