"""For each law, a statement about a random problem that is true or false, as asked. False ones are wrong by little."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from stochcheck.calibration.ingredients import Ingredients, log_uniform, pick
from stochcheck.calibration.problem import Problem, benign, hard, hidden_slow_mode
from stochcheck.engine.process import Process
from stochcheck.laws.distribution import distribution
from stochcheck.laws.envelope import n
from stochcheck.laws.equivalence import same_recursion
from stochcheck.laws.events import always
from stochcheck.laws.every_step import every_step
from stochcheck.laws.expectation import mean, quantile
from stochcheck.laws.hitting import hitting_time
from stochcheck.laws.law import Law
from stochcheck.laws.one_step import one_step
from stochcheck.laws.pathwise import almost_surely
from stochcheck.laws.probability import probability
from stochcheck.laws.scaling import across

Question = Callable[[np.random.Generator, Ingredients, bool], Law]
EXPONENT_ERROR = 0.035  # just under the gap from 1/4 to 2/7
FAMILIES = {"benign": benign, "hard": hard, "hidden slow mode": hidden_slow_mode}


def rate_claims(problem: Problem) -> dict[str, tuple[bool, Law]]:
    error, exponent = mean(problem.process, problem.error), problem.exponent
    return {
        "O, true": (True, error.is_O(n**-exponent)),
        "Θ, true": (True, error.is_Theta(n**-exponent)),
        f"O, {EXPONENT_ERROR} too fast": (False, error.is_O(n ** -(exponent + EXPONENT_ERROR))),
    }


def _linear(rng: np.random.Generator, ingredients: Ingredients, gaussian: bool = False, **options: Any) -> Problem:
    """One whose moments follow an exact recursion."""
    noise = pick(rng, ingredients.noises, lambda each: not each.relative_variance and each.gaussian >= gaussian)
    shape = pick(rng, ingredients.shapes, lambda each: each.linear)
    return benign(rng, ingredients, **options).but(shape=shape, noise=noise)


def _constant_step(rng: np.random.Generator, problem: Problem) -> Problem:
    return problem.but(p=0.0, c=log_uniform(rng, 0.02, 0.2) * problem.method.largest_step)


def _plain(rng: np.random.Generator, ingredients: Ingredients) -> Problem:
    return benign(rng, ingredients).but(method=ingredients.methods[0])


def _off(rng: np.random.Generator, truth: bool, least: float = 0.1) -> float:
    return 1.0 if truth else float((1 + rng.uniform(least, 3 * least)) ** rng.choice([-1, 1]))


def _with_a_floor(rng: np.random.Generator, ingredients: Ingredients) -> Problem:
    """Its steps are summable, or constant."""
    problem = benign(rng, ingredients, averages=False)
    return problem.but(p=rng.uniform(1.02, 1.3)) if rng.random() < 0.5 else _constant_step(rng, problem)


def _quantile_rate(rng: np.random.Generator, ingredients: Ingredients, truth: bool) -> Law:
    problem = pick(rng, [benign, hard])(rng, ingredients)
    level, exponent = pick(rng, [0.5, 0.9]), problem.exponent + (0 if truth else EXPONENT_ERROR)
    return quantile(problem.process, problem.error, level).is_O(n**-exponent)


def _geometric_rate(rng: np.random.Generator, ingredients: Ingredients, truth: bool) -> Law:
    problem = _constant_step(rng, _linear(rng, ingredients).but(method=ingredients.methods[0], start=1.0))
    quiet = problem.but(noise=type(problem.noise)(lambda gradient, rng: gradient))
    rate = (1 - problem.c * problem.curvatures.min()) ** (2 if truth else 2.2)
    return mean(quiet.process, quiet.error).is_O(rate**n)


def _bound_to_a_step(rng: np.random.Generator, ingredients: Ingredients, truth: bool) -> Law:
    problem, steps = _linear(rng, ingredients), int(log_uniform(rng, 30, 3000))
    errors, first = problem.exact_errors(steps), rng.integers(steps // 2)
    errors[first:] *= 1 if truth else 0.9
    return mean(problem.process, problem.error).at_most(lambda at: errors[at - 1], steps=steps)


def _bound_for_ever(rng: np.random.Generator, ingredients: Ingredients, truth: bool) -> Law:
    """The false bound has room for as long as most horizons, but shrinks a little too fast."""
    problem = _linear(rng, ingredients)
    scaled = problem.exact_errors(2**13) * np.arange(1, 2**13 + 1) ** problem.exponent
    constant = 1.5 * max(scaled.max(), problem.scale**2 * problem.variances.sum())
    exponent = problem.exponent + (0 if truth else rng.uniform(0.01, 0.1))
    return mean(problem.process, problem.error).at_most(constant * n**-exponent)


def _limit_of_zero(rng: np.random.Generator, ingredients: Ingredients, truth: bool) -> Law:
    problem = pick(rng, [benign, hard])(rng, ingredients) if truth else _with_a_floor(rng, ingredients)
    return mean(problem.process, problem.error).tends_to(0)


def _limit_constant(rng: np.random.Generator, ingredients: Ingredients, truth: bool) -> Law:
    problem = benign(rng, ingredients)
    limit = problem.scale**2 * problem.variances.sum() * _off(rng, truth)
    return mean(problem.process, lambda s, at: at**problem.exponent * problem.error(s, at)).tends_to(limit)


def _limit_distribution(rng: np.random.Generator, ingredients: Ingredients, truth: bool) -> Law:
    problem = benign(rng, ingredients)
    limit = stats.norm(0, np.sqrt(problem.variances[0] * _off(rng, truth, 0.15)))
    return distribution(problem.process, lambda s, at: at ** (problem.exponent / 2) * problem.first(s, at)).tends_to(
        limit
    )


def _converges(rng: np.random.Generator, ingredients: Ingredients, truth: bool) -> Law:
    problem = pick(rng, [benign, hard])(rng, ingredients) if truth else _with_a_floor(rng, ingredients)
    if not truth and rng.random() < 1 / 3:  # kicks that never die out
        noise = pick(rng, ingredients.noises, lambda each: each.moments < np.inf)
        problem = problem.but(noise=noise, p=rng.uniform(0.5, 0.9) / noise.moments, c=0.1 * problem.method.largest_step)
    return almost_surely(problem.process, problem.error).tends_to(0)


def _bounded(rng: np.random.Generator, ingredients: Ingredients, truth: bool) -> Law:
    problem = benign(rng, ingredients, averages=False)
    if not truth and rng.random() < 0.5:  # a random walk, with steps that are not square-summable
        problem = problem.but(curvatures=0 * problem.curvatures, p=rng.uniform(0.1, 0.4))
    elif not truth or rng.random() < 0.5:
        noise = pick(rng, ingredients.noises, lambda each: each.bounded == truth and not each.relative_variance)
        problem = _constant_step(rng, _linear(rng, ingredients, averages=False).but(noise=noise))
    return almost_surely(problem.process, problem.first).is_bounded()


def _mean_at_a_step(rng: np.random.Generator, ingredients: Ingredients, truth: bool) -> Law:
    problem, steps = _linear(rng, ingredients), int(log_uniform(rng, 1, 3000))
    return (
        mean(problem.process, problem.error).at(steps).equals(problem.exact_errors(steps)[-1] * _off(rng, truth, 0.06))
    )


def _long_run_mean(rng: np.random.Generator, ingredients: Ingredients, truth: bool) -> Law:
    problem = _constant_step(rng, _linear(rng, ingredients, averages=False))
    exact = problem.exact_errors(int(20 / problem.c))[-1]
    return mean(problem.process, problem.error).in_the_long_run().equals(exact * _off(rng, truth, 0.06))


def _chance_beyond(rng: np.random.Generator, problem: Problem, steps: int) -> tuple[Any, float]:
    """An event, and its exact chance at that step under Gaussian noise."""
    (centre, *_), (variance, *_) = (each[-1] for each in problem.exact_moments(steps))
    chance = log_uniform(rng, 0.01, 0.5)
    edge = stats.norm.isf(chance, centre, np.sqrt(variance))
    return probability(problem.process, lambda s, at: problem.first(s, at) > edge), chance


def _probability_at_a_step(rng: np.random.Generator, ingredients: Ingredients, truth: bool) -> Law:
    steps = int(log_uniform(rng, 2, 1000))
    event, chance = _chance_beyond(rng, _linear(rng, ingredients, gaussian=True), steps)
    return event.at(steps).at_most(chance * 1.15 ** (1 if truth else -1))  # type: ignore[no-any-return]


def _long_run_probability(rng: np.random.Generator, ingredients: Ingredients, truth: bool) -> Law:
    problem = _constant_step(rng, _linear(rng, ingredients, gaussian=True, averages=False))
    event, chance = _chance_beyond(rng, problem, int(20 / problem.c))
    return event.at_most(chance * 1.5 ** (1 if truth else -1))  # type: ignore[no-any-return]


def _staying(rng: np.random.Generator, ingredients: Ingredients, truth: bool) -> Law:
    """Inside eight of the largest standard deviations. Under Gaussian noise, only constant steps leave in the end."""
    problem = _linear(rng, ingredients, gaussian=True, averages=False)
    problem = problem if truth else _constant_step(rng, problem)
    means, variances = problem.exact_moments(2**12)
    radius = np.max(abs(means[:, 0]) + 8 * np.sqrt(variances[:, 0]))
    return probability(problem.process, always(lambda s, at: abs(problem.first(s, at)) < radius)).at_least(0.9)


def _hitting_time(rng: np.random.Generator, ingredients: Ingredients, truth: bool) -> Law:
    """The steps to some number of successes are negative binomial."""
    chance, successes, level = log_uniform(rng, 0.01, 0.5), int(log_uniform(rng, 10, 300)), pick(rng, [0.5, 0.9])
    counter = Process(lambda s, at, rng: setattr(s, "count", s.count + (rng.random() < chance)), count=0)
    exact = successes + stats.nbinom.ppf(level, successes, chance)
    arrival = hitting_time(counter, lambda s: s.count >= successes, probability=level)
    return arrival.at_most(exact * 1.05 ** (1 if truth else -1))


def _in_the_step_size(rng: np.random.Generator, ingredients: Ingredients, truth: bool) -> Law:
    """The stationary error is of the order of the step."""
    problem = benign(rng, ingredients, averages=False).but(p=0.0)
    sizes = problem.method.largest_step * np.array([0.16, 0.08, 0.04, 0.02])
    errors = across(lambda c: mean(problem.but(c=c).process, problem.error).in_the_long_run(), c=list(sizes))
    return errors.is_Theta(lambda c: c) if truth else errors.is_O(lambda c: c ** (1 + EXPONENT_ERROR))


def _in_the_horizon(rng: np.random.Generator, ingredients: Ingredients, truth: bool) -> Law:
    """With steps of T^−p, the error summed over the second half of the run is Θ(T^(1 − p))."""
    problem, p = benign(rng, ingredients, averages=False).but(p=0.0), rng.uniform(0.3, 0.6)

    def late_error(T: int) -> Any:
        tuned = problem.but(c=problem.method.largest_step * T**-p)

        def add(before: Any, s: Any, at: Any) -> None:
            s.late = s.late + np.where(2 * at > T, tuned.error(s, at), 0.0)

        return mean(tuned.process.tracking(add, late=0.0), lambda s: s.late / T).at(T)

    return across(late_error, T=[100, 400, 1600, 6400]).is_O(lambda T: T ** -(p + (0 if truth else EXPONENT_ERROR)))


def _comparison(rng: np.random.Generator, ingredients: Ingredients, truth: bool) -> Law:
    problem, steps = _linear(rng, ingredients), int(log_uniform(rng, 10, 3000))
    pair = sorted(
        [problem, problem.but(c=problem.c * rng.uniform(0.9, 0.99))], key=lambda each: each.exact_errors(steps)[-1]
    )
    lower, higher = (mean(each.process, each.error).at(steps) for each in pair)
    return lower.is_below(higher) if truth else higher.is_below(lower)


def _one_step(rng: np.random.Generator, ingredients: Ingredients, truth: bool) -> Law:
    """An identity for the next squared error. The false one drops half of the variance."""
    problem = _plain(rng, ingredients).but(p=0.0, c=log_uniform(rng, 1e-3, 0.3))

    def expected(s: Any) -> Any:
        distances = problem.distances(s.x)
        gradient = problem.curvatures * problem.shape.function(distances)
        variance = np.sum(1 + problem.noise.relative_variance * gradient**2) / (1 if truth else 2)
        return problem.scale**2 * (np.sum((distances - problem.c * gradient) ** 2) + problem.c**2 * variance)

    def anywhere(rng: Any) -> Any:
        return problem.minimiser + problem.scale * 10 ** rng.uniform(-3, 1) * rng.standard_normal(
            len(problem.minimiser)
        )

    return one_step(Process(problem.process.step, x=anywhere), problem.error).at_most(expected)


def _every_step(rng: np.random.Generator, ingredients: Ingredients, truth: bool) -> Law:
    """The descent lemma for a quadratic, from far away. The false one has too small a constant."""
    problem = _linear(rng, ingredients).but(method=ingredients.methods[0], start=log_uniform(rng, 1, 1e4))
    smoothness = problem.curvatures.max() * (1 if truth else 0.9)

    def value(before: Any, s: Any, at: Any) -> Any:
        return problem.curvatures @ problem.distances(s.x) ** 2 / 2

    def bound(before: Any, s: Any, at: Any) -> Any:
        start = problem.distances(before.x)
        move = problem.distances(s.x) - start
        return value(None, before, at) + (problem.curvatures * start) @ move + smoothness * move @ move / 2

    return every_step(problem.process, value).at_most(bound)


def _same_recursion(rng: np.random.Generator, ingredients: Ingredients, truth: bool) -> Law:
    """The other is written in other units. The false one also changes its steps a little, from some step on."""
    problem, factor, change = benign(rng, ingredients), rng.uniform(2, 5), log_uniform(rng, 10, 1e5)
    slip = 0.0 if truth else log_uniform(rng, 1e-5, 1e-1)

    def schedule(at: Any, p: float, m: float) -> Any:
        return problem.schedule(at, p, m) * np.where(at > change, 1 + slip, 1.0)

    other = problem.but(scale=factor * problem.scale, minimiser=factor * problem.minimiser, schedule=schedule)
    return same_recursion(problem.process, other.process, problem.first, other.first)


QUESTIONS: dict[str, Question] = {
    "rate of a quantile": _quantile_rate,
    "geometric rate": _geometric_rate,
    "bound to a step": _bound_to_a_step,
    "bound for ever": _bound_for_ever,
    "limit of 0": _limit_of_zero,
    "limit of a scaled error": _limit_constant,
    "limit distribution": _limit_distribution,
    "almost surely, a limit": _converges,
    "almost surely bounded": _bounded,
    "mean at a step": _mean_at_a_step,
    "long-run mean": _long_run_mean,
    "probability at a step": _probability_at_a_step,
    "long-run probability": _long_run_probability,
    "probability of staying": _staying,
    "hitting time": _hitting_time,
    "across step sizes": _in_the_step_size,
    "across horizons": _in_the_horizon,
    "comparison": _comparison,
    "one step": _one_step,
    "every step": _every_step,
    "same recursion": _same_recursion,
}
