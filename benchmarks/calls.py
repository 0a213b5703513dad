"""Times the plant's commands and the researcher's calls, at a usual size and at ten times that.

    python benchmarks/calls.py [plant] [research]

It needs what speed.py needs. Each figure is a whole process, imports included.
"""

import os
import sys
import tempfile
from pathlib import Path

import soundfile
from speed import STATES, heading, python, row, vibshift

from vibshift.machines.simulator import SimulatedMachine, simulate

MONTHS, POINTS = 6, ("DE", "NDE", "fan")
SIDES = """
import os, vibshift as vs
source, target = (vs.load(os.environ["VIBSHIFT_DATA"] + f"/cwru/{{n}}.csv") * {times} for n in "AC")
"""
OWN_NETWORK = """
from torch import nn
own = nn.Sequential(nn.Conv1d(1, 32, 64, stride=8), nn.BatchNorm1d(32), nn.ReLU())
vs.fit(source, target, method="ljdd", network=own)
"""
CALLS = {
    "`vs.windows`": "vs.windows(source, sample_rate=12_000, size=1024)",
    "`vs.fit`, guided `ljdd`": "vs.fit(source, target, method='ljdd')",
    "The same with a small `network=`": OWN_NETWORK,
    "`vs.fit`, guided `sae-mmd`": "vs.fit(source, target, method='sae-mmd')",
    "`vs.compare`, 2 x 2 fits": "vs.compare([(source, target)], ['svm', 'tca'], seeds=2)",
}


def route(machines):
    """Two seconds a month from each point. One machine in five has a fault from the fourth."""
    for machine in range(machines):
        (folder := Path(f"route{machines}/m{machine}")).mkdir(parents=True)
        for month in range(1, MONTHS + 1):
            for place, point in enumerate(POINTS):
                state = STATES[2 if machine % 5 == place == 0 and month > 3 else 0]
                seed = 100 * machine + 10 * month + place
                samples = simulate(SimulatedMachine(), state, duration_s=2, seed=seed)
                soundfile.write(
                    folder / f"{point}_2026-{month:02}-05.wav", samples, 12_000, "FLOAT"
                )
    return f"route{machines}"


def plant():
    heading("Command", "10 machines, 180 recordings", "100 machines, 1,800 recordings")
    described = ["--pattern", "{machine}/{point}_{time}", "--rpm", 1750, "--bearing", 6205]
    columns = []
    for machines in (10, 100):
        folder, database = route(machines), f"{machines}.sqlite"
        typed = {
            "trend --database": ["trend", "bearing", folder, *described, "--database", database],
            "status": ["status", database],
            "status --report": ["status", database, "--report", "status.html"],
            "confirm": ["confirm", database, f"{folder}/m0/DE_2026-06-05.wav", "--as", "outer"],
            "repair": ["repair", database, "m0", "--time", "2026-06-20"],
        }
        columns.append([vibshift(*words) for words in typed.values()])
    for name, *runs in zip(typed, *columns, strict=True):
        row(f"`{name}`", *runs)
    row("`bearing 22220`", vibshift("bearing", 22220), "")


def research():
    heading("Call, from CWRU A to C", "4 + 4 recordings", "40 + 40 recordings")
    for name, call in CALLS.items():
        row(name, *(python("-c", SIDES.format(times=times) + call) for times in (1, 10)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in sys.argv[1:] or ("plant", "research"):
            {"plant": plant, "research": research}[name]()
