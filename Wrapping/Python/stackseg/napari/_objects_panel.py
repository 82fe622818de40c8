from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from qtpy import QtWidgets as Widgets
from qtpy.QtCore import QAbstractTableModel, QModelIndex, Qt

from .. import _core
from .._messages import Error
from ._controls import Attempt, button, column, row
from ._objects import Found, Objects, find, region_for
from ._painting import write_with_progress
from ._session import Session
from ._tasks import Task

HINT = (
    "Click to select. Then Shift-click another to merge them, or the same one elsewhere to split it between the clicks."
)


class _Table(QAbstractTableModel):
    def __init__(self, columns: Mapping[str, np.ndarray]) -> None:
        super().__init__()
        self.columns = columns
        self.frame = pd.DataFrame(dict(columns))

    def rowCount(self, _: QModelIndex | None = None) -> int:
        return len(self.frame)

    def columnCount(self, _: QModelIndex | None = None) -> int:
        return len(self.frame.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        named = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.frame.columns[section] if named else None

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        value = self.frame.iat[index.row(), index.column()]
        return f"{value:.5g}" if isinstance(value, float | np.floating) else str(value)

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        if 0 <= column < self.columnCount():
            self.beginResetModel()
            ascending = order == Qt.SortOrder.AscendingOrder
            self.frame = self.frame.sort_values(self.frame.columns[column], ascending=ascending, kind="stable")
            self.endResetModel()


class ObjectsPanel(Widgets.QWidget):
    def __init__(self, viewer: Any, attempt: Attempt, ask_for_output: Callable[..., Path | None]) -> None:
        super().__init__()
        self.session: Session | None = None
        self.found: Objects | None = None
        self.task = Task()
        self._viewer, self._ask_for_output = viewer, ask_for_output
        self.kind = Widgets.QComboBox()
        self.kind.addItems(["Objects of", "Cells within"])
        self.classes = Widgets.QComboBox()
        self._rows = _Table({"id": np.zeros(0, int)})
        self.table = Widgets.QTableView(sortingEnabled=True)
        self.table.setSelectionBehavior(Widgets.QAbstractItemView.SelectionBehavior.SelectRows)
        self.table.setSelectionMode(Widgets.QAbstractItemView.SelectionMode.SingleSelection)
        self.table.verticalHeader().hide()
        self.table.sortByColumn(0, Qt.SortOrder.AscendingOrder)
        self._show_rows(self._rows)
        saving = (("Save objects…", self._save_ids), ("Save table…", self._save_table))
        self.setLayout(
            column(
                row(self.kind, self.classes, button("Find", lambda: attempt(self.find))),
                self.table,
                Widgets.QLabel(HINT, wordWrap=True),
                row(*(button(text, lambda save=save: attempt(save)) for text, save in saving)),  # type: ignore[misc]
            )
        )

    def _show_rows(self, rows: _Table) -> None:
        self.table.setModel(rows)
        self._rows = rows
        header = self.table.horizontalHeader()
        rows.sort(header.sortIndicatorSection(), header.sortIndicatorOrder())
        self.table.selectionModel().currentRowChanged.connect(self._show_object)

    def _id_at(self, index: QModelIndex) -> int | None:
        return int(self._rows.frame["id"].iat[index.row()]) if index.isValid() else None

    def _show_object(self, index: QModelIndex) -> None:
        if self.found and (value := self._id_at(index)) and value != self.found.layer.selected_label:
            self.found.show(value)

    def find(self) -> None:
        """Into a new layer, so that edits to the last one are kept."""
        if session := self.session:
            as_cells = self.kind.currentIndex() == 1

            def done(found: Found) -> None:
                self.found = Objects(self._viewer, session, found, "cells" if as_cells else "objects")

            self.task.start(
                find(session, region_for(session, self._viewer), self.classes.currentData(), as_cells), done
            )

    def tick(self) -> None:
        self._list_classes()
        self.task.poll()
        if self.found and self.found.layer not in self._viewer.layers:
            self.found = None
            self._show_rows(_Table({"id": np.zeros(0, int)}))
        if self.found:
            self.found.tick()
            if self.found.table is not self._rows.columns:
                self._show_rows(_Table(self.found.table))
            selected = self.found.layer.selected_label
            if selected != self._id_at(self.table.currentIndex()):
                for number in np.flatnonzero(self._rows.frame["id"].to_numpy() == selected):
                    self.table.selectRow(number)

    def _list_classes(self) -> None:
        painting = self.session and self.session.painting
        listed = (
            [(each.name, each.value) for each in painting.classes if each.value != painting.background]
            if painting
            else []
        )
        if listed != [(self.classes.itemText(i), self.classes.itemData(i)) for i in range(self.classes.count())]:
            self.classes.clear()
            for name, value in listed:
                self.classes.addItem(name, value)

    def _output(self, title: str, ending: str, *kinds: str) -> tuple[Session, Objects, Path | None]:
        if not (self.session and self.found):
            raise Error("find objects first.")
        return self.session, self.found, self._ask_for_output(title, self.session.stack.beside(ending), *kinds)

    def _save_ids(self) -> None:
        session, found, path = self._output("Save the objects", "-objects.tif")
        if path:
            ids = found.snapshot()
            session.export_to(path, lambda progress: write_with_progress(path, ids, progress))

    def _save_table(self) -> None:
        session, found, path = self._output("Save the table", "-objects.csv", "Tables (*.csv)")
        if path:
            measurement = found.measurement()

            def write(progress: Any) -> None:
                _core.write_document(path, pd.DataFrame(dict(measurement(progress))).to_csv(index=False).encode(), True)

            session.export_to(path, write)
