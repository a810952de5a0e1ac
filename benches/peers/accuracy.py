"""Compare `mlt fit` with no settings against five peers at their defaults, on real tables.

    python accuracy.py [TABLE...] [--mlt PATH] [--data FOLDER] [--seed S] [--splits N]

Every method gets the same random splits, with a quarter of the rows for testing. A score is the
mean test error, or RMSE in deviations of the target, plus 0.002. Each table's ratio is mlt's score
over its best peer's. The exit status is 1 if the geometric mean of the ratios is above 1.
The peers' scores are kept beside the race's data, since they do not change.
"""

# mypy: disable-error-code="import-untyped, import-not-found"
from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from options import parser_for
from workloads import materialise

FLOOR = 0.002
TESTED = 2_500  # splits go on until so many rows are tested; on fewer, one error can double a small score


def headless(path: Path, target: int, drop: list[int]) -> Any:
    table = pd.read_csv(path, header=None, skipinitialspace=True, na_values="?").drop(columns=drop)
    return table.rename(columns=lambda column: "y" if column == target else f"x{column + 1}")


def named(path: Path, target: str, drop: tuple[str, ...] = (), separator: str = ",") -> Any:
    return pd.read_csv(path, sep=separator).drop(columns=list(drop)).rename(columns={target: "y"}).dropna(subset="y")


def heart(folder: Path) -> Any:
    from sklearn.datasets import load_svmlight_file

    x, y = load_svmlight_file(folder / "heart_scale")
    return pd.DataFrame(x.toarray()).add_prefix("x").assign(y=y.astype(int))


def splice(folder: Path) -> Any:
    table = headless(folder / "splice.data", 0, [1])
    return pd.DataFrame(table["x3"].map(list).tolist()).add_prefix("base").assign(y=table["y"])


BIKE_LEAKS = ("instant", "dteday", "casual", "registered")
# Each table's reader, and whether its target `y` is a class.
TABLES: dict[str, tuple[Callable[[Path], Any], bool]] = {
    "penguin-species": (lambda data: named(data / "penguins.csv", "species"), True),
    "penguin-mass": (lambda data: named(data / "penguins.csv", "body_mass_g"), False),
    "heart": (heart, True),
    "wdbc": (lambda data: headless(data / "wdbc.data", 1, [0]), True),
    "breast-cancer": (lambda data: headless(data / "breast-cancer-wisconsin.data", 10, [0]), True),
    "bikes": (lambda data: named(data / "bike-sharing-day.csv", "cnt", BIKE_LEAKS), False),
    "red-wine": (lambda data: named(data / "winequality-red.csv", "quality", separator=";"), False),
    "white-wine": (lambda data: named(data / "winequality-white.csv", "quality", separator=";"), True),
    "splice": (splice, True),
    "housing": (lambda data: named(data / "housing.csv.gz", "median_house_value"), False),
    "adult": (lambda data: headless(data / "adult/adult.data.gz", 14, []), True),
}


def peers(is_classes: bool) -> dict[str, Any]:
    """The boosters take gaps and categories themselves; the others get them filled, scaled and spread out."""
    from lightgbm import LGBMClassifier, LGBMRegressor
    from sklearn import compose, ensemble, impute, linear_model, pipeline, preprocessing, svm

    def prepared(model: Any) -> Any:
        numbers = pipeline.make_pipeline(impute.SimpleImputer(), preprocessing.StandardScaler())
        levels = preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        is_number = compose.make_column_selector(dtype_include="number")
        return pipeline.make_pipeline(compose.make_column_transformer((numbers, is_number), remainder=levels), model)

    boosting = ensemble.HistGradientBoostingClassifier if is_classes else ensemble.HistGradientBoostingRegressor
    forest = ensemble.RandomForestClassifier if is_classes else ensemble.RandomForestRegressor
    return {
        "lightgbm": (LGBMClassifier if is_classes else LGBMRegressor)(verbose=-1, random_state=0),
        "boosting": boosting(random_state=0),
        "forest": prepared(forest(n_jobs=-1, random_state=0)),
        "linear": prepared(linear_model.LogisticRegression(max_iter=1_000) if is_classes else linear_model.Ridge()),
        "svm": prepared(svm.SVC(cache_size=2_000) if is_classes else svm.SVR(cache_size=2_000)),
    }


def peer_scores(train: Any, test: Any, is_classes: bool) -> dict[str, float]:
    scores = {}
    for name, model in peers(is_classes).items():
        guesses = model.fit(train.drop(columns="y"), train["y"]).predict(test.drop(columns="y"))
        truth = test["y"].to_numpy()
        scores[name] = float(np.mean(guesses != truth) if is_classes else np.sqrt(np.mean((guesses - truth) ** 2)))
    return scores


def mlt_score(binary: Path, train: Any, test: Any, is_classes: bool) -> tuple[float, float]:
    """The score, and the seconds that it took."""
    with tempfile.TemporaryDirectory() as scratch:
        train.to_csv(f"{scratch}/train.csv", index=False)
        test.to_csv(f"{scratch}/test.csv", index=False)
        task = "classification" if is_classes else "regression"
        command = [str(binary.resolve()), "fit", "train.csv", "--target", "y", "--test", "test.csv", "--task", task]
        report = json.loads(subprocess.check_output([*command, "--json"], cwd=scratch, stderr=subprocess.DEVNULL))
    return report["holdout"]["error" if is_classes else "rmse"], report["seconds"]["total"]


def compare(name: str, args: argparse.Namespace) -> float:
    read, is_classes = TABLES[name]
    table = read(args.data)
    texts = table.drop(columns="y").select_dtypes(exclude="number").columns
    table = table.astype(dict.fromkeys(texts, "category"))
    if not is_classes:
        table["y"] = (table["y"] - table["y"].mean()) / table["y"].std()
    theirs, ours = [], []
    for split in range(args.splits or -(-TESTED // (len(table) // 4))):
        shuffled = table.iloc[np.random.default_rng([args.seed, split]).permutation(len(table))]
        train, test = shuffled[len(table) // 4 :], shuffled[: len(table) // 4]
        kept = materialise("none", args.seed) / f"accuracy-{name}-{split}.json"
        if not kept.exists():
            kept.write_text(json.dumps(peer_scores(train, test, is_classes)))
        theirs.append(json.loads(kept.read_text()))
        ours.append(mlt_score(args.mlt, train, test, is_classes))
    (score, seconds), means = np.mean(ours, axis=0), pd.DataFrame(theirs).mean()
    ratio = float((score + FLOOR) / (means.min() + FLOOR))
    print(f"{name:16} {ratio:5.3f}  mlt {score:.4f} in {seconds:.2g} s, {means.idxmin()} {means.min():.4f}", flush=True)
    return ratio


def main() -> int:
    parser = parser_for(__doc__, "table", TABLES)
    parser.add_argument("--data", type=Path, default=os.environ.get("MLT_DATA"), help="default: MLT_DATA")
    parser.add_argument("--splits", type=int, help=f"default: enough to test {TESTED} rows of each table")
    args = parser.parse_args()
    if args.data is None:
        parser.error("name the folder of the tables with MLT_DATA or --data")
    warnings.simplefilter("ignore")
    mean = float(np.exp(np.mean(np.log([compare(name, args) for name in args.names]))))
    print(f"geometric mean   {mean:5.3f} (goal: at most 1)")
    return int(mean > 1)


if __name__ == "__main__":
    sys.exit(main())
