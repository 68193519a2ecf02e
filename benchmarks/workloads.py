"""Each workload three times: as a stochcheck step, batched for NumPy and JAX, and as a Numba loop."""

from typing import Any

import numpy as np
from peers import Workload, kernel

import stochcheck as sc


def shrinking(steps: int, gamma: float = 1.0) -> np.ndarray:
    return gamma * (np.arange(steps) + 11.0) ** -0.75


def radial(d: int, steps: int, runs: int) -> Workload:
    """SGD on √u + 2/u, with u = 1 + |x|²."""
    sizes = shrinking(steps)

    def step(s: Any, n: Any, rng: Any) -> None:
        u = 1 + s.x @ s.x
        s.x = s.x - ((1 / np.sqrt(u) - 4 / u**2) * s.x + rng.standard_normal(d)) / (n + 10) ** 0.75

    def batched(xp: Any, state: Any, size: Any, draw: Any) -> Any:
        (x,) = state
        u = 1 + (xp.einsum("dr,dr->r", x, x) if xp is np else xp.sum(x * x, 0))
        return (x * (1 - size * (1 / xp.sqrt(u) - 4 / (u * u))) - size * draw.normal(x.shape),)

    @kernel
    def by_hand(rng: Any, runs: int) -> float:
        x = np.ones((runs, d))
        for run in range(runs):
            for size in sizes:
                u = 1.0
                for j in range(d):
                    u += x[run, j] ** 2
                keep = 1 - size * (1 / np.sqrt(u) - 4 / (u * u))
                for j in range(d):
                    x[run, j] = keep * x[run, j] - size * rng.standard_normal()
        return np.sum(x * x) / runs

    return Workload(sc.Process(step, x=np.ones(d)), sizes, runs, batched, by_hand, lambda rng: rng.standard_normal(d))


def adam(d: int, steps: int, runs: int) -> Workload:
    sizes = shrinking(steps)

    def step(s: Any, n: Any, rng: Any) -> None:
        g = s.x + rng.standard_normal(d)
        s.m, s.v = 0.9 * s.m + 0.1 * g, 0.99 * s.v + 0.01 * g**2
        s.x = s.x - (n + 10) ** -0.75 * s.m / (np.sqrt(s.v) + 1e-8)

    def batched(xp: Any, state: Any, size: Any, draw: Any) -> Any:
        g = state[0] + draw.normal(state[0].shape)
        m, v = 0.9 * state[1] + 0.1 * g, 0.99 * state[2] + 0.01 * g * g
        return state[0] - size * m / (xp.sqrt(v) + 1e-8), m, v

    @kernel
    def by_hand(rng: Any, runs: int) -> float:
        x, g = np.ones((runs, d)), np.empty(d)
        for run in range(runs):
            m, v, y = np.zeros(d), np.zeros(d), x[run]
            for size in sizes:
                for j in range(d):
                    g[j] = y[j] + rng.standard_normal()
                for j in range(d):
                    m[j], v[j] = 0.9 * m[j] + 0.1 * g[j], 0.99 * v[j] + 0.01 * g[j] ** 2
                    y[j] -= size * m[j] / (np.sqrt(v[j]) + 1e-8)
        return np.sum(x * x) / runs

    process = sc.Process(step, x=np.ones(d), m=np.zeros(d), v=np.zeros(d))
    return Workload(process, sizes, runs, batched, by_hand, lambda rng: rng.standard_normal(d), ("x", "m", "v"))


def shekel(d: int, steps: int, runs: int) -> Workload:
    centres, sizes, sigma = np.random.default_rng(1).standard_normal((10, d)) / d**0.5, shrinking(steps, 0.5), d**-0.5
    offsets = np.linspace(0.5, 1.5, 10) + np.sum(centres**2, 1)

    def step(s: Any, n: Any, rng: Any) -> None:
        w = 2 / (s.x @ s.x - 2 * (centres @ s.x) + offsets) ** 2
        s.x = s.x - 0.5 / (n + 10) ** 0.75 * (w.sum() * s.x - w @ centres + sigma * rng.standard_normal(d))

    def batched(xp: Any, state: Any, size: Any, draw: Any) -> Any:
        (x,) = state
        w = 2 / (xp.sum(x * x, 0) - 2 * (centres @ x) + offsets[:, None]) ** 2
        return (x - size * (w.sum(0) * x - centres.T @ w + sigma * draw.normal(x.shape)),)

    @kernel
    def by_hand(rng: Any, runs: int) -> float:
        total, move = 0.0, np.empty(d)
        for _ in range(runs):
            x = np.zeros(d)
            for size in sizes:
                square = 0.0
                for j in range(d):
                    move[j] = sigma * rng.standard_normal()
                for j in range(d):
                    square += x[j] ** 2
                for well in range(10):
                    inner = 0.0
                    for j in range(d):
                        inner += centres[well, j] * x[j]
                    w = 2 / (square - 2 * inner + offsets[well]) ** 2
                    for j in range(d):
                        move[j] += w * (x[j] - centres[well, j])
                for j in range(d):
                    x[j] -= size * move[j]
            total += np.sum(x * x)
        return total / runs

    return Workload(sc.Process(step, x=np.zeros(d)), sizes, runs, batched, by_hand, lambda rng: rng.standard_normal(d))


def coordinatewise(d: int, steps: int, runs: int, noise: str = "normal", wavy: bool = False) -> Workload:
    """SGD on |x|²/2, or if `wavy` on Rastrigin's kind of function, under normal, uniform or Student-t noise."""
    sizes, kind = shrinking(steps), ["normal", "uniform", "student"].index(noise)

    def errors(rng: Any) -> Any:
        return [lambda: rng.standard_normal(d), lambda: rng.uniform(-1, 1, d), lambda: rng.standard_t(5, d)][kind]()

    def step(s: Any, n: Any, rng: Any) -> None:
        s.x = s.x - (n + 10) ** -0.75 * ((s.x + np.sin(3 * s.x) if wavy else s.x) + errors(rng))

    def batched(xp: Any, state: Any, size: Any, draw: Any) -> Any:
        (x,) = state
        z = draw.student(5, x.shape) if kind == 2 else 2 * draw.uniform(x.shape) - 1 if kind else draw.normal(x.shape)
        return (x - size * ((x + xp.sin(3 * x) if wavy else x) + z),)

    @kernel
    def by_hand(rng: Any, runs: int) -> float:
        x = np.ones((runs, d))
        for first in range(0, runs, 8):  # a few runs at a time, so that small dimensions overlap their work
            y = x[first : first + 8].ravel()
            for size in sizes:
                for j in range(len(y)):
                    z = rng.standard_t(5) if kind == 2 else 2 * rng.random() - 1 if kind else rng.standard_normal()
                    y[j] -= size * ((y[j] + np.sin(3 * y[j]) if wavy else y[j]) + z)
        return np.sum(x * x) / runs

    return Workload(sc.Process(step, x=np.ones(d)), sizes, runs, batched, by_hand, errors)


def matrix(d: int, steps: int, runs: int) -> Workload:
    """Oja's rule for three principal components."""
    sizes, spread = shrinking(steps, 0.05), np.linspace(1.5, 0.5, d)

    def step(s: Any, n: Any, rng: Any) -> None:
        z = spread * rng.standard_normal(d)
        y = z @ s.x
        s.x = s.x + 0.05 * (n + 10) ** -0.75 * np.outer(z - s.x @ y, y)

    def batched(xp: Any, state: Any, size: Any, draw: Any) -> Any:
        (x,) = state
        z = spread[:, None] * draw.normal((d, x.shape[-1]))
        y = xp.sum(z[:, None] * x, 0)
        return (x + (size * (z - xp.sum(x * y, 1)))[:, None] * y,)

    @kernel
    def by_hand(rng: Any, runs: int) -> float:
        total, z, y = 0.0, np.empty(d), np.empty(3)
        for _ in range(runs):
            x = np.eye(d, 3) / 2
            for size in sizes:
                y[:] = 0
                for j in range(d):
                    z[j] = spread[j] * rng.standard_normal()
                    for k in range(3):
                        y[k] += z[j] * x[j, k]
                for j in range(d):
                    rest = size * (z[j] - x[j, 0] * y[0] - x[j, 1] * y[1] - x[j, 2] * y[2])
                    for k in range(3):
                        x[j, k] += rest * y[k]
            total += np.sum(x * x)
        return total / runs

    return Workload(
        sc.Process(step, x=np.eye(d, 3) / 2), sizes, runs, batched, by_hand, lambda rng: rng.standard_normal(d)
    )


def restarts(d: int, steps: int, runs: int) -> Workload:
    """SGD that is kicked once in a thousand steps."""
    sizes = shrinking(steps)

    def step(s: Any, n: Any, rng: Any) -> None:
        s.x = s.x - (n + 10) ** -0.75 * (s.x + rng.standard_normal(d))
        sc.when(rng.random() < 1e-3, lambda: setattr(s, "x", s.x + 0.1 * rng.standard_normal(d)))

    def batched(xp: Any, state: Any, size: Any, draw: Any) -> Any:
        (x,) = state
        x, kicked = x - size * (x + draw.normal(x.shape)), draw.uniform(x.shape[1:]) < 1e-3
        if xp is np:
            x[:, kicked] += 0.1 * draw.normal((d, kicked.sum()))
            return (x,)
        return (x + 0.1 * kicked * draw.normal(x.shape),)

    @kernel
    def by_hand(rng: Any, runs: int) -> float:
        x = np.ones((runs, d))
        for run in range(runs):
            for size in sizes:
                for j in range(d):
                    x[run, j] -= size * (x[run, j] + rng.standard_normal())
                if rng.random() < 1e-3:
                    for j in range(d):
                        x[run, j] += 0.1 * rng.standard_normal()
        return np.sum(x * x) / runs

    return Workload(
        sc.Process(step, x=np.ones(d)), sizes, runs, batched, by_hand, lambda rng: rng.standard_normal(d) + rng.random()
    )
