"""Race mlt's predictions against other libraries, called as a service would call them.

    python predict.py [WORKLOAD...] [--mlt PATH] [--serve PATH] [--seed S] [--json]

Each side turns rows in memory into classes with a model of the same size: all the test rows
in one call, and one row a call. mlt's side is benches/serve.rs. Each peer runs in a process of
its own, at the best of its chunk sizes and thread counts. The exit status is 1 if mlt's classes
are inaccurate, or if it misses a goal against the fastest peer.
"""

# mypy: disable-error-code="import-untyped, import-not-found"
from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from families.common import THREADS, Data
from options import parser_for, print_verdicts
from peers import RUNS
from race import TORCH, Mlt
from workloads import Array, materialise

PATIENCE = 0.5  # seconds for which a call is repeated; serve.rs does likewise
SINGLE_ROWS = 500

Times = dict[str, float]  # seconds for the "batch" and for one "row"


def fastest(call: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < RUNS or sum(times) < PATIENCE:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def torch_network(channels: tuple[int, ...], hidden: tuple[int, ...], frozen: bool, data: Data) -> Times:
    """The weights stay random, since PyTorch's time does not depend on them."""
    import torch
    from torch import nn

    torch.set_flush_denormal(True)
    x, layers, side, width = torch.from_numpy(data.load("X_test")), [], 28, 1
    for wider in channels:
        layers += [nn.Conv2d(width, wider, 3, padding=1), nn.MaxPool2d(2), nn.ReLU(inplace=True)]
        side, width = side // 2, wider
    if channels:
        x = x.reshape(-1, 1, 28, 28)
        layers.append(nn.Flatten())
    width *= side * side
    for units in hidden:
        layers += [nn.Linear(width, units), nn.ReLU(inplace=True)]
        width = units
    net = nn.Sequential(*layers, nn.Linear(width, 10)).eval().to(memory_format=torch.channels_last)
    if frozen:
        net = torch.jit.freeze(torch.jit.trace(net, x[:1]))

    def seconds(parts: Any, threads: int) -> float:
        torch.set_num_threads(threads)
        return fastest(lambda: [net(part).argmax(1) for part in parts])

    with torch.inference_mode():
        # Chunks keep the activations in the cache.
        batch = min(seconds(x.split(chunk), THREADS) for chunk in (128, 1024, len(x)))
        singles = x[:SINGLE_ROWS].split(1)
        return {"batch": batch, "row": min(seconds(singles, threads) for threads in (1, THREADS)) / len(singles)}


def lightgbm_trees(data: Data) -> Times:
    """The booster is called directly, without the checks of its scikit-learn wrapper."""
    import lightgbm

    settings = {"objective": "binary", "num_leaves": 31, "learning_rate": 0.1, "verbose": -1}
    booster = lightgbm.train(settings, lightgbm.Dataset(data.x, data.y > 0), num_boost_round=100)
    x = data.load("X_test")

    def seconds(parts: list[Array], threads: int) -> float:
        return fastest(lambda: [np.greater(booster.predict(p, raw_score=True, num_threads=threads), 0) for p in parts])

    singles = np.split(x[:SINGLE_ROWS], SINGLE_ROWS)
    row = min(seconds(singles, threads) for threads in (1, THREADS)) / SINGLE_ROWS
    return {"batch": seconds([x], THREADS), "row": row}


@dataclass(frozen=True)
class Workload:
    """A model for mlt to fit, and peers that each time one of the same size."""

    dataset: str
    options: str
    peers: dict[str, Callable[[Data], Times]]
    goals: Times  # times the speed of the fastest peer
    most_error: float


def network(options: str, channels: tuple[int, ...] = (), hidden: tuple[int, ...] = ()) -> Workload:
    modes = {"torch eager": False, "torch frozen": True}
    peers: dict[str, Callable[[Data], Times]] = {
        name: partial(torch_network, channels, hidden, frozen) for name, frozen in modes.items()
    }
    return Workload("fashion", f"{options} --epochs 1 --batch 128", peers, {"batch": 2, "row": 10}, most_error=0.2)


WORKLOADS = {
    "mlp": network("--model mlp --hidden 256,128", hidden=(256, 128)),
    "cnn": network("--model cnn --image 28,28 --channels 16,32", channels=(16, 32)),
    "boosting": Workload(
        "tabular",
        "--model boost --trees 100 --leaves 31 --rate 0.1",
        {"lightgbm": lightgbm_trees},
        {"batch": 2, "row": 10},
        most_error=0.25,
    ),
}


def report_of(*command: object) -> Any:
    return json.loads(subprocess.check_output(list(map(str, command))))


def race(name: str, data: Data, args: argparse.Namespace) -> list[dict[str, Any]]:
    workload = WORKLOADS[name]
    with tempfile.TemporaryDirectory() as scratch:
        mlt = Mlt(args.mlt.resolve(), data, 0.0, Path(scratch) / "model.mlt")
        mlt.run("fit", "X.npy", "--labels", "y.npy", "--holdout", 0, *workload.options.split(), "--out", mlt.model)
        ours = report_of(args.serve.resolve(), mlt.model, data.folder / "X_test.npy")
    error = float(np.mean(np.array(ours["classes"], dtype=float) != data.load("y_test")))
    theirs = {}
    for peer in workload.peers:
        python = TORCH if "torch" in peer and TORCH.exists() else sys.executable
        theirs[peer] = report_of(python, "-B", __file__, name, "--seed", args.seed, "--peer", peer)

    rows = []
    for call, goal in workload.goals.items():
        peers = {peer: times[call] for peer, times in theirs.items()}
        ratio = min(peers.values()) / ours[call]
        verdict = "inaccurate" if error > workload.most_error else "slow" if ratio < goal else "ok"
        facts = {"ratio": ratio, "goal": goal, "seconds": ours[call], "peers": peers, "error": error}
        rows.append({"workload": name, "call": call, "verdict": verdict} | facts)
    return rows


def describe(row: dict[str, Any]) -> str:
    ours = "{workload:8} {call:6} {verdict:10} {ratio:6.2f}x (goal {goal:g}x)  mlt {seconds:.3g} s".format(**row)
    return ours + "".join(f", {peer} {seconds:.3g} s" for peer, seconds in row["peers"].items())


def main() -> int:
    parser = parser_for(__doc__, "workload", WORKLOADS)
    parser.add_argument("--serve", type=Path, default=Path("target/release/examples/serve"))
    parser.add_argument("--peer", help="time this peer alone, in this process")
    parser.add_argument("--json", action="store_true", help="one object a line")
    args = parser.parse_args()

    data = ((name, Data(materialise(WORKLOADS[name].dataset, args.seed), 0.0)) for name in args.names)
    if args.peer:
        for name, own in data:
            print(json.dumps(WORKLOADS[name].peers[args.peer](own)))
        return 0
    return print_verdicts((row for name, own in data for row in race(name, own, args)), describe, args.json)


if __name__ == "__main__":
    sys.exit(main())
