"""Segmenting in blocks that know nothing of each other, with the same result as in one piece."""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._errors import Error
from ._images import Box, Source, Volume, resident_source, size_of
from ._models import CHMModel, Model
from ._prediction import output_names, segment

Statistics = dict[int, object]  # By section; a 3D model has one entry, at 0.

# Blocks of these sizes spend little on their halo and on scheduling, and stay under about 256 million voxels.
CUBE_SIDE = 512
THIN_SIDE, THIN_DEPTH = 4096, 16
THICK_SIDE, THICK_DEPTH = 2048, 64
LEAST_VOXELS = 2**23
SURVEY_VOXELS = 2**29


class Survey(NamedTuple):
    """What one task reads to measure grey levels, which no single block sees all of."""

    #: The keys of the statistics that it gives.
    keys: range
    #: Runs of sections, each with the rows that the engine samples from them.
    parts: list[tuple[slice, np.ndarray]]

    def boxes(self) -> list[tuple[slice, slice | np.ndarray, slice]]:
        return [(z, slice(0, len(rows)) if rows[-1] < len(rows) else rows, slice(None)) for z, rows in self.parts]


def _even_length(length: int, chunk: int, most: int) -> int:
    """Cuts an axis into even pieces of whole chunks, of about `most` or less."""
    step, pieces = min(chunk, most), -(-length // most)
    return min(-(-length // (pieces * step)) * step, length)


class Job:
    """One output of a model on one image. It pickles, and holds no pixels."""

    def __init__(
        self, model: Model, volume: Volume, output: str | None, dtype: DTypeLike, memory: int | str | None
    ) -> None:
        if not isinstance(output, str | None):
            raise TypeError(f"output must be one name, not {output!r}.")
        (self.name,) = output_names(model, output)
        self.model, self.shape, self.dtype = model, volume.shape, dtype
        self.memory = _core.parse_bytes(memory) if isinstance(memory, str) else memory
        self.output = model._output(self.name, dtype, self.shape)
        self.simd = _core.simd_target()
        self.deep = str(model.info["dimensions"]) == "3"
        try:
            model._engine.check(volume.source())
        except Error as cause:
            head, hint, _ = str(cause.command_message).partition(" Add --resample")  # Blocks aren't resampled.
            way_out = " Use a coarser or finer copy, or correct the --spacing." if hint else ""
            raise Error.from_engine(head + way_out) from None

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

    def split(self, block: Sequence[int]) -> list[tuple[Box, Box]]:
        """Each block in storage order, with the voxels that it depends on."""
        spans = [
            [slice(start, min(start + step, length)) for start in range(0, length, step)]
            for step, length in zip(block, self.shape.size, strict=True)
        ]
        boxes: list[Box] = list(itertools.product(*spans))
        return list(zip(boxes, self.model._engine.input_boxes(Source(self.shape, self._zeros), boxes), strict=True))

    def statistics_needed(self, input_box: Box) -> range:
        """The keys of the statistics that a block can't measure by itself."""
        first = 0 if self.deep else 1
        if not isinstance(self.model, CHMModel) or size_of(input_box)[first:] == self.shape.size[first:]:
            return range(0)
        return range(1) if self.deep else range(input_box[0].start, input_box[0].stop)

    def _zeros(self, box: Box) -> tuple[np.ndarray, Box]:
        return np.zeros((*size_of(box), self.shape.channels), self.shape.dtype), box

    def _sampled_rows(self, sections: int) -> dict[int, np.ndarray]:
        """Watches the engine measure a blank image: where it looks doesn't depend on what it sees."""
        rows: dict[int, set[int]] = {}

        def fetch(box: Box) -> tuple[np.ndarray, Box]:
            rows.setdefault(box[0].start, set()).update(range(box[1].start, box[1].stop))
            return self._zeros(box)

        _core.measure(Source(self.shape, fetch), 0, sections)
        return {z: np.array(sorted(each)) for z, each in rows.items()}

    def surveys(self, chunk_depth: int) -> list[Survey]:
        """Between them they give all the statistics."""
        depth, _, width = self.shape.size
        if self.deep:
            return [Survey(range(1), [(slice(z, z + 1), rows) for z, rows in self._sampled_rows(depth).items()])]
        rows = self._sampled_rows(1)[0]
        step = _even_length(chunk_depth, 1, max(SURVEY_VOXELS // (len(rows) * width), 1))
        runs = [range(z, min(z + step, depth)) for z in range(0, depth, step)]
        return [Survey(run, [(slice(run.start, run.stop), rows)]) for run in runs]

    def measure(self, survey: Survey, parts: Sequence[np.ndarray]) -> Statistics:
        """`parts` are the dense pixels of the survey's boxes."""
        held = {
            z: (rows, pixels[z - sections.start])
            for (sections, rows), pixels in zip(survey.parts, parts, strict=True)
            for z in range(sections.start, sections.stop)
        }

        def fetch(box: Box) -> tuple[np.ndarray, Box]:
            rows, pixels = held[box[0].start]
            first, end = np.searchsorted(rows, [box[1].start, box[1].stop])
            if end - first != size_of(box)[1]:
                raise RuntimeError("the engine sampled other rows than it did of a blank image.")
            return pixels[None, first:end], box

        image = Source(self.shape, fetch)
        return {z: _core.measure(image, z, self.shape.size[0] if self.deep else z + 1) for z in survey.keys}

    def gather(self, input_box: Box, measured: Iterable[Statistics]) -> Statistics:
        known = {key: value for each in measured for key, value in each.items()}
        return {key: known[key] for key in self.statistics_needed(input_box)}

    def segment(self, box: Box, input_box: Box, pixels: np.ndarray, statistics: Statistics) -> np.ndarray:
        """On one thread, since Dask runs a task for each core."""
        if _core.simd_target() != self.simd:  # Instruction sets round differently, which would show as seams.
            if self.simd not in _core.simd_targets():
                raise Error(f"a worker lacks {self.simd}. Pin the job to one of {', '.join(_core.simd_targets())}.")
            _core.pin_simd_target(self.simd)
        options = {"statistics": statistics} if isinstance(self.model, CHMModel) else {"checked": True}
        memory = self.memory or _core.default_memory() // _core.default_threads()
        image = resident_source(self.shape, pixels, input_box)
        outputs = segment(
            self.model, image, None, box, [self.name], self.dtype, {**options, "threads": 1, "memory": memory}
        )
        return outputs[self.name]


def surveys_for(job: Job, input_boxes: Iterable[Box], chunk_depth: int) -> tuple[list[Survey], list[list[int]]]:
    """The surveys, and for each box the positions of those that it needs."""
    needed = [job.statistics_needed(box) for box in input_boxes]
    surveys = job.surveys(chunk_depth) if any(needed) else []
    position = {key: i for i, survey in enumerate(surveys) for key in survey.keys}
    return surveys, [sorted({position[key] for key in keys}) for keys in needed]
