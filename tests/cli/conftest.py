import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

DEMO = '''
import numpy as np
import stochcheck as sc

@sc.claim("demo/rate", statement=r"E x^2 = O(n^{-p})", instances=sc.grid(p=[0.5, 0.6], d=[4]))
def rate(p, d, excess=0.0):
    """SGD nears the minimiser."""
    print("building")

    def step(s, n, rng):
        s.x = s.x - (s.x + rng.standard_normal(d)) / (n + 10) ** p

    return sc.mean(sc.Process(step, x=np.zeros(d)), lambda s: s.x @ s.x).is_O((sc.n + 10) ** -(p + excess))

rate.control("faster", excess=0.2)
'''


class Shell:
    """The installed command, in an empty folder with its own cache."""

    def __init__(self, folder):
        self.folder, self.demo = folder, DEMO
        self.env = os.environ | {"STOCHCHECK_CACHE_DIR": str(folder / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
        self.write("demo.py", DEMO)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text, "utf-8")

    def start(self, *args):
        command = [Path(sys.executable).with_name("stochcheck"), *args]
        return subprocess.Popen(
            command, cwd=self.folder, env=self.env, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )

    def __call__(self, *args):
        process = self.start(*args)
        out, err = process.communicate()
        assert "Traceback" not in err, err
        return subprocess.CompletedProcess(args, process.returncode, out, err)

    def claims(self, *args):
        claims = json.loads(self(*args, "--json").stdout)["claims"]
        return {claim["id"]: claim | {"seconds": 0} for claim in claims}


@pytest.fixture
def shell(tmp_path):
    return Shell(tmp_path)
