from collections.abc import Callable
from typing import TypeAlias

from qtpy import QtWidgets as Widgets

#: Does something for the user, and shows what goes wrong.
Attempt: TypeAlias = Callable[[Callable[[], object]], None]


def button(text: str, action: Callable[[], object], tip: str = "") -> Widgets.QPushButton:
    made = Widgets.QPushButton(text, toolTip=tip)
    made.clicked.connect(lambda: action())
    return made


def _filled(layout: Widgets.QBoxLayout, parts: tuple[Widgets.QWidget | Widgets.QLayout, ...]) -> Widgets.QBoxLayout:
    for part in parts:
        (layout.addLayout if isinstance(part, Widgets.QLayout) else layout.addWidget)(part)
    return layout


def row(*parts: Widgets.QWidget | Widgets.QLayout) -> Widgets.QBoxLayout:
    return _filled(Widgets.QHBoxLayout(), parts)


def column(*parts: Widgets.QWidget | Widgets.QLayout) -> Widgets.QBoxLayout:
    return _filled(Widgets.QVBoxLayout(), parts)
