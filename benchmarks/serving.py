"""What a report and the web server add to a diagnosis, as ratios within one run.

    python benchmarks/serving.py [report] [request] [clients] [plant]

Each gives wall time and processor time. On a busy machine only the second means much.
"""

import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx
import numpy as np
import psutil
from scipy.io import savemat

import vibshift as vs
from vibshift.core.parallel import tune_memory
from vibshift.machines.simulator import SimulatedMachine, simulate
from vibshift.plant.plant import Plant

KNOWN = {"sample_rate": "12000", "rpm": "1750", "bearing": "6205"}
FAULTS = ("healthy", "inner", "outer", "ball")
VIBSHIFT = [sys.executable, "-m", "vibshift"]


def write_files(folder, count, duration_s):
    """MATLAB files of simulated machines, with FAULTS in turn."""
    signals = [simulate(SimulatedMachine(), fault, duration_s=duration_s) for fault in FAULTS]
    paths = [folder / f"{number:04}.mat" for number in range(count)]
    for number, path in enumerate(paths):
        savemat(path, {"x": np.roll(signals[number % 4], number)})
    return paths


def timed(work, process=None):
    """Wall and processor seconds of the work, in this process or another, with its children."""
    process = process or psutil.Process()
    before = np.array([time.perf_counter(), sum(process.cpu_times()[:4])])
    work()
    return np.array([time.perf_counter(), sum(process.cpu_times()[:4])]) - before


def compared(name, ours, plain, scale=1, unit="s"):
    for kind, one, other in zip(("wall", "processor"), ours, plain, strict=True):
        times = f"{one * scale:.1f} against {other * scale:.1f} {unit}"
        print(f"{name}, {kind}: {one / other - 1:+.0%} ({times})", flush=True)


def report(folder):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in KNOWN.items()]
    command = [*VIBSHIFT, "diagnose", "bearing", folder, "--json", "--jobs=1", *flags]
    page = folder / ".report.html"

    def run(*more):
        return timed(lambda: subprocess.run([*command, *more], capture_output=True, check=True))

    for duration_s in (10, 1):
        write_files(folder, 1000, duration_s)
        plain, ours = np.min([(run(), run("--report", page)) for _ in range(2)], axis=0)
        size = f"{page.stat().st_size / 1e6:.1f} MB"
        compared(f"report on 1,000 files of {duration_s} s ({size})", ours, plain)


@contextmanager
def server(*arguments):
    command = [*VIBSHIFT, "serve", "--port=0", *arguments]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as own:
        try:
            address = own.stderr.readline().split()[1]
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
                yield client, own
        finally:
            own.terminate()


def post(client, path):
    files = {"files": (path.name, path.read_bytes())}
    return client.post("/api/diagnose", files=files, data=KNOWN).raise_for_status().json()


def request(folder):
    tune_memory()  # as the command line does, and so the server
    model = vs.load_model("bearing")
    with server() as (client, process):

        def both(paths):
            return (
                timed(lambda: [model.diagnose(vs.load(path, **KNOWN)) for path in paths]),
                timed(lambda: [post(client, path) for path in paths], process),
            )

        for duration_s, count in ((60, 8), (10, 40), (1, 100)):
            paths = write_files(folder, count, duration_s)
            plain, ours = np.median([both(paths) for _ in range(7)], axis=0)
            compared(f"request for one file of {duration_s} s", ours, plain, 1000 / count, "ms")


def clients(folder):
    paths = write_files(folder, 8, 10)
    truths = [one.to_dict() for one in vs.load_model("bearing").diagnose(vs.load(paths, **KNOWN))]
    assert len({str(truth["probabilities"]) for truth in truths}) == 8
    with server() as (client, _), ThreadPoolExecutor(8) as pool:
        stop = time.monotonic() + 60

        def upload(path, truth):
            own = {"results": [truth | {"path": path.name}]}
            answers = []
            while time.monotonic() < stop:
                answers.append(post(client, path) == own)
            return answers

        answers = [one for own in pool.map(upload, paths, truths) for one in own]
    print(f"8 clients for a minute: {len(answers)} answers, {answers.count(False)} not their own")


def plant(folder):
    """The views of the page, on 1,000 machines that were each measured twice."""
    files = write_files(folder, 4, 1)
    rows = [f"{files[n % 4].name},m{n},2026-0{month}-05" for n in range(1000) for month in (1, 2)]
    (folder / "recordings.csv").write_text("\n".join(["path,machine,time", *rows]))
    Plant.following(folder / ".plant.sqlite", "bearing", folder, unit="g", **KNOWN).refresh()
    with server("--database", folder / ".plant.sqlite") as (client, process):
        worst = client.get("/api/plant/machines").json()[0]
        time.sleep(10)
        print(f"idle: {timed(lambda: time.sleep(20), process)[1] / 20:.0%} of a core")
        for view in (
            "machines?format=html",
            f"machines/{worst['id']}?format=html",
            f"recordings/{worst['findings'][0]['recording']}?format=html",
            "report?evidence=false",
            "machines?format=html&until=2026-01-31",
        ):
            ask = partial(client.get, f"/api/plant/{view}")
            wall, processor = np.median([timed(ask, process) for _ in range(5)], axis=0) * 1000
            size = len(ask().raise_for_status().content) / 1000
            print(f"{view}: {processor:.0f} ms of processor, {wall:.0f} ms wall, {size:.0f} kB")


if __name__ == "__main__":
    parts = {"report": report, "request": request, "clients": clients, "plant": plant}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))
