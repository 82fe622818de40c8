"""Errors and notes, which name options without spelling them."""

import logging
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from . import _core


class Option(NamedTuple):
    """An option that a message speaks of."""

    name: str  # As in its table: "min-size".
    value: str = ""
    is_switch: bool = False


def switch(name: str) -> Option:
    return Option(name, is_switch=True)


Part: TypeAlias = str | tuple[str, str, bool]
Message: TypeAlias = Sequence[Part]
Note: TypeAlias = tuple[Message, bool]  # And whether it is a warning.
Spelling: TypeAlias = Callable[[str, str, bool], str]


def spelled(message: Message, spelling: Spelling = _core.spell_as_keyword) -> str:
    return "".join(part if isinstance(part, str) else spelling(*part) for part in message)


class Error(ValueError):
    """Input or options that StackSeg can't use. The message names the cause and the way out."""

    __module__ = "stackseg"

    def __init__(self, *message: Part) -> None:
        super().__init__(spelled(message))
        #: For a command line, which spells options its own way.
        self.message = message


class ResultWarning(UserWarning):
    """A job went on, but its result may not be what you want."""

    __module__ = "stackseg"

    def __init__(self, *message: Part) -> None:
        super().__init__(spelled(message))
        self.message = message


def pass_on(notes: Iterable[Note]) -> None:
    """Warnings go to `warnings`, as from the caller's line, and other notes to the logger "stackseg"."""
    level, frame = 1, sys._getframe()
    while frame.f_back and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
        level, frame = level + 1, frame.f_back
    for message, is_warning in notes:
        if is_warning:
            warnings.warn(ResultWarning(*message), stacklevel=level)
        else:
            logging.getLogger("stackseg").info("%s", spelled(message))
