"""Draws against SciPy. Each test would fail by chance less than once in 100,000 seeds."""

import ctypes
import itertools

import numpy as np
import pytest
from scipy import stats

import stochcheck as sc
from stochcheck.engine.codegen import jit, streams
from stochcheck.engine.codegen.ir import Array, Function
from stochcheck.engine.codegen.kernel import PARAMETERS

LEVEL = 1e-6


def sample(draw, runs, steps=1):
    def step(s, n, rng):
        s.z = draw(rng)

    start = np.zeros_like(draw(np.random.default_rng(0)))
    return sc.simulate(sc.Process(step, z=start), steps=steps, runs=runs).final.z


CONTINUOUS = {
    "random": (lambda rng: rng.random(5), stats.uniform()),
    "uniform": (lambda rng: rng.uniform(-2, 3, 5), stats.uniform(-2, 5)),
    "standard_normal": (lambda rng: rng.standard_normal(5), stats.norm()),
    "normal": (lambda rng: rng.normal(np.full(5, 1.0), 2), stats.norm(1, 2)),
    "t3": (lambda rng: rng.standard_t(3, 5), stats.t(3)),
    "t1.2": (lambda rng: rng.standard_t(1.2, 5), stats.t(1.2)),
    "exponential": (lambda rng: rng.exponential(2, 5), stats.expon(scale=2)),
    "pareto": (lambda rng: rng.pareto(2.5, 5), stats.lomax(2.5)),
}


@pytest.mark.parametrize(("draw", "law"), CONTINUOUS.values(), ids=CONTINUOUS)
def test_body(draw, law):
    assert stats.kstest(sample(draw, 100_000).ravel(), law.cdf).pvalue > LEVEL


@pytest.mark.parametrize(("draw", "law"), CONTINUOUS.values(), ids=CONTINUOUS)
def test_far_tails(draw, law):
    chances = np.array([1e-3, 1e-5, 1e-6])
    low, high, steps, runs = law.ppf(chances), law.isf(chances), 20_000, 1024

    def step(s, n, rng):
        z = draw(rng)[:, None]
        s.beyond = s.beyond + np.stack([(z < low).sum(0), (z > high).sum(0)])

    counts = sc.simulate(sc.Process(step, beyond=np.zeros((2, 3))), steps=steps, runs=runs).final.beyond.sum(0)
    least, most = stats.binom.interval(1 - LEVEL, 5 * steps * runs, chances)
    assert np.all((least <= counts) & (counts <= most))


def normals_from(words):
    """Apply the kernel's own transform to chosen words."""
    code = Function(lanes := 16, **PARAMETERS)
    memory = code.parameters["state"]
    with code.loop(0, len(words) // lanes) as block:
        for half, normal in enumerate(
            streams.normal_pair(Array(memory, lanes, "i64").load(block), code.constant(0, "i32"))
        ):
            Array(code.parameters["scratch"], lanes).store(normal.as_number(), block + half * (len(words) // lanes))
    out, kernel = np.zeros((2, len(words))), jit.Kernel(bytes(8) + jit.machine_code(str(code)))
    kernel.call(words.ctypes.data, None, out.ctypes.data_as(ctypes.c_void_p), None, None, 0, 0, 0, 0, 0)
    return out


def test_normal_tail_at_seven_sigma():
    """Only words whose top 31 bits are 0 reach 6.6σ, so sampling just those measures a tail of 1e-12."""
    words = np.random.default_rng(0).integers(0, 2**33, 2**22, dtype=np.uint64)
    z = normals_from(words)
    for sigmas in (6.6, 7.0):
        assert np.mean(abs(z) > sigmas) * 2.0**-31 == pytest.approx(2 * stats.norm.sf(sigmas), rel=0.03, abs=0)


def test_no_normal_is_zero():
    edges = [high << 32 | low for high in (0, 1, 2**32 - 1, 2**32 - 2) for low in (0, 2**31, 2**31 - 1, 2**32 - 1)]
    z = normals_from(np.array(edges, np.uint64))
    assert np.all(np.isfinite(z) & (z != 0))


def test_the_generator_is_numpys_sfc64():
    generator = np.random.SFC64()
    words = streams.seed_streams(np.random.SeedSequence(0, spawn_key=(0,)), np.array([5]))[:, 0]
    generator.state = generator.state | {"state": {"state": words}}
    expected = ((generator.random_raw(7) >> np.uint64(12)) + 0.5) / 2**52
    np.testing.assert_array_equal(sample(lambda rng: rng.random(7), 6)[5], expected)


WEIGHTS = np.array([0.5, 0.0, 0.3, 0.2])
MANY = np.where(np.arange(50) % 7 == 0, 0, np.arange(50)) / 1029
DISCRETE = {
    "integers": (lambda rng: rng.integers(-2, 5, 3), dict.fromkeys(range(-2, 5), 1 / 7)),
    "endpoint": (lambda rng: rng.integers(2, endpoint=True), dict.fromkeys(range(3), 1 / 3)),
    "geometric": (
        lambda rng: np.minimum(rng.geometric(0.3), 20),
        {k: stats.geom.pmf(k, 0.3) if k < 20 else 0.7**19 for k in range(1, 21)},
    ),
    "signs": (lambda rng: rng.choice([-1.0, 1.0], 3), {-1: 0.5, 1: 0.5}),
    "weighted": (lambda rng: rng.choice(4, 3, p=WEIGHTS), {0: 0.5, 2: 0.3, 3: 0.2}),
    "many weights": (lambda rng: rng.choice(50, p=MANY), {k: w for k, w in enumerate(MANY) if w}),
}


def assert_frequencies(outcomes, chances):
    seen, counts = np.unique(outcomes, return_counts=True, axis=0)
    assert [tuple(each) if each.ndim else each for each in seen] == sorted(chances)
    assert stats.chisquare(counts, [len(outcomes) * chances[each] for each in sorted(chances)]).pvalue > LEVEL


@pytest.mark.parametrize(("draw", "chances"), DISCRETE.values(), ids=DISCRETE)
def test_discrete(draw, chances):
    assert_frequencies(sample(draw, 100_000).ravel(), chances)


def test_permutations_are_uniform():
    assert_frequencies(
        sample(lambda rng: rng.permutation(4), 50_000), dict.fromkeys(itertools.permutations(range(4)), 1 / 24)
    )


def test_long_permutations():
    decks = sample(lambda rng: rng.permutation(np.arange(40) * 2), 50_000) // 2
    assert np.all(np.sort(decks) == np.arange(40))
    assert_frequencies(decks[:, [3, 39]], dict.fromkeys(itertools.permutations(range(40), 2), 1 / 1560))


def test_choice_without_replacement():
    picks = sample(lambda rng: rng.choice(6, 3, replace=False), 50_000)
    assert_frequencies(picks, dict.fromkeys(itertools.permutations(range(6), 3), 1 / 120))


def test_weighted_choice_without_replacement():
    chances = {(a, b): WEIGHTS[a] * WEIGHTS[b] / (1 - WEIGHTS[a]) for a, b in itertools.permutations([0, 2, 3], 2)}
    assert_frequencies(sample(lambda rng: rng.choice(4, 2, replace=False, p=WEIGHTS), 50_000), chances)


@pytest.mark.parametrize("name", ["random", "standard_normal", "t3"])
def test_independence_across_runs_coordinates_and_steps(name):
    draw, law = CONTINUOUS[name]
    first, second = (np.minimum(law.cdf(sample(draw, 100_000, steps)) * 6, 5).astype(int) for steps in (1, 2))
    columns = [*first[:-16].T, *second[:-16, :2].T, first[1:-15, 0], first[16:, 0]]
    for a, b in itertools.combinations(columns, 2):
        assert stats.chisquare(np.bincount(6 * a + b, minlength=36)).pvalue > LEVEL / 10


def test_a_masked_run_does_not_advance_its_stream():
    def step(s, n, rng):
        sc.repeat(s.extra, lambda: setattr(s, "z", rng.random()))
        sc.when(s.extra == 1, lambda: setattr(s, "z", rng.random()))
        s.z = rng.random()

    final = sc.simulate(sc.Process(step, z=0.0, extra=lambda rng: rng.integers(4)), steps=1, runs=50).final
    stream = sample(lambda rng: rng.random(5), 50)
    np.testing.assert_array_equal(final.z, stream[np.arange(50), final.extra + (final.extra == 1)])


def test_a_shuffle_that_some_runs_skip_reads_only_its_own_table():
    def step(s, n, rng):
        sc.when(s.wanted, lambda: setattr(s, "total", s.table[rng.permutation(64)].sum()))

    process = sc.Process(step, total=0.0, wanted=lambda rng: rng.random() < 0.5, table=np.arange(64.0))
    final = sc.simulate(process, steps=3, runs=200).final
    np.testing.assert_array_equal(final.total, 2016 * final.wanted)
