"""Where work runs: in this process, in local processes, or on a Dask cluster."""

import functools
import multiprocessing
import multiprocessing.connection
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from typing import Any

from wsn_gym.envs.registry import load_task, references_in_use
from wsn_gym.inputs.errors import InputError

_CONNECT_TIMEOUT_S = 5
_RETRIES = 2


def one_thread_each() -> None:
    """Keep numerical libraries that load from now on, here and in new processes, to one thread.

    Example:
        >>> one_thread_each()  # before torch is imported
    """
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")


class _FewAtOnce(ThreadPoolExecutor):
    """Hands work to another executor, at most `jobs` pieces at a time."""

    def __init__(self, remote: Executor, jobs: int) -> None:
        super().__init__(jobs)
        self._remote = remote

    def submit(self, work: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return super().submit(lambda: self._remote.submit(work, *args, **kwargs).result())


@contextmanager
def open_executor(jobs: int | None, scheduler: str | None = None) -> Iterator[Executor]:
    """An executor for `jobs` pieces of work at once, here or on a Dask scheduler's workers."""
    with _connect(scheduler) if scheduler else nullcontext() as client:
        pool: Executor
        if client:
            remote = client.get_executor(pure=False, retries=_RETRIES)
            pool = _FewAtOnce(remote, jobs) if jobs else remote
        elif (jobs := jobs or os.process_cpu_count() or 1) == 1:
            pool = ThreadPoolExecutor(1)
        else:
            pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _follow_parent)
        try:
            yield pool
        except BaseException:
            if isinstance(pool, ProcessPoolExecutor):
                pool.terminate_workers()
            elif isinstance(pool, ThreadPoolExecutor):
                pool.shutdown(wait=False, cancel_futures=True)
            raise
        pool.shutdown()


def as_here(work: Callable[..., Any]) -> Callable[..., Any]:
    """`work`, for a worker, which must first find the user's folder and environments."""
    return functools.partial(_run_in, os.getcwd(), references_in_use(), work)


def _run_in(folder: str, environments: list[str], work: Callable[..., Any], *args: Any) -> Any:
    if os.path.isdir(folder):  # on another machine it may not be
        os.chdir(folder)
    for reference in environments:
        load_task(reference)
    return work(*args)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ModuleNotFoundError:
        raise InputError('--scheduler needs Dask: install the extra, "wsn-gym[dask]".') from None
    try:
        client = Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    try:
        client.wait_for_workers(1, timeout=2 * _CONNECT_TIMEOUT_S)
    except TimeoutError:
        client.close()
        raise InputError(f"The Dask scheduler at {address} has no workers.") from None
    return client


def _follow_parent() -> None:
    """A worker whose command was killed outright would otherwise wait for ever."""

    def exit_with(parent: Any) -> None:
        multiprocessing.connection.wait([parent.sentinel])
        os._exit(1)

    threading.Thread(target=exit_with, args=[multiprocessing.parent_process()], daemon=True).start()
