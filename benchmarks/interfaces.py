"""Whole commands: their wall time and peak memory, each under a cap of 8 GB of address space. Linux only.

python benchmarks/interfaces.py
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SIMULATE = """
import sys, numpy as np, stochcheck as sc
runs, steps, d = map(int, sys.argv[1:])
def step(s, n, rng):
    s.x = s.x - (s.x + rng.standard_normal(d)) / (n + 10) ** 0.75
sc.simulate(sc.Process(step, x=np.zeros(d)), steps=steps, runs=runs)
"""
MANY_CLAIMS = """
import os, stochcheck as sc
def make(scale):
    def step(s, n, rng):
        s.x = s.x + scale * rng.normal()
    return lambda: sc.mean(sc.Process(step, x=0.0), lambda s: s.x**2).at_most(2 * scale**2 * sc.n, steps=100)
claims = [sc.claim(f"many/{k}")(make(k + 1.0)) for k in range(int(os.environ["COUNT"]))]
"""
FILES = {
    "simulate.py": SIMULATE,
    "many.py": MANY_CLAIMS,
    "test_plain.py": "def test_plain(): assert 1 + 1 == 2",
    "test_rate.py": "from stochcheck_claims.sgd.local import rate",
}
# In order, since each finds the cache as the last one left it. Short ones are repeated.
COMMANDS = [
    ("stochcheck --help", 9),
    ("pytest -q -p no:stochcheck test_plain.py", 9),
    ("pytest -q test_plain.py", 9),
    ("stochcheck run sgd/rate  # empty cache", 1),
    ("stochcheck run sgd/rate --no-cache", 3),
    ("pytest -q test_rate.py", 3),
    ("python -c \"import stochcheck as sc; assert sc.check('sgd/rate')\"", 3),
    ("stochcheck cache --clear && stochcheck run --out all", 1),
    ("stochcheck run --out all  # nothing changed", 1),
    ("stochcheck report all/results.json", 1),
    ("stochcheck run --no-cache", 1),
    ("stochcheck run --no-cache --profile quick", 1),
    ("stochcheck run --no-cache 'sgd/*'", 1),
    ("stochcheck run --no-cache 'scsg/*'", 1),
    *((f"python simulate.py {sizes}", 1) for sizes in ("4096 100000 10", "40960 100000 10", "4096 1000000 10")),
    ("python simulate.py 4096 100000 100", 1),
    *((f"COUNT={count} stochcheck run many.py --no-cache", 1) for count in (100, 1000)),
]


def measure(command: str, folder: str) -> tuple[float, float, int]:
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    began = time.perf_counter()
    process = subprocess.Popen(
        command,
        shell=True,
        cwd=folder,
        env=os.environ | {"PATH": path, "STOCHCHECK_CACHE_DIR": f"{folder}/cache"},
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**33, 2**33)),
    )
    _, status, usage = os.wait4(process.pid, 0)
    return time.perf_counter() - began, usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status)


def main() -> None:
    print("| Command | Seconds | MB | Exit status |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for name, text in FILES.items():
            Path(folder, name).write_text(text)
        for command, repeats in COMMANDS:
            seconds, megabytes, status = min(measure(command, folder) for _ in range(repeats))
            print(f"| `{command}` | {seconds:.3g} | {megabytes:.0f} | {status} |", flush=True)


if __name__ == "__main__":
    main()
