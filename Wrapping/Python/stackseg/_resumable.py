"""A Zarr result that workers fill block by block, and that remembers which blocks are done."""

import hashlib
import itertools
import json
import pathlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numcodecs
import numpy as np
import zarr
from zarr.codecs import ZstdCodec
from zarr.core.sync import sync

from . import _core
from ._blocks import Block, Job, RowSurvey, Statistics, Survey, gather
from ._images import Volume, dense, index_of, rearrange
from ._messages import Error, Note, Option, Part, switch
from ._models import ClusterModel
from ._pyramid import Coarser, Shrinking

LEDGER = "finished_blocks"
DIGEST_BYTES = 32
START_AGAIN = ("Choose another name, or start again with ", switch("overwrite"), ".")


def _existing(store: str) -> dict[str, Any] | None:
    """What StackSeg noted in an earlier result. Refuses to take anything else for an output."""
    folder = pathlib.Path(store)
    try:
        note: Any = zarr.open_group(store, mode="r").attrs.get("stackseg")
    except (FileNotFoundError, NotADirectoryError, zarr.errors.ContainsArrayError):
        note = None
        if "://" in store or not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
            return None
    if note is None:
        raise Error(f"{store} exists, and is no result of StackSeg. Choose another name, or remove it yourself.")
    return note


def _require_all_ours(store: str, note: dict[str, Any]) -> None:
    ours = {LEDGER, "zarr.json", *map(str, range(1 + note.get("coarser levels", 0)))}
    local = "://" not in store
    names = [path.name for path in pathlib.Path(store).iterdir()] if local else zarr.open_group(store, mode="r").keys()
    for name in names:
        if not (name in ours or name.startswith(".") or name.endswith(".partial")):
            raise Error(f"{store} holds {name}, which StackSeg didn't write. Choose another name, or move that away.")


class Result:
    """Each finished block leaves a digest of all that it was made from, so a changed input can't be resumed, and one
    of its answers, so a lost or damaged chunk is made again."""

    def __init__(
        self,
        store: str,
        job: Job,
        inputs: list[Volume],
        block: tuple[int, ...],
        axes: str,
        axis_names: list[str],
        levels: Sequence[Coarser],
    ) -> None:
        """`inputs` are the image, and its mask if it has one."""
        self.axis_names, self.levels = axis_names, levels
        self.store, self.job, self.inputs, self.block, self.axes = store, job, inputs, block, axes
        note = {
            "model": hashlib.sha256(bytes(job.model)).hexdigest(),
            "input": [job.shape.size, job.shape.channels, job.shape.dtype.name],
            "mask": len(inputs) > 1,
            "output": job.name,
            "type": job.output.dtype.name,
            "classes": job.output.classes,
            "choice of options": {
                key: value for key, value in job.options.items() if value and key not in ("memory", "dtype")
            },
            "block": block,
            "coarser levels": len(levels),
            "simd": job.simd,
            "version": _core.version,
            "ledger": 2 * DIGEST_BYTES,
        }
        self.note = json.loads(json.dumps(note))

    def open(self, blocks: int, chunk: list[int], zarr_format: Any, sharded: bool, overwrite: bool) -> np.ndarray:
        """Makes the arrays, or takes over those of an interrupted job. Returns each block's digests, or zeros."""
        earlier = _existing(self.store)
        if earlier is None or overwrite:
            if earlier is not None:
                _require_all_ours(self.store, earlier)
            notes = {"stackseg": self.note}
            mode: Any = "w-" if earlier is None else "w"
            group = zarr.open_group(self.store, mode=mode, zarr_format=zarr_format, attributes=notes)
        elif earlier.get("complete"):
            raise Error(f"{self.store} already exists, and is complete. ", *START_AGAIN)
        elif changed := [key for key, value in self.note.items() if earlier.get(key) != value]:
            name = changed[0]
            way_out: tuple[Part, ...] = START_AGAIN
            if name in ("simd", "type", "block"):
                value = "x".join(map(str, earlier[name][::-1])) if name == "block" else earlier[name]
                way_out = ("To resume it, give ", Option(name, value), ".")
            raise Error(f"{self.store} was begun with another {name}. ", *way_out)
        else:
            group = zarr.open_group(self.store, mode="r+")

        # Two blocks must never share a chunk.
        chunk = [
            min(own, side) if side % own == 0 or side == length else side
            for own, side, length in zip(chunk, self.block, self.job.shape.size, strict=True)
        ]
        shard = [-(-side // own) * own for own, side in zip(chunk, self.block, strict=True)]
        self._chunk, self._shard = chunk, shard if sharded else None
        self.array = self._require_level(group, 0, self.job.shape.size)
        self.ledger = group.require_array(
            LEDGER, shape=(blocks, 2 * DIGEST_BYTES), chunks=(1, 2 * DIGEST_BYTES), dtype="uint8", fill_value=0
        )
        return np.asarray(self.ledger[:])

    def _require_level(self, group: zarr.Group, level: int, size: Sequence[int], overwrite: bool = False) -> zarr.Array:
        def along_axes(spatial: Any, channels: int) -> tuple[int, ...]:
            lengths = dict(zip("zyx", spatial, strict=True), t=1, c=channels)
            return tuple(lengths[axis] for axis in self.axes)

        version_3 = group.metadata.zarr_format == 3
        make: Any = partial(group.create_array, overwrite=True) if overwrite else group.require_array
        return make(
            str(level),
            shape=along_axes(size, self.job.output.channels),
            chunks=along_axes(self._chunk, 1),
            shards=self._shard and along_axes(self._shard, 1),
            dtype=self.job.output.dtype,
            fill_value=0,
            compressors=ZstdCodec(level=1) if version_3 else numcodecs.Zstd(level=1),
            chunk_key_encoding={"name": "default" if version_3 else "v2", "separator": "/"},
            dimension_names=self.axis_names if version_3 else None,
        )

    def add_levels(self, of_labels: bool) -> list[Shrinking]:
        """Empty, also where an interrupted job had begun them."""
        group = zarr.open_group(self.store, mode="r+")
        steps, finer, finer_factors = [], self.array, np.ones(3)
        for number, level in enumerate(self.levels, 1):
            coarser = self._require_level(group, number, level.size, overwrite=True)
            steps.append(Shrinking(finer, coarser, self.axes, tuple(level.factors / finer_factors), of_labels))
            finer, finer_factors = coarser, np.array(level.factors)
        return steps

    def measure(self, survey: Survey) -> Statistics:
        if isinstance(survey, RowSurvey):
            return self.job.measure(survey, (survey.fetcher([*map(each.read, survey.boxes())]) for each in self.inputs))
        # What is sampled from a whole volume may be too much to hold.
        lazy = [replace(each, whole_chunks=not isinstance(self.job.model, ClusterModel)) for each in self.inputs]
        return self.job.measure(survey, (each.source().fetch for each in lazy), resident=False)

    def _read(self, block: Block, measured: Iterable[Statistics]) -> tuple[list[np.ndarray], Statistics, bytes]:
        pixels, statistics = [each.read(block.input_box) for each in self.inputs], gather(block, measured)
        digest = hashlib.sha256(json.dumps([self.note, *statistics.items()]).encode())
        for each in pixels:
            digest.update(each.data)
        return pixels, statistics, digest.digest()

    def verify(self, number: int, digests: bytes, block: Block, *measured: Statistics) -> int | None:
        """Returns the block's number if it needn't be made again."""
        if self._read(block, measured)[2] != digests[:DIGEST_BYTES]:
            names = " and ".join(each.name for each in self.inputs)
            raise Error(f"{self.store} was begun with another input than {names}. ", *START_AGAIN)
        try:
            stored = rearrange(np.asarray(self.array[index_of(block.box, self.axes)]), self.axes)
        except Exception:  # Each codec has its own for a damaged chunk.
            self._remove(block)
            return None
        return number if hashlib.sha256(dense(stored, stored.dtype).data).digest() == digests[DIGEST_BYTES:] else None

    def _remove(self, block: Block) -> None:
        """Deletes the block's files, since Zarr reads a shard before it writes to it."""
        spans = zip(
            index_of(block.box, self.axes), self.array.shape, self.array.shards or self.array.chunks, strict=True
        )
        places = [range((span.start or 0) // side, -(-(span.stop or length) // side)) for span, length, side in spans]
        for place in itertools.product(*places):
            sync((self.array.store_path / self.array.metadata.encode_chunk_key(place)).delete())

    def replaces_another(self) -> bool:
        return _existing(self.store) is not None

    def rehearse(self, block: Block, *measured: Statistics) -> None:
        self.job.segment(block, *self._read(block, measured)[:2])

    def fill(self, number: int, block: Block, *measured: Statistics) -> list[Note]:
        pixels, statistics, digest = self._read(block, measured)
        answers, notes = self.job.segment(block, pixels, statistics)
        if _existing(self.store) != self.note:  # Tasks of a stopped job run to their end.
            raise Error(f"another job has taken over {self.store}.")
        self.array[index_of(block.box, self.axes)] = rearrange(answers, "zyxc", self.axes)
        self.ledger[number] = np.frombuffer(digest + hashlib.sha256(answers.data).digest(), np.uint8)
        return notes

    def complete(self, attributes: dict[str, Any]) -> None:
        """Only now does it become an OME-Zarr image, so that no viewer takes a part for the whole."""
        group = zarr.open_group(self.store, mode="r+")
        group.update_attributes({**attributes, "stackseg": self.note | {"complete": True}})
        del group[LEDGER]
        for leftover in pathlib.Path(self.store).rglob("*.partial"):  # Of workers that died while writing.
            leftover.unlink(missing_ok=True)
