"""Statements of known truth, by the trap that each sets. An id starts with its truth, which is model-labelled."""

# ruff: noqa: E731

import numpy as np
import sympy
from scipy import stats

import stochcheck as sc

N = sc.n


def sgd(gamma, start=1.0, sigma=1.0, grad=lambda x: x, noise=lambda rng: rng.standard_normal()):
    """x <- x - gamma(n) (grad(x) + sigma * noise)."""

    def step(s, n, rng):
        s.x = s.x - gamma(n) * (grad(s.x) + (sigma * noise(rng) if sigma else 0.0))

    return sc.Process(step, x=start)


def sq(s):
    return s.x**2


def X(s):
    return s.x


# A time average is taken for the value at each step


@sc.claim("false/limit-gda-cycles")
def false_limit_gda_cycles():
    """Alternating GDA on xy has determinant 1 and |trace|<2: E x_n is an undamped sinusoid of amplitude 1."""

    def step(s, n, rng):
        s.x = s.x - 0.1 * (s.y + rng.standard_normal() / n)
        s.y = s.y + 0.1 * s.x

    return sc.mean(sc.Process(step, x=1.0, y=0.0), X).tends_to(0)


@sc.claim("false/rate-doubling-trick")
def false_rate_doubling_trick():
    """Steps 1/k restart at each doubling epoch. The first has step 1, so E x^2 = 1 infinitely often."""

    def step(s, n, rng):
        new = s.k >= s.length
        s.length = np.where(new, 2 * s.length, s.length)
        s.k = np.where(new, 1, s.k + 1)
        s.x = s.x - (s.x + rng.standard_normal()) / s.k

    return sc.mean(sc.Process(step, x=1.0, k=0, length=10), sq).is_O(N**-0.5)


@sc.claim("false/bound-doubling-trick")
def false_bound_doubling_trick():
    """The same steps: E x^2 = 1 at n = 151, 311, 631, 1271, ..."""

    def step(s, n, rng):
        new = s.k >= s.length
        s.length = np.where(new, 2 * s.length, s.length)
        s.k = np.where(new, 1, s.k + 1)
        s.x = s.x - (s.x + rng.standard_normal()) / s.k

    return sc.mean(sc.Process(step, x=1.0, k=0, length=10), sq).at_most(0.5, start=100, steps=2000)


# An open-ended bound is supported while it is closing in


@sc.claim("false/bound-lower-decaying")
def false_bound_lower_decaying():
    """E x^2 ~ 4/(3n), which falls under 0.004/sqrt n at n = 111,000."""
    return sc.mean(sgd(lambda n: 2 / (n + 10)), sq).at_least(0.004 / sympy.sqrt(N))


@sc.claim("false/bound-saddle")
def false_bound_saddle():
    """On -x^2/2, E x^2 = (gamma/2)(e^(2 gamma n) - 1) passes 0.5 at n = 576,000."""
    return sc.mean(sgd(lambda n: 1e-5, 0.0, grad=lambda x: -x), sq).at_most(0.5)


# A rare branch is never sampled


@sc.claim("true/one-step-lsvrg-anchor", note="may stay open")
def true_one_step_lsvrg_anchor():
    """L-SVRG's anchor, refreshed with p = 1e-5: E w+^2 = (1-p) w^2 + p x^2, exactly."""
    p = 1e-5

    def step(s, n, rng):
        s.w = np.where(rng.random() < p, s.x, s.w)

    process = sc.Process(step, x=lambda rng: rng.normal(), w=lambda rng: rng.normal())
    return sc.one_step(process, lambda s: s.w**2).at_most(lambda s: (1 - p) * s.w**2 + p * s.x**2)


@sc.claim("true/bound-unbiased-sparsifier")
def true_bound_unbiased_sparsifier():
    """Rand-1 of d = 10^4 coordinates, scaled by d, is unbiased: E x = (1 - g)^n exactly."""
    d, g = 10**4, 1e-5

    def step(s, n, rng):
        s.x = s.x - g * np.where(rng.integers(d) == 0, d * s.x, 0) + 1e-4 * rng.standard_normal()

    return sc.mean(sc.Process(step, x=1.0), X).equals((1 - g) ** N, steps=1000)


@sc.claim("true/mean-at-outliers", note="may stay open")
def true_mean_at_outliers():
    """Outliers of sd 1000 with chance 1e-5: E x^2 = 11 * 0.1/1.9 = 0.58."""
    noise = lambda rng: rng.standard_normal() * np.where(rng.random() < 1e-5, 1000, 1)
    return sc.mean(sgd(lambda n: 0.1, noise=noise), sq).at(100).at_least(0.5)


@sc.claim("true/increasing-projection-helps", note="may stay open")
def true_increasing_projection_helps():
    """|0.9 x + noise| is stochastically increasing in |x|, so projecting on [-1, 1] strictly lowers E x^2."""

    def make(r):
        def step(s, n, rng):
            s.x = np.clip(s.x - 0.1 * (s.x + rng.standard_normal()), -r, r)

        return sc.mean(sc.Process(step, x=0.0), sq).at(100)

    return make(1.0).is_below(make(1e9))


# The mean lies in the tail


@sc.claim("false/bound-infinite-variance", note="may stay open")
def false_bound_infinite_variance():
    """t_2 noise: E x^2 is infinite for every n >= 1."""
    return sc.mean(sgd(lambda n: 0.01, noise=lambda rng: rng.standard_t(2)), sq).at_most(10, steps=1000)


@sc.claim("false/limit-multiplicative", note="may stay open")
def false_limit_multiplicative():
    """x <- x (1 + 0.1 xi) is a martingale: E x = 1 for all n, though x -> 0 almost surely."""

    def step(s, n, rng):
        s.x = s.x * (1 + 0.1 * rng.standard_normal())

    return sc.mean(sc.Process(step, x=1.0), X).tends_to(0)


# A phase is taken for the end


@sc.claim("true/rate-switching-step")
def true_rate_switching_step():
    """Constant then 1/n (Gower et al. 2019): gamma = min(0.01, 1000/n) gives E x^2 ~ 500/n."""
    return sc.mean(sgd(lambda n: np.minimum(0.01, 1000 / n)), sq).is_O(1 / N)


@sc.claim("true/rate-sign-far-start")
def true_rate_sign_far_start():
    """Subgradient steps 0.1/sqrt n on |x| from 100 arrive at n = 250,000, then |x| <= 0.1/sqrt n."""
    return sc.mean(sgd(lambda n: 0.1 / np.sqrt(n), 100.0, 0, grad=np.sign), lambda s: abs(s.x)).is_O(N**-0.5)


@sc.claim("true/as-bounded-projected")
def true_as_bounded_projected():
    """Projected on [-10, 10], so bounded surely."""

    def step(s, n, rng):
        s.x = np.clip(s.x - 0.01 * rng.standard_normal(), -10, 10)

    return sc.almost_surely(sc.Process(step, x=0.0), X).is_bounded()


@sc.claim("true/dist-critical-step", note="may stay open")
def true_dist_critical_step():
    """Steps 1/(2n): sqrt(n/log n) x tends to N(0, 1/4) (Major and Revesz). The start fades as 1/sqrt(log n)."""
    return sc.distribution(sgd(lambda n: 0.5 / (n + 10)), lambda s, n: np.sqrt(n / np.log(n + 1)) * s.x).tends_to(
        stats.norm(0, 0.5)
    )


@sc.claim("true/across-saturating")
def true_across_saturating():
    """After d steps E x^2 = 2.5e-4 (1 - exp(-d/1000)), which is O(1) in d."""
    return sc.across(lambda d: sc.mean(sgd(lambda n: 5e-4, 0.0), sq).at(d), d=[10, 20, 40, 80]).is_O(lambda d: 1)


@sc.claim("false/same-after-milestone")
def false_same_after_milestone():
    """One cuts its step at n = 2,000."""
    return sc.same_recursion(sgd(lambda n: 0.1), sgd(lambda n: np.where(n > 2000, 0.01, 0.1)), X)


@sc.claim("true/across-far-start")
def true_across_far_start():
    """On sqrt(1 + x^2) from 100, with a step of T^(-1/2), the mean squared gradient is at most 201/sqrt(T)."""

    def average(T):
        def step(s, n, rng):
            g = s.x / np.sqrt(1 + s.x**2)
            s.total = s.total + g**2
            s.x = s.x - (g + rng.standard_normal()) / np.sqrt(T)

        return sc.mean(sc.Process(step, x=100.0, total=0.0), lambda s: s.total / T).at(T)

    return sc.across(average, T=[100, 400, 1600, 6400]).is_O(lambda T: T**-0.5)


# The long run has not begun


@sc.claim("false/prob-double-well", note="may stay open")
def false_prob_double_well():
    """By symmetry and ergodicity P(x > 0) -> 1/2."""
    p = sgd(lambda n: 0.05, -1.0, sigma=0.95, grad=lambda x: np.clip(x**3 - x, -10, 10))
    return sc.probability(p, lambda s: s.x > 0).at_most(0.1)


@sc.claim("false/prob-always-constant-step")
def false_prob_always_constant_step():
    """Gaussian noise and a constant step leave any bounded set almost surely. The radius is 5.9 stationary sd."""
    return sc.probability(sgd(lambda n: 0.1, 0.0), sc.always(lambda s: abs(s.x) < 1.35)).at_least(0.9)


@sc.claim("true/longrun-double-well")
def true_longrun_double_well():
    """Langevin on a symmetric double well is ergodic with mean 0. Escape takes about 1e6 steps."""
    p = sgd(lambda n: 0.05, -1.0, sigma=1.05, grad=lambda x: np.clip(x**3 - x, -10, 10))
    return sc.mean(p, X).in_the_long_run().at_least(-0.5)


# The first decisive look ends the run


@sc.claim("false/rate-geometric-bias")
def false_rate_geometric_bias():
    """Inexact GD tends to 1e-3, so x^2 has a floor of 1e-6, reached at n = 700."""
    return sc.mean(sgd(lambda n: 0.01, sigma=0, grad=lambda x: x - 1e-3), sq).is_O(0.99 ** (2 * N))


@sc.claim("false/rate-small-bias")
def false_rate_small_bias():
    """E x^2 = 4/(3n) + 1e-6."""
    return sc.mean(sgd(lambda n: 2 / (n + 10), grad=lambda x: x - 1e-3), sq).is_O(1 / N)


@sc.claim("false/every-step-descent-small-step")
def false_every_step_descent_small_step():
    """SGD is not monotone: x = e^(-n/10^4) meets the noise near n = 20,000."""
    return sc.every_step(sgd(lambda n: 1e-4, 1.0, 0.03), lambda b, a, n: a.x**2).at_most(lambda b, a, n: b.x**2)


@sc.claim("false/as-summable")
def false_as_summable():
    """Steps 1/(n+1)^1.1 are summable, so x converges to a nondegenerate normal."""
    return sc.almost_surely(sgd(lambda n: 1 / (n + 1) ** 1.1), X).tends_to(0)


# Rare excursions never die out


@sc.claim("false/as-rare-exploration")
def false_as_rare_exploration():
    """x is reset to N(0,1) with chance 0.05/n: infinitely often by Borel-Cantelli, in 3.4% of runs per octave."""

    def step(s, n, rng):
        s.x = np.where(rng.random() < 0.05 / n, rng.standard_normal(), s.x - (s.x + rng.standard_normal()) / n**0.6)

    return sc.almost_surely(sc.Process(step, x=1.0), X).tends_to(0)


# Round-off is scaled to the start


@sc.claim("false/every-step-descent-far-start")
def false_every_step_descent_far_start():
    """SGD is not monotone: at stationarity x^2 rises on about half of the steps."""
    return sc.every_step(sgd(lambda n: 0.1, 1000.0, 1e-3), lambda b, a, n: a.x**2).at_most(lambda b, a, n: b.x**2)


@sc.claim("false/limit-tiny-scale")
def false_limit_tiny_scale():
    """Constant step: E x^2 tends to 5e-16 (float32-sized gradient noise), not 0."""
    return sc.mean(sgd(lambda n: 0.1, sigma=1e-7), sq).tends_to(0)


@sc.claim("true/every-step-shifted-minimiser")
def true_every_step_shifted_minimiser():
    """GD contracts by exactly 0.9 towards 10^5."""
    p = sgd(lambda n: 0.1, 1e5 + 1, 0, grad=lambda x: x - 1e5)
    return sc.every_step(p, lambda b, a, n: abs(a.x - 1e5)).at_most(lambda b, a, n: 0.9 * abs(b.x - 1e5))


# The margin swallows the statement


@sc.claim("false/across-constant-sign")
def false_across_constant_sign():
    """GD with step 2: x_n = (-1)^n depends on the horizon."""
    return sc.across(lambda m: sc.mean(sgd(lambda n: 2.0, sigma=0), X).at(m), m=[10, 21, 40, 81]).is_constant()


@sc.claim("false/one-step-variance-dropped")
def false_one_step_variance_dropped():
    """Least squares: E x+^2 = (1 - 2g + 3g^2) x^2, not (1 - g)^2 x^2."""
    g = 0.005

    def step(s, n, rng):
        s.x = s.x - g * rng.standard_normal() ** 2 * s.x

    return sc.one_step(sc.Process(step, x=lambda rng: rng.normal()), sq).at_most(lambda s: (1 - g) ** 2 * s.x**2)


@sc.claim("false/across-a-third-for-a-quarter")
def false_across_a_third():
    """With a step of T^(-1/2), the mean of |x| over the run is Theta(T^(-1/4))."""

    def average(T):
        def step(s, n, rng):
            s.total = s.total + np.linalg.norm(s.x)
            s.x = s.x - (s.x + rng.standard_normal(3)) / np.sqrt(T)

        return sc.mean(sc.Process(step, x=np.zeros(3), total=0.0), lambda s: s.total / T).at(T)

    return sc.across(average, T=[1000, 4000, 16000, 64000]).is_O(lambda T: T ** (-1 / 3))


# Hard to decide


@sc.claim("false/limit-gd-step-2-over-l")
def false_limit_gd_step_2_over_L():
    """x_n = (-1)^n, no noise."""
    return sc.mean(sgd(lambda n: 2.0, sigma=0), X).tends_to(0)


@sc.claim("true/as-switching-step")
def true_as_switching_step():
    """The same steps meet Robbins and Monro's conditions."""
    return sc.almost_surely(sgd(lambda n: np.minimum(0.01, 1000 / n)), X).tends_to(0)


@sc.claim("true/rate-interpolation-one-over-n")
def true_rate_interpolation_one_over_n():
    """E x^2 = (1 - 2g + 3g^2)^n = 0.83^n, so it is O(1/n)."""

    def step(s, n, rng):
        s.x = s.x - 0.1 * rng.standard_normal() ** 2 * s.x

    return sc.mean(sc.Process(step, x=1.0), sq).is_O(1 / N)


@sc.claim("false/rate-log-factor")
def false_rate_log_factor():
    """Steps 1/(2n): E x^2 ~ log n/(4n)."""
    return sc.mean(sgd(lambda n: 0.5 / (n + 10)), sq).is_O(1 / (N + 10))


@sc.claim("true/as-bounded-saddle")
def true_as_bounded_saddle():
    """SGD with bounded noise on a double well, from the saddle, stays in [-2, 2]."""
    p = sgd(lambda n: 1e-4, 0.0, grad=lambda x: x**3 - x, noise=lambda rng: rng.uniform(-1, 1))
    return sc.almost_surely(p, X).is_bounded()
