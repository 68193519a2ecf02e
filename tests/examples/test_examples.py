import os
import pickle
from pathlib import Path

import numpy as np
import pytest

import stochcheck as sc
from stochcheck.runner.discovery import claims_in
from stochcheck.runner.loading import load_file

EXAMPLES = Path(__file__).parents[2] / "examples"


def example(name, *needs):
    for module in needs:
        pytest.importorskip(module)
    return load_file(EXAMPLES / f"{name}.py")


def test_torch_and_optax():
    claims = list(claims_in(example("real_optimizers", "torch", "optax")))
    outcomes = {claim.id: sc.check(claim) for claim in claims}
    assert len(claims) == len(outcomes) == 10 and all(outcomes.values()), outcomes
    assert [each.verdict for each in outcomes["libraries/adam"].instances] == ["refuted", "refuted"]


@pytest.mark.parametrize("solver", ["sag", "saga"])
def test_sample_weights_get_the_verdict_that_the_installed_version_deserves(solver):
    module = example("sample_weights", "sklearn")
    assert sc.check(module.reaches_the_minimiser, solver=solver).verdict == "supported"
    weighted = module.LogisticRegression(fit_intercept=False, solver="newton-cholesky", tol=1e-12)
    weighted.fit(module.FEATURES, module.LABELS, sample_weight=np.full(50, 50.0))
    np.testing.assert_allclose(module.minimiser(50), weighted.coef_[0], rtol=1e-8)
    misses = np.median([module.relative_error(solver, 50, seed, 500) for seed in range(9)]) > 1e-9
    assert (sc.check(module.reaches_the_minimiser, solver=solver, weight=50).verdict == "refuted") == misses


PIXELS, LABELS = np.random.default_rng(0).integers(256, size=(6, 3072), dtype=np.uint8), [0, 9, 3, 1, 1, 7]
BATCHES = {
    "data_batch_1.bin": np.column_stack([LABELS, PIXELS]).astype(np.uint8).tobytes(),
    "data_batch_1": pickle.dumps({b"data": PIXELS, b"labels": LABELS}, protocol=3),
}


@pytest.mark.parametrize("name", BATCHES)
def test_cifar_loader(name, tmp_path):
    cifar10 = example("cooldown/images").cifar10
    with pytest.raises(sc.StochcheckError, match="no data_batch_1"):
        cifar10(tmp_path)
    (tmp_path / name).write_bytes(BATCHES[name])
    images, labels = cifar10(tmp_path)
    assert labels.tolist() == LABELS and images.shape == (6, 3, 32, 32)
    assert images[4, 1, 2, 3] * 255 == pytest.approx(PIXELS[4, 1024 + 2 * 32 + 3])  # green, third row, fourth column
    (tmp_path / name).write_bytes(BATCHES[name][:-9])
    with pytest.raises(sc.StochcheckError, match="not a whole CIFAR-10 batch"):
        cifar10(tmp_path)


def test_a_batch_cannot_call_a_function(tmp_path):
    (tmp_path / "data_batch_1").write_bytes(pickle.dumps(os.getcwd))
    with pytest.raises(sc.StochcheckError, match="getcwd"):
        example("cooldown/images").cifar10(tmp_path)


def test_resnet18_trains_and_a_pair_shares_its_weights_and_batches(tmp_path):
    training = example("cooldown/training", "torch")
    assert (
        sum(each.numel() for each in training.resnet18().parameters()) == 11_689_512 - 990 * 513
    )  # 10 classes, not 1,000
    (tmp_path / "data_batch_1").write_bytes(BATCHES["data_batch_1"])
    protocol = training.Training(training.resnet18, example("cooldown/images").cifar10(tmp_path), epochs=3)
    constant, cooled, one_step_cooled = protocol.final_losses(0, 0.01, [0, 2])
    assert one_step_cooled == pytest.approx(constant) != cooled  # a cooldown's first step is the constant one


def test_the_cooldown_claim_runs_on_digits():
    outcome = sc.check(example("cooldown/on_digits", "torch", "sklearn").on_digits, epochs=2)
    assert [each.runs in (12, 24) and bool(each.figures) for each in outcome.instances[0].evidence] == [True] * 4


@pytest.mark.parametrize(("shift", "verdict"), [(-9, "supported"), (9, "refuted"), (0, "inconclusive")])
def test_sign_test(shift, verdict):
    solver = sc.adapters.from_solver(lambda seed, _: [np.random.default_rng(seed).normal(shift), 0])
    assert sc.check(example("cooldown/sign_test").UsuallyLower(solver, lambda s: s.x, 1)).verdict == verdict
