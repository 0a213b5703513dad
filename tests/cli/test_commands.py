import csv
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import vibshift as vs
from vibshift.methods import registry


@pytest.fixture(scope="module")
def lab(simulated, write_manifest, tmp_path_factory):
    return write_manifest(tmp_path_factory.mktemp("lab"), simulated())


@pytest.fixture(scope="module")
def model(lab, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "m.vibshift"
    vs.fit(lab, method="svm").save(path)
    return path


def rows(ran):
    return [json.loads(line) for line in ran.out.splitlines()]


def assert_refused(ran, *words):
    assert (ran.status, ran.out, len(ran.err.splitlines())) == (2, "", 1)
    assert all(word in ran.err for word in words), ran.err


def test_fit_diagnose_and_evaluate(command, lab, simulated, write_manifest, tmp_path):
    plant = write_manifest(tmp_path / "plant", simulated(seed=1, rig={"sample_rate_hz": 25_600}))
    model = tmp_path / "new" / "m.vibshift"
    fitted = command("fit", lab, "--target", plant, "--target-stop", "1.5", "-o", model)
    assert fitted.status == 0
    assert "25,600" in fitted.out
    assert [vs.load_model(model).provenance[side]["seconds"] for side in ("source", "target")] == [
        6,
        4.5,
    ]
    verdicts = [row["verdict"] for row in rows(command("diagnose", model, plant, "--json"))]
    assert verdicts == ["healthy", "inner", "outer"]
    (scores,) = rows(command("evaluate", model, plant, "--where", "label=inner|outer", "--json"))
    assert scores["recall"] == {"inner": 1, "outer": 1}
    assert "Confusion matrix" in command("evaluate", model, plant).out


def test_subfolders_label_a_source(command, simulated, tmp_path):
    for one, name in zip(simulated(("healthy", "outer")), ("Normal", "Rub"), strict=True):
        (tmp_path / "lab" / name).mkdir(parents=True)
        soundfile.write(tmp_path / "lab" / name / "1.wav", one.source.T, 12_000, "FLOAT")
    assert command("fit", tmp_path / "lab", "-o", tmp_path / "m").status == 0
    assert vs.load_model(tmp_path / "m").classes == ("healthy", "rub")


def test_bad_files_get_a_row_and_the_rest_a_verdict(command, model, lab, tmp_path):
    good = (lab / "2.npy").read_bytes()
    for name, content in {
        "empty.npy": b"",
        "cut.npy": good[:500],
        "fake.wav": b"hello" * 99,
    }.items():
        (tmp_path / name).write_bytes(content)
    for name, samples in {"nan": [np.nan] * 9000, "flat": [1.0] * 9000, "three": [1, 2, 3]}.items():
        np.save(tmp_path / name, samples)
    paths = [*sorted(tmp_path.iterdir()), lab / "2.npy"]
    described = ("--sample-rate", "12k", "--rpm", "1750", "--bearing", "6205")
    ran = command("diagnose", model, *paths, *described, "--json")
    assert ran.status == 1
    assert [row["path"] for row in rows(ran)] == [str(path) for path in paths]
    assert [row["verdict"] for row in rows(ran)] == ["unusable"] * 6 + ["outer"]
    assert all(row["reasons"] for row in rows(ran))


def test_what_cannot_be_done_gives_one_message(
    command, model, lab, simulated, write_manifest, tmp_path
):
    out = ("-o", tmp_path / "m")
    assert_refused(command("fit", lab, "--where", "label=inner", *out), "1.npy", "two classes")
    assert_refused(command("fit", lab, "--target", lab / "0.npy", *out), "0.npy", "--sample-rate")
    assert_refused(command("fit", lab, "--channel", "4", *out), "0.npy", "channel")
    assert_refused(command("diagnose", model, lab, "--channel", "4"), "0.npy", "channel")
    assert_refused(command("diagnose", lab / "0.npy", lab), "0.npy", "not a model")
    assert_refused(command("fit", *out), "nothing to learn")
    stereo = write_manifest(tmp_path / "stereo", simulated(seed=1, channels=2))
    assert_refused(command("fit", lab, "--target", stereo, "--method", "svm", *out), "2 channels")
    assert_refused(command("diagnose", model, stereo), "2 channels", "recordings have 1")
    own = write_manifest(tmp_path / "own", [replace(r, label=f"a {r.label}") for r in simulated()])
    assert_refused(command("fit", own, "--target", stereo, *out), "stereo", "2 channels (")
    assert not (tmp_path / "m").exists()


def test_a_failed_write_leaves_the_earlier_model(command, model, lab, monkeypatch):
    def interrupted(descriptor):
        raise KeyboardInterrupt

    before = model.read_bytes()
    monkeypatch.setattr("os.fsync", interrupted)
    assert command("fit", lab, "-o", model).status == 130
    assert model.read_bytes() == before
    assert list(model.parent.iterdir()) == [model]


def test_an_output_never_replaces_a_manifest(command, model, lab):
    manifest = lab / "recordings.csv"
    before = manifest.read_bytes()
    assert_refused(command("fit", lab, "-o", manifest), "not replaced")
    assert_refused(command("diagnose", model, lab, "--csv", manifest), "not replaced")
    assert manifest.read_bytes() == before


def test_users_text_stays_text(command, model, lab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "=[bold]1+1.npy"
    (tmp_path / name).write_bytes((lab / "0.npy").read_bytes())
    ran = command("diagnose", model, name, "--sample-rate", "12000", "--csv", "out.csv")
    assert name in ran.out
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as stream:
        assert [row["path"] for row in csv.DictReader(stream)] == [f"'{name}"]


def test_methods_lists_each_with_its_settings(command):
    listed = {row["name"]: row for row in rows(command("methods", "--json"))}
    assert listed.keys() == registry.METHODS.keys()
    assert all(s["description"] for row in listed.values() for s in row["settings"].values())
    assert "batch_size=32" in command("methods", "ljdd").out


def test_the_demo_is_right_and_runs_twice(command, tmp_path):
    for _ in range(2):
        ran = command("demo", "-o", tmp_path)
        assert ran.status == 0
    assert "simulated" in ran.out
    assert vs.load_model(tmp_path / "pump.vibshift").evaluate(tmp_path / "pump").right == 1
    listed = command("status", tmp_path / "plant.sqlite", "--json").out.splitlines()
    faults = {one["machine"]: one["findings"][:1] for one in map(json.loads, listed)}
    assert {name: found[0]["fault"] for name, found in faults.items() if found} == {
        "Feed pump": "inner",
        "Cooling fan": "imbalance",
        "Mixer gearbox": "gear",
    }


@pytest.mark.parametrize(
    ("arguments", "spared"),
    [
        (["--help"], {"numpy", "torch"}),
        (["inspect", "."], {"torch", "sklearn"}),
        (["diagnose", "bearing", "."], {"torch", "sklearn", "scipy.signal"}),
    ],
    ids=["help", "inspect", "diagnose"],
)
def test_a_command_imports_only_what_it_needs(lab, arguments, spared):
    typed = [sys.executable, "-X", "importtime", "-m", "vibshift", *arguments]
    log = subprocess.run(typed, cwd=lab, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "click" in imported
    assert not imported & spared
