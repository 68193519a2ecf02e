"""Ways to run an ensemble without stochcheck, and one way to time them all."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numba
import numpy as np

import stochcheck as sc

jax.config.update("jax_enable_x64", True)
CORES = os.cpu_count() or 1
Peer = Callable[[int, int], float]  # from a seed and a number of runs, the mean of |x|² at the end
kernel = numba.njit(fastmath=True, nogil=True, error_model="numpy")


@dataclass(frozen=True)
class Workload:
    """`batched(xp, state, size, draw)` advances every run at once, for NumPy and JAX.

    `by_hand(rng, runs)` is for Numba.

    Runs lie along the last axis of each array in `state`, unless `runs_first`. `draws_only` is the step's draws alone.
    """

    process: sc.Process
    sizes: np.ndarray
    runs: int
    batched: Callable[..., tuple[Any, ...]]
    by_hand: Callable[[np.random.Generator, int], float]
    draws_only: Callable[[Any], Any]
    fields: tuple[str, ...] = ("x",)
    runs_first: bool = False

    def peers(self) -> dict[str, Peer]:
        def start(xp: Any, runs: int) -> tuple[Any, ...]:
            stacks = (xp.repeat(xp.asarray(self.process.example[name])[None], runs, 0) for name in self.fields)
            return tuple(
                each if self.runs_first else xp.array(xp.moveaxis(each, 0, -1), **ordered(xp)) for each in stacks
            )

        def with_numpy(seed: int, runs: int) -> float:
            state, draw = start(np, runs), NumpyDraws(stream(seed))
            for size in self.sizes:
                state = self.batched(np, state, size, draw)
            return float(np.sum(state[0] ** 2) / runs)

        def scan(seed: Any, runs: int) -> Any:
            def advance(state: Any, given: Any) -> Any:
                return self.batched(jnp, state, given[0], JaxDraws(given[1])), None

            keys = jax.random.split(jax.random.key(seed), len(self.sizes))
            return jnp.sum(jax.lax.scan(advance, start(jnp, runs), (self.sizes, keys))[0][0] ** 2) / runs

        compiled = jax.jit(scan, static_argnums=1)
        return {
            "NumPy": with_numpy,
            "JAX": lambda seed, runs: float(compiled(seed, runs)),
            "Numba": lambda seed, runs: self.by_hand(stream(seed), runs),
        }


def ordered(xp: Any) -> dict[str, str]:
    return {"order": "C"} if xp is np else {}


def stream(seed: int) -> np.random.Generator:
    return np.random.Generator(np.random.SFC64(seed))


class NumpyDraws:
    def __init__(self, rng: np.random.Generator) -> None:
        self.normal, self.uniform, self.student = rng.standard_normal, rng.random, rng.standard_t
        self.integers = lambda count, shape: rng.integers(count, size=shape)
        self.orders = lambda count, runs: rng.permuted(np.tile(np.arange(count), (runs, 1)), axis=1).T

    @staticmethod
    def each(items: Any, body: Any, state: Any) -> Any:
        for item in items:
            state = body(state, item)
        return state

    @staticmethod
    def put(table: Any, index: Any, values: Any) -> Any:
        table[index] = values
        return table


class JaxDraws:
    """Normals are drawn in float32, as stochcheck's are, which doubles JAX's speed."""

    def __init__(self, key: Any) -> None:
        self._key, self._draws = key, 0

    def _next(self) -> Any:
        self._draws += 1
        return jax.random.fold_in(self._key, self._draws) if self._draws > 1 else self._key

    def normal(self, shape: Any) -> Any:
        return jax.random.normal(self._next(), shape, jnp.float32)

    def uniform(self, shape: Any) -> Any:
        return jax.random.uniform(self._next(), shape, jnp.float32)

    def student(self, df: float, shape: Any) -> Any:
        radius, angle = jax.random.uniform(self._next(), (2, *shape), minval=1e-300)
        return jnp.sqrt(df * (radius ** (-2 / df) - 1)) * jnp.cos(jnp.pi * angle)  # far faster than jax.random.t

    def integers(self, count: int, shape: Any) -> Any:
        return jax.random.randint(self._next(), shape, 0, count, jnp.int32)

    def orders(self, count: int, runs: int) -> Any:
        return jnp.argsort(self.uniform((count, runs)), 0)

    @staticmethod
    def each(items: Any, body: Any, state: Any) -> Any:
        return jax.lax.scan(lambda state, item: (body(state, item), None), state, items)[0]

    @staticmethod
    def put(table: Any, index: Any, values: Any) -> Any:
        return table.at[index].set(values)


def best_of(work: Callable[[int], Any], repeats: int = 3) -> tuple[float, Any]:
    """The least wall time, after one call that may compile; and the last answer."""
    seconds = []
    for seed in range(repeats + 1):
        began = time.perf_counter()
        answer = work(seed)
        seconds.append(time.perf_counter() - began)
    return min(seconds[1:]), answer


def time_peer(peer: Peer, runs: int) -> tuple[float, float]:
    """The runs are shared between one thread for each core."""
    with ThreadPoolExecutor(CORES) as pool:
        return best_of(
            lambda seed: np.mean(list(pool.map(peer, CORES * seed + np.arange(CORES), [runs // CORES] * CORES)))
        )
