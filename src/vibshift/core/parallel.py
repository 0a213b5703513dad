"""One ordered, streaming map for one core, all cores, or a Dask cluster."""

import atexit
import gc
import os
import pickle
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property, lru_cache, partial
from itertools import islice
from typing import Any, TypeAlias, TypeVar

from vibshift.errors import VibshiftError, missing_extra

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

Submit: TypeAlias = Callable[[Sequence[Any]], Future[list[Any]]]
"""Gives a chunk of items to the workers."""

TRIAL_S = 0.04
"""Work done here first, to learn what an item costs. A chunk is then made to take as long."""
WORTH_PROCESSES_S = 1.2
"""A worker process takes about half a second to start, so less work than this stays here."""
CONNECT_S = 5
RETRIES = 2
_CHUNKS_AHEAD = 32  # for each worker: results wait in memory until those before them are done
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def tune_memory() -> None:
    """Speed up a process of our own: the command line, or a worker.

    glibc hands large freed blocks back to the system, so each signal's temporaries would be paged
    in anew: a third of a diagnosis. Freeing one larger block raises that threshold (mallopt(3)).
    Python's collector would go through all that is imported many times, and again at the exit.
    """
    bytes(30 << 20)
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


class _OneBlasThread:
    """For small products, which gain nothing from threads that then spin on the other cores.

    The limit is the whole process's, so of threads that overlap, the last to leave lifts it.
    """

    def __init__(self) -> None:
        self._lock, self._inside = threading.Lock(), 0

    @cached_property
    def _pools(self) -> Any:
        from threadpoolctl import ThreadpoolController

        return ThreadpoolController()

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._limit = self._pools.limit(limits=1, user_api="blas")
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limit.restore_original_limits()


ONE_BLAS_THREAD = _OneBlasThread()


def _start_worker(parent: int) -> None:
    """Ctrl-C is for the main process, which then ends the workers without their tracebacks."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    tune_memory()


def _end_with(parent: int) -> None:
    """A main process that is killed cannot end its workers, so each watches for that."""
    while os.name == "nt" or os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


@contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """Processes started here inherit the hold, and so are deaf while they import."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    from multiprocessing import resource_tracker

    from joblib.externals.loky.backend import resource_tracker as loky_tracker

    for tracker in (resource_tracker, loky_tracker):  # starting one would lift the hold
        tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def cores() -> int:
    """The cores that this process may use, within a container's quota."""
    import joblib

    return joblib.cpu_count()


def ordered_map(
    function: Callable[[Shared, Item], Result],
    shared: Shared,
    items: Sequence[Item],
    *,
    jobs: int | None = 1,
    scheduler: str | None = None,
    chunk: int = 16,
) -> Iterator[Result]:
    """`function(shared, item)` for each item, in order, each as soon as those before it are done.

    `jobs=None` takes all cores, if the first items show that there is enough work to pay for them.
    This process is then one of them, so that it works while the others start.
    A worker unpickles `shared` once, gets at most `chunk` items at a time, and uses one thread.
    """
    done, here = 0, None
    if jobs is None and not scheduler:
        jobs, spent_s = 1, 0.0
        while done < len(items) and jobs == 1:
            started = time.perf_counter()
            result = function(shared, items[done])
            spent_s += (time.perf_counter() - started) * (done > 0)  # the first pays for imports
            yield result
            done += 1
            if spent_s > TRIAL_S and spent_s / (done - 1) * (len(items) - done) > WORTH_PROCESSES_S:
                jobs, chunk = cores(), min(chunk, round(TRIAL_S / spent_s * (done - 1)) + 1)
                here = partial(function, shared)
    rest = items[done:]
    if not scheduler and (jobs == 1 or len(rest) < 2):
        yield from (function(shared, item) for item in rest)
        return

    packed = pickle.dumps(shared)
    if scheduler:
        start = partial(_cluster, scheduler, function, packed)
    else:
        start = partial(_processes, (jobs or 1) - bool(here), function, packed)
    yield from _despite_deaths(start, rest, chunk, here)


def on_two_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`function(item)` in order, with two at work while the next is fetched, and no more held."""
    rest = iter(items)
    first = deque(islice(rest, 2))
    if len(first) < 2:
        yield from map(function, first)
        return
    with ThreadPoolExecutor(2) as pool:
        working = deque(pool.submit(function, first.popleft()) for _ in range(2))
        for item in rest:
            done = working.popleft().result()
            working.append(pool.submit(function, item))
            yield done
        yield from (future.result() for future in working)


def _despite_deaths(
    start: Callable[[], AbstractContextManager[tuple[Submit, int]]],
    items: Sequence[Item],
    chunk: int,
    here: Callable[[Item], Result] | None,
) -> Iterator[Result]:
    """After a worker's death, new workers go on from the first item that is missing."""
    done, deaths = 0, []
    while done < len(items):
        try:
            with start() as (submit, workers):
                size = max(1, min(chunk, len(items) // (4 * workers)))
                chunks = deque(items[at : at + size] for at in range(done, len(items), size))
                for results in _in_order(chunks, submit, workers, here):
                    done += len(results)
                    yield from results
        except BrokenExecutor:
            deaths.append(done)
            if deaths.count(done) > RETRIES:
                raise VibshiftError(
                    "worker processes keep dying, perhaps for lack of memory. Try --jobs 1."
                ) from None


def _in_order(
    waiting: deque[Sequence[Item]],
    submit: Submit,
    workers: int,
    here: Callable[[Item], Result] | None,
) -> Iterator[list[Result]]:
    """Each worker has a chunk at work and one in store. With `here`, this process takes others."""
    begun: deque[Future[list[Result]]] = deque()
    while waiting or begun:
        running = [future for future in begun if not future.done()]
        room = waiting and len(begun) < _CHUNKS_AHEAD * workers
        if room and len(running) < 2 * workers:
            begun.append(submit(waiting.popleft()))
        elif begun[0].done():
            yield begun.popleft().result()
        elif room and here:
            begun.append(own := Future[list[Result]]())
            try:
                own.set_result(list(map(here, waiting.popleft())))
            except Exception as error:  # it comes in its turn, as a worker's would
                own.set_exception(error)
        else:
            wait(running, return_when=FIRST_COMPLETED)


@contextmanager
def _processes(
    workers: int, function: Callable[[Any, Any], Any], packed: bytes
) -> Iterator[tuple[Submit, int]]:
    from joblib.externals.loky import ProcessPoolExecutor
    from threadpoolctl import threadpool_limits

    # A worker that has grown, as by importing PyTorch, is replaced. No work is lost by that.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
    one_thread = dict.fromkeys(_THREAD_LIMITS, "1")
    with _ctrl_c_held():
        pool = ProcessPoolExecutor(
            workers, initializer=_start_worker, initargs=(os.getpid(),), env=one_thread
        )
    latest: deque[Future[list[Any]]] = deque(maxlen=1)

    def submit(items: Sequence[Any]) -> Future[list[Any]]:
        with _ctrl_c_held():  # the first task starts the processes
            latest.append(pool.submit(_run, function, packed, items))
        return latest[0]

    try:
        with threadpool_limits(1):
            yield submit, workers
    finally:
        # The pool's thread fails if it is shut down with a task that it has not yet passed on.
        while any(not (future.running() or future.done()) for future in latest):
            time.sleep(0.001)
        pool.shutdown(kill_workers=True)


@contextmanager
def _cluster(
    scheduler: str, function: Callable[[Any, Any], Any], packed: bytes
) -> Iterator[tuple[Submit, int]]:
    try:
        from distributed import Client
    except ImportError:
        raise missing_extra("--scheduler needs Dask", "cluster") from None
    try:
        client = Client(scheduler, timeout=CONNECT_S)
    except (OSError, ValueError) as error:
        raise VibshiftError(
            f"no Dask scheduler answers at {scheduler} ({error}). "
            "Start one with `dask scheduler`, or leave out --scheduler."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_S)
        except TimeoutError:
            raise VibshiftError(
                f"the scheduler at {scheduler} has no worker. Start one with `dask worker`."
            ) from None
        sent = client.submit(bytes, packed)  # once; and a dead worker's copy is made again
        submit = partial(client.get_executor(pure=False).submit, _run, function, sent)
        yield submit, max(2, sum(client.nthreads().values()))


def _run(
    function: Callable[[Any, Item], Result], packed: bytes, items: Sequence[Item]
) -> list[Result]:
    shared = _unpacked(packed)
    return [function(shared, item) for item in items]


@lru_cache(maxsize=2)
def _unpacked(packed: bytes) -> Any:
    return pickle.loads(packed)
