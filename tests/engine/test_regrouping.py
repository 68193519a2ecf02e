"""Runs change places before a long loop of uneven length. Nothing that a user sees may show it."""

import numpy as np
import pytest

import stochcheck as sc


def test_all_that_a_run_has_computed_moves_with_it():
    def step(s, n, rng):
        before, schedule, total = s.x * 2, np.arange(3.0) * n, s.x.max()
        sc.repeat(s.length, lambda: setattr(s, "x", s.x / 2 + before + schedule - total))
        between = s.x[::-1] + before
        sc.repeat(3000 - s.length, lambda i: setattr(s, "y", s.y + between[i % 3]))
        s.length = (s.length * 7 + n) % 3000

    process = sc.Process(step, x=lambda rng: rng.normal(size=3), y=0.0, length=lambda rng: rng.integers(3000))
    compiled, plain = (sc.simulate(process, steps=2, runs=35, backend=each).final for each in ("compiled", "python"))
    for name in process.fields:
        np.testing.assert_array_equal(getattr(compiled, name), getattr(plain, name))


def test_a_run_keeps_its_draws():
    def walk(length):
        def step(s, n, rng):
            noise, order, count = rng.standard_normal(5), rng.permutation(5), rng.integers(2000)
            # An even loop with a condition inside makes the same draws, and is never sorted.
            sc.repeat(
                length(count),
                lambda i: sc.when(i < count, lambda: setattr(s, "x", s.x + rng.random() * noise[order[i % 5]])),
            )

        return sc.Process(step, x=0.0)

    uneven, even = (
        sc.simulate(walk(length), steps=3, runs=601, threads=1, save_at=[1]) for length in (lambda k: k, lambda k: 2000)
    )
    np.testing.assert_array_equal([uneven.final.x, uneven.saved.x[0]], [even.final.x, even.saved.x[0]])


def test_a_fault_names_the_run_and_not_its_place():
    def step(s, n, rng):
        sc.repeat(s.length, lambda: setattr(s, "x", s.x + 1))
        s.x = s.x + s.table[s.length]

    def process(size):
        return sc.Process(step, x=0.0, length=lambda rng: rng.integers(10**5), table=np.zeros(size))

    lengths = sc.simulate(process(10**5), steps=0, runs=100).final.length
    with pytest.raises(sc.StepError, match=f"at step 1 of run {lengths.argmax()},"):
        sc.simulate(process(lengths.max()), steps=1, runs=100, threads=1)
