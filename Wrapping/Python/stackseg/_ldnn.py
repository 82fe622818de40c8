from __future__ import annotations

from numbers import Integral
from typing import Literal

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _core
from ._images import dense
from ._messages import Error


def _as_row(table: np.ndarray, dtype: str) -> np.ndarray:
    """The engine takes a table as an image of one row."""
    return dense(table, np.dtype(dtype)).reshape(1, 1, len(table), -1)


class LDNNClassifier(ClassifierMixin, BaseEstimator):
    """A logistic disjunctive normal network: a union of convex regions for each of 2 to 32 classes.

    It standardises its inputs itself. A parameter that is None takes the engine's default.

    Args:
        groups: N, the number of conjunctions; 8 by default, up to 64.
        group_size: M, the half-spaces in each; 8 by default, up to 64.
        loss: "cross_entropy" (the default), or the paper's "quadratic".
        dropout: Whether each step trains half of the groups, and half of the members of each.
        epochs: Passes over the samples; by default 40, but more for a small table and down to 3 for a large one.
        learning_rate: Adam's first step; sensible from 0.002 to 0.05.
        weight_decay: Sensible from 0 to 1.
        input_noise: Added to the standardised inputs, against overfitting; sensible up to 0.5.
        scale_each_input: Turn it off where the inputs share a unit, as pixels do.
        random_state: The same one gives the same classifier, on any number of threads.
        n_jobs: Threads; -1 is all cores.
    """

    __module__ = "stackseg"

    def __init__(
        self,
        groups: int | None = None,
        group_size: int | None = None,
        *,
        loss: Literal["cross_entropy", "quadratic"] | None = None,
        dropout: bool | None = None,
        epochs: float | None = None,
        learning_rate: float | None = None,
        weight_decay: float | None = None,
        input_noise: float | None = None,
        scale_each_input: bool | None = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.groups = groups
        self.group_size = group_size
        self.loss = loss
        self.dropout = dropout
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.input_noise = input_noise
        self.scale_each_input = scale_each_input
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _threads(self) -> int:
        return min(effective_n_jobs(self.n_jobs), _core.default_threads())

    def fit(self, X: ArrayLike, y: ArrayLike) -> LDNNClassifier:
        """Learns from a table with a row for each sample."""
        table, labels = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(labels)
        classes, indices = np.unique(labels, return_inverse=True)
        if not 2 <= len(classes) <= _core.max_classes:
            raise Error(f"y has {len(classes)} class(es), but an LDNN takes from 2 to {_core.max_classes}.")
        options = self.get_params() | {"threads": self._threads()}
        del options["n_jobs"]
        state = options.pop("random_state")
        options["seed"] = state if isinstance(state, Integral) else check_random_state(state).randint(2**31 - 1)
        self.model_ = _core.train_ldnn(_as_row(table, "float32"), _as_row(indices, "int64"), options)
        self.classes_ = classes
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """A column for each of `classes_`."""
        check_is_fitted(self)
        table = validate_data(self, X, dtype=np.float32, reset=False)
        probability = np.empty((len(table), len(self.classes_)), np.float64)
        _core.classify(self.model_, _as_row(table, "float32"), probability[None, None], self._threads())
        return probability / probability.sum(axis=1, keepdims=True)  # The engine's sums are 1 to single precision.

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Each row's likeliest class."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]
