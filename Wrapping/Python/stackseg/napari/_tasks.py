from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from .._options import Progress

Result = TypeVar("Result")


class _Cancelled(Exception):
    pass


class Task:
    """Does one piece of work at a time, off the window's thread. Starting another cancels it."""

    def __init__(self) -> None:
        self.share = 0.0
        self._thread = ThreadPoolExecutor(1, "stackseg")
        self._ticket = object()
        self._pending: tuple[Future[Any], Callable[[Any], None]] | None = None

    @property
    def busy(self) -> bool:
        return self._pending is not None

    def start(self, work: Callable[[Progress], Result], then: Callable[[Result], None]) -> None:
        """The work stops at its next report of progress once it is cancelled."""
        ticket = self._ticket = object()
        self.share = 0.0

        def progress(share: float) -> None:
            if ticket is not self._ticket:
                raise _Cancelled
            self.share = share

        def run() -> Result:
            progress(0)
            return work(progress)

        self._pending = self._thread.submit(run), then

    def wait(self) -> None:
        """For the work of another task, which is to come after this one's."""
        if pending := self._pending:
            wait([pending[0]])

    def cancel(self) -> None:
        self._ticket, self._pending = object(), None

    def poll(self) -> None:
        """On the window's thread: hands on the result if it is ready, or raises what the work raised."""
        if self._pending and self._pending[0].done():
            (future, then), self._pending = self._pending, None
            then(future.result())
