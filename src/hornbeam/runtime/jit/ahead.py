"""Filling the cache ahead of need. Small jobs, run as plain Python, show which variants large ones will ask for."""

import importlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import hornbeam
from hornbeam.errors import HornbeamError
from hornbeam.runtime import jit, progress
from hornbeam.runtime.jit import background, cache
from hornbeam.runtime.jit.variants import Variant

ROWS = 1200  # enough for the columns to be prepared as those of a large table are
LARGE_SCALE = 1000


class Rehearsal(NamedTuple):
    estimator: str
    parameters: dict[str, Any]
    is_weighted: bool = False
    is_large: bool = False
    is_read: bool = False  # whether the calls that commonly follow a fit are rehearsed, in place of the fit


# In the order in which they are compiled after a first wait. A second process takes the rarer jobs.
COMMON_JOBS = (
    Rehearsal("CARTClassifier", {}),
    Rehearsal("CARTClassifier", {}, is_read=True),
    Rehearsal("CARTRegressor", {}),
    Rehearsal("C45Classifier", {}),
    Rehearsal("CARTRegressor", {}, is_read=True),
    Rehearsal("CARTClassifier", {}, is_large=True),
    Rehearsal("CARTRegressor", {}, is_large=True),
)
RARER_JOBS = (
    Rehearsal("CHAIDClassifier", {}),
    *(Rehearsal("CARTRegressor", {"criterion": criterion}) for criterion in ("poisson", "gamma", "absolute_error")),
    Rehearsal("CHAIDRegressor", {}),
    Rehearsal("ID3Classifier", {}),
    Rehearsal("CARTClassifier", {"round_cuts": True, "monotonic_cst": {"count": 1}, "event": True}),
    Rehearsal("CARTClassifier", {"criterion": "entropy", "missing": "surrogate"}, is_weighted=True),
    Rehearsal("CARTClassifier", {"missing": "surrogate", "max_leaf_nodes": 3}, is_weighted=True),
    *(Rehearsal("CARTRegressor", {"criterion": criterion}, is_large=True) for criterion in ("poisson", "gamma")),
    Rehearsal("CARTClassifier", {}, is_weighted=True, is_large=True),
    Rehearsal("CARTRegressor", {}, is_weighted=True, is_large=True),
)


def compile_kernels() -> Path:
    """Compile what common jobs need, so that they never wait, and return the folder that holds it."""
    if jit.is_disabled:
        raise HornbeamError("Nothing can be compiled while NUMBA_DISABLE_JIT is set.")
    variants = list(dict.fromkeys(variant for job in COMMON_JOBS + RARER_JOBS for variant in variants_of(job)))
    cache.prepare()
    missing = [variant for variant in variants if not is_kept(variant)]
    if missing and jit.mode != "foreground":
        for variant in missing:
            background.order(variant)
        background.keep_going()  # it starts from the other end
    for done, variant in enumerate(missing):
        progress.report("kernels", done / len(missing))
        with cache.claim(variant.name, jit.SECONDS_FOR_A_CLAIM):
            keep(variant)
        if not is_kept(variant):
            raise HornbeamError(f"{cache.folder()} cannot be written. Set NUMBA_CACHE_DIR to a folder that can.")
    return cache.folder()


def variants_of(job: Rehearsal) -> list[Variant]:
    """In the order of their first use."""
    rng = np.random.default_rng(0)
    number, count, letter = rng.normal(size=ROWS), rng.integers(5, size=ROWS), rng.choice(list("abc"), ROWS)
    y = number + count + (letter == "a")
    y = y - y.min() + 1 if job.estimator.endswith("Regressor") else y > 2
    X = {"number": np.where(rng.random(ROWS) < 0.1, np.nan, number), "count": count, "letter": letter}
    model = getattr(hornbeam, job.estimator)(max_depth=3, n_jobs=1, **job.parameters)
    weights = rng.random(ROWS) + 0.5 if job.is_weighted else None
    with jit.noting(LARGE_SCALE) as binned:
        if job.is_large:
            shallow = type(model)(max_depth=2, n_jobs=1, prune=None, min_samples_split=5, **job.parameters)
            shallow.fit(X, y, sample_weight=weights)
    with jit.noting() as variants:
        model.fit(X, y, sample_weight=weights).predict(X)
    return _variants_after(model, X, y) if job.is_read else list(dict.fromkeys(binned + variants))


def _variants_after(model: Any, X: dict[str, np.ndarray], y: np.ndarray) -> list[Variant]:
    with jit.noting() as variants:
        for read in (hornbeam.evaluate, hornbeam.leaf_table, hornbeam.split_table, hornbeam.refit, hornbeam.regrow):
            read(model, X, y)
        for read_rows in (hornbeam.explain_rows, hornbeam.shap_values):
            read_rows(model, X)
    return list(dict.fromkeys(variants))


def keep(variant: Variant) -> None:
    """Compile it into the cache unless it is there, whatever this process has loaded."""
    if not is_kept(variant):
        kernel = getattr(importlib.import_module(variant.module), variant.kernel)
        jit.kernel(kernel.function).build(variant)


def is_kept(variant: Variant) -> bool:
    from hornbeam.runtime.jit import compiler

    return cache.read(compiler.file_name(variant)) is not None
