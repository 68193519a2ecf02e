"""Means in rare streaks, poles, ties and slow walks. An id starts with its truth, which is model-labelled."""

import numpy as np
from scipy import stats

import stochcheck as sc

N = sc.n


def X(s):
    return s.x


def sq(s):
    return s.x**2


def norm2(s):
    return s.x @ s.x


def blocks(gamma, sigma=0.1):
    """Least squares: a plain noisy block, and an interpolating block with a Gaussian feature."""

    def step(s, n, rng):
        s.x = s.x - gamma(n) * np.stack(
            [0.1 * s.x[0] + sigma * rng.standard_normal(), rng.standard_normal() ** 2 * s.x[1]]
        )

    return sc.Process(step, x=np.ones(2))


def step_decay(n):
    return np.where(n <= 150, 0.8, 0.01)


def flat(c):
    def step(s, n, rng):
        s.x = s.x - c / np.sqrt(n) * (np.array([1.0, 0.0]) * s.x + rng.standard_normal(2))

    return sc.Process(step, x=lambda rng: rng.normal(size=2))


def newton(gamma):
    """Stochastic Newton with a noisy curvature 1 + 0.15 Z, whose density at 0 is positive."""

    def step(s, n, rng):
        s.x = s.x - gamma(n) * (s.x + rng.standard_normal()) / (1 + 0.15 * rng.standard_normal())

    return sc.Process(step, x=1.0)


def spsa(gamma):
    """SPSA with a Gaussian perturbation (which Spall forbids), plus minibatch noise: the noise has a Cauchy part."""

    def step(s, n, rng):
        d = rng.standard_normal()
        diff = 2 * 0.1 * d * (s.x + rng.standard_normal()) + 1e-7 * rng.standard_normal()
        s.x = s.x - gamma(n) * diff / (2 * 0.1 * d)

    return sc.Process(step, x=1.0)


@sc.claim("false/rate-stochastic-newton", note="may stay open")
def rate_stochastic_newton():
    # E 1/h^2 is infinite, so E x^2 is infinite at every n.
    return sc.mean(newton(lambda n: 2 / (n + 10)), sq).is_O(1 / N)


@sc.claim("false/quantile-spsa-gaussian-perturbation", note="may stay open")
def quantile_spsa_gaussian_perturbation():
    # With a Cauchy part, steps 2/n give a fixed Cauchy law in the limit: the median does not tend to 0.
    return sc.quantile(spsa(lambda n: 2 / (n + 10)), sq, 0.5).is_O(1 / N)


@sc.claim("false/limit-incremental-gradient-overshoots", note="may stay open")
def limit_incremental_gradient_overshoots():
    # Cyclic passes over two examples with mean 0.9, steps 0.1/n: x -> 0.9 like n^-0.1, not 1.
    def step(s, n, rng):
        s.x = s.x - 0.1 / n * (s.x - np.where(n % 2 == 0, 0.8, 1.0))

    return sc.mean(sc.Process(step, x=2.0), X).tends_to(1.0)


@sc.claim("false/limit-flat-direction", note="may stay open")
def limit_flat_direction():
    # E x1^2 = 1 + 4e-4 H_n -> infinity.
    return sc.mean(flat(0.02), lambda s: s.x[1] ** 2).tends_to(1.0)


@sc.claim("true/limit-exp3-like-martingale", note="may stay open")
def limit_exp3_like_martingale():
    # The weight is a positive martingale with mean 1, and x has mean 0.9^n: the sum has limit 1.
    def step(s, n, rng):
        s.w = s.w * np.exp(rng.standard_normal() - 0.5)
        s.x = s.x - 0.1 * (s.x + rng.standard_normal())

    return sc.mean(sc.Process(step, x=1.0, w=1.0), lambda s: s.x + s.w).tends_to(1.0)


@sc.claim("true/bound-lower-unstable-block", note="may stay open")
def bound_lower_unstable_block():
    # E|x|^2 >= 1.32^n >= 1.
    return sc.mean(blocks(lambda n: 0.8), norm2).at_least(1, start=100, steps=200)


@sc.claim("true/bound-equals-unstable-block", note="may stay open")
def bound_equals_unstable_block():
    # The exact second moments of both blocks.
    r = 0.92**2
    return sc.mean(blocks(lambda n: 0.8), norm2).equals(
        lambda n: r**n + 0.0064 * (1 - r**n) / (1 - r) + 1.32**n, steps=200
    )


@sc.claim("false/bound-after-step-decay", note="may stay open")
def bound_after_step_decay():
    # E x1^2 = 1.32^150 * 0.9803^(n - 150) > 1e16 throughout.
    return sc.mean(blocks(step_decay), norm2).at_most(1, start=200, steps=300)


@sc.claim("false/as-spsa-gaussian-perturbation", note="may stay open")
def as_spsa_gaussian_perturbation():
    # A Cauchy part with steps n^-0.602: kicks of size 1 have chance ~ n^-0.602, and recur by Borel-Cantelli.
    return sc.almost_surely(spsa(lambda n: 0.5 / n**0.602), X).tends_to(0)


@sc.claim("true/prob-greedy-bandit-locks-in", note="may stay open")
def prob_greedy_bandit_locks_in():
    # Sample means with exploration 0.1 identify the arm that is better by 0.0005, so P(pick it greedily) -> 1.
    def step(s, n, rng):
        arm = np.where(rng.random() < 0.1, rng.integers(2), np.argmax(s.q))
        s.k[arm] = s.k[arm] + 1
        s.q[arm] = s.q[arm] + (0.0005 * arm + rng.standard_normal() - s.q[arm]) / s.k[arm]

    return sc.probability(sc.Process(step, q=np.zeros(2), k=np.zeros(2)), lambda s: s.q[1] > s.q[0]).at_least(0.9)


@sc.claim("false/dist-flat-direction", note="may stay open")
def dist_flat_direction():
    # x1 ~ N(0, 1 + 4e-4 H_n) has no limit law.
    return sc.distribution(flat(0.02), lambda s: s.x[1]).tends_to(stats.norm(0, 1))


@sc.claim("false/increasing-step-decay-wins", note="may stay open")
def increasing_step_decay_wins():
    # At n = 300 step decay has E|x|^2 > 1e16, and the constant step 0.01 has about 0.55.
    return sc.mean(blocks(step_decay), norm2).at(300).is_below(sc.mean(blocks(lambda n: 0.01), norm2).at(300))


@sc.claim("false/one-step-stochastic-newton", note="may stay open")
def one_step_stochastic_newton():
    # E 1/h^2 is infinite, so E x+^2 is infinite at every state.
    def step(s, n, rng):
        s.x = s.x - 0.5 * s.x / (1 + 0.15 * rng.standard_normal())

    return sc.one_step(sc.Process(step, x=lambda rng: rng.normal()), sq).at_most(lambda s: 0.5 * s.x**2)


@sc.claim("true/every-step-armijo-step-size", note="may stay open")
def every_step_armijo_step_size():
    # Armijo (c = 1/2) accepts every t <= 1/L, and L = 1.3, so halving from 1 never goes under 0.5; the claim is 0.25.
    a, b = np.array([0.7, 1.3, 1.9]), np.array([0.3, -1.1, 2.3])

    def f(x):
        return np.mean(a * (x - b) ** 2) / 2

    def step(s, n, rng):
        g = np.mean(a * (s.x - b))
        t = 1.0
        for _ in range(6):
            t = np.where(f(s.x - t * g) > f(s.x) - t * g**2 / 2, t / 2, t)
        s.t, s.x = t, s.x - t * g

    return sc.every_step(
        sc.Process(step, x=lambda rng: rng.normal(), t=1.0), lambda b_, a_, n: a_.t, steps=100
    ).at_least(0.25)


@sc.claim("false/every-step-flat-direction", note="may stay open")
def every_step_flat_direction():
    # x1 is a Gaussian walk of variance 0.0025 H_n, unbounded almost surely.
    return sc.every_step(flat(0.05), lambda b, a, n: abs(a.x[1])).at_most(8)
