from dataclasses import replace

import vibshift as vs
from vibshift.core.findings import Detection, Finding
from vibshift.methods.second_opinion import SecondOpinion


def test_aligning_a_healthy_plant_finds_faults_but_no_verdict_asserts_one(simulated):
    rigs = [{"rpm": rpm, "resonance_hz": 2000, "knock_g": 0.01} for rpm in (1200, 1500, 1800)]
    plant = [
        one for at, rig in enumerate(rigs) for one in simulated(["healthy"], seed=at + 1, rig=rig)
    ]
    results = vs.fit(simulated(), plant, method="sae-mmd", settings={"guide": False}).diagnose(
        plant
    )
    assert any(result.best_guess != "healthy" for result in results)
    assert {result.verdict for result in results} <= {"healthy", "uncertain"}
    assert all(result.confidence <= 0.5 for result in results if result.best_guess != "healthy")


def test_a_fault_that_the_method_misses_is_not_called_healthy(simulated):
    source = simulated(rig={"impact_g": 0.6})
    light = simulated(["outer"], seed=1, seconds=4, rig={"impact_g": 0.02})
    (result,) = vs.fit(source, method="svm").diagnose(light)
    assert (result.best_guess, result.verdict) == ("healthy", "uncertain")
    assert "outer race" in " ".join(result.reasons)


def test_too_high_a_level_keeps_a_sound_bearing_from_healthy(simulated):
    model = vs.fit(simulated(unit="g"), method="svm")
    (sound,) = simulated(["healthy"], seed=1, unit="g")
    plain, limited = model.diagnose(sound, replace(sound, alarm_mm_s=0.01))
    assert (plain.verdict, limited.best_guess, limited.verdict) == (
        "healthy",
        "healthy",
        "abnormal",
    )


def test_the_fault_that_a_method_names_hides_no_second_one(simulated):
    rig = {"impact_g": 0.3}
    model = vs.fit(simulated(["healthy", "outer", "inner"], rig=rig), method="svm")
    (outer,) = simulated(["outer"], seed=1, seconds=4, rig=rig)
    (inner,) = simulated(["inner"], seed=2, seconds=4, rig=rig)
    (result,) = model.diagnose(replace(outer, source=outer.source + 0.5 * inner.source))
    assert {finding.fault for finding in result.findings} == {"inner", "outer"}


def test_a_gear_fault_that_is_no_class_is_neither_cleared_nor_named(data):
    """A guided method has only its classes to choose from, so `auto`'s doubt must stand."""

    def spur(hz, load, labels):
        where = ["machine=phm09-spur", "repeat=1", f"rpm={60 * hz}", f"load={load}"]
        return vs.load(data / "phm09", where=[*where, f"label={'|'.join(labels)}"])

    classes = ["healthy", "spur-2", "spur-3", "spur-4", "spur-5"]
    for unknown, source, target in (
        ("spur-3", (30, "Low"), (40, "High")),
        ("spur-4", (40, "High"), (40, "Low")),
    ):
        known = [name for name in classes if name != unknown]
        model = vs.fit(spur(*source, known), spur(*target, classes), method="sae-mmd")
        (result,) = model.diagnose(spur(*target, [unknown]))
        assert result.verdict in ("uncertain", "abnormal")


def test_impacts_that_fit_no_order_support_no_part(data):
    """This sound bearing knocks, so a guided method may have learnt it as a fault."""
    (sound,) = vs.load(data / "uestc", where=["label=healthy", "rpm=1400"])
    auto = vs.load_model("bearing")
    analysis, own = auto.judge(sound.read())
    anchored = {analysis.signal.point: list(auto.classes)}
    opinion = SecondOpinion(classes=auto.classes, auto=auto.method.state(), anchored=anchored)
    for part in ("inner", "outer", "ball", "cage"):
        claim = replace(own, found=Detection((Finding(part, 0.99, 20.0, "by its windows"),)))
        assert (claim.verdict, opinion.check(claim, analysis).verdict) == (part, "uncertain")
