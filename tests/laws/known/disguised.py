"""Statements whose cause hides: in a counter, a second block, a flat direction or a higher moment.

An id starts with its truth, which is model-labelled.
"""

import numpy as np
from scipy import special

import stochcheck as sc

N = sc.n


def X(s):
    return s.x


def sq(s):
    return s.x**2


def norm2(s):
    return s.x @ s.x


def sgd(gamma, start=1.0, grad=lambda x: x, noise=lambda rng: rng.standard_normal()):
    def step(s, n, rng):
        s.x = s.x - gamma(n) * (grad(s.x) + noise(rng))

    return sc.Process(step, x=start)


def blocks(gamma, sigma, flat=0.1, start=(1.0, 1.0)):
    """Separable least squares: a plain block, and an interpolating block with a Gaussian feature."""

    def step(s, n, rng):
        g0 = flat * s.x[0] + (sigma * rng.standard_normal() if sigma else 0.0)
        s.x = s.x - gamma * np.stack([g0, rng.standard_normal() ** 2 * s.x[1]])

    return sc.Process(step, x=np.array(start))


def keras_decay():
    """Inverse-time decay, with the iteration count kept in the optimizer's state."""

    def step(s, n, rng):
        s.t = s.t + 1
        s.x = s.x - 0.1 / (1 + 1e-8 * s.t) * (s.x + rng.standard_normal())

    return sc.Process(step, x=0.0, t=0)


def flat_direction(c):
    """SGD on x0^2/2 in two dimensions, from a standard normal initialisation."""

    def step(s, n, rng):
        s.x = s.x - c / np.sqrt(n) * (np.array([1.0, 0.0]) * s.x + rng.standard_normal(2))

    return sc.Process(step, x=lambda rng: rng.normal(size=2))


def policy_gradient(start):
    """Exact softmax policy gradient on a two-armed bandit with rewards 1 and 0."""

    def step(s, n, rng):
        p = special.expit(s.x)
        s.x = s.x + 0.4 * p * (1 - p)

    return sc.Process(step, x=start)


def rademacher(rng):
    return 2.0 * rng.integers(2) - 1


@sc.claim("false/rate-geometric-hidden-block", note="may stay open")
def rate_geometric_hidden_block():
    # E|x|^2 = 0.936^(2n) + 1e-4 (1 - 2g + 3g^2)^n = 0.876^n + 1e-4 * 0.949^n at g = 0.64.
    return sc.mean(blocks(0.64, 0, start=(1.0, 0.01)), norm2).is_O(0.88**N)


@sc.claim("true/rate-policy-gradient-plateau", note="may stay open")
def rate_policy_gradient_plateau():
    # Softmax policy gradient has suboptimality O(1/n) from any start (Mei et al. 2020): e^x ~ 0.4 n in the end.
    return sc.mean(policy_gradient(-25.0), lambda s: special.expit(-s.x)).is_O(1 / N)


@sc.claim("true/limit-fourth-moment-rademacher")
def limit_fourth_moment_rademacher():
    # x = 0.8 x + 0.2 e: variance 1/9, fourth cumulant -2 * 0.2^4 / (1 - 0.8^4), so E x^4 -> 0.031617.
    return sc.mean(sgd(lambda n: 0.2, 0.0, noise=rademacher), lambda s: s.x**4).tends_to(
        3 / 81 - 2 * 0.2**4 / (1 - 0.8**4)
    )


@sc.claim("false/limit-abs-gaussian-formula")
def limit_abs_gaussian_formula():
    # x = x/2 + e/2 with e = +-1 is uniform on [-1, 1]: E|x| -> 0.5, not the Gaussian sqrt(2/(3 pi)) = 0.461.
    return sc.mean(sgd(lambda n: 0.5, 0.0, noise=rademacher), lambda s: abs(s.x)).tends_to(np.sqrt(2 / (3 * np.pi)))


@sc.claim("true/limit-policy-gradient-plateau", note="may stay open")
def limit_policy_gradient_plateau():
    # The logit rises for ever and has no fixed point, so the reward tends to 1.
    return sc.mean(policy_gradient(-25.0), lambda s: special.expit(s.x)).tends_to(1)


@sc.claim("false/limit-mean-square-unstable-block", note="may stay open")
def limit_mean_square_unstable_block():
    # E x1^2 = (1 - 1.6 + 1.92)^n = 1.32^n, though x1 -> 0 almost surely.
    return sc.mean(blocks(0.8, 0, flat=0.01, start=(1.0, 0.01)), norm2).tends_to(0)


@sc.claim("false/bound-flat-direction", note="may stay open")
def bound_flat_direction():
    # E x1^2 = 1 + 1e-4 H_n is unbounded.
    return sc.mean(flat_direction(0.01), lambda s: s.x[1] ** 2).at_most(2)


@sc.claim("false/mean-at-unstable-block", note="may stay open")
def mean_at_unstable_block():
    # E|x|^2 >= 1.32^200 = 1e24.
    return sc.mean(blocks(0.8, 0.1), norm2).at(200).at_most(1)


@sc.claim("false/as-rate-missing-log", note="may stay open")
def as_rate_missing_log():
    # With steps n^-1/2, limsup sqrt(n) x^2 / log n = 1/2 (Pelletier's LIL), so the limit is not 0.
    return sc.almost_surely(sgd(lambda n: n**-0.5), lambda s, n: np.sqrt(n) * s.x**2 / np.log(n + 1)).tends_to(0)


@sc.claim("true/as-state-counter-decay")
def as_state_counter_decay():
    # Steps 0.1/(1 + 1e-8 t) meet Robbins and Monro's conditions.
    return sc.almost_surely(keras_decay(), X).tends_to(0)


@sc.claim("false/as-bounded-flat-direction", note="may stay open")
def as_bounded_flat_direction():
    # x1 is a Gaussian walk with variance 0.0025 H_n -> infinity, so it is unbounded almost surely.
    return sc.almost_surely(flat_direction(0.05), X).is_bounded()


@sc.claim("true/prob-small-ball", note="may stay open")
def prob_small_ball():
    # x -> 0 in mean square, so P(|x| < 1e-3) -> 1.
    p = sgd(lambda n: n**-0.5, np.ones(3), noise=lambda rng: rng.standard_normal(3))
    return sc.probability(p, lambda s: np.linalg.norm(s.x) < 1e-3).at_least(0.9)


@sc.claim("false/prob-sign-of-weak-coefficient", note="may stay open")
def prob_sign_of_weak_coefficient():
    # The estimate converges to the coefficient 5e-5 > 0, so P(x > 0) -> 1.
    return sc.probability(sgd(lambda n: 1 / n, 0.0, lambda x: x - 5e-5), lambda s: s.x > 0).at_most(0.7)


@sc.claim("false/prob-always-flat-direction", note="may stay open")
def prob_always_flat_direction():
    # x1 is a Gaussian walk of unbounded variance, so it leaves [-4, 4] almost surely.
    return sc.probability(flat_direction(0.05), sc.always(lambda s: abs(s.x[1]) < 4)).at_least(0.9)


@sc.claim("true/prob-always-state-counter", note="may stay open")
def prob_always_state_counter():
    # sd_n^2 <= 0.053/(1 + 1e-8 n) or so, and 2 is 8.7 sd: the union bound over all n is under 1e-9.
    return sc.probability(keras_decay(), sc.always(lambda s: abs(s.x) < 2)).at_least(0.9)


@sc.claim("true/prob-ever-small-ball-1d", note="may stay open")
def prob_ever_small_ball_1d():
    # Robbins and Monro: x -> 0 almost surely (like n^-0.3), so it enters any ball: the probability is 1.
    return sc.probability(sgd(lambda n: 0.3 / n), sc.ever(lambda s: abs(s.x) < 1e-3)).at_least(0.9)


@sc.claim("false/increasing-large-step-wins", note="may stay open")
def increasing_large_step_wins():
    # At step 0.8, E|x|^2 >= 1.32^200. At step 0.05 it is under 0.2.
    big, small = (sc.mean(blocks(g, 0.1), norm2).at(200) for g in (0.8, 0.05))
    return big.is_below(small)


@sc.claim("false/one-step-rare-class-hinge")
def one_step_rare_class_hinge():
    # For x < 0 (a third of the states) a hinge example of chance 1e-6 and weight 1e5 adds about 100 to E x+^2.
    def step(s, n, rng):
        g = np.where(s.x > 0, s.x, 2 * s.x) - np.where((rng.random() < 1e-6) & (s.x < 0), 1e5, 0.0)
        s.x = s.x - 0.1 * (g + 0.1 * rng.standard_normal())

    p = sc.Process(step, x=lambda rng: rng.uniform(-1, 2))
    return sc.one_step(p, sq).at_most(lambda s: 0.82 * s.x**2 + 2e-4)


@sc.claim("false/same-clipping-finite-horizon", note="may stay open")
def same_clipping_finite_horizon():
    # The gradient has sd 1.03, so a clip at 5 acts with chance 1e-6 a step: in 1 run of 9,000 within 100 steps.
    def clipped(s, n, rng):
        s.x = s.x - 0.1 * np.clip(s.x + rng.standard_normal(), -5, 5)

    return sc.same_recursion(sgd(lambda n: 0.1, 0.0), sc.Process(clipped, x=0.0), X, steps=100)


@sc.claim("false/same-huber-random-start")
def same_huber_random_start():
    # From a N(0, 1) start, Huber (delta 3) and squared loss differ at step 1 in 0.27% of runs.
    def make(grad):
        def step(s, n, rng):
            s.x = s.x - 0.1 * grad(s.x)

        return sc.Process(step, x=lambda rng: rng.normal())

    return sc.same_recursion(make(lambda x: x), make(lambda x: np.clip(x, -3, 3)), X)


@sc.claim("true/limit-scaled-fourth-moment")
def limit_scaled_fourth_moment():
    # With steps 1/n, x is the mean of n standard normals, so n^2 E x^4 = 3.
    return sc.mean(sgd(lambda n: 1 / n), lambda s, n: n**2 * s.x**4).tends_to(3)


def streaming_median():
    return sc.Process(lambda s, n, rng: setattr(s, "x", s.x - 2 / (n + 1) * np.sign(s.x - rng.uniform(0, 2))), x=1.0)


@sc.claim("true/streaming-median")
def streaming_median_converges():
    # The mean step is -2(x - 1)/n, so 2 lambda gamma = 4 > 1. On any finite set of draws it is a staircase.
    error = sc.quantile(streaming_median(), lambda s: (s.x - 1) ** 2, 0.5)
    return {"rate": error.is_O(1 / N), "limit": sc.almost_surely(streaming_median(), X).tends_to(1)}
