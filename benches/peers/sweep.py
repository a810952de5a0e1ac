"""Time the mlt command on tables of many shapes, each at a tiny, a usual and a tenfold size.

    python sweep.py [SHAPE...] [--models KIND...] [--mlt PATH] [--seed S] [--limit SECONDS] [--json]

Each line gives, for every size, the seconds to read, fit (the library's call) and save, to open the model, and to
predict the training file; then the fit's peak memory, from GNU time.
The exit status is 1 if a run fails or passes the limit.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from options import parser_for
from workloads import Array

SIZES = {"tiny": 0.01, "usual": 1.0, "tenfold": 10.0}
MODELS = ["auto", "logistic", "lasso", "svm", "kernel-svm", "knn", "forest", "boost", "mlp"]


def write_table(path: Path, x: Array, y: Array) -> None:
    header = ",".join([*(f"x{column}" for column in range(x.shape[1])), "y"])
    np.savetxt(path, np.column_stack([x, y]), "%.6g", ",", header=header, comments="")


def mixture(rng: np.random.Generator, rows: int, columns: int, classes: int) -> tuple[Array, Array]:
    """Classes that overlap, around centres that differ in ten columns."""
    y, x = rng.integers(classes, size=rows), rng.normal(size=(rows, columns))
    x[:, :10] += rng.normal(size=(classes, 10))[y] * np.log(classes) / 2
    return x, y


def tall(path: Path, rng: np.random.Generator, size: float) -> None:
    write_table(path, *mixture(rng, round(10_000 * size), 20, 2))


def wide(path: Path, rng: np.random.Generator, size: float) -> None:
    write_table(path, *mixture(rng, 200, round(2_000 * size), 2))


def classes(path: Path, rng: np.random.Generator, size: float) -> None:
    write_table(path, *mixture(rng, 4_000, 20, max(3, round(20 * size))))


def categories(path: Path, rng: np.random.Generator, size: float) -> None:
    rows, levels = round(5_000 * size), round(500 * size)
    codes, number = rng.integers(levels, size=(rows, 2)), rng.normal(size=rows)
    y = rng.normal(size=levels)[codes].sum(axis=1) + number + rng.normal(size=rows) > 0
    lines = (f"shop{a},item{b},{x:.6g},{int(label)}\n" for (a, b), x, label in zip(codes, number, y, strict=True))
    path.write_text("shop,item,x,y\n" + "".join(lines))


def sparse(path: Path, rng: np.random.Generator, size: float) -> None:
    """Rows and columns both grow. Columns are as unequally common as words."""
    rows, columns = round(5_000 * size), round(10_000 * size)
    weights = rng.normal(size=columns)
    with path.open("w") as out:
        for _ in range(rows):
            used = np.unique((columns ** rng.uniform(size=40)).astype(int))
            pairs = " ".join(f"{column}:1" for column in used)
            out.write(f"{int(weights[used - 1].sum() + rng.normal() > weights[:5].sum() / 2)} {pairs}\n")


SHAPES: dict[str, Callable[[Path, np.random.Generator, float], None]] = {
    shape.__name__: shape for shape in [tall, wide, classes, categories, sparse]
}


def run(args: argparse.Namespace, out: Path, *words: object) -> tuple[float, float]:
    """Returns the seconds and the peak megabytes of one command, whose output goes to `out`."""
    command = ["/usr/bin/time", "--format=%M", "timeout", args.limit, args.mlt, *words]
    with out.open("w") as sink:
        start = time.perf_counter()
        done = subprocess.run(list(map(str, command)), stdout=sink, stderr=subprocess.PIPE, text=True, check=False)
        seconds = time.perf_counter() - start
    if done.returncode:
        raise RuntimeError(f"over {args.limit:g} s" if seconds >= args.limit else done.stderr.strip())
    return seconds, int(done.stderr.split()[-1]) / 1024


def measure(args: argparse.Namespace, data: Path, kind: str) -> dict[str, Any]:
    model, out = data.with_name("model.mlt"), data.with_name("out")
    target = ["--task", "classification", *([] if data.stem.startswith("sparse") else ["--target", "y"])]
    try:
        _, memory = run(args, out, "fit", data, *target, "--model", kind, "--out", model, "--json")
        report = json.loads(out.read_text())
        opened, _ = run(args, out, "inspect", model)
        predicted, _ = run(args, out, "predict", model, data)
    except RuntimeError as error:
        return {"failed": str(error)}
    seconds = report["seconds"]
    saved = seconds["total"] - seconds["read"] - seconds["fit"] - seconds["score"]
    times = {"read": seconds["read"], "fit": seconds["fit"], "save": saved, "open": opened, "predict": predicted}
    return times | {"megabytes": memory, "error": report["holdout"]["error"]}


def describe(size: dict[str, Any]) -> str:
    return size.get("failed") or (
        "{read:.3f} {fit:6.3f} {save:.3f} {open:.3f} {predict:.3f} s {megabytes:4.0f} MB".format(**size)
    )


def main() -> int:
    parser = parser_for(__doc__, "shape", SHAPES)
    parser.add_argument("--models", nargs="+", default=MODELS, metavar="KIND")
    parser.add_argument("--limit", type=float, default=120.0, help="seconds allowed for one command")
    parser.add_argument("--json", action="store_true", help="one object a line")
    args = parser.parse_args()

    has_failed = False
    for shape in args.names:
        with tempfile.TemporaryDirectory() as scratch:
            files = {name: Path(scratch) / f"{shape}-{name}" for name in SIZES}
            for name, path in files.items():
                SHAPES[shape](path, np.random.default_rng(args.seed), SIZES[name])
            for kind in args.models:
                sizes = {name: measure(args, path, kind) for name, path in files.items()}
                has_failed |= any("failed" in size for size in sizes.values())
                line = f"{shape:10} {kind:12} " + " | ".join(map(describe, sizes.values()))
                print(json.dumps({"shape": shape, "model": kind} | sizes) if args.json else line, flush=True)
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
