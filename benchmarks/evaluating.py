"""Time `evaluate`, with all its tables, against `predict_proba` followed by scikit-learn's metrics.

`drift` is timed with as many reference rows, and `report` with a check of as many rows, up to the page's bytes.
"""

import argparse
import statistics
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from sklearn import metrics

import hornbeam as hb
from benchmarks import data, markdown
from benchmarks.timing import timed


def mixed(rows: int) -> data.Data:
    """A Polars frame of the continuous table's first ten columns, of which three have become five words each."""
    table, words = data.continuous(rows, columns=10), np.array(["lowest", "low", "middle", "high", "highest"])
    frame = pl.DataFrame(table.X).with_columns(
        pl.Series(f"column_{j}", words[np.digitize(table.X[:, j], [-1, -0.3, 0.3, 1])]) for j in range(3)
    )
    return replace(table, X=frame)


TABLES = {
    "numbers": (data.continuous, {}),
    "numbers and words": (mixed, {}),
    "text, many categories": (data.polars_strings, {}),
    "gaps, fractional": (data.with_gaps, {"missing": "fractional"}),
}
TRAINING_ROWS = 20_000
REPEATS = 3


def with_hornbeam(model: Any, X: Any, y: np.ndarray) -> dict[str, float]:
    found = hb.evaluate(model, X, y)
    _ = found.gains, found.cutoffs, found.confusion
    return found.scores


def with_scikit_learn(model: Any, X: Any, y: np.ndarray) -> dict[str, float]:
    """One ROC curve serves both AUC and KS, and there are no tables or intervals."""
    probabilities = model.predict_proba(X)
    false, true, _ = metrics.roc_curve(y, probabilities[:, 1])
    return {
        "accuracy": metrics.accuracy_score(y, probabilities.argmax(axis=1)),
        "auc": metrics.auc(false, true),
        "ks": np.abs(true - false).max(),
        "log_loss": metrics.log_loss(y, probabilities),
        "brier": metrics.brier_score_loss(y, probabilities[:, 1]),
    }


def warm_up() -> None:
    """Loads the libraries of a report."""
    X, y = hb.datasets.load("penguins")
    hb.report(hb.CARTClassifier(prune=None, max_depth=2).fit(X, y), X, y, checks={"check": (X, y)}).content(".html")


def measure(name: str, rows: int, leaves: int) -> None:
    make, parameters = TABLES[name]
    table = make(rows)
    model = hb.CARTClassifier(prune=None, max_leaf_nodes=leaves, smoothing=8, **parameters)
    model.fit(table.X[:TRAINING_ROWS], table.y[:TRAINING_ROWS])
    jobs = [partial(job, model, table.X, table.y) for job in (with_hornbeam, with_scikit_learn)]
    ours, theirs = (job() for job in jobs)
    np.testing.assert_allclose([ours[score] for score in theirs], list(theirs.values()), rtol=1e-6)
    times = [[timed(job)[0] for job in (*jobs, partial(model.predict_proba, table.X))] for _ in range(REPEATS)]
    own, peer, routing = map(statistics.median, zip(*times, strict=True))
    drift, _ = timed(lambda: hb.drift(model, table.X, table.X).leaves)
    report, _ = timed(lambda: hb.report(model, table.X, table.y, checks={"check": (table.X, table.y)}).content(".html"))
    cells = [f"{peer / own:.1f}×", *map(markdown.duration, (own, peer, routing, drift, report))]
    print(markdown.row([name, model.get_n_leaves(), *cells]), flush=True)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.evaluating", description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--leaves", type=int, default=32)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    options = parser.parse_args(arguments)
    timings = ["evaluate", "predict_proba and metrics", "predict_proba alone", "drift", "report"]
    print(markdown.table(["Table", "Leaves", "Speed-up", *timings]))
    warm_up()
    for name in options.tables:
        measure(name, options.rows, options.leaves)


if __name__ == "__main__":
    main()
