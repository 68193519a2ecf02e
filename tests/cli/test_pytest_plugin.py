import json

import pytest


def test_claims_and_controls_are_items(pytester, shell):
    pytester.makepyfile(test_demo=shell.demo, test_again="from test_demo import rate")
    pytester.runpytest_subprocess("--junitxml=out.xml").assert_outcomes(passed=2)
    assert 'name="stochcheck_verdict" value="refuted"' in (pytester.path / "out.xml").read_text()
    pytester.runpytest_subprocess("-m", "stochcheck_control").assert_outcomes(passed=1, deselected=1)
    pytester.runpytest_subprocess("-k", "not faster").assert_outcomes(passed=1, deselected=1)


def test_a_failure_shows_its_reason_and_how_to_replay_it(pytester, shell):
    pytester.makepyfile(
        test_demo=shell.demo.replace("excess=0.0", "excess=0.2").replace('"faster", excess=0.2', '"same", excess=0.0')
    )
    result = pytester.runpytest_subprocess("--stochcheck-seed=3", "--stochcheck-profile=quick")
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines(
        ["*too slow*", "*replay: stochcheck run test_demo.py demo/rate --seed 3 --profile quick", "*must be refuted*"]
    )


@pytest.mark.parametrize("workers", ["0", "2"])
def test_paths_and_the_report(pytester, shell, workers):
    pytester.makeini("[pytest]\ntestpaths = tests\nstochcheck_paths = theorems")
    pytester.makepyfile(**{"theorems/demo": shell.demo, "tests/test_plain": "def test_plain(): assert 1 + 1 == 2"})
    pytester.runpytest_subprocess("-n", workers, "--stochcheck-report", "out").assert_outcomes(passed=3)
    (claim,) = json.loads((pytester.path / "out/results.json").read_bytes())["claims"]
    assert (claim["verdict"], claim["controls"][0]["verdict"]) == ("supported", "refuted")


def test_installed_claims_are_not_collected_and_verdicts_are_cached_only_on_request(pytester, shell, monkeypatch):
    monkeypatch.setenv("STOCHCHECK_CACHE_DIR", str(pytester.path / "cache"))
    pytester.makepyfile(test_demo=shell.demo)
    pytester.runpytest_subprocess().assert_outcomes(passed=2)
    assert not (pytester.path / "cache/results").exists()
    pytester.runpytest_subprocess("--stochcheck-cache").assert_outcomes(passed=2)
    assert (pytester.path / "cache/results").exists()


@pytest.mark.parametrize(
    "option", ["--stochcheck-seed=-1", "--stochcheck-report=test_demo.py", "-ostochcheck_paths=typo"]
)
def test_a_bad_option_is_a_usage_error(pytester, shell, option):
    pytester.makepyfile(test_demo=shell.demo)
    assert pytester.runpytest_subprocess(option).ret == pytest.ExitCode.USAGE_ERROR
