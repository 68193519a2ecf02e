"""scikit-learn's SAG and SAGA as black boxes. Version 1.9 misses the minimiser when every sample weight is 50.

stochcheck run examples/sample_weights.py --set weight=50
"""

import warnings

import numpy as np
from scipy import optimize, special
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

import stochcheck as sc

rng = np.random.default_rng(0)
FEATURES = rng.standard_normal((50, 3))
LABELS = rng.random(50) < special.expit(FEATURES @ [1.0, -1.0, 0.5])


def minimiser(weight: float) -> np.ndarray:
    """Of ‖w‖²/2 plus the weighted logistic losses."""

    def gradient(w: np.ndarray) -> np.ndarray:
        return w + weight * (special.expit(FEATURES @ w) - LABELS) @ FEATURES

    return optimize.root(gradient, np.zeros(3), tol=1e-14).x


def relative_error(solver: str, weight: float, seed: int, epochs: int) -> float:
    model = LogisticRegression(solver=solver, fit_intercept=False, max_iter=epochs, tol=0, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(FEATURES, LABELS, sample_weight=np.full(50, float(weight)))
    best = minimiser(weight)
    return float(np.linalg.norm(model.coef_[0] - best) / np.linalg.norm(best))


@sc.claim("sklearn/reaches-the-minimiser", instances=sc.grid(solver=["sag", "saga"]))
def reaches_the_minimiser(solver: str, weight: float = 1.0, epochs: int = 500) -> sc.Law:
    """In at least 95% of runs, the relative error ends under 10⁻⁹."""
    runs = sc.adapters.from_solver(lambda seed, budget: relative_error(solver, weight, seed, budget), cost=10_000)
    return sc.probability(runs, lambda s: s.x < 1e-9).at(epochs).at_least(0.95)


reaches_the_minimiser.control("stopped-early", epochs=3)
