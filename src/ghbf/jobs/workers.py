"""Running jobs at the same time: on threads for compiled code, and in processes for Python's own.

    with Threads(4) as workers:
        fits = workers.map(fit_model, models)

An error or Ctrl-C within the block drops the jobs that are waiting, and stops those that are running.
"""

import os
import signal
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from contextvars import copy_context
from multiprocessing.connection import Connection
from typing import Any, Self, TypeVar

from loky.backend import get_context

from ghbf.base.call_stack import call_with_room
from ghbf.base.memory import collect_rarely
from ghbf.base.stopping import stoppable_by

Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers(ABC):
    """A fixed number of workers that run jobs. A job is a function with its arguments."""

    @abstractmethod
    def submit(self, function: Callable[..., Result], *arguments: Any) -> Future[Result]:
        """Start a job as soon as a worker is free."""

    @abstractmethod
    def close(self) -> None:
        """Wait for every job to finish, and end the workers."""

    @abstractmethod
    def stop(self) -> None:
        """Drop the jobs that are waiting, stop those that are running, and end the workers."""

    def run(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Run one job on a worker and wait for its result. Several threads may call this at once."""
        return self.submit(function, *arguments).result()

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """The result of `function` for each item, in order. An error is raised as soon as it occurs."""
        futures = [self.submit(function, item) for item in items]
        for future in as_completed(futures):
            future.result()
        return [future.result() for future in futures]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type is None:
            self.close()
        else:
            self.stop()


class Threads(Workers):
    """Workers for JAX, which compiles and runs outside Python's lock. They use their creator's device.

    With a count of 1, `submit` does the job itself. A running job stops at its next call of
    `ghbf.base.stopping.raise_if_stopped`.
    """

    def __init__(self, count: int) -> None:
        import jax

        self._count = count
        self._device = jax.config.jax_default_device  # type: ignore[attr-defined]
        self._stop_request = threading.Event()
        self._executor = ThreadPoolExecutor(count)

    def submit(self, function: Callable[..., Result], *arguments: Any) -> Future[Result]:
        import jax

        if self._count == 1:
            # On the caller's own thread, debuggers and profilers see the work. A new thread would also get a
            # new heap from the C library, which keeps its memory after the thread has ended.
            finished: Future[Result] = Future()
            finished.set_result(function(*arguments))
            return finished

        def job() -> Result:
            with jax.default_device(self._device), stoppable_by(self._stop_request):
                return call_with_room(function, *arguments)

        # In a copy of this context, the job also stops if the job that submitted it is asked to.
        return self._executor.submit(copy_context().run, job)

    def close(self) -> None:
        self._executor.shutdown()

    def stop(self) -> None:
        self._stop_request.set()
        self._executor.shutdown(cancel_futures=True)


def map_on_threads(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> list[Result]:
    """The result of `function` for each item, in order, computed on so many threads."""
    with Threads(threads) as workers:
        return workers.map(function, items)


class Processes(Workers):
    """Workers that outlive a job, so that Python starts once for each core and not once for each job.

    A process starts only when a job finds none idle. If one is killed, its job raises `BrokenProcessPool`.
    Each process calls `get_ready`, if there is one, before its first job.
    """

    def __init__(self, count: int, get_ready: Callable[[], object] | None = None) -> None:
        # JAX's threads do not survive a fork, and Python's own "spawn" would run the user's script again.
        context = get_context("loky")
        workers_end, self._parents_end = context.Pipe(duplex=False)
        self._executor = ProcessPoolExecutor(count, context, _prepare_process, (workers_end, get_ready))

    def submit(self, function: Callable[..., Result], *arguments: Any) -> Future[Result]:
        return self._executor.submit(call_with_room, function, *arguments)

    def close(self) -> None:
        self._executor.shutdown()
        self._parents_end.close()

    def stop(self) -> None:
        self._parents_end.close()
        self._executor.shutdown(cancel_futures=True)


def _prepare_process(pipe: Connection, get_ready: Callable[[], object] | None) -> None:
    """Make a new worker end with its parent or on Ctrl-C, and spend little time collecting garbage."""
    threading.Thread(target=_exit_when_closed, args=(pipe,), daemon=True).start()
    signal.signal(signal.SIGINT, lambda *_: os._exit(1))
    collect_rarely()
    if get_ready is not None:
        call_with_room(get_ready)


def _exit_when_closed(pipe: Connection) -> None:
    """The pipe closes when the parent stops or is killed. No worker may then go on writing to its folder."""
    pipe.poll(timeout=None)
    os._exit(1)
