"""Keyword arguments go to the engine's tables of options, which hold their defaults and check them."""

import functools
import os
import textwrap
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._messages import Message, Spelling, spelled

Path: TypeAlias = str | os.PathLike[str]

#: Hears what share of a job is done, from 0 to 1. An exception from it ends the job.
Progress: TypeAlias = Callable[[float], object]

#: A voxel size: "4x4x50nm", (4, 4, 50) in nanometres, or (0.2, 0.2, "um"). All run x, y, z.
Spacing: TypeAlias = str | Sequence[float | str]

Function = TypeVar("Function", bound=Callable[..., Any])


class Row(NamedTuple):
    """One option."""

    name: str
    keyword: str
    role: str  # "image", "labels" or "model" for an input; "output"; "switch", "region" or any other "value".
    words: list[str]
    help: Message
    default: str

    def describe(self, spelling: Spelling = _core.spell_as_keyword) -> str:
        return spelled(self.help, spelling) + (f" (default: {self.default})" if self.default else "")


@functools.cache
def rows_of(job: str) -> dict[str, Row]:
    return {row.keyword: row for row in map(Row._make, _core.job_options(job))}


def type_name(dtype: DTypeLike) -> str:
    return np.dtype(dtype).name


def lists_options(job: str, *, without: Sequence[str] = ()) -> Callable[[Function], Function]:
    """Ends a function's docstring with the job's options that aren't its own arguments."""

    def extend(function: Function) -> Function:
        code = function.__code__
        own = {*code.co_varnames[: code.co_argcount + code.co_kwonlyargcount], *without}
        lines = ["", "    Options:"]
        for row in rows_of(job).values():
            if row.keyword not in own and row.role != "output":
                words = f" [{', '.join(row.words)}]" if row.words else ""
                text = f"{row.keyword}{words}: {row.describe()}."
                lines += textwrap.wrap(text, 120, initial_indent=" " * 8, subsequent_indent=" " * 12)
        function.__doc__ = "\n".join([(function.__doc__ or "").rstrip(), *lines])
        return function

    return extend
