"""Fit the signals' weights: a softmax over each issue's shortlist, with a pull towards one usual weight.

A signal on which the data is silent keeps that weight, as recent changes do: a release has no history. None may fall to
nothing, since these issues are all about Python, and a signal that adds little there may decide elsewhere.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from benchmarks.retrieval.issues import Example

PULL = 1.0
USUAL = 0.5
LEAST = 0.1
_MAX_STEPS = 20
_SETTLED = 0.005
_ABSENT = 1e9


class Table:
    """All examples as arrays of issue by file by signal."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self.signals = list(examples[0].signals)
        self.projects = np.array([example.project for example in examples])
        shape = len(examples), max(len(example.paths) for example in examples)
        self.values = np.zeros((*shape, len(self.signals)), np.float32)
        self.handicaps = np.full(shape, _ABSENT, np.float32)
        self.fixed = np.zeros(shape, bool)
        for row, example in enumerate(examples):
            count = len(example.paths)
            self.values[row, :count] = np.array([example.signals[name] for name in self.signals]).T
            self.handicaps[row, :count] = example.handicaps
            self.fixed[row, :count] = [path in example.fixed for path in example.paths]
        self.all_listed = self.fixed.sum(axis=1) == [len(example.fixed) for example in examples]

    def fit(self, signals: Sequence[str], *, without: str = "") -> dict[str, float]:
        """Newton's method, on the issues of every project but `without`."""
        # Only source files compete here. The others' handicaps are set by hand, and must not bend the weights.
        wanted = (self.fixed & (self.handicaps == 0)).astype(np.float32)
        rows = wanted.any(axis=1) & (self.projects != without)
        wanted = wanted[rows] / wanted[rows].sum(axis=1, keepdims=True)
        values, barred = self._columns(signals)[rows], (self.handicaps[rows] > 0) * np.float32(_ABSENT)
        # Half of the issues are one project's. It should not decide the weights for all others.
        sizes = Counter(self.projects)
        shares = np.array([[max(sizes[project], 20) ** -0.5] for project in self.projects[rows]], np.float32)
        shares /= shares.mean()
        flat, weights = values.reshape(-1, len(signals)), np.full(len(signals), USUAL, np.float32)
        for _ in range(_MAX_STEPS):
            scores = values @ weights - barred
            chances = np.exp(scores - scores.max(axis=1, keepdims=True))
            chances /= chances.sum(axis=1, keepdims=True)
            means = np.einsum("ij,ijk->ik", chances, values)
            gradient = (shares * (chances - wanted)).ravel() @ flat + PULL * (weights - USUAL)
            hessian = (flat.T * (shares * chances).ravel()) @ flat - (means * shares).T @ means
            free = (weights > LEAST + _SETTLED) | (gradient < 0)
            step = np.linalg.solve(hessian[np.ix_(free, free)] + PULL * np.eye(free.sum()), gradient[free])
            length = np.abs(step).max(initial=0)
            weights[free] = np.maximum(weights[free] - step / max(1.0, length), LEAST)
            if length < _SETTLED:
                break
        return dict(zip(signals, weights.tolist(), strict=True))

    def worst_ranks(self, weights: Mapping[str, float]) -> np.ndarray:
        """For each issue, the position of the last of the fix's files. Ties count against it."""
        scores = self._columns(list(weights)) @ np.array(list(weights.values())) - self.handicaps
        lowest = np.where(self.fixed, scores, np.inf).min(axis=1, keepdims=True)
        return np.where(self.all_listed, (scores >= lowest).sum(axis=1), np.inf)

    def cross_validate(self, signals: Sequence[str]) -> np.ndarray:
        """Each issue's worst rank, under weights that were fitted without any issue of its project."""
        ranks = np.zeros(len(self.projects))
        for project in set(self.projects):
            own = self.projects == project
            ranks[own] = self.worst_ranks(self.fit(signals, without=project))[own]
        return ranks

    def _columns(self, signals: Sequence[str]) -> np.ndarray:
        return self.values[:, :, [self.signals.index(name) for name in signals]]
