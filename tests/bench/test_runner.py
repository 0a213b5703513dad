import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from vibshift.bench import fits, trial
from vibshift.methods.shallow.rf import Rf

LOSS = """
import torch

class Gap(torch.nn.Module):
    def forward(self, source, source_logits, labels, target, target_logits):
        return {}
"""


def test_a_users_suite_scores_each_task_method_and_seed(suite, bench):
    ended = bench(suite('["svm", {method = "tca", adapt = false}]', "seeds = 2"))
    assert ended.status == 0
    assert [(r["method"], r["variant"], r["seed"], r["status"]) for r in ended.rows] == [
        ("svm", "", "0", "ok"),
        ("tca", "unadapted", "0", "ok"),
        ("svm", "", "1", "ok"),
        ("tca", "unadapted", "1", "ok"),
    ]
    assert {(r["right"], r["wrong"], r["recordings"]) for r in ended.rows} == {("1.0", "0.0", "12")}
    assert f"numpy {np.__version__}" in ended.rows[0]["versions"]
    assert "100.0 ± 0.0" in ended.page


def test_scores_follow_the_labels_that_the_runner_holds(rig, suite, bench):
    manifest = rig / "recordings.csv"
    text = manifest.read_text().replace("plant-inner-0.npy,inner", "plant-inner-0.npy,healthy")
    manifest.write_text(text.replace("plant-healthy-0.npy,healthy", "plant-healthy-0.npy,outer"))
    ended = bench(suite())
    (row,) = ended.rows
    assert float(row["right"]) == pytest.approx((3 / 4 + 1 + 4 / 5) / 3)
    assert float(row["wrong"]) == pytest.approx(2 / 12)
    assert float(row["false_alarms"]) == pytest.approx(1 / 4)
    assert float(row["missed"]) == pytest.approx(1 / 8)
    assert "plant-inner-0.npy" in ended.page


def test_a_killed_run_resumes_to_the_same_table(suite, bench, tmp_path):
    name = suite('["rf"]', "seeds = 6\n[windows]\nsamples = 64\nper_class = 60")
    command = [sys.executable, "-m", "vibshift", "bench", name, "--jobs", "1", "-o", "out"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while not (kept := list(tmp_path.glob("out/fits/*.json"))) and process.poll() is None:
            time.sleep(0.002)
        process.kill()
    assert kept
    assert not (tmp_path / "out/results.csv").exists()
    resumed, whole = bench(name), bench(name, output="whole")
    assert "taken from an earlier run" in resumed.out
    assert len(set(whole.column("window_accuracy"))) > 1
    assert resumed.table == whole.table


def test_a_result_is_reused_only_for_the_same_code_settings_and_data(
    rig, suite, bench, monkeypatch
):
    def reused(*more):
        return "taken from an earlier run" in bench(suite(), *more).out

    assert not reused()
    assert reused()
    assert reused("--set", "c=1")
    assert not reused("--set", "c=2")
    np.save(rig / "plant-inner-0.npy", -np.load(rig / "plant-inner-0.npy"))
    assert not reused()
    manifest = rig / "recordings.csv"
    manifest.write_text(manifest.read_text().replace(",8000,", ",8001,"))
    assert not reused()
    for kept in rig.parent.glob("out/fits/*.json"):
        kept.write_bytes(kept.read_bytes()[:20])
    assert not reused()
    versions = fits.versions()
    monkeypatch.setattr(fits, "versions", lambda: versions | {"code": "other"})
    assert not reused()


def test_the_code_digest_covers_methods_and_not_reports(tmp_path, monkeypatch):
    def digest_after_writing(name):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
        return fits.versions.__wrapped__()["code"]

    monkeypatch.setattr(fits, "__file__", str(tmp_path / "bench/fits.py"))
    first = digest_after_writing("bench/fits.py")
    assert digest_after_writing("reports/page.py") == first
    assert digest_after_writing("methods/built_in.json") != first


def test_an_own_loss_runs_and_is_rerun_once_edited(suite, bench):
    def run(expression):
        Path("bench_loss.py").write_text(LOSS.format(expression))
        sys.modules.pop("bench_loss", None)
        name = suite(more="[windows]\nper_class = 8")
        return bench(name, "--methods", "bench_loss:Gap", "resnet", "--set", "steps=2")

    assert run("(source.mean() - target.mean()) ** 2").column("status") == ["ok", "ok"]
    ended = run("1 / 0")
    assert ended.column("method") == ["bench_loss:Gap", "resnet"]
    assert ended.column("status") == ["failed", "ok"]


def test_a_failure_is_no_score_and_the_run_goes_on(suite, bench, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(Rf, "learn", lambda *_: sys.exit("=out of <b>trees"))
        ended = bench(suite('["rf", "svm"]'))
    assert ended.status == 1
    assert ended.column("status") == ["failed", "ok"]
    assert ended.column("right") == ["", "1.0"]
    assert "lab to plant with rf" in ended.err
    assert "out of &lt;b&gt;trees" in ended.page
    assert bench("own.toml", "--set", "windows=9").column("status") == ["ok", "ok"]


def test_a_damaged_recording_fails_its_task_by_name(rig, suite, bench):
    (rig / "plant-outer-1.npy").write_bytes(b"cut off")
    ended = bench(suite())
    assert (ended.status, ended.column("status")) == (1, ["failed"])
    assert "plant-outer-1.npy" in ended.rows[0]["reason"]


def test_missing_data_is_named_and_the_rest_runs(suite, bench):
    other = '[[tasks]]\nname = "=far"\nsource = "rig"\ntarget = "hit/recordings.csv"'
    ended = bench(suite(more=other))
    assert (ended.status, ended.column("status")) == (0, ["skipped", "ok"])
    assert ended.rows[0]["task"] == "'=far"
    assert "vibshift datasets get hit" in ended.rows[0]["reason"]
    assert "1 of 2" in ended.out

    nothing = bench("udtl", "--data", "nowhere", output="none")
    assert nothing.status == 2
    assert "vibshift datasets get cwru phm09" in nothing.err


def test_a_partial_data_set_and_a_data_folder_one_too_deep_are_named(rig, bench):
    folder = rig.rename(rig.with_name("phm09"))
    assert "move phm09 out of the data folder" in bench("gear-paper", "--data", ".").err
    assert f'Give --data "{folder.parent}"' in bench("gear-paper", "--data", folder).err


def test_a_setting_goes_to_the_methods_that_have_it(suite, bench):
    Path("set_loss.py").write_text(
        LOSS.format("source.mean()")
        + "\n    def __init__(self, power=1):\n        super().__init__()"
    )
    name = suite(more="[windows]\nper_class = 8")
    settings = ["--set=c=2", "--set=steps=2", "--set=batch-size=4", "--set=power=3"]
    ended = bench("--methods", "set_loss:Gap", "svm", name, "--tasks", "LAB*", *settings)
    assert ended.column("settings") == ["c=2", "steps=2 batch_size=4 power=3"]
    assert ended.column("status") == ["ok", "ok"]


def test_a_worker_with_other_code_gives_no_score(suite, bench, monkeypatch):
    monkeypatch.setattr(trial, "key_of", lambda *_: "another")
    assert "other code or data" in bench(suite()).rows[0]["reason"]


def test_a_cluster_gives_the_table_of_one_core(suite, bench):
    distributed = pytest.importorskip("distributed")
    name = suite('["svm"]', 'seeds = 3\n[windows]\nsamples = 64\nsplit = "random"')
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        processes=False,
        dashboard_address=None,
        host="127.0.0.1",
        protocol="tcp",
    ) as cluster:
        spread = bench(name, "--scheduler", cluster.scheduler_address)
    assert spread.column("status") == ["ok"] * 3
    assert spread.table == bench(name, output="here").table


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["bearing-papr"], "Did you mean bearing-paper"),
        (["none.toml"], "none.toml: cannot be opened"),
        (["rig/recordings.csv"], "is not TOML"),
        (["own.toml", "--methods", "svn"], "Did you mean svm"),
        (["own.toml", "--set", "cc=1"], "unknown setting 'cc'"),
        (["own.toml", "--tasks", "other"], "Its parts are: own"),
        (["own.toml", "--tasks", "own", "--tasks", "other"], "'other' matches nothing"),
        (["own.toml", "--device", "cuda:99"], "no device 'cuda:99'"),
        (["bearing-studies", "--methods", "svm", "--tasks", "batch"], "sweep a setting"),
        (["own.toml", "udtl"], "one suite too many"),
    ],
)
def test_a_slip_is_named(suite, bench, arguments, message):
    suite()
    ended = bench(*arguments)
    assert ended.status == 2
    assert message in ended.err


@pytest.mark.parametrize(
    ("methods", "more", "message"),
    [
        ('["svm"]', "seed = 3", "seed: is not a known key"),
        ('["svm", "svm"]', "", "'svm' stands twice"),
        ('["svm"]', '[windows]\nsplit = "random"\nper_class = 9', "test on what it trains on"),
        ('[{method = "svm", settings = {window = 99}}]', "[windows]", "window cannot be set"),
        ('["auto"]', "[windows]", "auto judges whole recordings"),
        ('["svm"]', '[[tasks]]\nname = "x"\nsource = "rig"\ntarget = "rig"', "whose label it is"),
    ],
)
def test_an_unsound_suite_is_refused(suite, bench, methods, more, message):
    ended = bench(suite(methods, more))
    assert ended.status == 2
    assert message in ended.err


def test_a_users_own_results_file_is_not_replaced(suite, bench, tmp_path):
    (tmp_path / "results.csv").write_text("my,work\n")
    assert bench(suite(), output=".").status == 2
    assert (tmp_path / "results.csv").read_text() == "my,work\n"
