"""Epoch-based methods for finite sums, and ways to make them leave saddles. One step of each process is one epoch.

Every process has the fields:

    x            the iterate
    chosen       an iterate drawn uniformly from those so far
    epochs       the epochs so far
    calls        oracle calls, where one summand's gradients at the iterate and at the snapshot count once
    evaluations  gradient evaluations, where they count twice
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np

from stochcheck.engine.control import repeat, shared, when
from stochcheck.engine.process import Process
from stochcheck.library.finite_sums import FiniteSum

Move = Callable[[Any, Any], None]  # move(s, rng) changes s.x
Test = Callable[[Any, Any], Any]


def _charge(s: Any, calls: Any, points: int = 1) -> None:
    s.calls, s.evaluations = s.calls + 1.0 * calls, s.evaluations + 1.0 * points * calls


def _snapshot(s: Any, f: FiniteSum) -> None:
    s.gradient = f.gradient(s.x)
    _charge(s, f.n)


@dataclass(frozen=True)
class Method:
    """`updates` is one epoch's work, given the full gradient in `s.gradient` if it `needs_gradient`."""

    f: FiniteSum
    updates: Move
    needs_gradient: bool = True

    def epoch(self, s: Any, rng: Any) -> None:
        if self.needs_gradient:
            _snapshot(s, self.f)
        self.updates(s, rng)
        s.epochs = s.epochs + 1

    def starting_at(self, start: Any) -> Process:
        return _process(self.f, start, self.epoch)


def _process(f: FiniteSum, start: Any, epoch: Move, **fields: Any) -> Process:
    def step(s: Any, n: Any, rng: Any) -> None:
        epoch(s, rng)
        s.chosen = np.where(rng.random() * n < 1, s.x, s.chosen)

    return Process(
        step, x=start, chosen=np.zeros(f.d), gradient=np.zeros(f.d), epochs=0, calls=0.0, evaluations=0.0, **fields
    )


def gd(f: FiniteSum, eta: float) -> Method:
    """x ← x − η ∇f(x)."""

    def update(s: Any, rng: Any) -> None:
        s.x = s.x - eta * s.gradient

    return Method(f, update)


def sgd(f: FiniteSum, eta: float, b: int = 1) -> Method:
    """n/b times: x ← x − η ∇f_I(x), for a fresh batch I."""
    one = _stochastic_step(f, eta, b)
    return Method(f, lambda s, rng: repeat(f.n // b, lambda: one(s, rng)), needs_gradient=False)


def _stochastic_step(f: FiniteSum, eta: float, b: int) -> Move:
    def move(s: Any, rng: Any) -> None:
        s.x = s.x - eta * f.batch_gradient(s.x, f.batch(rng, b))
        _charge(s, b)

    return move


def _variance_reduced(f: FiniteSum, eta: float, b: int, length: Callable[[Any], Any]) -> Method:
    def updates(s: Any, rng: Any) -> None:
        snapshot, count = s.x, length(rng)

        def inner() -> None:
            rows = f.batch(rng, b)
            s.x = s.x - eta * (f.batch_gradient(s.x, rows) - f.batch_gradient(snapshot, rows) + s.gradient)

        repeat(count, inner)
        _charge(s, b * count, points=2)

    return Method(f, updates)


def svrg(f: FiniteSum, eta: float, b: int = 1) -> Method:
    """From a snapshot y, n/b times: x ← x − η (∇f_I(x) − ∇f_I(y) + ∇f(y))."""
    return _variance_reduced(f, eta, b, lambda rng: f.n // b)


def scsg(f: FiniteSum, eta: float, b: int = 1) -> Method:
    """SVRG with a geometric number of inner steps, of mean n/b, which each run draws for itself."""
    return _variance_reduced(f, eta, b, lambda rng: rng.geometric(b / (f.n + b)) - 1)


def cnc_kick(f: FiniteSum, r: float) -> Move:
    """x ← x − r ∇fᵢ(x), for one random i."""
    return _stochastic_step(f, r, 1)


def ball_kick(radius: float) -> Move:
    """Add a uniform draw from a ball."""

    def move(s: Any, rng: Any) -> None:
        direction = rng.standard_normal(len(s.x))
        s.x = s.x + radius * rng.random() ** (1 / len(s.x)) * direction / np.linalg.norm(direction)

    return move


def with_kicks(
    method: Method, kick: Move, start: Any, *, eps: float, wait: int, f_thres: float = -np.inf, instead: bool = False
) -> Process:
    """Before an epoch (or `instead` of it), kick if ‖∇f‖ ≤ eps and the last kick was `wait` epochs ago or more.

    The stop rule: if f has fallen by less than `f_thres` by `wait` epochs after a kick, `stopped` is set, and `saved`
    keeps the point before that kick. The run itself goes on.
    """
    f = method.f

    def epoch(s: Any, rng: Any) -> None:
        def give_up() -> None:
            s.stopped = s.stopped | (f.value(s.saved) - f.value(s.x) < f_thres)

        def save_and_kick() -> None:
            s.saved, s.waited = np.where(s.stopped, s.saved, s.x), 0
            kick(s, rng)
            if not instead:
                _snapshot(s, f)

        _snapshot(s, f)
        when((s.waited == wait) & (f_thres > -np.inf), give_up)
        kicks = (np.linalg.norm(s.gradient) <= eps) & (s.waited >= wait)
        when(kicks, save_and_kick)
        if instead:
            when(np.logical_not(kicks), lambda: method.updates(s, rng))
        else:
            method.updates(s, rng)
        s.epochs, s.waited = s.epochs + 1, s.waited + 1

    return _process(f, start, epoch, saved=np.zeros(f.d), stopped=False, waited=wait + 1)


def cnc_scsg(
    f: FiniteSum, start: Any, *, eta: float, b: int, r: float, eps: float, wait: int, f_thres: float = -np.inf
) -> Process:
    """SCSG, with one SGD step of size r wherever the gradient is small."""
    return with_kicks(scsg(f, eta, b), cnc_kick(f, r), start, eps=eps, wait=wait, f_thres=f_thres)


def cnc_gd(f: FiniteSum, start: Any, *, eta: float, r: float, eps: float, wait: int) -> Process:
    """Gradient descent, with an SGD step of size r in place of a step wherever the gradient is small."""
    return with_kicks(gd(f, eta), cnc_kick(f, r), start, eps=eps, wait=wait, instead=True)


def pgd(
    f: FiniteSum, start: Any, *, eta: float, radius: float, eps: float, wait: int, f_thres: float = -np.inf
) -> Process:
    """Gradient descent, perturbed within a ball wherever the gradient is small."""
    return with_kicks(gd(f, eta), ball_kick(radius), start, eps=eps, wait=wait, f_thres=f_thres)


def cnc_sgd(f: FiniteSum, start: Any, *, eta: float, r: float, wait: int, b: int = 1) -> Process:
    """SGD, with one larger step r every `wait` epochs."""

    def epoch(s: Any, rng: Any) -> None:
        when(s.epochs % wait == 0, lambda: cnc_kick(f, r)(s, rng))
        sgd(f, eta, b).epoch(s, rng)

    return _process(f, start, epoch)


def escape(f: FiniteSum, *, eta: float, b: int, r: float, wait: int) -> Move:
    """One kick, then `wait` epochs of SCSG."""

    def move(s: Any, rng: Any) -> None:
        cnc_kick(f, r)(s, rng)
        repeat(wait, lambda: scsg(f, eta, b).epoch(s, rng))

    return move


def exact_check(f: FiniteSum, eps: float) -> Test:
    """Is ‖∇f‖ ≤ eps?"""

    def test(s: Any, rng: Any) -> Any:
        _snapshot(s, f)
        return np.linalg.norm(s.gradient) <= eps

    return test


def sampled_check(f: FiniteSum, eps: float, *, variance: float, delta: float) -> Test:
    """With probability 1 − delta, yes means ‖∇f‖ ≤ eps and no means ‖∇f‖ ≥ eps/2, by Chebyshev's inequality."""
    batches = ceil(16 * variance / (delta * eps**2) / 8)

    def test(s: Any, rng: Any) -> Any:
        def add_eight() -> None:
            s.gradient = s.gradient + f.batch_gradient(s.x, shared(f.rows)[rng.integers(f.n, size=8)]) / batches

        s.gradient = np.zeros_like(s.x)
        repeat(batches, add_eight)
        _charge(s, 8 * batches)
        return np.linalg.norm(s.gradient) <= 0.75 * eps

    return test


def framework(method: Method, is_stationary: Test, escape: Move, start: Any) -> Process:
    """An epoch of any first-order method; then, if the gradient is small, the escape routine. That is one step."""

    def round(s: Any, rng: Any) -> None:
        method.epoch(s, rng)
        when(is_stationary(s, rng), lambda: escape(s, rng))

    return _process(method.f, start, round)
