"""Times vibshift beside its yardsticks, and every command and method, with peak memory.

python benchmarks/speed.py [GROUP...]   groups: start fleet networks scale methods commands

It needs VIBSHIFT_DATA, the dev extra and a Unix (for a process's peak memory). It prints Markdown
tables. Run it on an idle machine, or set VIBSHIFT_CLOCK=cpu to count processor time.

Four groups run only where they are named. `avx2` is `networks` with AVX-512 switched off, and
`gpu` is that on CUDA. `earlier` and `diagnosis` need VIBSHIFT_EARLIER, another src folder.
"""

import compileall
import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
import soundfile
from scipy.io import savemat

from vibshift.machines.simulator import SimulatedMachine, simulate
from vibshift.methods.registry import METHODS

DATA = Path(os.environ["VIBSHIFT_DATA"]).resolve()
CWRU, GEARS = DATA / "cwru", DATA / "phm09"
YARDSTICKS = Path(__file__).resolve().with_name("yardsticks.py")
STATES = ("healthy", "inner", "outer", "ball")
DESCRIBED = ("--sample-rate", 12_000, "--rpm", 1750, "--bearing", 6205)
HILBERT = """
import pathlib, scipy.io, scipy.signal
for path in sorted(pathlib.Path('fleet500').glob('*.mat')):
    scipy.signal.hilbert(scipy.io.loadmat(path)['x'].ravel())
"""
# A process starts with its parent's peak memory as its own, so the parent must be small.
MEASURE = """
import os, resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:])
used = resource.getrusage(resource.RUSAGE_CHILDREN)
on_cpu = os.environ.get("VIBSHIFT_CLOCK") == "cpu"
seconds = used.ru_utime + used.ru_stime if on_cpu else time.perf_counter() - started
print(seconds, used.ru_maxrss, file=sys.stderr)
sys.exit(status)
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    """Of the largest process."""
    output: str = ""

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def python(*arguments, repeats=1, **environment):
    """The median time of a whole process."""
    runs = []
    for _ in range(repeats):
        typed = [sys.executable, "-c", MEASURE, sys.executable, *map(str, arguments)]
        ran = subprocess.run(typed, capture_output=True, text=True, env=os.environ | environment)
        if ran.returncode:
            sys.exit(f"{arguments} failed:\n{ran.stderr[-2000:]}")
        seconds, peak = map(float, ran.stderr.split()[-2:])
        runs.append(Run(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10), ran.stdout))
    return runs[0]._replace(seconds=median(run.seconds for run in runs))


def vibshift(*arguments, **options):
    return python("-m", "vibshift", *arguments, **options)


def in_turn(*works, rounds):
    """The median run of each. They take turns, so that a slow spell of the machine hits all."""
    runs = [[work() for work in works] for _ in range(rounds)]
    return [sorted(own)[rounds // 2] for own in zip(*runs, strict=True)]


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def compared(work, ours, yardstick, theirs):
    row(work, ours, f"{yardstick}: {theirs}", f"{ours.seconds / theirs.seconds:.2f}")


def default_model():
    loads = ("--source-where", "load_hp=0", "--target", CWRU, "--target-where", "load_hp=2")
    return vibshift("fit", CWRU, *loads, "-o", "auto.vibshift", repeats=3)


def fleet_folder(count, seconds):
    """Simulated MATLAB files at 12 kHz, in double precision: twenty, and links to them."""
    folder = Path(f"fleet{count}")
    if not folder.exists():
        folder.mkdir()
        for n in range(count):
            if n < 20:
                signal = simulate(SimulatedMachine(), STATES[n % 4], duration_s=seconds, seed=n)
                savemat(folder / f"{n:05}.mat", {"x": signal[:, None].astype(float)})
            else:
                (folder / f"{n:05}.mat").hardlink_to(folder / f"{n % 20:05}.mat")
    return folder


def start():
    heading("Work", "vibshift", "Yardstick", "Time over the yardstick's")
    torch = python("-c", "import torch", repeats=5)
    compared("`--help`", vibshift("--help", repeats=5), "`import torch`", torch)
    fit = default_model()
    diagnose = vibshift("diagnose", "auto.vibshift", CWRU, "--where", "load_hp=2", repeats=3)
    both = Run(fit.seconds + diagnose.seconds, max(fit.megabytes, diagnose.megabytes))
    compared("Default `fit`, then `diagnose`, CWRU 0 to 2 hp", both, "`import torch`", torch)


def fleet():
    heading("Work", "vibshift", "Yardstick", "Time over the yardstick's")
    default_model()
    ours = vibshift("diagnose", "auto.vibshift", fleet_folder(500, 10), *DESCRIBED, repeats=3)
    theirs = python("-c", HILBERT, repeats=3)
    compared("`diagnose` 500 ten-second MATLAB files", ours, "load and `hilbert`", theirs)


def networks(device="cpu", **environment):
    def timed(work):
        run = python(YARDSTICKS, work, device, **environment)
        return run._replace(seconds=float(run.output))

    def each(*works):
        return in_turn(*(partial(timed, work) for work in works), rounds=3)

    heading("Work", "vibshift", "Yardstick", "Time over the yardstick's")
    ours, plain = each("ljdd", "ljdd-plain")
    compared("`ljdd` training, published form", ours, "plain PyTorch", plain)
    for name in ("dan", "dann"):
        ours, theirs = each(name, f"{name}-skada")
        compared(f"`{name}` training", ours, "skada", theirs)
    ours, unsure, plain = each("inference", "inference-unsure", "inference-plain")
    compared("Inference, 4,000 windows", ours, "plain PyTorch", plain)
    compared("Inference by a network that is unsure of all", unsure, "plain PyTorch", plain)


def earlier():
    """Whole default fits, each scored on its target."""
    heading("`fit`", "Now", "Earlier", "Time over the earlier", "Windows right, now and earlier")
    spur = ["--where", "machine=phm09-spur", "--where", "repeat=1", "--where", "rpm=2400"]
    loads = ["--source-where", "load=High", "--target-where", "load=Low"]
    a, b, c, d = (*(CWRU / f"{name}.csv" for name in "ABC"), DATA / "ims/D.csv")
    for method, name, sides, tested in (
        ("ljdd", "CWRU A to B", [a, "--target", b], [b]),
        ("ljdd", "CWRU C to IMS", [c, "--target", d], [d]),
        ("sae-mmd", "CWRU A to C", [a, "--target", c], [c]),
        (
            "sae-mmd",
            "PHM09, other load",
            [GEARS, "--target", GEARS, *spur, *loads],
            [GEARS, *spur, "--where", "load=Low"],
        ),
    ):
        runs, shares = [], []
        for version in ({}, {"PYTHONPATH": os.environ["VIBSHIFT_EARLIER"]}):
            runs.append(vibshift("fit", *sides, "--method", method, "-o", "m.vibshift", **version))
            scores = vibshift("evaluate", "m.vibshift", *tested, "--json", **version).output
            shares.append(f"{json.loads(scores)['window_accuracy']:.1%}")
        ratio = f"{runs[0].seconds / runs[1].seconds:.2f}"
        row(f"`{method}`, {name}", *runs, ratio, ", ".join(shares))


def long_file(minutes):
    rig = SimulatedMachine(sample_rate_hz=25_600)
    minute = np.stack([simulate(rig, state, duration_s=60) for state in STATES], axis=1)
    with soundfile.SoundFile(f"{minutes}.wav", "w", 25_600, 4, "FLOAT") as file:
        for _ in range(minutes):
            file.write(minute)
    return f"{minutes}.wav"


def diagnosis():
    """Against another version, and against the same files with more of their description."""
    heading("`diagnose bearing`", "vibshift", "Yardstick", "Time over the yardstick's")
    earlier_source = os.environ["VIBSHIFT_EARLIER"]

    def diagnosing(given, *described, **version):
        return partial(vibshift, "diagnose", "bearing", given, "--json", *described, **version)

    batch = fleet_folder(500, 10)
    for name, given, described in (
        ("Ten minutes of four channels", long_file(10), DESCRIBED[2:]),
        ("50 ten-second files", fleet_folder(50, 10), DESCRIBED),
        ("500 ten-second files", batch, DESCRIBED),
        ("2,000 ten-second files", fleet_folder(2000, 10), DESCRIBED),
    ):
        before = diagnosing(given, *described, PYTHONPATH=earlier_source)
        ours, theirs = in_turn(diagnosing(given, *described), before, rounds=5)
        compared(name, ours, "the earlier version", theirs)
    vague = diagnosing(batch, *DESCRIBED[:2], "--rpm", "1200-2000")
    ours, theirs = in_turn(vague, diagnosing(batch, *DESCRIBED), rounds=3)
    compared("No bearing, and a range", ours, "both given", theirs)


def scale():
    heading("`diagnose bearing --json`", "Time, memory")
    row(
        "An hour of four channels at 25.6 kHz",
        vibshift("diagnose", "bearing", long_file(60), *DESCRIBED[2:], "--json"),
    )
    for count in (1000, 10_000):
        run = vibshift("diagnose", "bearing", fleet_folder(count, 2), *DESCRIBED, "--json")
        row(f"{count:,} two-second files", run)


def methods():
    """Ten times the size is each manifest ten times over."""
    heading("`fit`, CWRU A to C", "4 + 4 recordings", "40 + 40 recordings", "Windows of C right")
    for name in METHODS:
        sizes = ([CWRU / "A.csv"] * n + ["--target", CWRU / "C.csv"] * n for n in (10, 1))
        large, usual = (vibshift("fit", *s, "--method", name, "-o", "m.vibshift") for s in sizes)
        scores = json.loads(vibshift("evaluate", "m.vibshift", CWRU / "C.csv", "--json").output)
        row(f"`{name}`", usual, large, f"{scores['window_accuracy']:.1%}")
    to_b = (CWRU / "A.csv", "--target", CWRU / "B.csv", "--method", "ljdd")
    row("`ljdd`, CWRU A to B", vibshift("fit", *to_b, "-o", "m.vibshift"))
    spur = ["--where", "machine=phm09-spur", "--where", "repeat=1", "--where", "rpm=2400"]
    spur += ["--source-where", "load=High", "--target-where", "load=Low", "--method", "sae-mmd"]
    sizes = ([GEARS] * n + ["--target", GEARS] * n for n in (1, 10))
    row(
        "`sae-mmd`, PHM09 spur (5 + 5)",
        *(vibshift("fit", *s, *spur, "-o", "m.vibshift") for s in sizes),
    )


def commands():
    heading("Command", "CWRU A (4 recordings)", "IMS (79 recordings)")
    default_model()
    sizes = (CWRU / "A.csv", DATA / "ims")
    row("`inspect`", *(vibshift("inspect", size) for size in sizes))
    running = (sizes[0], "running.csv")  # the last two snapshots are of a stopped machine
    header, *lines = (DATA / "ims/recordings.csv").read_text().splitlines()
    Path("running.csv").write_text("\n".join([header, *(f"{DATA}/ims/{x}" for x in lines[:-2])]))
    for command in (["diagnose"], ["diagnose", "--report", "r.html"], ["evaluate"]):
        row(
            f"`{' '.join(command[:2])}`", *(vibshift(*command, "auto.vibshift", s) for s in running)
        )
    row("`trend`", "", vibshift("trend", "auto.vibshift", "running.csv"))
    row("`demo`", vibshift("demo"), "")
    vibshift("fit", sizes[0], "--method", "resnet", "--set", "steps=1", "-o", "net.vibshift")
    row("`export`", vibshift("export", "net.vibshift", "-o", "net.onnx"), "")


if __name__ == "__main__":
    usual = {group.__name__: group for group in (start, fleet, networks, scale, methods, commands)}
    groups = usual | {
        "gpu": lambda: networks("cuda"),
        "avx2": lambda: networks(
            ONEDNN_MAX_CPU_ISA="AVX2", ATEN_CPU_CAPABILITY="avx2", MKL_ENABLE_INSTRUCTIONS="AVX2"
        ),
        "earlier": earlier,
        "diagnosis": diagnosis,
    }
    # As pip does on installing. An editable copy might be compiled at every start.
    for source in (Path(__file__).parents[1] / "src", os.environ.get("VIBSHIFT_EARLIER")):
        if source:
            compileall.compile_dir(source, quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in sys.argv[1:] or usual:
            groups[name]()
