"""Segmenting in blocks that know nothing of each other, with the same result as in one piece."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._images import Box, Output, Source, Volume, dense, holding, intersect, relative, size_of, split
from ._messages import Error, Note
from ._models import ClusterModel, Model
from ._prediction import output_names

Unit = tuple[int, int]  # Sections that are measured together: the first, and the one after the last.
Statistics = dict[Unit, list[float]]
Fetch = Callable[[Box], tuple[np.ndarray, Box]]

# Blocks of these sizes spend little on their halo and on scheduling, and stay under about 256 million voxels.
CUBE_SIDE = 512
THIN_SIDE, THIN_DEPTH = 4096, 16
THICK_SIDE, THICK_DEPTH = 2048, 64
LEAST_VOXELS = 2**23
SURVEY_VOXELS = 2**29


class Block(NamedTuple):
    box: Box
    #: The voxels that it depends on.
    input_box: Box
    #: What must be measured for it, since it doesn't see all of that.
    units: list[Unit]


class RowSurvey(NamedTuple):
    """What one task reads to measure the grey levels of a run of sections: the same rows of each."""

    units: list[Unit]
    sections: slice
    rows: np.ndarray

    def boxes(self) -> list[tuple[slice, slice | np.ndarray, slice]]:
        all_rows = self.rows[-1] < len(self.rows)
        return [(self.sections, slice(0, len(self.rows)) if all_rows else self.rows, slice(None))]

    def fetcher(self, parts: Sequence[np.ndarray]) -> Fetch:
        (pixels,) = parts

        def fetch(box: Box) -> tuple[np.ndarray, Box]:
            first, end = np.searchsorted(self.rows, [box[1].start, box[1].stop])
            if end - first != size_of(box)[1]:
                raise RuntimeError("the engine sampled other rows than it had named.")
            (sections,) = relative(box[:1], (self.sections,))
            return dense(pixels[sections, first:end], pixels.dtype), (*box[:2], slice(0, pixels.shape[2]))

        return fetch


class BoxSurvey(NamedTuple):
    """What one task reads to measure a whole volume: its grey levels, or its padding and shading."""

    units: list[Unit]
    parts: list[Box]

    def boxes(self) -> list[Box]:
        return self.parts

    def fetcher(self, parts: Sequence[np.ndarray]) -> Fetch:
        held = list(zip(parts, self.parts, strict=True))
        return lambda box: next(part for part in held if size_of(intersect(part[1], box)) == size_of(box))


Survey = RowSurvey | BoxSurvey


def _even_length(length: int, chunk: int, most: int) -> int:
    """Cuts an axis into even pieces of whole chunks, of about `most` or less."""
    step, pieces = min(chunk, most), -(-length // most)
    return min(-(-length // (pieces * step)) * step, length)


def _unread(box: Box) -> tuple[np.ndarray, Box]:
    raise RuntimeError("planning reads no pixels.")


class Job:
    """One output of a model on one image. It pickles, and holds no pixels."""

    def __init__(
        self, model: Model, volume: Volume, mask: Volume | None, output: str | None, options: Mapping[str, Any]
    ) -> None:
        """`options` are the keywords of _core.block_options()."""
        if not isinstance(output, str | None):
            raise TypeError(f"output must be one name, not {output!r}.")
        (self.name,) = output_names(model, output)
        self.model, self.shape, self.options = model, volume.shape, dict(options)
        if mask and (mask.shape.size, mask.shape.channels) != (self.shape.size, 1):
            raise Error(f"{mask.name} has the shape {mask.data.shape}. Give one channel of the size {self.shape.size}.")
        #: Of the image, and of its mask if there is one. Pixels and fetchers come in this order too.
        self.shapes = [each.shape for each in (volume, mask) if each]
        self.output = self.describe(self.name)
        self.simd = _core.simd_target()
        self.deep = str(model.info["dimensions"]) == "3"
        model._engine.require_suits(volume.source(), self.options)

    def describe(self, output: str) -> Output:
        return Output.of(self.model._engine.describe_output(output, self.shape, self.options))

    def _sources(self, fetchers: Iterable[Fetch], resident: bool = True) -> tuple[Source, Source | None]:
        image, *mask = (Source(shape, fetch, resident) for shape, fetch in zip(self.shapes, fetchers, strict=False))
        return image, mask[0] if mask else None

    def choose_block(self, chunk: Sequence[int], given: Sequence[int] | None) -> tuple[int, ...]:
        """The size of a block, in whole chunks of the input unless it is given."""
        size = self.shape.size
        if given is not None:
            if len(given) not in (2, 3) or min(given) < 1:
                raise Error(f"a block's size is two or three numbers above 0, for (z,) y and x, not {tuple(given)}.")
            return tuple(map(min, (1, *given)[-3:], size))
        side = CUBE_SIDE if self.deep else THIN_SIDE if chunk[0] <= THIN_DEPTH else THICK_SIDE
        height, width = (_even_length(size[axis], chunk[axis], side) for axis in (1, 2))
        least = THIN_DEPTH if self.model.info["dimensions"] == "sections" else 1
        depth = CUBE_SIDE if self.deep else max(min(chunk[0], THICK_DEPTH), LEAST_VOXELS // (height * width), least)
        return _even_length(size[0], chunk[0], depth), height, width

    def split(self, block: Sequence[int]) -> list[Block]:
        """In storage order."""
        boxes = split(self.shape.size, block)
        plans = self.model._engine.plan(self._sources(itertools.repeat(_unread)), boxes, self.options)
        return [Block(box, *plan) for box, plan in zip(boxes, plans, strict=True)]

    def _boxes_to_measure(self, unit: Unit) -> list[Box]:
        return self.model._engine.boxes_to_measure(self._sources(itertools.repeat(_unread)), unit, self.options)

    def _row_surveys(self, units: Sequence[Unit], chunk_depth: int) -> list[Survey]:
        """For single sections, which all have the same rows."""
        bands = [np.arange(box[1].start, box[1].stop) for box in self._boxes_to_measure(units[0])]
        rows = np.unique(np.concatenate(bands))
        step = _even_length(chunk_depth, 1, max(SURVEY_VOXELS // (len(rows) * self.shape.size[2]), 1))
        runs = [list(run) for _, run in itertools.groupby(units, lambda unit: unit[0] // step)]
        ends = [(self._boxes_to_measure(run[0])[0][0], self._boxes_to_measure(run[-1])[0][0]) for run in runs]
        return [RowSurvey(run, slice(a.start, b.stop), rows) for run, (a, b) in zip(runs, ends, strict=True)]

    def surveys(self, blocks: Sequence[Block], chunk_depth: int) -> tuple[list[Survey], list[list[int]]]:
        """The surveys, and for each block the positions of those that it needs."""
        units = sorted({unit for block in blocks for unit in block.units})
        if units and units[0][1] - units[0][0] == 1 and not isinstance(self.model, ClusterModel):
            surveys = self._row_surveys(units, chunk_depth)
        else:
            surveys = [BoxSurvey([unit], self._boxes_to_measure(unit)) for unit in units]
        position = {unit: i for i, survey in enumerate(surveys) for unit in survey.units}
        return surveys, [sorted({position[unit] for unit in block.units}) for block in blocks]

    def measure(self, survey: Survey, fetchers: Iterable[Fetch], resident: bool = True) -> Statistics:
        numbers = self.model._engine.measure(self._sources(fetchers, resident), survey.units, self.options)
        return dict(zip(survey.units, numbers, strict=True))

    def segment(
        self, block: Block, pixels: Sequence[np.ndarray], statistics: Statistics
    ) -> tuple[np.ndarray, list[Note]]:
        """On one thread, since Dask runs a task for each core."""
        if _core.simd_target() != self.simd:  # Instruction sets round differently, which would show as seams.
            if self.simd not in _core.simd_targets():
                raise Error(f"a worker lacks {self.simd}. Pin the job to one of {', '.join(_core.simd_targets())}.")
            _core.pin_simd_target(self.simd)
        memory = self.options.get("memory") or _core.default_memory() // _core.default_threads()
        sources = self._sources(holding(each, block.input_box) for each in pixels)
        answers = np.empty((*size_of(block.box), self.output.channels), self.output.dtype)
        options = {**self.options, "threads": 1, "memory": memory}
        return answers, self.model._engine.predict_block(sources, block.box, statistics, self.name, answers, options)


def gather(block: Block, measured: Iterable[Statistics]) -> Statistics:
    known = {unit: numbers for each in measured for unit, numbers in each.items()}
    return {unit: known[unit] for unit in block.units}
