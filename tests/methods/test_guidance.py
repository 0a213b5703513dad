"""Guidance names the classes, invents none, and bears anchors that are missing or wrong."""

from dataclasses import replace

import numpy as np
import pytest

import vibshift as vs
from vibshift.methods.guidance import guides_for

NETWORK = {"steps": 75, "batch_size": 12, "window": 512, "windows": 32}
QUICK = {"ljdd": NETWORK, "sae-mmd": {"steps": 40}, "self-lda": {"windows": 32}}


@pytest.fixture(scope="module")
def rigs(simulated):
    """Each fault rings at its own pitch, and the plant has the lab's two pitches exchanged."""

    def rig(seed, inner_hz, outer_hz):
        pitches = {"healthy": inner_hz, "inner": inner_hz, "outer": outer_hz}
        return [
            simulated([state], seed=seed + at, rig={"resonance_hz": hz, "impact_g": 0.3})[0]
            for at, (state, hz) in enumerate(pitches.items())
        ]

    return rig(0, 2000, 4000), rig(10, 4000, 2000), rig(20, 4000, 2000)


@pytest.mark.parametrize("method", ["ljdd", "self-lda"])
def test_guidance_names_classes_that_alignment_exchanges(rigs, method):
    lab, plant, later = rigs
    guided, plain = (
        vs.fit(lab, plant, method=method, settings=QUICK[method] | {"guide": guide})
        for guide in (True, False)
    )
    assert plain.evaluate(later).window_accuracy < 0.5
    assert guided.evaluate(later).window_accuracy > 0.95
    assert "named 3 of 3" in " ".join(guided.account.notes)


@pytest.mark.parametrize("method", QUICK)
def test_a_healthy_plant_is_given_no_faults_and_a_later_one_is_seen(rigs, simulated, method):
    plant = [simulated(["healthy"], seed=seed)[0] for seed in (5, 6, 7)]
    model = vs.fit(rigs[0], plant[:2], method=method, settings=QUICK[method])
    assert model.evaluate(plant[2]).window_accuracy > 0.95
    later = simulated(["outer"], seed=8, rig={"resonance_hz": 4000, "impact_g": 0.3})
    assert model.diagnose(later)[0].verdict == "outer"


def test_with_nothing_to_guide_it_says_so_and_runs_unguided(rigs):
    bare = [replace(one, rpm=None, bearing=None, source=one.source[:, :1500]) for one in rigs[1]]
    asked, unasked = (
        vs.fit(rigs[0], bare, method="self-lda", settings={"guide": on}) for on in (True, False)
    )
    assert "Not guided" in " ".join(asked.account.notes)
    assert asked.diagnose(bare) == unasked.diagnose(bare)


def test_a_recording_that_auto_cannot_name_is_named_by_the_method(rigs):
    lab, plant, later = rigs
    short = replace(plant[2], rpm=None, bearing=None, source=plant[2].source[:, :3000])
    model = vs.fit(lab, [*plant[:2], short], method="ljdd", settings=NETWORK)
    assert "named 2 of 3" in " ".join(model.account.notes)
    assert model.evaluate(later).recording_accuracy == 1


def guide_for(truths, hints, *, pitches=(0.5, 1.1, 1.7), hiss=1):
    """Recordings of four windows, in which a tone tells the class."""
    generator = np.random.default_rng(0)

    def recorded(labels, pitches, hiss):
        origins = np.repeat(np.arange(len(labels)), 4)
        tones = np.sin(np.outer(np.take(pitches, labels)[origins], np.arange(512)))
        return (3 * tones + hiss * generator.normal(size=tones.shape))[:, None], origins

    source, classes = recorded([0, 1, 2], (0.5, 1.1, 1.7), 1), ("healthy", "inner", "ball")
    domains, hints = {"": recorded(truths, pitches, hiss)}, np.array(hints, float)
    return guides_for(domains, hints, source=source, labels=source[1], classes=classes)[""]


def names(guide):
    return guide.first_beliefs.argmax(axis=1).tolist()


def test_an_anchor_that_its_like_contradict_is_dropped():
    truths = [0, 0, 0, 1, 1, 1, 2, 2, 2]
    guide = guide_for(truths, np.eye(3)[[0, 0, 0, 0, 1, 1, 2, 2, 2]])
    assert np.flatnonzero(~guide.upheld).tolist() == [3]
    assert names(guide) == truths


def test_a_fault_that_hiss_hid_from_auto_is_named_by_the_source_of_its_own_rig():
    hints = [[1.3, 0.3, 0.3], [0, 0.99, 0], [0.99, 0, 0]]  # blind; right; wrongly healthy
    assert names(guide_for([0, 1, 2], hints, hiss=3)) == [0, 1, 2]


def test_anchors_outweigh_a_source_whose_classes_sound_otherwise():
    guide = guide_for([0, 1, 2], 0.99 * np.eye(3), pitches=(1.1, 1.7, 0.5))
    assert names(guide) == [0, 1, 2]


def test_alike_recordings_that_may_be_healthy_are_not_dealt_out_among_the_classes():
    assert names(guide_for([0, 0, 0], [[0.7, 0.9, 0.3]] * 3)) == [0, 0, 0]


def test_a_large_domain_is_named_from_a_few_anchors_in_any_order():
    truths = np.random.default_rng(1).choice(3, 150, p=(0.8, 0.1, 0.1))
    hints = np.ones((150, 3))
    hints[::3] = 0.99 * np.eye(3)[truths[::3]]
    assert names(guide_for(truths, hints, pitches=(0.8, 2.0, 1.4))) == truths.tolist()


def test_the_source_stands_in_for_absent_classes_and_common_ones_are_evened_out():
    guide, labels = guide_for([0, 0, 0, 1], np.eye(3)[[0, 0, 0, 1]]), np.repeat([0, 1, 2], 4)
    places = guide.balanced(guide.first_beliefs.round(), labels)
    classes = np.concatenate([np.repeat([0, 0, 0, 1], 4), labels])[places]
    assert len(set(np.bincount(classes))) == 1
    assert ((places >= 16) == (classes == 2)).all()


def test_a_guided_model_decides_on_one_window_with_no_speed_or_bearing(rigs):
    lab, plant, later = rigs
    model = vs.fit(lab, plant, method="self-lda")
    short = [vs.Recording(one.source[:, :1024], sample_rate=12_000) for one in later]
    assert [one.verdict for one in model.diagnose(short)] == ["healthy", "inner", "outer"]
