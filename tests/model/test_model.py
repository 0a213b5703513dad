import json
import zipfile
from dataclasses import replace

import pytest

import vibshift as vs
from vibshift.core.findings import Detection, Doubt, Finding
from vibshift.core.verdicts import Judgement
from vibshift.model import blocks, fitting
from vibshift.reports.model_figures import evaluation_figures


@pytest.fixture(scope="module")
def model(simulated):
    return vs.fit(
        simulated(machine="lab"), simulated(seed=1, machine="P-1", unit="g"), method="tca"
    )


def rewritten(model, path, **changes):
    model.save(path)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["model.json"] = json.dumps(json.loads(members["model.json"]) | changes)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_a_newer_file_asks_for_an_upgrade(model, tmp_path):
    with pytest.raises(vs.VibshiftError, match=r"m\.vibshift: .*version 99.*Upgrade"):
        vs.load_model(rewritten(model, tmp_path / "m.vibshift", format_version=99))


@pytest.mark.parametrize("name", ["planted", "planted:Loss"])
def test_no_model_file_makes_vibshift_import_anything(model, tmp_path, monkeypatch, name):
    (tmp_path / "planted.py").write_text("open('imported', 'w').close()")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(vs.VibshiftError):
        vs.load_model(rewritten(model, tmp_path / "m.vibshift", method=name))
    assert not (tmp_path / "imported").exists()


@pytest.mark.parametrize("damage", ["empty", "cut off", "one bit", "no state"])
def test_a_damaged_file_is_named(model, tmp_path, damage):
    path, whole = tmp_path / "m.vibshift", bytearray(model.to_bytes())
    whole[len(whole) // 2] ^= 1
    if damage == "no state":
        rewritten(model, path, state={})
    else:
        path.write_bytes({"empty": b"", "cut off": whole[:999], "one bit": whole}[damage])
    with pytest.raises(vs.VibshiftError, match=r"m\.vibshift: is damaged"):
        vs.load_model(path)


def test_adaptation_goes_by_machine(model, simulated):
    (one,) = simulated(["outer"], seed=2)
    seen, unnamed, other = model.diagnose([replace(one, machine=m) for m in ("p-1", None, "P-2")])
    assert seen.probabilities == unnamed.probabilities != other.probabilities
    assert ["unadapted" in " ".join(r.reasons) for r in (seen, unnamed, other)] == [0, 0, 1]
    assert "taken to be P-1" in " ".join(unnamed.reasons)


def test_units_are_converted_and_another_quantity_is_not_trusted(simulated):
    model = vs.fit(simulated(unit="g"), method="pca")
    (one,) = simulated(["outer"], seed=2, unit="g")
    metric = replace(one, source=one.source * 9.80665, unit="m/s^2")
    in_g, in_metres, velocity = model.diagnose(one, metric, replace(one, unit="mm/s"))
    assert in_metres.probabilities == pytest.approx(in_g.probabilities, abs=1e-4)
    assert (in_g.verdict, velocity.verdict) == ("outer", "uncertain")


def test_a_rate_too_low_for_the_models_band_is_uncertain(model, simulated):
    (result,) = model.diagnose(simulated(["healthy"], rig={"sample_rate_hz": 8000}))
    assert result.verdict == "uncertain"
    assert "lacks part of the band" in " ".join(result.reasons)


def test_a_long_recording_is_judged_in_blocks(simulated, monkeypatch):
    model = vs.fit(simulated(), method="svm")
    monkeypatch.setattr(blocks, "BLOCK_SAMPLES", 24_576)
    (result,) = model.diagnose(simulated(["outer"], seconds=3 * 2.048))
    assert (result.verdict, sum(result.windows.values())) == ("outer", 72)
    assert "3 blocks" in " ".join(result.reasons)


@pytest.mark.parametrize(
    ("healthy", "outer", "uncertain", "verdict"),
    [
        (39, 1, 0, "healthy"),
        (35, 5, 0, "uncertain"),
        (25, 15, 0, "outer"),
        (15, 0, 25, "uncertain"),
    ],
)
def test_what_the_blocks_bear_out(healthy, outer, uncertain, verdict):
    said = ["healthy"] * healthy + ["outer"] * outer + ["uncertain"] * uncertain
    found = {
        "healthy": Detection(),
        "outer": Detection((Finding("outer", 0.9, 10.0, "lines"),)),
        "uncertain": Detection(doubts=(Doubt("weak lines"),)),
    }
    parts = [Judgement.of(found[name], ("healthy", "outer")) for name in said]
    assert blocks.combine(parts)[0].verdict == verdict


def test_scores_of_a_worked_example():
    from vibshift.model.metrics import score

    rows = [  # label, verdict, best guess, windows for healthy and for outer
        ("healthy", "healthy", "healthy", 9, 1),
        ("healthy", "abnormal", "outer", 2, 8),
        ("healthy", "uncertain", "healthy", 6, 4),
        ("outer", "outer", "outer", 0, 10),
        ("outer", "unusable", None, 0, 0),
        ("rub", "abnormal", "outer", 0, 10),
    ]
    results = [
        vs.Diagnosis(
            vs.Recording("x", label=label), said, guess, windows={"healthy": h, "outer": o}
        )
        for label, said, guess, h, o in rows
    ]
    scores = score(results, ("healthy", "outer"))
    assert scores.window_accuracy == 27 / 50
    assert scores.recording_accuracy == 3 / 6
    assert scores.recall == {"healthy": 2 / 3, "outer": 1 / 2, "rub": 0}
    assert scores.balanced_accuracy == pytest.approx(7 / 18)
    assert scores.confusion["outer"] == {"healthy": 0, "outer": 1, "unusable": 1}
    assert (scores.right, scores.wrong, scores.false_alarms) == pytest.approx(
        (11 / 18, 1 / 6, 1 / 3)
    )


def test_too_many_recordings_are_refused_before_any_is_read(simulated):
    absent = [vs.Recording(f"{n}.wav") for n in range(fitting.MOST_RECORDINGS)]
    with pytest.raises(vs.VibshiftError, match="more than one fit takes"):
        vs.fit(simulated(), absent)


def test_a_baselines_raw_answer_is_healthy_or_abnormal(simulated):
    baseline = vs.fit(reference=simulated(["healthy"]))
    results = baseline.diagnose(simulated(["healthy", "outer"], seed=1))
    assert [(r.verdict, r.best_guess) for r in results] == [("healthy",) * 2, ("abnormal",) * 2]
    assert all(r.probabilities[r.verdict] == pytest.approx(r.confidence) for r in results)
    scores = baseline.evaluate(simulated(["healthy", "outer"], seed=1))
    assert (scores.window_accuracy, scores.recording_accuracy) == (1, 1)
    assert scores.recall == {"healthy": 1, "outer": 1}
    calibration = evaluation_figures(scores)[-1]
    assert set(calibration["data"][-1]["y"]) == {1}
