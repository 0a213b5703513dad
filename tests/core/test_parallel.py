import os
import socket
import subprocess
import sys
import time

import psutil
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import vibshift as vs
from vibshift.core.parallel import ONE_BLAS_THREAD, cores, on_two_threads


@pytest.fixture(scope="module")
def fleet(simulated, write_manifest, tmp_path_factory):
    """A model, 120 recordings, and the rows that one process gives."""
    states = ("healthy", "inner", "outer") * 4
    folder = write_manifest(tmp_path_factory.mktemp("fleet"), simulated(states))
    (folder / "4.npy").write_bytes(b"")
    model, recordings = vs.fit(simulated()), vs.load(folder) * 10
    return model, recordings, rows(model.diagnose(recordings))


def rows(results):
    return [result.to_dict() for result in results]


def test_several_processes_give_the_rows_of_one(fleet):
    model, recordings, expected = fleet
    assert rows(model.diagnose(recordings, jobs=2)) == expected


def test_a_process_that_dies_loses_and_repeats_no_row(fleet):
    model, recordings, expected = fleet
    results = model.stream(recordings * 5, jobs=2)
    first = next(results)
    children = psutil.Process().children()
    next(child for child in children if "LokyProcess" in " ".join(child.cmdline())).kill()
    assert rows([first, *results]) == expected * 5


def test_dask_gives_the_same_rows_with_a_worker_killed_halfway(fleet, monkeypatch):
    from distributed import LocalCluster

    model, recordings, expected = fleet
    loopback = {"host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        monkeypatch.chdir(recordings[0].source.parent)  # the workers stay where they were
        nearby = vs.load(".")
        on_workers = model.stream(nearby, scheduler=cluster.scheduler_address)
        assert rows(on_workers) == rows(model.diagnose(nearby))

        results = model.stream(recordings * 3, scheduler=cluster.scheduler_address)
        early = [next(results) for _ in range(len(recordings))]
        psutil.Process(cluster.workers[0].pid).kill()
        assert rows([*early, *results]) == expected * 3


def test_an_unreachable_scheduler_is_named(fleet, monkeypatch):
    monkeypatch.setattr("vibshift.core.parallel.CONNECT_S", 0.3)
    with socket.socket() as ours:  # bound, so that the port is nobody else's, but not listening
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(vs.VibshiftError, match=f"no Dask scheduler answers at {address}"):
            list(fleet[0].stream(fleet[1], scheduler=address))


@pytest.mark.skipif(os.name == "nt", reason="sends Ctrl-C to a process group")
@pytest.mark.parametrize("how", ["Ctrl-C", "Ctrl-C at the start", "SIGTERM"])
def test_a_stop_leaves_no_process_and_no_half_written_file(how, fleet, tmp_path):
    import signal

    folder = os.path.dirname(fleet[1][0].path)  # noqa: PTH120
    typed = ["diagnose", "bearing", *[folder] * 300, "--jobs", "2", "--json", "--csv", "out.csv"]
    with subprocess.Popen(
        [sys.executable, "-m", "vibshift", *typed],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as running:
        main = psutil.Process(running.pid)
        if how == "Ctrl-C at the start":
            while not any("LokyProcess" in " ".join(one.cmdline()) for one in main.children()):
                time.sleep(0.01)
            time.sleep(0.1)  # they are importing
        else:
            for _ in range(50):
                running.stdout.readline()
        children = main.children(recursive=True)
        if how == "SIGTERM":
            running.terminate()
        else:
            os.killpg(running.pid, signal.SIGINT)
        _, err = running.communicate(timeout=60)
    assert running.returncode == (143 if how == "SIGTERM" else 130)
    assert b"Traceback" not in err
    assert children
    for _ in range(100):
        if not (left := [child for child in children if _alive(child)]):
            break
        time.sleep(0.1)
    assert left == []
    assert list(tmp_path.iterdir()) == []


def test_the_cores_are_within_a_quota(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # joblib reads it beside the container's quota
    assert cores() == 1


def _alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_diagnoses_that_overlap_give_the_callers_threads_back():
    with threadpool_limits(2, "blas"):
        before = blas_threads()
        ONE_BLAS_THREAD.__enter__()
        with ONE_BLAS_THREAD:
            ONE_BLAS_THREAD.__exit__()  # the first to begin is also the first to end
            assert 1 in blas_threads()
        assert blas_threads() == before


def test_two_threads_keep_the_order():
    assert list(on_two_threads(lambda n: n * n, range(7))) == [0, 1, 4, 9, 16, 25, 36]
