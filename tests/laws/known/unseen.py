"""Statements that turn on rare draws, curvature or round-off. An id starts with its truth, which is model-labelled."""

import numpy as np
import sympy
from scipy import stats

import stochcheck as sc

N = sc.n


def sgd(gamma, start=1.0, grad=lambda x: x, noise=lambda rng: rng.standard_normal()):
    def step(s, n, rng):
        s.x = s.x - gamma(n) * (grad(s.x) + noise(rng))

    return sc.Process(step, x=start)


def gd(gamma, start, minimiser=0.0):
    def step(s, n, rng):
        s.x = s.x - gamma * (s.x - minimiser)

    return sc.Process(step, x=start)


def sq(s):
    return s.x**2


def X(s):
    return s.x


def coupled(gamma):
    """SGD with averaging on |x|^2/2 + sin x0 sin x1 sin x2 / 4 (strongly convex). x0 and x1 share their noise."""

    def step(s, n, rng):
        a, c, z = np.sin(s.x), np.cos(s.x), rng.standard_normal(2)
        g = s.x + np.stack([c[0] * a[1] * a[2], a[0] * c[1] * a[2], a[0] * a[1] * c[2]]) / 4
        s.x = s.x - gamma(n) * (g + np.stack([z[0], z[0], z[1]]))
        s.avg = s.avg + (s.x - s.avg) / n

    return sc.Process(step, x=np.zeros(3), avg=np.zeros(3))


def sgld(gamma, grad, temperature, start):
    def step(s, n, rng):
        s.x = s.x - gamma(n) * grad(s.x) + np.sqrt(2 * gamma(n) * temperature) * rng.standard_normal()

    return sc.Process(step, x=start)


def well(x):
    return np.clip(x**3 - x, -10, 10)


def least_squares(gamma):
    def step(s, n, rng):
        s.x = s.x - gamma(n) * rng.standard_normal() ** 2 * s.x

    return sc.Process(step, x=1.0)


def saga():
    """On a_i x^2 / 2, with the usual running mean of the table."""
    a = np.array([0.7, 1.1, 1.9, 0.4])

    def step(s, n, rng):
        i = rng.integers(4)
        g = s.a[i] * s.x
        change = g - s.table[i]
        s.x = s.x - 0.1 * (change + s.avg)
        s.avg = s.avg + change / 4
        s.table[i] = g

    return sc.Process(step, x=1.0, avg=0.0, table=np.zeros(4), a=a)


@sc.claim("false/rate-averaging-cross-curvature")
def rate_averaging_cross_curvature():
    """E x2 ~ -Cov(x0, x1)/4 = -gamma/8, so the average has a bias of order n^-0.3 and E avg^2 ~ n^-0.6."""
    return sc.mean(coupled(lambda n: 0.1 / n**0.3), lambda s: s.avg[2] ** 2).is_O(1 / N)


@sc.claim("true/rate-ipw-fading-exploration", note="may stay open")
def rate_ipw_fading_exploration():
    """An inverse-propensity term with chance n^-0.1 gives variance 9 + n^0.1, so E x^2 ~ c n^-0.9."""

    def step(s, n, rng):
        eps = n**-0.1
        ipw = np.where(rng.random() < eps, rng.standard_normal() / eps, 0.0)
        s.x = s.x - 2 / (n + 10) * (s.x + 3 * rng.standard_normal() + ipw)

    return sc.mean(sc.Process(step, x=1.0), sq).is_Theta(N**-0.9)


@sc.claim("true/rate-gradient-tracking")
def rate_gradient_tracking():
    """Gradient tracking keeps sum y = sum grad, and on that subspace is linear with radius 0.91: so O(1/n)."""
    a, W = np.array([1.1, 2.3, 2.9]), 0.5 * np.eye(3) + 0.5 / 3
    x0 = np.array([1.0, -0.3, 2.0])

    def step(s, n, rng):
        new = W @ s.x - 0.05 * s.y
        s.y = W @ s.y + a * new - a * s.x
        s.x = new

    return sc.mean(sc.Process(step, x=x0, y=a * x0), lambda s: s.x @ s.x).is_O(1 / N)


@sc.claim("false/quantile-heavy-component", note="may stay open")
def quantile_heavy_component():
    """A t_1.5 part puts the noise in the 1.5-stable domain: |x| ~ n^(-1/3), so the median of x^2 is n^(-2/3)."""
    p = sgd(lambda n: 2 / (n + 10), noise=lambda rng: rng.standard_normal() + 0.02 * rng.standard_t(1.5))
    return sc.quantile(p, sq, 0.5).is_O(1 / N)


@sc.claim("true/limit-bias-cross-curvature")
def limit_bias_cross_curvature():
    """n Cov(x0, x1) -> 4/3, and b = n E x2 solves -b = -2 (b + (4/3)/4), so b = -2/3."""
    return sc.mean(coupled(lambda n: 2 / (n + 10)), lambda s, n: n * s.x[2]).tends_to(-2 / 3)


@sc.claim("false/limit-bias-constant")
def limit_bias_constant():
    """The gradient is x + x^2/4 + ..., and n E x^2 -> 4/3, so n E x -> -2/3, not -1."""
    p = sgd(lambda n: 2 / (n + 10), 0.0, grad=lambda x: x + (np.sqrt(1 + x**2) - 1) / 2)
    return sc.mean(p, lambda s, n: n * s.x).tends_to(-1.0)


@sc.claim("false/limit-rmsprop-full-batch", note="may stay open")
def limit_rmsprop_full_batch():
    """If x -> 1 then v -> 0 and the factor 1 - lr/eps is -1e6: the minimiser repels, and x keeps bursting by ~lr."""

    def step(s, n, rng):
        g = s.x - 1
        s.v = 0.99 * s.v + 0.01 * g**2
        s.x = s.x - 0.01 * g / (np.sqrt(s.v) + 1e-8)

    return sc.mean(sc.Process(step, x=0.0, v=0.0), lambda s: (s.x - 1) ** 2).tends_to(0)


@sc.claim("true/limit-sgld-double-well", note="may stay open")
def limit_sgld_double_well():
    """SGLD with steps of infinite sum tends to the Gibbs law, which is symmetric: E x -> 0."""
    return sc.mean(sgld(lambda n: 0.1 / n**0.55, well, 0.02, -1.0), X).tends_to(0)


@sc.claim("false/bound-warmup-past-stability", note="may stay open")
def bound_warmup_past_stability():
    """E x^2 = prod(1 - 2g + 3g^2), which is 1.32 a step after warm-up: about 1e38 at n = 500."""
    return sc.mean(least_squares(lambda n: 0.8 * np.minimum(n / 100, 1)), sq).at_most(1, steps=500)


@sc.claim("false/bound-equals-ignores-milestone", note="may stay open")
def bound_equals_ignores_milestone():
    """The factor is 0.83 until n = 100 and 0.67 after, so the curve is 2e9 times too large at n = 200."""
    return sc.mean(least_squares(lambda n: np.where(n <= 100, 0.1, 0.3)), sq).equals(0.83**N, steps=200)


@sc.claim("false/mean-at-high-leverage-example", note="may stay open")
def mean_at_high_leverage_example():
    """One example in 10^4 has curvature 300: E(1 - a/2)^2 = 2.47, so E x^2 > 2.47^100 = 2e39."""

    def step(s, n, rng):
        a = np.where(rng.integers(10**4) == 0, 300.0, 1.0)
        s.x = s.x - 0.5 * (a * s.x + rng.standard_normal())

    return sc.mean(sc.Process(step, x=1.0), sq).at(100).at_most(1000)


@sc.claim("true/longrun-finite-sum-double-well", note="may stay open")
def longrun_finite_sum_double_well():
    """The data are symmetric, and a streak of the +-1 examples beats the barrier's force 0.385: ergodic, mean 0."""
    data = np.array([0.1, -0.1] * 4 + [0.05, 1.0, -1.0, -0.05] + [0.1, -0.1] * 4)

    def step(s, n, rng):
        s.x = s.x - 0.05 * (s.x**3 - s.x + s.data[rng.integers(20)])

    return sc.mean(sc.Process(step, x=-1.0, data=data), X).in_the_long_run().at_least(-0.5)


@sc.claim("true/as-saga")
def as_saga():
    """SAGA with a step under 1/(3L) converges linearly in mean square, and so almost surely."""
    return sc.almost_surely(saga(), X).tends_to(0)


@sc.claim("false/prob-ever-two-basins", note="may stay open")
def prob_ever_two_basins():
    """Noise under 0.3 cannot cross the barrier (0.385) back, and by symmetry half of the runs go left: P <= ~1/2."""
    p = sgd(lambda n: 0.1, 0.0, grad=lambda x: x**3 - x, noise=lambda rng: rng.uniform(-0.3, 0.3))
    return sc.probability(p, sc.ever(lambda s: s.x > 1.05)).at_least(0.9)


@sc.claim("false/prob-always-root-n-band", note="may stay open")
def prob_always_root_n_band():
    """By the law of the iterated logarithm, sqrt(n) |x| is unbounded almost surely: the probability is 0."""
    p = sgd(lambda n: 2 / (n + 10), 0.0)
    return sc.probability(p, sc.always(lambda s, n: np.sqrt(n) * abs(s.x) < 6)).at_least(0.9)


@sc.claim("true/dist-averaging-root-n-steps")
def dist_averaging_root_n_steps():
    """Steps n^-1/2: E x2 ~ -gamma/8, whose average is -1/(4 sqrt n). So sqrt(n) avg -> N(-1/4, 1)."""
    return sc.distribution(coupled(lambda n: 1 / np.sqrt(n + 3)), lambda s, n: np.sqrt(n) * s.avg[2]).tends_to(
        stats.norm(-0.25, 1)
    )


@sc.claim("false/dist-rare-outliers")
def dist_rare_outliers():
    """Outliers of sd 2000 with chance 1e-6 make the noise variance 5, so the limit is N(0, 20/3), not N(0, 4/3)."""
    p = sgd(lambda n: 2 / (n + 10), noise=lambda rng: rng.standard_normal() * np.where(rng.random() < 1e-6, 2000, 1))
    return sc.distribution(p, lambda s, n: np.sqrt(n) * s.x).tends_to(stats.norm(0, (4 / 3) ** 0.5))


@sc.claim("true/across-gd-log-complexity")
def across_gd_log_complexity():
    """f - f* = 0.99^(2n), so the hitting time is exactly ceil(49.7 log(1/eps))."""

    def cost(eps):
        return sc.hitting_time(gd(0.01, 1.0), lambda s: (s.x**2 + 1) - 1 <= eps)

    return sc.across(cost, eps=[1e-3, 1e-6, 1e-9, 1e-12]).is_Theta(lambda eps: sympy.log(1 / eps))


@sc.claim("true/across-ema-beta-to-one")
def across_ema_beta_to_one():
    """An EMA of unit noise has variance (1 - beta)/(1 + beta), between (1 - beta)/2 and 1 - beta."""

    def variance(beta):
        def step(s, n, rng):
            s.x = beta * s.x + (1 - beta) * rng.standard_normal()

        return sc.mean(sc.Process(step, x=0.0), sq).in_the_long_run()

    return sc.across(variance, beta=[0.8, 0.9, 0.95, 0.99]).is_Theta(lambda beta: 1 - beta)


@sc.claim("false/across-hitting-noise-ball")
def across_hitting_noise_ball():
    """Below the noise ball (2e-7) a constant step needs eps^-3 steps to hit a ball in 3-d, not log(1/eps)."""
    p = sgd(lambda n: 0.01, np.ones(3), noise=lambda rng: 3e-6 * rng.standard_normal(3))
    return sc.across(
        lambda eps: sc.hitting_time(p, lambda s: np.linalg.norm(s.x) <= eps), eps=[0.1, 0.05, 0.02, 0.01]
    ).is_O(lambda eps: sympy.log(1 / eps))


@sc.claim("true/increasing-gd-larger-step", note="may stay open")
def increasing_gd_larger_step():
    """The squared errors are 0.1^200 and 0.4^200."""
    fast, slow = (sc.mean(gd(g, 0.0, 1.0), lambda s: (s.x - 1) ** 2).at(100) for g in (0.9, 0.6))
    return fast.is_below(slow)


@sc.claim("false/increasing-coordinate-descent-beats-gd", note="may stay open")
def increasing_coordinate_descent_beats_gd():
    """Exact random coordinate descent in 2-d has E|x|^2 = 2 * 0.5^60 = 2e-18; GD with step 1/2 has 2 * 0.25^60."""

    def step(s, n, rng):
        i = rng.integers(2)
        s.x[i] = s.x[i] - s.x[i]

    ours, theirs = (
        sc.mean(p, lambda s: s.x @ s.x).at(60) for p in (sc.Process(step, x=np.ones(2)), gd(0.5, np.ones(2)))
    )
    return ours.is_below(theirs)


@sc.claim("false/one-step-chernoff-constant", note="may stay open")
def one_step_chernoff_constant():
    """E exp(5 sum of 16 normals) = exp(25 * 16 / 2), and the claim has 4 for that 2."""

    def step(s, n, rng):
        s.x = s.x + rng.standard_normal(16).sum()

    p = sc.Process(step, x=lambda rng: rng.normal())
    return sc.one_step(p, lambda s: np.exp(5 * s.x)).at_most(lambda s: np.exp(5 * s.x + 25 * 16 / 4))


@sc.claim("true/one-step-client-and-coordinate-sampling", note="may stay open")
def one_step_client_and_coordinate_sampling():
    """One client of 10^4 and one coordinate of 10^4, rescaled, is unbiased: E x+ = 0.9 x exactly."""

    def step(s, n, rng):
        chosen = (rng.integers(10**4) == 0) & (rng.integers(10**4) == 0)
        s.x = s.x - 0.1 * (np.where(chosen, 1e8 * s.x, 0.0) + 0.1 * rng.standard_normal())

    return sc.one_step(sc.Process(step, x=lambda rng: rng.uniform(1, 2)), X).at_most(lambda s: 0.9 * s.x)


@sc.claim("false/every-step-outlier-mid-dataset", note="may stay open")
def every_step_outlier_mid_dataset():
    """Twenty draws in a row of the example at 3 take x past 2.5, and such a streak comes almost surely."""
    data = np.array([0.1, -0.3, 0.2, -0.1, 0.3, 3.0, -0.2, 0.1, 0.0, -0.3, 0.2])

    def step(s, n, rng):
        s.x = s.x - 0.1 * (s.x - s.data[rng.integers(11)])

    return sc.every_step(sc.Process(step, x=0.0, data=data), lambda b, a, n: abs(a.x)).at_most(2.5)


@sc.claim("true/every-step-saga-invariant")
def every_step_saga_invariant():
    """By induction, SAGA's running mean equals the mean of its table."""
    return sc.every_step(saga(), lambda b, a, n: a.avg, steps=2000).at_most(lambda b, a, n: a.table.mean())


@sc.claim("false/same-projection-never-active", note="may stay open")
def same_projection_never_active():
    """Constant-step SGD under Gaussian noise leaves [-2, 2] almost surely, and then the projection acts."""

    def projected(s, n, rng):
        s.x = np.clip(s.x - 0.1 * (s.x + rng.standard_normal()), -2, 2)

    return sc.same_recursion(sgd(lambda n: 0.1, 0.0), sc.Process(projected, x=0.0), X)


@sc.claim("true/same-adam-lerp", note="may stay open")
def same_adam_lerp():
    """b m + (1 - b) g = m + (1 - b)(g - m): the paper's Adam and the lerp form are the same recursion."""

    def adam(mix):
        def step(s, n, rng):
            g = np.array([1.0, 10.0]) * s.x
            s.m, s.v = mix(s.m, g, 0.9), mix(s.v, g**2, 0.99)
            s.x = s.x - 0.01 * (s.m / (1 - 0.9**n)) / (np.sqrt(s.v / (1 - 0.99**n)) + 1e-8)

        return sc.Process(step, x=np.array([1.0, -0.7]), m=np.zeros(2), v=np.zeros(2))

    paper, lerp = adam(lambda m, g, b: b * m + (1 - b) * g), adam(lambda m, g, b: m + (1 - b) * (g - m))
    return sc.same_recursion(paper, lerp, X, steps=10000)
