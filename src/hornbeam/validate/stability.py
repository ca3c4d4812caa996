"""`drift`: whether new rows still resemble those that a tree was made for. It needs no target."""

import math
import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hornbeam.annotations import Model, ModelFrame
from hornbeam.data.gap_shares import gaps_in
from hornbeam.data.sources import check_same_order, library_of
from hornbeam.errors import HornbeamError
from hornbeam.explain.frames import Columns, as_frame
from hornbeam.explain.rules import node_rules
from hornbeam.language import Lang, speaking, tr
from hornbeam.tree.tree import Tree, refuse_dask, tree_of
from hornbeam.validate.gains import band_starts
from hornbeam.validate.outcomes import given_weights
from hornbeam.validate.routed_rows import RoutedRows, route

EMPTY_SHARE = 1e-4
SOME_SHIFT, LARGE_SHIFT = 0.1, 0.25
DECILES = np.arange(1, 10) / 10
MOST_CATEGORIES = 20


def drift(
    model: Model,
    X: Any,
    reference: Any = None,
    *,
    sample_weight: Any = None,
    reference_weight: Any = None,
    lang: Lang | None = None,
) -> "Drift":
    """How far the rows of X have moved from the training rows, or from the rows of `reference`.

    The result has `psi`, the population stability index over the leaves, and the tables `leaves` and `columns`. With
    `reference`, each tested column has its own index too.
    """
    if reference is None and reference_weight is not None:
        raise HornbeamError("reference_weight belongs to reference rows. Pass it with reference.")
    tree = tree_of(model)
    base = None if reference is None else Population.of(model, reference, reference_weight, "reference")
    return Drift.between(tree, Population.of(model, X, sample_weight, "X"), base, library_of(X), lang)


class Population(NamedTuple):
    routed: RoutedRows
    weights: np.ndarray

    @classmethod
    def of(cls, model: Any, X: Any, sample_weight: Any, name: str) -> "Population":
        refuse_dask(X)
        check_same_order(X, sample_weight=sample_weight)
        routed = route(tree_of(model), X, getattr(model, "n_jobs", None))
        weights = given_weights(sample_weight, len(routed))
        if not weights.any():
            raise HornbeamError(f"{name} has no rows, or none with a weight above zero.")
        kept = np.flatnonzero(weights)
        return cls(routed, weights) if len(kept) == len(routed) else cls(routed.take(kept), weights[kept])

    def by_leaf(self, leaves: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """Each leaf's rows and share, and the effective size of the whole. Only a tree of counts takes counts."""
        sums = self.routed.leaf_totals(lambda rows, _: {"rows": None, "weight": self.weights[rows]})
        weight, whole = sums["weight"][leaves], float(self.weights.sum())
        if self.routed.tree.settings.weight_kind == "counts":
            return weight, weight / whole, whole
        return sums["rows"][leaves], weight / whole, whole**2 / float(self.weights @ self.weights)

    def unknown_shares(self, j: int) -> tuple[float, float]:
        """Of the gaps in a column, and of the categories that training never saw; NaN if none can be unseen."""
        tree, column = self.routed.tree, self.routed.matrix[:, j]
        is_gap = gaps_in(tree.schema, j, column)
        gaps, unseen = (self.weights[mask].sum() / self.weights.sum() for mask in (is_gap, np.isnan(column) & ~is_gap))
        return gaps, unseen if j in tree.schema.categorical - tree.presence_features else math.nan

    def known(self, j: int) -> tuple[np.ndarray, np.ndarray]:
        column = self.routed.matrix[:, j]
        is_known = ~np.isnan(column)
        return column[is_known], self.weights[is_known] / self.weights.sum()


@dataclass(frozen=True, repr=False)
class Drift:
    """What `drift` returns. It holds shares, and no rows."""

    psi: float
    chance_psi: float  # which two samples of these sizes from one population pass one time in twenty
    n_rows: int
    tree: Tree
    leaf_figures: Columns
    column_figures: Columns
    library: str
    lang: Lang

    @classmethod
    def between(cls, tree: Tree, new: Population, base: Population | None, library: str, lang: Lang | None) -> "Drift":
        from scipy.special import chdtri

        leaves = np.flatnonzero(tree.is_leaf)
        trained = tree.rows[leaves], tree.weight[leaves] / tree.weight[0], tree.rows.item(0)
        rows, share, size = new.by_leaf(leaves)
        base_rows, base_share, base_size = base.by_leaf(leaves) if base else trained
        terms, freedom = psi_terms(share, base_share), np.count_nonzero(share + base_share) - 1
        chance = float(chdtri(freedom, 0.05)) * (1 / size + 1 / base_size) if freedom else 0.0
        by_leaf = {"leaf": leaves, "rows": rows, "share": share}
        by_leaf |= {"reference_rows": base_rows, "reference_share": base_share, "psi": terms}
        with speaking(lang) as spoken:
            columns = _by_column(tree, new, base)
            return cls(float(terms.sum()), chance, len(new.routed), tree, by_leaf, columns, library, spoken)

    def __repr__(self) -> str:
        return f"Drift(n_rows={self.n_rows}, psi={self.psi:.4g}, chance_psi={self.chance_psi:.4g})"

    @property
    def leaves(self) -> ModelFrame:
        """Each leaf's rows and share, beside those of the reference, and its part of the `psi`. Largest part first."""
        with speaking(self.lang):
            return as_frame(self.library, self.leaf_columns)

    @property
    def columns(self) -> ModelFrame:
        """Each tested column's shares of gaps and of unseen categories and, with reference rows, its `psi`."""
        with speaking(self.lang):
            return as_frame(self.library, self.column_figures)

    @property
    def highest_psi(self) -> float:
        """Of the leaves, and of any column."""
        return float(max([self.psi, *self.column_figures.get("psi", ())]))

    @cached_property
    def leaf_columns(self) -> Columns:
        order, rules = np.argsort(-self.leaf_figures["psi"], kind="stable"), node_rules(self.tree)
        columns = {name: each[order] for name, each in self.leaf_figures.items()}
        return columns | {"rule": [rules[leaf] for leaf in columns["leaf"].tolist()]}

    def verdict(self) -> str:
        """By the usual rule of thumb, unless the rows are too few to tell."""
        if self.psi < SOME_SHIFT:
            return tr("stable")
        if self.psi <= self.chance_psi:
            return tr("too few rows to tell")
        return tr("some shift" if self.psi < LARGE_SHIFT else "a large shift")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the index and both tables as a workbook (.xlsx) or an offline page (.html)."""
        from hornbeam.validate.chapters import drift_document

        with speaking(self.lang):
            drift_document(self).save(path)


def psi_terms(shares: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """(a - b) ln(a / b) for each bin. One that is empty on one side counts there as a small share, not as infinite."""
    stand_in = np.minimum(EMPTY_SHARE, (shares + reference) / 2)
    new, old = (np.where(each > 0, each, np.where(stand_in > 0, stand_in, 1.0)) for each in (shares, reference))
    return (new - old) * np.log(new / old)


def _by_column(tree: Tree, new: Population, base: Population | None) -> Columns:
    tested = sorted(tree.used_features)
    features = [tree.schema.features[j] for j in tested]
    unknown = np.reshape([new.unknown_shares(j) for j in tested], (-1, 2))
    if base:
        before = np.reshape([base.unknown_shares(j) for j in tested], (-1, 2))
    else:
        gaps = [(math.nan if each.has_gaps else 0.0) if each.gap_share is None else each.gap_share for each in features]
        before = np.column_stack([gaps, 0 * unknown[:, 1]])
    columns = {
        "feature": [feature.name for feature in features],
        "gap_share": unknown[:, 0],
        "reference_gap_share": before[:, 0],
        "unseen_share": unknown[:, 1],
    }
    if not base:
        return columns
    indices = [psi_terms(*_binned(j, new, base)).sum() for j in tested]
    return columns | {"reference_unseen_share": before[:, 1], "psi": np.array(indices, float)}


def _binned(j: int, new: Population, base: Population) -> list[np.ndarray]:
    """Each population's shares in the same bins of a column. Gaps have a bin, and so have unseen categories."""
    tree, (values, weights) = new.routed.tree, base.known(j)
    is_category, found = j in tree.schema.categorical, []
    bins = (
        _category_bins(len(tree.schema.features[j].categories), values, weights)
        if is_category
        else _edges(values, weights)
    )
    for population in (new, base):
        (values, weights), (gaps, unseen) = population.known(j), population.unknown_shares(j)
        places = bins.take(values.astype(np.intp)) if is_category else np.searchsorted(bins, values)
        known = [1 - gaps] if j in tree.presence_features else np.bincount(places, weights, len(bins) + 1)
        found.append(np.append(known, [gaps, np.nan_to_num(unseen)]))
    return found


def _category_bins(n_categories: int, codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A bin for each category or, since many small bins differ by chance alone, for each run of them, in order."""
    if n_categories <= MOST_CATEGORIES or not len(codes):
        return np.arange(n_categories)
    starts = band_starts(np.bincount(codes.astype(np.intp), weights), MOST_CATEGORIES)
    return np.searchsorted(starts[1:], np.arange(n_categories), side="right")


def _edges(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The deciles, each closing a bin. A value that spans several has a bin to itself."""
    if not len(values):
        return values
    unequal = weights if weights.min() < weights.max() else None
    deciles, counts = np.unique(
        np.quantile(values, DECILES, method="inverted_cdf", weights=unequal), return_counts=True
    )
    return np.union1d(deciles, np.nextafter(deciles[counts > 1], -np.inf))
