"""The command line that every script which runs mlt has."""

from __future__ import annotations

import argparse
from collections.abc import Collection
from pathlib import Path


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
