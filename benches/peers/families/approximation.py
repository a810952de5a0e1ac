"""Approximation on [-1, 1]. A fit returns a callable, or values at Chebyshev points of the first kind."""

# mypy: disable-error-code="import-untyped, import-not-found"
from __future__ import annotations

import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

from workloads import Array

from .common import Data, Fit, Workload, peer


@dataclass(frozen=True)
class Function:
    value: Callable[[Array], Array]
    slope: Callable[[Array], Array] | None = None
    sollya: str = ""


EXP = Function(np.exp, np.exp, "exp(x)")
ABS = Function(np.abs, np.sign, "abs(x)")
RUNGE = Function(lambda x: 1 / (1 + 25 * x**2), lambda x: -50 * x / (1 + 25 * x**2) ** 2, "1/(1+25*x^2)")
WAVE = Function(lambda x: np.exp(x) * np.sin(1000 * x))


def uniform_error(f: Function, d: Data, p: Any) -> float:
    if not callable(p):
        p = chebyshev.Chebyshev(chebyshev.chebfit(chebyshev.chebpts1(len(p)), p, len(p) - 1))
    grid = chebyshev.chebpts2(100_001)
    return float(np.abs(p(grid) - f.value(grid)).max())


def chebpy(d: Data, f: Function) -> Fit:
    from chebpy import chebfun

    return lambda _: chebfun(f.value, [-1, 1])


def baryrat(d: Data, f: Function, degree: int, method: str) -> Fit:
    from baryrat import bpane, brasil

    if method == "newton":
        return lambda _: bpane(f.value, f.slope, (-1, 1), degree, tol=1e-4)
    return lambda _: brasil(f.value, (-1, 1), (degree, 0), tol=1e-4, maxiter=5_000)


def sollya(d: Data, f: Function, degree: int) -> Fit:
    """The time includes starting the program."""
    points = ",".join(map(repr, chebyshev.chebpts1(degree + 1).tolist()))
    script = (
        f"verbosity=0!; prec={max(165, 3 * degree)}!; p=remez({f.sollya},{degree},[-1;1],1,1e-4);"
        f"for t in [|{points}|] do print(round(p(t),D,RN)); quit;"
    )
    return lambda _: np.array(subprocess.check_output(["sollya"], input=script, text=True).split(), float)


def minimax(f: Function, degree: int, even: bool = False) -> Workload:
    """An even function's best polynomial is the same one degree up, where peers find it more easily."""
    peers = []
    for n in (degree + 1, degree) if even else (degree,):
        peers += [
            peer(f"baryrat newton, degree {n}", baryrat, f, n, "newton"),
            peer(f"sollya, degree {n}", sollya, f, n),
            peer(f"baryrat brasil, degree {n}", baryrat, f, n, "brasil"),
        ]
    return Workload("none", partial(uniform_error, f), peers)


WORKLOADS = {
    "chebyshev-runge": Workload("none", partial(uniform_error, RUNGE), [peer("chebpy", chebpy, RUNGE)]),
    "chebyshev-wave": Workload("none", partial(uniform_error, WAVE), [peer("chebpy", chebpy, WAVE)]),
    "minimax-exp-10": minimax(EXP, 10),
    "minimax-abs-50": minimax(ABS, 50, even=True),
    "minimax-runge-40": minimax(RUNGE, 40, even=True),
}
