import os
import signal
import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pytest

import stochcheck as sc
from stochcheck.engine.codegen import jit


def sgd(H, Sigma, x1, gamma, m, p):
    H, root = np.atleast_2d(H), np.linalg.cholesky(np.atleast_2d(Sigma))

    def step(s, n, rng):
        s.x = s.x - gamma / (n + m) ** p * (H @ s.x + root @ rng.standard_normal(len(H)))

    return sc.Process(step, x=np.atleast_1d(x1) * 1.0)


H = [[2.0, 0.5, 0.0], [0.5, 1.0, 0.3], [0.0, 0.3, 0.8]]
SIGMA = [[1.0, 0.3, 0.1], [0.3, 0.5, 0.0], [0.1, 0.0, 2.0]]


# E|X_1000|², from C ← (I − γₙH) C (I − γₙH) + γₙ²Σ.
@pytest.mark.parametrize(
    ("problem", "exact"),
    [
        ((1, 1, 1, 0.5, 0, 0.3), 3.257909e-02),
        ((1, 1, 1, 0.5, 0, 0.5), 8.100940e-03),
        ((1, 1, 1, 1, 10, 0.75), 3.004538e-03),
        ((1, 1, 1, 1, 10, 0.9), 1.291793e-03),
        ((1, 1, 1, 2, 10, 1), 1.322103e-03),
        ((1, 1, 1, 0.5, 10, 1), 1.129584e-02),
        ((1, 1, 1, 0.25, 10, 1), 1.024992e-01),
        ((H, SIGMA, [1, -1, 0.5], 0.5, 5, 0.6), 0.01658317),
        ((H, SIGMA, [1, -1, 0.5], 2, 10, 1), 0.006569396),
    ],
)
def test_sgd_has_the_exact_second_moment(problem, exact):
    squares = (sc.simulate(sgd(*problem), steps=999, runs=200_000).final.x ** 2).sum(1)
    assert abs(squares.mean() - exact) < 4.5 * squares.std() / np.sqrt(len(squares))


def test_a_run_depends_only_on_the_seed_and_its_index():
    def step(s, n, rng):
        sc.repeat(rng.geometric(0.5), lambda: setattr(s, "x", np.sin(s.x * 1e6) + rng.standard_t(3, 3)))

    process = sc.Process(step, x=lambda rng: rng.normal(size=3))
    whole = sc.simulate(process, steps=600, runs=500, seed=3, threads=1).final.x
    for runs, threads in [(500, 2), (500, 7), (77, None), (1, None)]:
        np.testing.assert_array_equal(
            sc.simulate(process, steps=600, runs=runs, seed=3, threads=threads).final.x, whole[:runs]
        )
    assert not np.any(sc.simulate(process, steps=600, runs=500, seed=4).final.x == whole)


def test_no_steps_gives_the_start_and_shared_data_is_stored_once():
    process = sc.Process(lambda s, n, rng: setattr(s, "x", s.x + s.data[0]), x=2.0, data=np.ones(10**5))
    final = sc.simulate(process, steps=0, runs=1000).final
    assert np.all(final.x == 2)
    assert (final.data.shape, final.data.strides[0]) == ((1000, 10**5), 0)


def test_memory_does_not_grow_with_the_steps():
    process, peaks = sgd(1, 1, 1, 1, 10, 0.75), []
    for steps in (10, 10, 10**6):
        tracemalloc.start()
        sc.simulate(process, steps=steps, runs=64)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 100_000


@pytest.fixture
def compilations(monkeypatch, tmp_path):
    """Counts calls to LLVM, from an empty cache."""
    calls, original = [], jit.machine_code
    monkeypatch.setenv("STOCHCHECK_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(jit, "_loaded", {})
    monkeypatch.setattr(jit, "machine_code", lambda text: calls.append(text) or original(text))
    return calls


def test_float_parameters_share_a_kernel(compilations):
    finals = {
        sc.simulate(sgd(1, 1, 1, gamma, 10, p), steps=9).final.x.item() for gamma in (0.5, 2.0) for p in (0.5, 1.0, 2.0)
    }
    assert (len(finals), len(compilations)) == (6, 1)


def test_kernels_come_back_from_disk_unless_damaged(compilations, tmp_path):
    def run():
        jit._loaded.clear()
        return sc.simulate(sgd(1, 1, 1, 1, 10, 0.75), steps=9).final.x.item()

    first = run()
    assert (run(), len(compilations)) == (first, 1)
    (entry,) = (tmp_path / "kernels").iterdir()
    entry.write_bytes(entry.read_bytes()[:-100])
    assert (run(), len(compilations)) == (first, 2)


def test_a_cache_that_cannot_be_written_costs_only_time(compilations, tmp_path):
    (tmp_path / "kernels").write_text("a file in the way")
    assert sc.simulate(sgd(1, 1, 1, 1, 10, 0.75), steps=9).final.x.shape == (1, 1)


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.parametrize("rounds", [1, 10**8])
def test_ctrl_c_stops_a_run_that_would_take_years(rounds):
    def step(s, n, rng):
        sc.repeat(rounds, lambda: setattr(s, "x", s.x + rng.random()))

    process = sc.Process(step, x=0.0)
    sc.simulate(process, steps=0)
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        sc.simulate(process, steps=10**15, runs=64)


def test_python_backend_calls_the_step_itself(capsys):
    sc.simulate(sc.Process(lambda s, n, rng: print(n, type(rng).__name__), x=0), steps=2, backend="python")
    assert capsys.readouterr().out == "1 Generator\n2 Generator\n"


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, stochcheck.cli, stochcheck.pytest_plugin; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "sympy", "scipy", "llvmlite", "matplotlib", "msgspec"} & set(loaded)
