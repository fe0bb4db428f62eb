import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from facelib.study import trials
from facelib.study.fingerprints import fingerprint
from facelib.study.trials import run_trials

DATA = {"a": np.arange(3), "b": np.arange(5)}


def notebook(source, **names):
    """The function `trial`, as a notebook would define it."""
    exec(source, namespace := {"__name__": "__main__", "np": np, **names})
    return namespace["trial"]


DRAW = "def trial(faces, seed, k):\n    yield {'value': faces.sum() + k * np.random.default_rng(seed).random()}"


def run(cache, trial=None, data=DATA, seed=0, k=(1, 2), **how):
    return run_trials("test", trial or notebook(DRAW), data, 3, {"k": k}, seed=seed, cache=cache, **how)[0]


def test_a_tidy_table_whatever_the_workers(tmp_path):
    table = run(tmp_path / "one")
    assert list(table) == ["dataset", "repeat", "k", "value"]
    assert table.value.nunique() == 12
    assert_frame_equal(run(tmp_path / "two", n_jobs=2), table, check_exact=True)
    assert not set(run(tmp_path / "one", seed=1).value) & set(table.value)


def test_a_trial_is_reused_only_while_nothing_has_changed(tmp_path, monkeypatch):
    def new_trials(**change):
        before = len(list(tmp_path.iterdir()))
        run(tmp_path, **change)
        return len(list(tmp_path.iterdir())) - before

    assert [new_trials(), new_trials(), new_trials(trial=notebook("\n# moved down\n" + DRAW))] == [12, 0, 0]
    assert new_trials(k=(2, 3)) == 6
    assert new_trials(data=DATA | {"b": np.arange(6)}) == 6
    assert new_trials(trial=notebook(DRAW.replace("+", "-"))) == 12
    monkeypatch.setattr(trials, "source_fingerprint", lambda: "edited")
    assert new_trials() == 12


@pytest.mark.parametrize(
    "source",
    [
        "SIZE = 1\ndef trial(): return [SIZE for _ in 'a']",
        "def helper(n=1): return helper(n)\ndef trial(): return helper()",
        "MODELS = {'a': lambda: 1}\ndef trial(): return MODELS",
        "class Model:\n    def fit(self): return 1\ndef trial(): return Model()",
        "def make(n): return lambda: n\ntrial = make(1)",
        "def trial(x): return x in {'a', 'b1'}",
    ],
)
def test_the_fingerprint_sees_all_that_a_trial_reads(source):
    assert fingerprint(notebook(source)) == fingerprint(notebook(source, unread=0))
    assert fingerprint(notebook(source)) != fingerprint(notebook(source.replace("1", "2")))


def test_a_killed_run_resumes_in_a_new_process(tmp_path):
    script = """
import os, sys, pathlib, numpy as np
from facelib.study.trials import run_trials
def trial(faces, seed):
    with open("calls", "a") as calls:
        calls.write(".")
    if pathlib.Path("calls").read_text() == "...":
        os._exit(9)
    return {"value": np.random.default_rng(seed).random()}
print(run_trials("test", trial, {"a": 0}, 4, {}, seed=0, cache=pathlib.Path("cache"))[0].value.tolist())
"""
    killed, resumed = (
        subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True) for _ in "12"
    )
    assert killed.returncode == 9
    assert (tmp_path / "calls").read_text() == "....."
    assert resumed.stdout.strip() == str([np.random.default_rng(trials.trial_seed(0, i)).random() for i in range(4)])
    assert "4/4" in resumed.stderr


def test_two_runs_at_once_share_a_cache_and_spoil_no_file(tmp_path):
    script = """
import os, pathlib, time, numpy as np
from facelib.study.trials import run_trials
def trial(faces, seed):
    pathlib.Path(f"started-{os.getpid()}").touch()
    while len(list(pathlib.Path().glob("started-*"))) < 2:  # so that the runs overlap
        time.sleep(0.01)
    return [{"value": value} for value in np.random.default_rng(seed).random(500)]
print(run_trials("test", trial, {"a": 0}, 30, {}, seed=0, cache=pathlib.Path("cache"))[0].value.tolist())
"""
    command = [sys.executable, "-c", script]
    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(lambda _: subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120), "12"))
    expected = np.concatenate([np.random.default_rng(trials.trial_seed(0, i)).random(500) for i in range(30)])
    assert [json.loads(run.stdout) for run in runs] == [expected.tolist()] * 2
    assert len(list((tmp_path / "cache").iterdir())) == 30
