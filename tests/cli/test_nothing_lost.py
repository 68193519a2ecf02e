import json
import os
import signal
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")


def entries(shell):
    return sorted((shell.folder / "cache/results").iterdir())


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_carries_on_to_the_same_results(shell, how):
    targets = "run", "demo.py", "sgd/rate"
    process = shell.start(*targets)
    next(line for line in process.stdout if "demo/rate" in line)
    process.send_signal(how)
    process.communicate()
    if how == signal.SIGINT:
        partial = json.loads((shell.folder / "reports/latest/results.json").read_bytes())
        assert (process.returncode, partial["partial"], len(partial["claims"])) == (130, True, 1)
        assert "Partial report" in (shell.folder / "reports/latest/index.html").read_text("utf-8")
    finished = {path: path.stat().st_ino for path in entries(shell)}
    assert shell.claims(*targets) == shell.claims(*targets, "--no-cache")
    assert len(finished) >= 3 and all(path.stat().st_ino == inode for path, inode in finished.items())


def test_two_runs_at_once_then_a_damaged_cache_then_clearing_it(shell):
    both = [shell.start("run", "demo.py", "--json") for _ in range(2)]
    first, second = (json.loads(each.communicate()[0])["claims"][0] | {"seconds": 0} for each in both)
    assert first == second
    for path in (shell.folder / "cache").glob("*/*"):
        path.write_bytes(path.read_bytes().replace(b"supported", b"refuted")[:-1])
    assert shell.claims("run", "demo.py")["demo/rate"] == first
    shell.write("cache/results/notes.txt", "not ours")
    assert "0 entries" in shell("cache", "--clear").stdout
    assert [path.name for path in entries(shell)] == ["notes.txt"]


def test_a_cache_that_cannot_be_written(shell):
    shell.write("cache", "a file in the way")
    assert shell("run", "demo.py").returncode == 0


def test_a_cluster_gives_the_same_bits_even_if_a_worker_dies(shell):
    distributed = pytest.importorskip("distributed")
    shell.write("demo.py", shell.demo.replace("d=[4]", "d=[40]"))
    alone = shell.claims("run", "demo.py", "--no-cache")
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=50
    ) as cluster:
        process = shell.start("run", "demo.py", "--no-cache", "--json", "--scheduler", cluster.scheduler_address)
        while not (busy := [worker for worker in list(cluster.scheduler.workers.values()) if worker.processing]):
            assert process.poll() is None, process.communicate()[1]
        os.kill(cluster.workers[busy[0].name].pid, signal.SIGKILL)
        (claim,) = json.loads(process.communicate()[0])["claims"]
    assert claim | {"seconds": 0} == alone["demo/rate"]
