from typing import Any

from qtpy import QtWidgets as Widgets
from qtpy.QtCore import QSignalBlocker, Qt
from qtpy.QtGui import QColor

from ._controls import Attempt, button, column, row
from ._painting import SLATE, Painting

VALUE = Qt.ItemDataRole.UserRole


class ClassList(Widgets.QWidget):
    """A click takes up a class's brush, and a double click renames it."""

    def __init__(self, attempt: Attempt) -> None:
        super().__init__()
        self.painting: Painting | None = None
        self._shown: Any = None
        self.list = Widgets.QListWidget(toolTip="Click to paint a class; double-click to rename it")
        self.list.itemClicked.connect(lambda item: self._take_brush(item.data(VALUE)))
        self.list.itemChanged.connect(lambda item: attempt(lambda: self._rename(item)))
        self.background = Widgets.QComboBox(toolTip="It fills what is marked as complete, and is not tinted")
        self.background.activated.connect(self._choose_background)
        add = button("Add a class", lambda: attempt(self._add_class))
        self.setLayout(column(self.list, row(add, Widgets.QLabel("Background:"), self.background)))
        self.layout().setContentsMargins(0, 0, 0, 0)

    def _add_class(self) -> None:
        if self.painting:
            self.painting.take_brush(self.painting.add_class())

    def _take_brush(self, value: int) -> None:
        if self.painting:
            self.painting.take_brush(value)

    def _rename(self, item: Widgets.QListWidgetItem) -> None:
        self._shown = None  # A name that is refused is put back.
        if self.painting:
            self.painting.rename(item.data(VALUE), item.text())

    def _choose_background(self) -> None:
        if self.painting:
            self.painting.background = self.background.currentData()

    def show_classes(self) -> None:
        if not self.painting:
            return
        classes, background = self.painting.classes, self.painting.background
        with QSignalBlocker(self.list):
            if (classes, background) != self._shown:
                self._shown = classes, background
                self.list.clear()
                self.background.clear()
                for value, name, colour in classes:
                    item = Widgets.QListWidgetItem(name, self.list)
                    item.setData(VALUE, value)
                    item.setData(Qt.ItemDataRole.DecorationRole, QColor.fromRgbF(*(colour or SLATE)))
                    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                    self.background.addItem(name, value)
                self.background.setCurrentIndex(self.background.findData(background))
            self.list.setCurrentRow(self.background.findData(int(self.painting.layer.selected_label)))
