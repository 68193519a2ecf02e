"""Quotients and roots are found by multiplication where that is faster, and must keep NumPy's bits."""

import numpy as np
import pytest

import stochcheck as sc
from stochcheck.engine.ensemble import Compiled, Ensemble
from stochcheck.engine.probes import Probed

COUNT = 2**16
EDGES = np.array([0.0, -0.0, np.inf, -np.inf, np.nan, 5e-324, 2.0**-1022, 1.7976931348623157e308, 1.0, -1.0, 3.0, 0.1])


def neighbours(centres):
    return np.concatenate([np.nextafter(centres, 0), centres, np.nextafter(centres, np.inf)])


def numbers(kind):
    """Each kind fills whole blocks by itself, since one unusual run sends its whole block to the divider."""
    rng = np.random.default_rng(0)
    halfway = np.longdouble(rng.uniform(1, 2, COUNT)) + 2.0**-53
    values = {
        "ordinary": rng.lognormal(0, 20, COUNT),
        "any bits": np.sort(rng.integers(0, 2**64, COUNT, dtype=np.uint64)).view(float),
        "roots near a tie": neighbours((halfway**2).astype(float)),
        "powers of two": neighbours(2.0 ** np.arange(-1074, 1024)),
        "just over and under one": np.concatenate([1 + 2.0**-52 * np.arange(4096), 1 - 2.0**-53 * np.arange(4096)]),
        "whole": np.arange(1.0, COUNT),
        "edges": np.repeat(EDGES, 32),
    }[kind]
    return np.resize(values, (3, max(len(values), 32))).T


KINDS = ["ordinary", "any bits", "roots near a tie", "powers of two", "just over and under one", "whole", "edges"]


def after_one_step(function, **fields):
    """`function` of these fields, which have a row for each run."""
    starts = {name: rows[0] for name, rows in fields.items()}
    process = sc.Process(lambda s, n, rng: setattr(s, "x", function(s)), **starts)
    runs = Ensemble(Compiled(Probed(process, {}), list(fields)), np.random.SeedSequence(0), range(len(fields["x"])))
    for name, rows in fields.items():
        runs[name] = rows
    runs.advance([1])
    return runs["x"]


def assert_same_bits(ours, theirs):
    np.testing.assert_array_equal(ours, theirs)
    assert np.all(np.isnan(theirs) | (np.signbit(ours) == np.signbit(theirs)))


@pytest.fixture(autouse=True)
def quiet():
    with np.errstate(all="ignore"):
        yield


@pytest.mark.parametrize("kind", KINDS)
def test_roots(kind):
    x = numbers(kind)
    assert_same_bits(after_one_step(lambda s: np.sqrt(s.x), x=x), np.sqrt(x))


@pytest.mark.parametrize("kind", KINDS)
def test_a_divisor_for_all_runs(kind):
    x = numbers(kind)
    for divisor in [*EDGES, 49.0, -7e-61, 1e60, 2 - 2.0**-52, 1 + 2.0**-52]:
        assert_same_bits(after_one_step(lambda s, divisor=divisor: s.x / divisor, x=x), x / divisor)


@pytest.mark.parametrize("kind", KINDS)
def test_a_divisor_for_each_run(kind):
    divisors = numbers(kind)[:, 0]
    ties = divisors * (np.longdouble(np.random.default_rng(1).uniform(1, 2, len(divisors))) + 2.0**-53)
    for x in (numbers(kind)[::-1], neighbours(ties.astype(float)).reshape(3, -1).T):
        assert_same_bits(after_one_step(lambda s: s.x / s.by, x=x, by=divisors), x / divisors[:, None])
