"""The engine beside NumPy, JAX and Numba, as a Markdown table.

OPENBLAS_NUM_THREADS=1 python benchmarks/engine.py [WORKLOAD]...
"""

import sys
from collections.abc import Callable
from typing import Any

import finite_sum_workloads as sums
import numpy as np
import workloads
from peers import Peer, Workload, best_of, time_peer

import stochcheck as sc

CORE: dict[str, Callable[[], Workload]] = {
    "ring-2": lambda: workloads.radial(2, 10_000, 4096),
    "ring-10": lambda: workloads.radial(10, 2000, 4096),
    "adam-10": lambda: workloads.adam(10, 2000, 4096),
    "shekel-500": lambda: workloads.shekel(500, 150, 1024),
    "svrg-200x20": lambda: sums.svrg(200, 20, 5, 30, 1024),
}
WIDER: dict[str, Callable[[], Workload]] = {
    "student-t-5": lambda: workloads.coordinatewise(5, 1000, 2048, "student"),
    "uniform-7": lambda: workloads.coordinatewise(7, 4000, 4096, "uniform"),
    "sines-13": lambda: workloads.coordinatewise(13, 1000, 1024, wavy=True),
    "scalar": lambda: workloads.coordinatewise(1, 20_000, 4096),
    "wide-2000": lambda: workloads.radial(2000, 200, 256),
    "matrix-8x3": lambda: workloads.matrix(8, 2000, 2048),
    "rare-branch": lambda: workloads.restarts(5, 4000, 4096),
    "saga-100x10": lambda: sums.saga(100, 10, 4000, 2048),
    "reshuffle-32x5": lambda: sums.reshuffling(32, 5, 300, 2048),
    "8-runs": lambda: workloads.radial(10, 200_000, 8),
    "million-runs": lambda: workloads.radial(3, 50, 1_000_000),
}


def race(
    name: str, process: sc.Process, steps: int, runs: int, peers: dict[str, Peer], draws_only: Any = None
) -> float:
    def timed(each: sc.Process) -> tuple[float, Any]:
        return best_of(lambda seed: sc.simulate(each, steps=steps, runs=runs, seed=seed).final)

    rivals = {peer: time_peer(work, runs) for peer, work in peers.items()}
    seconds, final = timed(process)
    squares = np.sum(final.x.reshape(runs, -1) ** 2, 1)
    for peer, (_, answer) in rivals.items():
        if abs(answer - squares.mean()) > 8 * squares.std() / np.sqrt(runs) + 1e-6:
            sys.exit(f"{name}: {peer} gives {answer:.6g} and stochcheck {squares.mean():.6g}")
    drawing = ""
    if draws_only:
        idle = sc.Process(
            lambda s, n, rng: setattr(s, "z", draws_only(rng)), z=0.0 * draws_only(np.random.default_rng())
        )
        drawing = f"{timed(idle)[0] / seconds:.0%}"
    ratio = min(each for each, _ in rivals.values()) / seconds
    times = " | ".join(f"{1000 * rivals[peer][0]:.0f}" if peer in rivals else "" for peer in ("NumPy", "JAX", "Numba"))
    print(
        f"| {name} | {runs:,} × {steps:,} | {times} | {1000 * seconds:.1f} | **{ratio:.1f}** | {drawing} |", flush=True
    )
    return ratio


def main(chosen: list[str]) -> None:
    print("| Workload | Runs × steps | NumPy | JAX | Numba | stochcheck | Times the fastest | Drawing alone |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    ratios = {}
    for name, build in (CORE | WIDER).items():
        if name in chosen or not chosen:
            each = build()
            ratios[name] = race(name, each.process, len(each.sizes), each.runs, each.peers(), each.draws_only)
    for rows, d in ((40, 4), (200, 20)) if "cnc-scsg" in chosen or not chosen else ():
        process, by_hand = sums.cnc_scsg(rows, d, 6000 // rows)
        race(f"cnc-scsg-{rows}x{d}", process, 6000 // rows, 1024, {"Numba": by_hand})
    if CORE.keys() <= ratios.keys():
        print(f"\nGeometric mean of the first five: {np.exp(np.mean(np.log([ratios[name] for name in CORE]))):.1f}")


if __name__ == "__main__":
    main(sys.argv[1:])
