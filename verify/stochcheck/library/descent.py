"""Stochastic gradient descent on an objective, and the gradient flow that it follows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from stochcheck.engine.process import Process
from stochcheck.engine.simulation import simulate
from stochcheck.library.objective import Objective
from stochcheck.verdict import Field, Figure, Series


def sgd(f: Objective, noise: Callable[[Any, Any], Any], steps: Callable[[Any], Any], start: Any) -> Process:
    """x ← x − γₙ (∇f(x) + z). The field z keeps the latest noise."""

    def step(s: Any, n: Any, rng: Any) -> None:
        s.z = noise(rng, s.x)
        s.x = s.x - steps(n) * (f.gradient(s.x) + s.z)

    return Process(step, x=start if callable(start) else np.broadcast_to(np.array(start, float), f.d), z=np.zeros(f.d))


def flow(f: Objective, x: Any, time: Any) -> Any:
    """Where the gradient flow takes x in a short time, by the midpoint rule: the error is of order time³."""
    return x - time * f.gradient(x - time / 2 * f.gradient(x))


def paths_figure(f: Objective, process: Process, steps: int = 2000) -> Figure:
    """Three runs over the contours of a function of two variables, beside the gradient flow from the same start."""
    from scipy.integrate import solve_ivp

    at = np.unique(np.geomspace(1, steps, 120).astype(int))
    paths = simulate(process, steps=steps, runs=3, save_at=[0, *at]).saved.x
    exact = solve_ivp(lambda _, x: -f.gradient(x), (0, 30), paths[0, 0], t_eval=np.linspace(0, 30, 150), rtol=1e-6).y
    reach = 1.15 * max(abs(paths).max(), 1.3)
    axis = np.linspace(-reach, reach, 35)
    heights = [f.value(np.array([x, y])) for y in axis for x in axis]
    series = [Series.of(f"run {run}", *paths[:, run].T) for run in range(3)]
    return Figure(
        title="Runs over the landscape",
        x_label="x₁",
        y_label="x₂",
        series=[*series, Series.of("gradient flow", exact[0], exact[1], role="claimed")],
        log_x=False,
        log_y=False,
        field=Field.of(axis, axis, heights),
    )
