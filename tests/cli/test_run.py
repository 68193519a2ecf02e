import json
import shlex

import pytest


def test_json_is_the_results_and_nothing_else(shell):
    done = shell("run", "demo.py", "--json")
    (claim,) = json.loads(done.stdout)["claims"]
    assert (done.returncode, claim["id"], claim["verdict"], claim["expected"]) == (
        0,
        "demo/rate",
        "supported",
        "supported",
    )
    assert [each["params"] for each in claim["instances"]] == [{"p": 0.5, "d": 4}, {"p": 0.6, "d": 4}]
    assert [(each["name"], each["verdict"]) for each in claim["controls"]] == [("faster", "refuted")]
    assert json.loads((shell.folder / "reports/latest/results.json").read_bytes()) == json.loads(done.stdout)
    assert "<svg" in (shell.folder / "reports/latest/index.html").read_text("utf-8")
    assert shell.claims(*shlex.split(claim["replay"])[1:], "--no-cache") == {"demo/rate": claim | {"seconds": 0}}


def test_set_overrides_instances_and_silences_controls(shell):
    shell.write("demo.py", shell.demo.replace("excess=0.2", "excess=0.0"))
    assert shell("run", "demo.py").returncode == 1
    assert shell("run", "demo.py", "--set", "p=1/2").returncode == 0
    assert len(shell.claims("run", "demo.py", "--set", "p=0.5")["demo/rate"]["instances"]) == 1
    assert shell("run", "demo.py", "--set", "excess=0.2").returncode == 1


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["run", "sgd/rat"], "Did you mean sgd/rate"),
        (["run", "sgd"], "Did you mean 'sgd/*'"),
        (["run", "dem.py"], "Did you mean demo.py"),
        (["run", "demo.py", "--set", "exces=1"], "Did you mean excess"),
        (["run", "demo.py", "--set", "p"], "NAME=VALUE"),
        (["run", "demo.py", "--set", "p=fast"], "p is a number"),
        (["run", "demo.py", "--out", "demo.py/x"], "cannot write"),
        (["sweep", "demo.py", "p=0:1"], "LOW:HIGH:COUNT"),
        (["falsify", "demo.py", "p=1:0"], "low < high"),
        (["report", "demo.py"], "truncated or damaged"),
        (["new", "demo"], "already exists"),
        (["new", "../x"], "starts with a letter"),
    ],
)
def test_bad_call(shell, args, message):
    done = shell(*args)
    assert done.returncode == 2
    assert message in done.stderr


def test_a_broken_claim_or_file_costs_no_other_its_result(shell):
    shell.write("more/raises.py", shell.demo.replace("demo/rate", "demo/raises").replace('print("building")', "1 / 0"))
    shell.write("more/syntax.py", "import stochcheck\n@stochcheck.claim(")
    shell.write("more/exits.py", "import stochcheck, sys  # claim\nsys.exit(0)")
    shell.write("more/script.py", "open('ran', 'w')")
    done = shell("run", "more", "demo.py", "--json")
    claims = {claim["id"]: claim for claim in json.loads(done.stdout)["claims"]}
    assert (done.returncode, claims["demo/rate"]["verdict"], claims["demo/raises"]["verdict"]) == (
        2,
        "supported",
        "error",
    )
    assert (
        "ZeroDivisionError" in claims["demo/raises"]["reason"]
        and "raises.py, line 8" in claims["demo/raises"]["reason"]
    )
    assert "syntax.py" in done.stderr and "exits.py" in done.stderr
    assert not (shell.folder / "ran").exists()


def test_duplicate_ids_name_both_files_but_an_import_is_no_duplicate(shell):
    shell.write("again.py", "import stochcheck\nfrom demo import rate  # the same claim")
    assert shell("list", "demo.py", "again.py").stdout.splitlines() == ["demo/rate  SGD nears the minimiser."]
    shell.write("copy.py", shell.demo)
    done = shell("list", "demo.py", "copy.py")
    assert done.returncode == 2 and "demo.py" in done.stderr and "copy.py" in done.stderr


def test_list_and_globs(shell):
    listed = shell.claims("list", "sgd/*")
    assert {"sgd/rate", "sgd/lemmas/chung"} <= listed.keys() and "classics/saga" not in listed
    assert "verdict" not in listed["sgd/rate"] and listed["sgd/rate"]["controls"]


def test_plugins_are_found_and_a_broken_one_is_named_and_skipped(shell):
    assert shell("new", "my-paper", "--package").returncode == 0
    shell.write("my-paper/src/plugin-1.dist-info/METADATA", "Name: plugin\nVersion: 1\n")
    shell.write(
        "my-paper/src/plugin-1.dist-info/entry_points.txt", "[stochcheck.claims]\na = my_paper\nb = missing_module\n"
    )
    shell.env["PYTHONPATH"] = str(shell.folder / "my-paper/src")
    done = shell("run", "my-paper/rate")
    assert done.returncode == 0 and "my-paper/rate: supported (1 of 1 controls refuted)" in done.stdout
    assert "missing_module" in done.stderr


def test_falsify_finds_adams_failure_from_ranges_and_confirms_it_afresh(shell):
    claim = shell.claims("falsify", "classics/adam", "beta2=0.9:0.99", "--tries", "3")["classics/adam"]
    assert claim["verdict"] == "supported"
    assert shell("falsify", "classics/adam").returncode == 1
    ranges = "beta2=0.999,0.99,0.9,0.7,0.5,0.3,0.1", "alpha=0.3:1.0"
    claim = shell.claims("falsify", "classics/adam", *ranges)["classics/adam"]
    assert claim["verdict"] == "refuted" and claim["instances"][0]["params"]["beta2"] <= 0.5
    assert "--seed 0 " not in claim["replay"]
    assert shell.claims(*shlex.split(claim["replay"])[1:])["classics/adam"]["verdict"] == "refuted"


def test_sweep_finds_the_flip(shell):
    out = shell("sweep", "demo.py", "excess=-0.2:0.4:4", "--profile", "quick").stdout
    assert "verdict     +  +    x    x" in out
    assert "supported at excess=0" in out and "refuted at excess=0." in out


def test_calibrate_prints_a_row_for_each_claim(shell):
    out = shell("calibrate", "--rate-seeds", "1", "--law-seeds", "0", "--profile", "quick").stdout
    assert out.count("| rate, ") == 9 and "| rate, hidden slow mode: Θ, true | true | 1 | 100.0 [" in out


WALK = """
import numpy as np, stochcheck as sc
walk = sc.Process(lambda s, n, rng: setattr(s, "x", rng.normal()), x=0.0)
square = sc.mean(walk, lambda s: s.x**2)
"""


@pytest.mark.parametrize(("helper", "module"), [("helper.py", "helper"), ("utils/inner.py", "utils.inner")])
def test_each_folder_gets_its_own_helpers(shell, helper, module):
    for folder, bound in (("a", 2.0), ("b", 0.5)):
        shell.write(f"{folder}/{helper}", f"BOUND = {bound}")
        early = f"from {module} import BOUND\nsc.claim('{folder}/early')(lambda: square.at(1).at_most(BOUND))"
        late = (
            f"@sc.claim('{folder}/late')\ndef late():\n from {module} import BOUND\n return square.at(1).at_most(BOUND)"
        )
        shell.write(f"{folder}/mine.py", f"{WALK}{early}\n{late}")
    verdicts = {id: claim["verdict"] for id, claim in shell.claims("run", ".", "*/early", "*/late").items()}
    assert verdicts == {"a/early": "supported", "a/late": "supported", "b/early": "refuted", "b/late": "refuted"}


def test_claims_made_in_a_loop_are_all_kept(shell):
    shell.write("loop.py", WALK + "for k in 'ab':\n @sc.claim(k)\n def same_name(): return square.at(1).at_most(2)")
    assert list(shell.claims("list", "loop.py")) == ["a", "b"]


def test_a_bound_that_reads_a_file_is_never_stale(shell):
    shell.write("reads.py", WALK + "sc.claim('a')(lambda: square.at_most(lambda n: np.loadtxt('b.txt'), steps=9))")
    for bound, status in (("2", 0), ("0.5", 1)):
        shell.write("b.txt", bound)
        assert shell("run", "reads.py").returncode == status


def test_values_take_the_parameters_type(shell):
    shell.write("typed.py", WALK + "sc.claim('a')(lambda d=1, p=0.5, on=True, name='x': square.at(d).at_most(9 * p))")
    settings = shell.claims("run", "typed.py", "--set=d=1e1", "--set=on=false", "--set=name=007")["a"]["settings"]
    assert repr(settings) == "{'d': 10, 'on': False, 'name': '007'}"
    swept = shell.claims("sweep", "typed.py", "d=1:8:4")["a"]["instances"]
    assert [(each["params"]["d"], each["verdict"]) for each in swept] == [(d, "supported") for d in (1, 3, 6, 8)]
    assert "9 supported" in shell("falsify", "typed.py", "p=1:2", "--tries=9").stdout  # not only 1 and 2


def test_falsify_shows_an_instance_that_fails_to_run(shell):
    shell.write("fails.py", WALK + "sc.claim('a')(lambda k=1: square.at(1).at_most(9 / k))")
    done = shell("falsify", "fails.py", "k=1,0")
    assert done.returncode == 1 and "ZeroDivisionError" in done.stdout


def test_somebody_elses_page_is_kept(shell):
    shell.write("site/index.html", "my home page")
    for _ in range(2):
        shell("run", "demo.py", "--out", "site")
    assert [path.read_text() for path in (shell.folder / "site").glob("index-*.html")] == ["my home page"]
