"""The command line, output and exit status that the scripts which run mlt share."""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any


def parser_for(description: str | None, noun: str, names: Collection[str]) -> argparse.ArgumentParser:
    """Takes some of the `names`, or by default all, as `names`; and `--mlt` and `--seed`."""

    def known(name: str) -> str:
        if name not in names:
            raise argparse.ArgumentTypeError(f"no such {noun}: {name}")
        return name

    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    listed = f"default: all of {', '.join(names)}"
    parser.add_argument("names", nargs="*", type=known, default=list(names), metavar=noun.upper(), help=listed)
    parser.add_argument("--mlt", type=Path, default=Path("target/release/mlt"))
    parser.add_argument("--seed", type=int, default=0)
    return parser


def print_verdicts(rows: Iterable[dict[str, Any]], describe: Callable[[dict[str, Any]], str], as_json: bool) -> int:
    """Prints each row as it comes, and returns the exit status: 1 unless every verdict is `ok`."""
    all_ok = True
    for row in rows:
        all_ok &= row["verdict"] == "ok"
        print(json.dumps(row) if as_json else describe(row), flush=True)
    return int(not all_ok)
