"""Workloads that read and write tables at drawn indices."""

from typing import Any

import numba
import numpy as np
from peers import Workload, kernel, stream

import stochcheck as sc


def slope(xp: Any, margin: Any) -> Any:
    sigmoid = 1 / (1 + xp.exp(-margin))
    return sigmoid * (1 - sigmoid)


def variance_reduced(data: np.ndarray, batch: int, epochs: int, eta: float, weight: float, geometric: bool) -> Any:
    """SVRG, or CNC-SCSG, on the sigmoid loss with a bounded penalty, as a Numba loop."""
    rows, d = data.shape

    @numba.njit(fastmath=True, inline="always")
    def slope_at(row: int, x: Any) -> float:
        margin = 0.0
        for j in range(d):
            margin += data[row, j] * x[j]
        sigmoid = 1 / (1 + np.exp(-margin))
        return sigmoid * (1 - sigmoid)

    @numba.njit(fastmath=True, inline="always", error_model="numpy")
    def full(x: Any, mean: Any) -> float:
        mean[:] = 0
        for row in range(rows):
            w = slope_at(row, x) / rows
            for j in range(d):
                mean[j] += w * data[row, j]
        square = 0.0
        for j in range(d):
            square += (mean[j] + 2 * weight * x[j] / (1 + x[j] ** 2) ** 2) ** 2
        return square

    @kernel
    def by_hand(rng: Any, runs: int) -> float:
        total, mean, move, anchor = 0.0, np.empty(d), np.empty(d), np.empty(d)
        for _ in range(runs):
            x, waited = np.full(d, 1 / d), 11
            for _ in range(epochs):
                if full(x, mean) <= 1e-6 and geometric and waited >= 10:
                    row, waited = int(rng.random() * rows), 0
                    x -= 0.1 * (slope_at(row, x) * data[row] + 2 * weight * x / (1 + x**2) ** 2)
                    full(x, mean)
                anchor[:], waited = x, waited + 1
                for _ in range(rng.geometric(batch / (rows + batch)) - 1 if geometric else rows // batch):
                    for j in range(d):
                        move[j] = mean[j] + 2 * weight * x[j] / (1 + x[j] ** 2) ** 2
                    for _ in range(batch):
                        row = int(rng.random() * rows)
                        w = (slope_at(row, x) - slope_at(row, anchor)) / batch
                        for j in range(d):
                            move[j] += w * data[row, j]
                    for j in range(d):
                        x[j] -= eta * move[j]
            total += np.sum(x * x)
        return total / runs

    return by_hand


def svrg(rows: int, d: int, batch: int, epochs: int, runs: int) -> Workload:
    data = np.random.default_rng(2).standard_normal((rows, d)) + 1

    def epoch(s: Any, n: Any, rng: Any) -> None:
        anchor, mean = s.x, slope(np, s.data @ s.x) @ s.data / rows

        def inner() -> None:
            z = s.data[rng.integers(rows, size=batch)]
            change = (slope(np, z @ s.x) - slope(np, z @ anchor)) @ z / batch
            s.x = s.x - 0.1 * (change + mean + 0.2 * s.x / (1 + s.x**2) ** 2)

        sc.repeat(rows // batch, inner)

    def batched(xp: Any, state: Any, size: Any, draw: Any) -> Any:
        (anchor,), table = state, xp.asarray(data)
        mean = slope(xp, anchor @ table.T) @ table / rows

        def inner(x: Any, picks: Any) -> Any:
            z = table[picks]
            at_x, at_anchor = (slope(xp, xp.einsum("rbd,rd->rb", z, point)) for point in (x, anchor))
            return x - 0.1 * (xp.einsum("rb,rbd->rd", at_x - at_anchor, z) / batch + mean + 0.2 * x / (1 + x * x) ** 2)

        return (draw.each(draw.integers(rows, (rows // batch, len(anchor), batch)), inner, anchor),)

    process, by_hand = (
        sc.Process(epoch, x=np.full(d, 1 / d), data=data),
        variance_reduced(data, batch, epochs, 0.1, 0.1, False),
    )
    return Workload(
        process, np.zeros(epochs), runs, batched, by_hand, lambda rng: rng.integers(rows, size=rows), runs_first=True
    )


def cnc_scsg(rows: int, d: int, epochs: int) -> tuple[sc.Process, Any]:
    """The library's CNC-SCSG, and a Numba loop.

    Each run's inner loop has its own length, which batching cannot follow.
    """
    data = np.random.default_rng(2).standard_normal((rows, d)) + 1
    f = sc.finite_sums.linear_model(data, weight=0.1)
    process = sc.methods.cnc_scsg(f, np.full(d, 1 / d), eta=0.1, b=1, r=0.1, eps=1e-3, wait=10)
    by_hand = variance_reduced(data, 1, epochs, 0.1, 0.1, True)
    return process, lambda seed, runs: by_hand(stream(seed), runs)


def saga(rows: int, d: int, steps: int, runs: int) -> Workload:
    """Logistic regression, with a table of each summand's last slope."""
    data = np.random.default_rng(3).standard_normal((rows, d)) / d**0.5

    def step(s: Any, n: Any, rng: Any) -> None:
        i = rng.integers(rows)
        z = s.data[i]
        new = 1 / (1 + np.exp(-z @ s.x))
        change = (new - s.table[i]) * z
        s.x = s.x - 0.1 * (change + s.mean + 0.1 * s.x)
        s.mean, s.table[i] = s.mean + change / rows, new

    def batched(xp: Any, state: Any, size: Any, draw: Any) -> Any:
        x, mean, table = state
        index = xp.arange(len(x)), draw.integers(rows, (len(x),))
        z = xp.asarray(data)[index[1]]
        new = 1 / (1 + xp.exp(-xp.sum(z * x, 1)))
        change = (new - table[index])[:, None] * z
        return x - 0.1 * (change + mean + 0.1 * x), mean + change / rows, draw.put(table, index, new)

    @kernel
    def by_hand(rng: Any, runs: int) -> float:
        total = 0.0
        for _ in range(runs):
            x, mean, table = np.ones(d), np.zeros(d), np.zeros(rows)
            for _ in range(steps):
                i, margin = int(rng.random() * rows), 0.0
                for j in range(d):
                    margin += data[i, j] * x[j]
                new = 1 / (1 + np.exp(-margin))
                change, table[i] = new - table[i], new
                for j in range(d):
                    x[j] -= 0.1 * (change * data[i, j] + mean[j] + 0.1 * x[j])
                    mean[j] += change * data[i, j] / rows
            total += np.sum(x * x)
        return total / runs

    process = sc.Process(step, x=np.ones(d), mean=np.zeros(d), table=np.zeros(rows), data=data)
    return Workload(
        process, np.zeros(steps), runs, batched, by_hand, lambda rng: rng.integers(rows), ("x", "mean", "table"), True
    )


def reshuffling(rows: int, d: int, epochs: int, runs: int) -> Workload:
    """Least squares, through a fresh permutation in each epoch."""
    data, sizes = np.random.default_rng(4).standard_normal((rows, d)) / d**0.5, 1 / (np.arange(epochs) + 11.0)

    def epoch(s: Any, n: Any, rng: Any) -> None:
        order = rng.permutation(rows)

        def inner(k: Any) -> None:
            z = s.data[order[k]]
            s.x = s.x - (z @ s.x - 1) / (n + 10) * z

        sc.repeat(rows, inner)

    def batched(xp: Any, state: Any, size: Any, draw: Any) -> Any:
        def inner(x: Any, picks: Any) -> Any:
            z = xp.asarray(data)[picks]
            return x - size * (xp.sum(z * x, 1, keepdims=True) - 1) * z

        return (draw.each(draw.orders(rows, len(state[0])), inner, state[0]),)

    @kernel
    def by_hand(rng: Any, runs: int) -> float:
        total, order = 0.0, np.arange(rows)
        for _ in range(runs):
            x = np.ones(d)
            for size in sizes:
                for k in range(rows):
                    other, residual = k + int(rng.random() * (rows - k)), -1.0
                    i = order[other]
                    order[other], order[k] = order[k], i
                    for j in range(d):
                        residual += data[i, j] * x[j]
                    for j in range(d):
                        x[j] -= size * residual * data[i, j]
            total += np.sum(x * x)
        return total / runs

    process = sc.Process(epoch, x=np.ones(d), data=data)
    return Workload(process, sizes, runs, batched, by_hand, lambda rng: rng.random(rows), runs_first=True)
