"""Keeps unsaved labels on disk, so that they outlive a crash, a failed save and a closed window."""

import json
import os
import uuid
from pathlib import Path
from typing import NamedTuple

import numpy as np
from platformdirs import user_state_path
from qtpy.QtCore import QLockFile

from .._images import Segment
from .._messages import Error
from ._painted import Key, Tile


class Entry(NamedTuple):
    tiles: dict[Key, Tile]
    classes: list[Segment]
    start_model: bytes  # Empty if there is none.


def _lock(path: Path) -> QLockFile | None:
    """None if a running napari holds it."""
    lock = QLockFile(f"{path}.lock")
    lock.setStaleLockTime(0)  # A lock is stale only once its process has ended.
    return lock if lock.tryLock(0) else None


class Journal:
    """One file for each window, in the user's own folder: the image's may be read-only, or there may be none."""

    def __init__(self, fingerprint: str) -> None:
        self._folder = user_state_path("stackseg", appauthor=False) / "unsaved"
        self._fingerprint = fingerprint
        self.path = self._folder / f"{fingerprint}-{uuid.uuid4().hex}.npz"
        self._lock: QLockFile | None = None

    def recover(self) -> Entry | None:
        """Takes over the newest journal of this image that no running napari has."""
        for path in sorted(self._folder.glob(f"{self._fingerprint}-*.npz"), key=os.path.getmtime, reverse=True):
            if lock := _lock(path):
                entry = self._read(path)
                self.path, self._lock = path, lock
                return entry
        return None

    @staticmethod
    def _read(path: Path) -> Entry:
        try:
            with np.load(path) as stored:
                packed = np.split(stored["tiles"], np.cumsum(stored["lengths"]))
                tiles = {
                    tuple(key): Tile.of(Tile(each.tobytes(), frozenset()).pixels())
                    for key, each in zip(stored["keys"].tolist(), packed, strict=False)
                }
                classes = [Segment(*each) for each in json.loads(str(stored["classes"]))]
                return Entry(tiles, classes, stored["start_model"].tobytes())
        except Exception as error:
            raise Error(f"{path} holds unsaved labels, but is damaged ({error}). Move it away to go on.") from error

    def write(self, entry: Entry) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._lock = self._lock or _lock(self.path)
        unfinished = self.path.with_suffix(".part")
        with unfinished.open("wb") as file:
            np.savez(
                file,
                keys=np.array(list(entry.tiles), np.int64),
                lengths=np.array([len(tile.packed) for tile in entry.tiles.values()], np.int64),
                tiles=np.frombuffer(b"".join(tile.packed for tile in entry.tiles.values()), np.uint8),
                classes=json.dumps(entry.classes),
                start_model=np.frombuffer(entry.start_model, np.uint8),
            )
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(self.path)

    def drop(self) -> None:
        self.path.unlink(missing_ok=True)

    def release(self) -> None:
        """Leaves it for the next session."""
        if self._lock:
            self._lock.unlock()
