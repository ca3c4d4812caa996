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
COLUMN_FIGURES = ("gap_share", "reference_gap_share", "unseen_share", "reference_unseen_share", "psi")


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


class ColumnShares(NamedTuple):
    """One tested column of a population."""

    values: np.ndarray  # those that are known
    shares: np.ndarray  # of the population, for each of them
    gaps: float
    unseen: float  # the share of categories that training never saw; NaN if none can be unseen


@dataclass(frozen=True)
class Population:
    """Rows that have some weight."""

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

    @cached_property
    def by_leaf(self) -> tuple[np.ndarray, np.ndarray, float]:
        """Each leaf's rows and share, and the effective size of the whole. Only a tree of counts takes counts."""
        tree, pools = self.routed.tree, self.routed.pooled(self.weights)
        sums = pools.routed.leaf_totals(lambda own, _: {"rows": pools.rows[own], "weight": pools.weights[own]})
        weight, whole = sums["weight"][tree.is_leaf], float(pools.weights.sum())
        if tree.settings.weight_kind == "counts":
            return weight, weight / whole, whole
        return sums["rows"][tree.is_leaf], weight / whole, whole**2 / float(pools.squares.sum())

    def column(self, j: int) -> ColumnShares:
        tree, column, weights = self.routed.tree, np.ascontiguousarray(self.routed.matrix[:, j]), self.weights
        gaps = unseen = 0.0
        if (is_unknown := np.isnan(column)).any():
            is_gap = gaps_in(tree.schema, j, column)
            gaps, unseen = (weights[mask].sum() / weights.sum() for mask in (is_gap, is_unknown & ~is_gap))
            column, weights = column[~is_unknown], weights[~is_unknown]
        can_be_unseen = j in tree.schema.categorical - tree.presence_features
        return ColumnShares(column, weights / self.weights.sum(), gaps, unseen if can_be_unseen else math.nan)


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
        rows, share, size = new.by_leaf
        base_rows, base_share, base_size = base.by_leaf if base else trained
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
    lines = [_column_line(tree, j, new.column(j), base.column(j) if base else None) for j in tested]
    names = COLUMN_FIGURES if base else COLUMN_FIGURES[:3]
    figures = np.reshape(lines, (len(tested), len(names))).T
    return {"feature": [tree.schema.names[j] for j in tested], **dict(zip(names, figures, strict=True))}


def _column_line(tree: Tree, j: int, new: ColumnShares, base: ColumnShares | None) -> tuple[float, ...]:
    """The `COLUMN_FIGURES`, of which the last two need reference rows."""
    if base:
        return new.gaps, base.gaps, new.unseen, base.unseen, psi_terms(*_binned(tree, j, new, base)).sum()
    feature = tree.schema.features[j]
    unrecorded = math.nan if feature.has_gaps else 0.0
    return new.gaps, unrecorded if feature.gap_share is None else feature.gap_share, new.unseen


def _binned(tree: Tree, j: int, new: ColumnShares, base: ColumnShares) -> list[np.ndarray]:
    """Each population's shares in the same bins of a column. Gaps have a bin, and so have unseen categories."""
    if j in tree.presence_features:
        return [np.array([1 - each.gaps, each.gaps]) for each in (new, base)]
    if j in tree.schema.categorical:
        bins = _category_bins(len(tree.schema.features[j].categories), base.values, base.shares)
        known = (np.bincount(bins.take(each.values.astype(np.intp)), each.shares, len(bins)) for each in (new, base))
    else:
        edges = _edges(base.values, base.shares)
        known = (np.bincount(_places(edges, each.values), each.shares, len(edges) + 1) for each in (new, base))
    return [
        np.append(own, [each.gaps, np.nan_to_num(each.unseen)]) for own, each in zip(known, (new, base), strict=True)
    ]


def _places(edges: np.ndarray, values: np.ndarray) -> np.ndarray:
    """As `searchsorted`, which is several times as slow among so few edges."""
    places = np.zeros(len(values), np.uint8)
    for edge in edges:
        places += values > edge
    return places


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
    if weights.min() < weights.max():
        found = np.quantile(values, DECILES, method="inverted_cdf", weights=weights)
    else:  # one sort is quicker than nine selections
        found = np.quantile(np.sort(values), DECILES, method="inverted_cdf", overwrite_input=True)
    deciles, counts = np.unique(found, return_counts=True)
    return np.union1d(deciles, np.nextafter(deciles[counts > 1], -np.inf))
