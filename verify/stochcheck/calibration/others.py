"""A true and a false claim for every other law, run on the engine. Most pairs differ by little, or set a known trap."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import stats

from stochcheck.calibration.quadratic import Quadratic, squared_norm
from stochcheck.calibration.trial import Trial
from stochcheck.engine.process import Process
from stochcheck.laws.distribution import distribution
from stochcheck.laws.envelope import n
from stochcheck.laws.equivalence import same_recursion
from stochcheck.laws.events import always
from stochcheck.laws.expectation import mean, quantile
from stochcheck.laws.hitting import hitting_time
from stochcheck.laws.law import Law
from stochcheck.laws.pathwise import almost_surely
from stochcheck.laws.probability import probability
from stochcheck.laws.scaling import across
from stochcheck.laws.stepwise import every_step, one_step
from stochcheck.runner.budget import decide
from stochcheck.runner.settings import ERROR_RATE


def sgd(
    p: float, noise: Callable[[Any], Any] = lambda rng: rng.standard_normal(), gamma: float = 1.0, pull: float = 1.0
) -> Process:
    def step(s: Any, n: Any, rng: Any) -> None:
        s.x = s.x - gamma / (n + 10) ** p * (pull * s.x + noise(rng))

    return Process(step, x=0.0)


def student(rng: Any) -> Any:
    return rng.standard_t(3)


def markov_noise() -> Process:
    def step(s: Any, n: Any, rng: Any) -> None:
        s.sign = np.where(rng.random(2) < 0.2, -s.sign, s.sign)
        s.x = s.x - (s.x + s.sign) / (n + 10) ** 0.7

    return Process(step, x=np.zeros(2), sign=np.ones(2))


def sign_steps() -> Process:
    def step(s: Any, n: Any, rng: Any) -> None:
        s.x = s.x - np.sign(s.x + rng.standard_normal(2)) / (n + 10) ** 0.7

    return Process(step, x=np.ones(2))


def running_average() -> Process:
    def step(s: Any, n: Any, rng: Any) -> None:
        s.y = s.y - (s.y + rng.standard_normal(4)) / (n + 10) ** 0.6
        s.x = s.x + (s.y - s.x) / n

    return Process(step, x=np.zeros(4), y=np.zeros(4))


def circle_of_minima() -> Process:
    def step(s: Any, n: Any, rng: Any) -> None:
        s.x = s.x - (s.x - s.x / np.linalg.norm(s.x) + 0.5 * rng.standard_normal(2)) / (n + 10) ** 0.6

    return Process(step, x=np.array([1.0, 0.0]))


def coordinate_wipes() -> Process:
    """Each step zeroes one of ten coordinates, so E|x|² = 10 · 0.9ⁿ exactly, and soon rests on rare runs."""

    def step(s: Any, n: Any, rng: Any) -> None:
        s.x[rng.integers(10)] = 0.0

    return Process(step, x=np.ones(10))


def walk(drift: float, d: int = 1) -> Process:
    return Process(lambda s, n, rng: setattr(s, "x", s.x + drift + rng.standard_normal(d)), x=np.zeros(d))


def contraction(rng_start: Callable[[Any], Any] = lambda rng: 1.0) -> Process:
    """x is halved or kept, so E[x⁺] = 0.75 x; but for x > 2, which is rare at the start, it is kept more often."""

    def step(s: Any, n: Any, rng: Any) -> None:
        s.x = np.where(rng.random() < np.where(s.x > 2, 0.44, 0.5), s.x / 2, s.x)

    return Process(step, x=rng_start)


def square(s: Any) -> Any:
    return s.x**2


def size(s: Any) -> Any:
    return abs(s.x)


def rate_pair(
    name: str, process: Process, metric: Any, exponent: float, offset: int = 10
) -> dict[str, tuple[bool, Law]]:
    error = mean(process, metric)
    return {
        f"rate, {name}: true": (True, error.is_O((n + offset) ** -exponent)),
        f"rate, {name}: 0.1 too fast": (False, error.is_O((n + offset) ** -(exponent + 0.1))),
    }


def cases() -> dict[str, tuple[bool, Law]]:
    tail = stats.norm.sf(2)  # P(x > 2√n) for a random walk
    beyond = probability(walk(0), lambda s, n: s.x[0] > 2 * np.sqrt(n)).at(16)
    stays = probability(sgd(1.0), always(lambda s: abs(s.x) < 1))
    arrival = hitting_time(walk(0.5), lambda s: s.x[0] >= 50)  # the median is 99
    cost = across(lambda level: hitting_time(walk(1.0), lambda s: s.x[0] >= level), level=[30, 100, 300, 1000])
    scaled = distribution(sgd(1.0, lambda rng: rng.exponential() - 1, pull=2), lambda s, n: np.sqrt(n) * s.x)
    variance = mean(sgd(1.0, pull=2), lambda s, n: n * s.x**2)
    from_anywhere = one_step(contraction(lambda rng: abs(rng.normal()) * 0.8), lambda s: s.x)
    late = mean(sgd(0.5), square).at(100)

    def in_dimension(spread: Callable[[int], float]) -> Law:
        return across(
            lambda d: hitting_time(walk(1.0, d), lambda s: s.x[0] >= 40 * spread(d)), d=[1, 2, 4, 8]
        ).is_constant()

    return {
        **rate_pair("Markov noise", markov_noise(), squared_norm, 0.7),
        **rate_pair("sign steps", sign_steps(), squared_norm, 0.7),
        **rate_pair("running average", running_average(), squared_norm, 1.0, 0),
        **rate_pair("manifold of minima", circle_of_minima(), lambda s: (np.linalg.norm(s.x) - 1) ** 2, 0.6),
        **rate_pair("on the engine", Quadratic(0.75, (1.0, 2.0)).process, squared_norm, 0.75),
        "rate, geometric: true": (True, mean(coordinate_wipes(), squared_norm).is_Theta(0.9**n)),
        "rate, geometric: 0.88ⁿ for 0.9ⁿ": (False, mean(coordinate_wipes(), squared_norm).is_O(0.88**n)),
        "rate of a median, t₃ noise: true": (True, quantile(sgd(0.6, student), square, 0.5).is_O((n + 10) ** -0.6)),
        "rate of a median, t₃ noise: 0.1 too fast": (
            False,
            quantile(sgd(0.6, student), square, 0.5).is_O((n + 10) ** -0.7),
        ),
        "bound: met with equality": (True, mean(coordinate_wipes(), squared_norm).at_most(10 * 0.9**n)),
        "bound: 0.89ⁿ for 0.9ⁿ": (False, mean(coordinate_wipes(), squared_norm).at_most(10 * 0.89**n)),
        "limit: a variance": (True, variance.tends_to(1 / 3)),
        "limit: 25% off": (False, variance.tends_to(1.25 / 3)),
        "limit: zero": (True, mean(sgd(0.3), square).tends_to(0)),
        "limit: a noise floor": (False, mean(sgd(0.0, gamma=0.01), square).tends_to(0)),
        "limit: a small bias": (False, mean(sgd(0.5, lambda rng: rng.normal(0.1)), square).tends_to(0)),
        "almost surely: t₃ noise, p = 0.45": (True, almost_surely(sgd(0.45, student), size).tends_to(0)),
        "almost surely: Gaussian noise, p = 0.25": (True, almost_surely(sgd(0.25), size).tends_to(0)),
        "almost surely: t₃ noise, p = 0.1": (False, almost_surely(sgd(0.1, student), size).tends_to(0)),
        "almost surely: t₃ noise, p = 0.25": (False, almost_surely(sgd(0.25, student), size).tends_to(0)),
        "almost surely: constant steps": (False, almost_surely(sgd(0.0, gamma=0.1), size).tends_to(0)),
        "bounded: bounded noise": (
            True,
            almost_surely(sgd(0.0, lambda rng: rng.uniform(-1, 1), 0.9), size).is_bounded(),
        ),
        "bounded: a random walk": (False, almost_surely(sgd(0.25, pull=0), size).is_bounded()),
        "probability: 20% to spare": (True, beyond.at_most(1.2 * tail)),
        "probability: 20% short": (False, beyond.at_most(tail / 1.2)),
        "probability of staying: true": (True, stays.at_least(0.99)),
        "probability of staying: constant steps": (
            False,
            probability(sgd(0.0, gamma=0.1), always(lambda s: abs(s.x) < 1)).at_least(0.5),
        ),
        "hitting time: 5% to spare": (True, arrival.at_most(104)),
        "hitting time: 5% short": (False, arrival.at_most(94)),
        "in a parameter: true": (True, cost.is_Theta(lambda level: level)),
        "in a parameter: 0.2 too slow": (False, cost.is_O(lambda level: level**0.8)),
        "independent of a parameter: true": (True, in_dimension(lambda d: 1.0)),
        "independent of a parameter: grows like log d": (False, in_dimension(lambda d: 1 + 0.15 * np.log(d))),
        "distribution: skewed noise": (True, scaled.tends_to(stats.norm(0, (1 / 3) ** 0.5))),
        "distribution: variance 25% off": (False, scaled.tends_to(stats.norm(0, (1.25 / 3) ** 0.5))),
        "every step: true": (
            True,
            every_step(contraction(), lambda old, new, n: new.x).at_most(lambda old, new, n: old.x),
        ),
        "every step: broken once in 10⁵": (
            False,
            every_step(walk(0), lambda old, new, n: new.x[0] - old.x[0]).at_most(4.26),
        ),
        "one step: met with equality": (True, from_anywhere.at_most(lambda s: 0.78 * s.x)),
        "one step: broken by 4% at 1% of states": (False, from_anywhere.at_most(lambda s: 0.75 * s.x)),
        "comparison: 2% apart": (True, late.is_below(mean(sgd(0.5, gamma=1.02), square).at(100))),
        "comparison: 2% the other way": (False, late.is_below(mean(sgd(0.5, gamma=0.98), square).at(100))),
        "same recursion: rescaled": (
            True,
            same_recursion(sgd(0.5), sgd(0.5, lambda rng: rng.standard_normal() / 3, 3.0, 1 / 3), size),
        ),
        "same recursion: one part in 10⁶": (False, same_recursion(sgd(0.5), sgd(0.5, gamma=1.000001), size)),
    }


def trials(seed: np.random.SeedSequence, profile: str) -> Iterator[Trial]:
    for name, (truth, law) in cases().items():
        samplers = [recording.source.sampler(recording, seed, None) for recording in law.recordings]
        yield Trial(name, truth, "stochcheck", decide(law, samplers, profile, ERROR_RATE).verdict)
