import numpy as np
import pytest

import stochcheck as sc
from stochcheck.adapters import Optimizer


def adam(bug=None):
    def begin(start, seed):
        m, v, count, rng = 0, 0, 0, np.random.default_rng(seed)

        def update(x, g):
            nonlocal m, v, count
            count += 2 if bug == "counter at the wrong pace" else 1
            m = (0 if bug == "momentum reset" else 0.9 * m) + 0.1 * g
            v = 0.99 * v + 0.01 * g**2
            scale = np.sqrt(v) if bug == "multiplies by the second moment" else 1 / (np.sqrt(v) + 1e-8)
            spread = {"noisy": 3.0, "noise scaled by its variance": 9.0}.get(bug)
            return x - 0.3 / (count + 10) ** 0.6 * (
                m * scale + (spread * rng.standard_normal(x.shape) if spread else 0)
            )

        return update

    return Optimizer(begin)


def reference(s, g, n):
    s.m, s.v = 0.9 * s.m + 0.1 * g, 0.99 * s.v + 0.01 * g**2
    s.x = s.x - 0.3 / (n + 10) ** 0.6 * s.m / (np.sqrt(s.v) + 1e-8)


def noisy_reference(s, g, n, rng):
    reference(s, g, n)
    s.x = s.x - 0.3 / (n + 10) ** 0.6 * 3 * rng.standard_normal(len(g))


def matches(optimizer, rule):
    return sc.check(sc.suite("adam", optimizer, reference=rule, state=["m", "v"])[-1])


def test_a_sound_optimizer_passes_its_suite():
    for claim in sc.suite("adam", adam(), reference=reference, state=["m", "v"]):
        assert (outcome := sc.check(claim)), outcome
    assert matches(adam("noisy"), noisy_reference)


@pytest.mark.parametrize(
    "bug",
    ["counter at the wrong pace", "momentum reset", "multiplies by the second moment", "noise scaled by its variance"],
)
def test_planted_bug_is_caught(bug):
    assert matches(adam(bug), noisy_reference if "noise" in bug else reference).verdict == "refuted"


def test_an_expected_failure_is_strict():
    assert not sc.check(sc.suite("adam", adam(), expected_failures=["leaves-saddles"])[1])


def clipped_in_numpy():
    return Optimizer(lambda start, seed: lambda x, g: x - 0.1 * g / max(1, np.linalg.norm(g) / 2))


def clipped_in_torch():
    torch = pytest.importorskip("torch")

    class Clipped(torch.optim.SGD):
        def step(self):
            torch.nn.utils.clip_grad_norm_(self.param_groups[0]["params"], 2.0)
            super().step()

    return sc.adapters.from_torch(lambda parameters: Clipped(parameters, lr=0.1))


def clipped_in_optax():
    optax = pytest.importorskip("optax")
    return sc.adapters.from_optax(optax.chain(optax.clip_by_global_norm(2.0), optax.sgd(0.1)))


@pytest.mark.parametrize(("make", "guard"), [(clipped_in_numpy, 0), (clipped_in_torch, 1e-6), (clipped_in_optax, 0)])
def test_global_clipping_does_not_couple_runs(make, guard):
    def oracle(x, rng):
        return x + rng.standard_normal(3)

    def step(s, n, rng):
        g = oracle(s.x, rng)
        s.x = s.x - 0.1 * g * np.minimum(1, 2 / (np.linalg.norm(g) + guard))

    law = sc.same_recursion(make().on(oracle, np.ones(3)), sc.Process(step, x=np.ones(3)), lambda s: s.x, steps=20)
    assert (outcome := sc.check(law)), outcome


def test_an_optax_transformations_own_noise_differs_between_runs():
    optax = pytest.importorskip("optax")
    noisy = sc.adapters.from_optax(optax.add_noise(1.0, 0.0, key=0))
    moved = noisy.begin(np.zeros((500, 1)), 0)(np.zeros((500, 1)), np.zeros((500, 1)))
    assert moved.std() == pytest.approx(1, abs=0.15)


def test_a_solver_meets_the_same_laws():
    solver = sc.adapters.from_solver(
        lambda seed, budget: np.random.default_rng([seed, budget]).normal(size=100) / budget**0.5, cost=1
    )
    error = sc.mean(solver, lambda s: s.x @ s.x)
    assert sc.check(error.is_Theta(1 / sc.n))
    assert sc.check(error.at(10).at_most(8)).verdict == "refuted"
    assert "shows only its answer" in sc.check(sc.almost_surely(solver, lambda s: s.x).tends_to(0)).reason
