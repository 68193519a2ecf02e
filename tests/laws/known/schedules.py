"""Schedules kept in the state, and events at an edge. An id starts with its truth, which is model-labelled."""

import numpy as np

import stochcheck as sc

N = sc.n


def X(s):
    return s.x


def sgd(gamma, start=1.0, grad=lambda x: x, noise=lambda rng: rng.standard_normal()):
    def step(s, n, rng):
        s.x = s.x - gamma(n) * (grad(s.x) + noise(rng))

    return sc.Process(step, x=start)


def wells(c=0.5, start=1.0, sigma=1.0):
    """Double well x^2/2 - |x| with minima at +-1, steps c/n^0.75."""
    return sgd(
        lambda n: c / n**0.75, start, grad=lambda x: x - np.sign(x), noise=lambda rng: sigma * rng.standard_normal()
    )


def lms(gamma):
    def step(s, n, rng):
        a = rng.standard_normal()
        s.x = s.x - gamma(n) * a * (a * s.x + rng.standard_normal())

    return sc.Process(step, x=0.0)


@sc.claim("false/quantile-99-with-trapped-runs", note="may stay open")
def quantile_99_with_trapped_runs():
    # A N(1, 0.46^2) start is negative with chance 1.5%; these runs settle at -1, so the 99% quantile tends to 4.
    p = wells(0.3, lambda rng: 1 + 0.46 * rng.standard_normal(), 0.1)
    return sc.quantile(p, lambda s: (s.x - 1) ** 2, 0.99).is_O(N**-0.75)


@sc.claim("false/longrun-fourth-moment-lms", note="may stay open")
def longrun_fourth_moment_lms():
    # LMS with step 0.36: E(1 - g a^2)^4 = 0.857 but the sixth moment is E(1 - g a^2)^6 = 6.9 > 1: E x^6 is infinite.
    def step(s, n, rng):
        a = rng.standard_normal()
        s.x = s.x - 0.36 * np.stack([s.x[0] + rng.uniform(-2, 2), a * (a * s.x[1] + 1e-4 * rng.standard_normal())])

    return sc.mean(sc.Process(step, x=np.zeros(2)), lambda s: (s.x @ s.x) ** 3).in_the_long_run().at_most(1)


@sc.claim("false/as-t3-borderline-steps", note="may stay open")
def as_t3_borderline_steps():
    # t_3 noise with steps (n log n)^(-1/3): sum gamma^3 diverges, so kicks of size 1 recur (Borel-Cantelli).
    p = sgd(lambda n: 0.3 * (n * np.log(n + 2)) ** (-1 / 3), noise=lambda rng: rng.standard_t(3))
    return sc.almost_surely(p, X).tends_to(0)


@sc.claim("false/as-restart-n-log-n", note="may stay open")
def as_restart_n_log_n():
    # Random restarts with chance 0.01/(n log n) have an infinite sum, so they recur for ever.
    def step(s, n, rng):
        move = s.x - (s.x + rng.standard_normal()) / n**0.6
        s.x = np.where(rng.random() < 0.01 / (n * np.log(n + 2)), rng.standard_normal(), move)

    return sc.almost_surely(sc.Process(step, x=1.0), X).tends_to(0)


@sc.claim("true/as-bounded-exponential-lr", note="may stay open")
def as_bounded_exponential_lr():
    # ExponentialLR kept in the state: steps are summable, so x converges, and is bounded.
    def step(s, n, rng):
        s.lr = s.lr * (1 - 1e-8)
        s.x = s.x - s.lr * (s.x + rng.standard_normal())

    return sc.almost_surely(sc.Process(step, x=0.0, lr=0.1), X).is_bounded()


@sc.claim("true/prob-always-exponential-lr", note="may stay open")
def prob_always_exponential_lr():
    # sd <= 0.23, so 2 is 8.7 sd; the steps decay on a scale 1e7, and the union bound is under 1e-8.
    def step(s, n, rng):
        s.lr = s.lr * (1 - 1e-7)
        s.x = s.x - s.lr * (s.x + rng.standard_normal())

    return sc.probability(sc.Process(step, x=0.0, lr=0.1), sc.always(lambda s: abs(s.x) < 2)).at_least(0.9)


@sc.claim("true/prob-argmax-best-arm", note="may stay open")
def prob_argmax_best_arm():
    # Sample means converge, and arm 1 is better by 1e-4: P(argmax = 1) -> 1.
    def step(s, n, rng):
        s.q = s.q + (np.array([0.0, 1e-4]) + rng.standard_normal(2) - s.q) / n

    return sc.probability(sc.Process(step, q=np.zeros(2)), lambda s: np.argmax(s.q) == 1).at_least(0.9)


@sc.claim("false/prob-sign-recovery", note="may stay open")
def prob_sign_recovery():
    # The estimate converges to 5e-5 > 0, so P(sign x = 1) -> 1.
    return sc.probability(sgd(lambda n: 1 / n, 0.0, lambda x: x - 5e-5), lambda s: np.sign(s.x) == 1).at_most(0.7)


@sc.claim("false/same-projection-small-step")
def same_projection_small_step():
    # sd 0.071; a projection at 0.3 (4.2 sd) acts in about 0.3% of runs within 1,000 steps.
    def projected(s, n, rng):
        s.x = np.clip(s.x - 0.01 * (s.x + rng.standard_normal()), -0.3, 0.3)

    return sc.same_recursion(sgd(lambda n: 0.01, 0.0), sc.Process(projected, x=0.0), X, steps=1000)


@sc.claim("true/nesterov-with-rare-noise")
def nesterov_with_rare_noise():
    # Its gain is 5, so the mean step is -2x/n, and the error is of order 1/n.
    def step(s, n, rng):
        s.v = 0.8 * s.v - 0.4 / (n + 10) * (s.x + 0.8 * s.v + (rng.random() < 0.1) - 0.1)
        s.x = s.x + s.v

    return sc.mean(sc.Process(step, x=1.0, v=0.0), lambda s: s.x**2).is_Theta(1 / sc.n)


@sc.claim("true/as-two-very-slow-modes", note="may stay open")
def as_two_very_slow_modes():
    # Robbins and Monro's conditions hold, though the slowest mode falls only like n^-0.00013.
    def step(s, n, rng):
        s.x = s.x - (np.array([0.47, 0.0078, 0.00013]) * s.x + rng.standard_normal(3)) / (n + 5000)

    return sc.almost_surely(sc.Process(step, x=np.ones(3)), lambda s: s.x @ s.x).tends_to(0)
