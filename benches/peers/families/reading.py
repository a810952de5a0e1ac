"""Reading CSV."""

# mypy: disable-error-code="import-untyped, import-not-found"
from __future__ import annotations

from typing import Any

import numpy as np

from .common import Data, Fit, Workload, find, peer


def csv_error(d: Data, table: Any) -> float:
    return float(np.abs(table.to_numpy() - d.x).max())


def read_csv(d: Data, package: str, **options: Any) -> Fit:
    read = find(package, "read_csv")
    return lambda _: read(d.folder / "data.csv", **options)


WORKLOADS = {
    "csv": Workload(
        "csv",
        csv_error,
        [
            peer("polars", read_csv, "polars"),
            peer("pandas", read_csv, "pandas"),
            peer("pandas pyarrow", read_csv, "pandas", engine="pyarrow"),
        ],
    ),
}
