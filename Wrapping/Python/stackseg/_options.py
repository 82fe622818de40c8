"""Keyword arguments that go to the engine, which holds their defaults and checks them."""

import os
from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias, TypedDict

Path: TypeAlias = str | os.PathLike[str]

#: Hears what share of a job is done, from 0 to 1. An exception from it ends the job.
Progress: TypeAlias = Callable[[float], object]


class Resources(TypedDict, total=False):
    threads: int | None
    memory: int | str | None


class LabelRules(TypedDict, total=False):
    foreground: int | None
    unlabelled: int | Literal["none"] | None


class TrainingOptions(Resources, LabelRules, total=False):
    preset: Literal["fast", "accurate", "paper"]
    dimensions: Literal[2, 3, "sections"] | None
    symmetry: Literal["all", "mirror", "none"] | None
    stages: int | None
    levels: int | None
    groups: int | None
    group_size: int | None
    features: str | None
    min_gain: float
    seed: int


class PredictionOptions(Resources, total=False):
    resample: bool
    ignore_spacing: bool


class FeatureOptions(Resources, total=False):
    features: str | None
    dimensions: Literal[2, 3] | None


class ClusterOptions(FeatureOptions, total=False):
    method: Literal["pflicm", "flicm", "pfcm", "fcm", "kmeans"]
    select: Literal["auto", "xb", "vxb", "none"]
    tune: Literal["xb", "vxb"] | None
    feature_sizes: Sequence[int]
    superpixel_size: int
    sample_size: int
    most_clusters: int
    compactness: float
    window: int
    sweeps: int
    a: float
    b: float
    m: float
    q: float
    tolerance: float
    iterations: int
    starts: int
    seed: int


class EvaluationOptions(Resources, LabelRules, total=False):
    kind: Literal["mask", "classes", "clusters", "cells"] | None
    classes: Sequence[int] | None


class CellOptions(Resources, total=False):
    foreground: int | None
    classes: Sequence[int] | None
    threshold: float
    smoothing: float
    min_size: int
    dimensions: Literal[2, 3] | None
