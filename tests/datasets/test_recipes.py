"""The package's own builders run on noise, laid out as the publishers lay out their files."""

import csv
import zipfile
from collections import Counter
from datetime import datetime, timedelta
from itertools import product

import numpy as np
from scipy.io import savemat

import vibshift as vs
from vibshift.bench.checks import missing_data
from vibshift.bench.corpus import Corpus
from vibshift.bench.plan import cells
from vibshift.bench.suites.registry import SUITES, find_suite
from vibshift.datasets.names import RIGS

NOISE = np.random.default_rng(0)


def mat(path, **variables):
    path.parent.mkdir(parents=True, exist_ok=True)
    savemat(path, variables)


def text(rows, columns):
    return "\n".join("\t".join(map(str, row)) for row in NOISE.random((rows, columns)).round(3))


def cwru(names, raw):
    for name in names:
        mat(
            raw / name,
            **{f"X{int(name[:-4]):03}_DE_time": NOISE.random(20_000 if name == "99.mat" else 4096)},
        )


def ims(names, raw):
    test_2 = datetime(2004, 2, 12, 10, 32, 39)
    times = {
        "1st_test": [datetime(2003, 11, day, 13) for day in (1, 25)],
        "2nd_test": [test_2 + timedelta(minutes=10 * n) for n in (0, 1, 480, 640, 980, 983)],
        "3rd_test": [datetime(2004, 3, 4)],
    }
    for test, own in times.items():
        folder = raw / "4. Bearings/4. Bearings/IMS" / test
        folder.mkdir(parents=True)
        for time in own:
            (folder / f"{time:%Y.%m.%d.%H.%M.%S}").write_text(text(4096, 8 if "1" in test else 4))


def hit_sm(names, raw):
    for name in names:
        mat(raw / name, x=NOISE.random(64))


def uestc(names, raw):
    for name in names:
        mat(raw / name, Data=NOISE.random(64), SampleFrequency=20_000)


def mfpt(names, raw):
    root = raw / "MFPT-Fault-Data-Sets-20200227T131140Z-001/MFPT Fault Data Sets"
    for name in (
        "1 - a/baseline_1",
        "3 - b/OuterRaceFault_vload_1",
        "4 - c/InnerRaceFault_vload_1",
    ):
        mat(root / f"{name}.mat", bearing={"gs": NOISE.random(64), "sr": 48_828, "rate": 25})


def phm09(names, raw):
    cases = [f"spur {n}" for n in range(1, 9)] + [f"helical {n}" for n in range(1, 7)]
    raw.mkdir(parents=True)
    with zipfile.ZipFile(raw / "gearset.zip", "w") as archive:
        for case, hz, load, repeat in product(cases, range(30, 55, 5), ("High", "Low"), (1, 2)):
            archive.writestr(f"gearset/raw/{case}/{case}_{hz}hz_{load}_{repeat}.txt", text(8, 3))


def test_every_suite_finds_its_recordings_in_what_get_writes(
    package, command, tmp_path, monkeypatch
):
    def staged(spec, cache, lock, raw):
        names = [entry["name"] for entry in lock]
        globals()[spec["name"]](names, raw)
        return dict.fromkeys(names, "test")

    monkeypatch.setattr(package, "_stage_raw", staged)
    assert command("datasets", "get", *RIGS, "--data", tmp_path)[0] == 0

    counts = {name: Counter(one.label for one in vs.load(tmp_path / name)) for name in RIGS}
    assert counts["cwru"] == {"healthy": 4, "inner": 12, "ball": 12, "outer": 12}
    assert counts["ims"] == {"healthy": 1, None: 2, "outer": 2, "inner": 1, "ball": 1}
    assert counts["hit"] == {"healthy": 3, "inner": 9, "outer": 9}
    assert counts["mfpt"] == {"inner": 1, "outer": 1}
    assert counts["phm09"].total() == 60
    assert {one.sample_rate for one in vs.load(tmp_path / "ims")} == {20_480}

    corpus = Corpus(tmp_path)
    tasks = {cell.task for name in SUITES for cell in cells(find_suite(name))}
    assert missing_data(tasks, corpus) == ""

    output = tmp_path / "out"
    arguments = ("--methods", "svm", "--seeds", 1, "--tasks", "D to C", "--jobs", 1, "-o", output)
    assert command("bench", "bearing-paper", "--data", tmp_path, *arguments)[0] == 0
    with (output / "results.csv").open() as stream:
        assert [(row["status"], row["classes"]) for row in csv.DictReader(stream)] == [("ok", "4")]
