"""Fit the signals' weights: a softmax over each issue's shortlist, with no weight below zero and a pull towards it."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from benchmarks.retrieval.issues import Example

PULL = 0.5
_STEPS = 12


def fit(examples: Sequence[Example], signals: Sequence[str], pull: float = PULL) -> dict[str, float]:
    """Newton's method. Evidence never counts against a file: a signal that would is dropped, and the rest refitted."""
    usable = [example for example in examples if any(_fixed_sources(example))]
    weights = _minimise(usable, signals, pull)
    kept = [name for name, weight in zip(signals, weights, strict=True) if weight > 0]
    if len(kept) < len(signals):
        return fit(examples, kept, pull)
    return {name: float(weight) for name, weight in zip(signals, weights, strict=True)}


def worst_rank(example: Example, weights: Mapping[str, float]) -> float:
    """The position of the last of the fix's files; infinite if one is not on the shortlist."""
    scores = _matrix(example, list(weights)) @ np.array(list(weights.values())) - np.array(example.handicaps)
    order = [example.paths[number] for number in np.argsort(-scores, kind="stable")]
    return max(order.index(path) + 1 if path in order else np.inf for path in example.fixed)


def cross_validate(examples: Sequence[Example], signals: Sequence[str], pull: float = PULL) -> list[float]:
    """Each issue's worst rank, under weights that were fitted without any issue of its project."""
    projects = {example.project for example in examples}
    weights = {p: fit([example for example in examples if example.project != p], signals, pull) for p in projects}
    return [worst_rank(example, weights[example.project]) for example in examples]


def _minimise(examples: Sequence[Example], signals: Sequence[str], pull: float) -> np.ndarray:
    width = max(len(example.paths) for example in examples)
    values = np.zeros((len(examples), width, len(signals)))
    offsets = np.full((len(examples), width), -np.inf)
    wanted = np.zeros((len(examples), width))
    for row, example in enumerate(examples):
        count = len(example.paths)
        values[row, :count] = _matrix(example, signals)
        # Only source files compete here. The others' handicaps are set by hand, and must not bend the weights.
        offsets[row, :count] = np.where(example.handicaps, -np.inf, 0.0)
        wanted[row, :count] = _fixed_sources(example)
    wanted /= wanted.sum(axis=1, keepdims=True)
    # Half of the issues are one project's. It should not decide the weights for all others.
    sizes = Counter(example.project for example in examples)
    shares = np.array([max(sizes[example.project], 20) ** -0.5 for example in examples])
    shares = (shares / shares.mean())[:, None]
    weights = np.zeros(len(signals))
    for _ in range(_STEPS):
        scores = values @ weights + offsets
        chances = np.exp(scores - scores.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        gradient = np.einsum("ij,ijk->k", shares * (chances - wanted), values) + pull * weights
        centred = (values - np.einsum("ij,ijk->ik", chances, values)[:, None]).reshape(-1, len(signals))
        hessian = (centred.T * (shares * chances).ravel()) @ centred + pull * np.eye(len(signals))
        step = np.linalg.solve(hessian, gradient)
        weights -= step / max(1.0, np.abs(step).max())
    return weights


def _fixed_sources(example: Example) -> list[bool]:
    return [path in example.fixed and not cost for path, cost in zip(example.paths, example.handicaps, strict=True)]


def _matrix(example: Example, signals: Sequence[str]) -> np.ndarray:
    return np.array([example.signals[name] for name in signals]).T
