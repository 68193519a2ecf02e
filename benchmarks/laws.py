"""What a verdict of each law costs, and a step of each adapter.

python benchmarks/laws.py
"""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import optax
import torch
from scipy import stats

import stochcheck as sc

STEPS = 2**14


def best_of_three(work: Callable[[int], Any]) -> float:
    seconds = []
    for seed in range(4):  # the first may compile
        began = time.perf_counter()
        work(seed)
        seconds.append(time.perf_counter() - began)
    return min(seconds[1:])


def verdict(law: sc.Law, seed: int) -> None:
    """Tracing, reading the step, every look and the decision."""
    if sc.check(law, seed=seed).verdict != "supported":
        raise SystemExit("a true statement was not supported")


def sample(law: sc.Law, runs: int, steps: int, seed: int) -> None:
    (recording,) = law.recordings
    recording.source.sampler(recording, np.random.SeedSequence(seed), None).sample(runs, steps)


def square(s: Any) -> Any:
    return s.x @ s.x


def sgd(d: int) -> sc.Process:
    def step(s: Any, n: Any, rng: Any) -> None:
        s.x = s.x - (s.x + rng.standard_normal(d)) / (n + 10) ** 0.75

    return sc.Process(step, x=np.ones(d))


def laws(process: sc.Process) -> dict[str, sc.Law]:
    error, near = sc.mean(process, square), sc.always(lambda s: square(s) < 1e3)
    return {
        "rate": error.is_O(sc.n**-0.75),
        "rate, conditioned": error.given(near).is_O(sc.n**-0.75),
        "rate of a quantile": sc.quantile(process, square).is_O(sc.n**-0.75),
        "bound": error.at_most(1e3),
        "limit": error.tends_to(0),
        "almost surely": sc.almost_surely(process, square).tends_to(0),
        "probability": sc.probability(process, near).at_least(0.9),
        "hitting time": sc.hitting_time(process, lambda s: square(s) > 1e3).at_least(10),
        "distribution": sc.distribution(process, lambda s, n: n**0.375 * s.x[0]).tends_to(stats.norm(0, 0.5**0.5)),
        "every step": sc.every_step(process, lambda before, after, n: square(after)).at_most(1e3),
        "comparison": error.at(STEPS).is_below(sc.mean(process, lambda s: 2 * square(s)).at(STEPS)),
    }


def main() -> None:
    columns = {
        d: {name: best_of_three(partial(verdict, law)) for name, law in laws(sgd(d)).items()} for d in (1, 10, 100)
    }
    print("| Law | d = 1 | d = 10 | d = 100 |\n|---|--:|--:|--:|")
    for name in columns[1]:
        print(f"| {name} |", " | ".join(f"{column[name]:.1f}" for column in columns.values()), "|")

    print("\n| Adapter | µs a step, 256 runs | 4,096 runs |\n|---|--:|--:|")
    adapters = {
        "torch": sc.adapters.from_torch(lambda parameters: torch.optim.SGD(parameters, lr=0.1)),
        "optax": sc.adapters.from_optax(optax.sgd(0.1)),
    }
    for name, adapter in adapters.items():
        driven = adapter.on(lambda x, rng: x + rng.standard_normal(10), np.ones(10))
        law = sc.mean(driven, square).at(1000).at_most(1)
        print(
            f"| {name} |",
            " | ".join(f"{1e3 * best_of_three(partial(sample, law, r, 1000)):.0f}" for r in (256, 4096)),
            "|",
        )


if __name__ == "__main__":
    main()
