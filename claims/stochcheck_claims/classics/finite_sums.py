from typing import Any

import numpy as np

import stochcheck as sc


@sc.claim(
    "classics/reshuffling",
    statement=r"\mathbb{E}(x_k - x^*)^2 = O(k^{-2})",
    source="Gürbüzbalaban, Ozdaglar and Parrilo (2021); HaoChen and Sra (2019)",
)
def reshuffling(replace: bool = False) -> sc.Law:
    """A fresh permutation in each epoch gives k⁻², where sampling with replacement gives 1/k.

    A k⁻³ term hides that slope for thousands of epochs, so we test the sharper statement that k² times the error tends
    to c². Expanding one epoch to second order in the step gives c = −Σ aᵢ ∇fᵢ(x*)/24.
    """
    a, b = np.linspace(0.5, 1.5, 8), np.array([1, -1, 2, -2, 3, -3, 4, -4])

    def epoch(s: Any, k: Any, rng: Any) -> None:
        for i in rng.choice(8, 8, replace=replace):
            s.x = s.x - 0.5 / (k + 4) * s.a[i] * (s.x - s.b[i])

    best = a @ b / a.sum()
    c = -(a**2) @ (best - b) / 24
    return sc.mean(sc.Process(epoch, x=1.0, a=a, b=b), lambda s, k: ((k + 4) * (s.x - best)) ** 2).tends_to(c**2)


reshuffling.control("with-replacement", replace=True)


@sc.claim(
    "classics/saga",
    statement=r"\mathbb{E}[V_{k+1} \mid \text{any state}] \le (1 - \gamma\mu)\, V_k",
    source="Defazio, Bach and Lacoste-Julien (2014)",
)
def saga(mu: float = 0.1, L: float = 1.0, faster: float = 1.0) -> sc.Law:
    """SAGA's Lyapunov function contracts from every state.

    The control holds on average, and fails at 1.5% of states.
    """
    gamma = 1 / (2 * (4 * mu + L))

    def step(s: Any, n: Any, rng: Any) -> None:
        j, x = rng.integers(4), s.x
        s.x = x - gamma * (s.a[j] * (x - s.phi[j]) + np.mean(s.a * s.phi))
        s.phi[j] = x

    def lyapunov(s: Any) -> Any:
        return np.mean(s.a * s.phi**2) / 2 + s.x**2 / (8 * gamma * (1 - mu * gamma))

    states = sc.Process(
        step,
        a=lambda rng: np.clip(rng.uniform(1.5 * mu - L / 2, 1.5 * L - mu / 2, 4), mu, L),  # each end with chance 1/4
        x=lambda rng: rng.normal(),
        phi=lambda rng: rng.normal(size=4) * 10 ** rng.uniform(-2, 2),
    )
    return sc.one_step(states, lyapunov).at_most(lambda s: (1 - faster * gamma * mu) * lyapunov(s))


saga.control("twice-as-fast", faster=2.0)


@sc.claim(
    "classics/svrg",
    statement=r"\mathbb{E} f(y_s) - f^* \le \alpha^s (f(y_0) - f^*), "
    r"\quad \alpha = \frac{1}{\mu\eta(1-2L\eta)m} + \frac{2L\eta}{1-2L\eta}",
    source="Johnson and Zhang (2013)",
)
def svrg(eta: float = 0.1, m: int = 50, mu: float = 0.55, corrected: bool = True) -> sc.Law:
    """SVRG converges linearly on a strongly convex sum, here of ten least-squares terms with L = 1."""
    angles, b = np.arange(10) * np.pi / 10, np.arange(10) - 4.5
    U = np.column_stack([np.cos(angles), np.sin(angles)])
    H = 0.09 * U.T @ U + 0.1 * np.eye(2)
    best, start = np.linalg.solve(H, 0.09 * U.T @ b), np.array([5.0, 5.0])

    def epoch(s: Any, n: Any, rng: Any) -> None:
        y = s.x

        def inner() -> None:
            i = rng.integers(10)
            at_x, at_y = (0.9 * (s.U[i] @ point - s.b[i]) * s.U[i] + 0.1 * point for point in (s.x, y))
            s.x = s.x - eta * (at_x + corrected * (H @ (y - best) - at_y))

        sc.repeat(rng.integers(m), inner)  # stopping at a uniform inner iterate

    def gap(x: Any) -> Any:
        return (x - best) @ H @ (x - best) / 2

    alpha = 1 / (mu * eta * (1 - 2 * eta) * m) + 2 * eta / (1 - 2 * eta)
    return sc.mean(sc.Process(epoch, x=start, U=U, b=b), lambda s: gap(s.x)).at_most(alpha**sc.n * gap(start), steps=40)


svrg.control("no-control-variate", corrected=False)


@sc.claim(
    "classics/kaczmarz",
    statement=r"\mathbb{E}\lVert x_n\rVert^2 "
    r"\le \left(1 - \sigma_{\min}^2/\lVert A\rVert_F^2\right)^n \lVert x_0\rVert^2",
    source="Strohmer and Vershynin (2009)",
)
def kaczmarz(d: int = 10, power: int = 1) -> sc.Law:
    """Randomised Kaczmarz on Ax = 0. For A = I the bound holds with equality."""
    A = np.eye(d)
    weights = np.sum(A**2, 1)

    def step(s: Any, n: Any, rng: Any) -> None:
        row = s.A[rng.choice(d, p=weights / weights.sum())]
        s.x = s.x - (row @ s.x) / (row @ row) * row

    rate = 1 - np.linalg.svd(A).S[-1] ** 2 / weights.sum()
    return sc.mean(sc.Process(step, x=np.ones(d), A=A), lambda s: s.x @ s.x).at_most(d * rate ** (power * sc.n))


kaczmarz.control("norm-for-its-square", power=2)
