"""Matplotlib plots of pruning, importances and the impurity measures."""

from typing import Any

import numpy as np

from hornbeam.checks import whole_number
from hornbeam.data.wording import count_text, share_text
from hornbeam.drawing.axes import name_ticks, open_axes, wrapped
from hornbeam.drawing.colours import BLUE, OKABE_ITO, ORANGE
from hornbeam.objectives.classes import ENTROPY, GINI, NATS_A_MISTAKE, impurities
from hornbeam.prune.functions import stored_or_own_path
from hornbeam.tree.importance import feature_importances
from hornbeam.tree.settings import PruningPath
from hornbeam.tree.tree import Tree, tree_of

MAX_ERROR_BARS = 40  # more would hide each other, so they become a band
MAX_LINEAR_LEAVES = 30


def plot_pruning(model: Any, ax: Any = None) -> Any:
    """Risk against leaves for each subtree of `pruning_path`, with standard errors and the chosen tree.

    Returns the Matplotlib axes. A tree that was not pruned on held-out rows has only its training cost.
    """
    tree = tree_of(model)
    path, ax = stored_or_own_path(tree), open_axes(ax)
    leaves, few = np.array(path.n_leaves), len(path.n_leaves) <= MAX_ERROR_BARS
    ax.plot(leaves, path.cost, "s--" if few else "--", color="#717581", markersize=3, label="training cost")
    if path.cv_error and path.cv_se:
        errors, bars, label = np.array(path.cv_error), np.array(path.cv_se), "held-out loss ± 1 standard error"
        if few:
            ax.errorbar(leaves, errors, bars, fmt="o-", color=BLUE, markersize=4, capsize=2.5, label=label)
        else:
            ax.plot(leaves, errors, color=BLUE, label=label)
            ax.fill_between(leaves, errors - bars, errors + bars, color=BLUE, alpha=0.2, linewidth=0)
        ax.axhline((errors + bars)[errors.argmin()], color=BLUE, linestyle=":", label="least loss + 1 standard error")
    if path.chosen is not None:
        size, alpha = count_text(leaves[path.chosen], "leaf", "leaves"), path.alpha[path.chosen]
        size += f", cut to {tree.n_leaves:,} by max_leaf_nodes" * bool(tree.n_leaves < leaves[path.chosen])
        point = leaves[path.chosen], (path.cv_error or path.cost)[path.chosen]
        ax.plot(*point, "D", color=ORANGE, markeredgecolor="black", zorder=3, label=f"chosen: {size}, α = {alpha:.3g}")
    _count_axis(ax, int(leaves.max()))
    is_log_loss = tree.is_classifier and path.risk == "combined"  # which moves little beside its distance from 0
    ax.set(xlabel="leaves", ylabel=_risk_name(tree, path), ylim=(None if is_log_loss else 0, None))
    ax.legend(frameon=False)
    return ax


def _risk_name(tree: Tree, path: PruningPath) -> str:
    if not tree.is_classifier:
        return tree.objective.loss_name
    errors = "cost of errors" if tree.decision.has_costs else "errors"
    if path.risk == "impurity":
        return "impurity per row" + ", and held-out loss" * bool(path.cv_error)
    return f"{errors} per row" if path.risk == "error" else f"log loss + {NATS_A_MISTAKE:g} × {errors}, per row"


def _count_axis(ax: Any, most: int) -> None:
    if most <= MAX_LINEAR_LEAVES:
        ax.set_xticks(range(1, most + 1, 1 + most // 16))
    else:
        ax.set_xscale("log")
        counts = [n for power in range(10) for factor in (1, 2, 5) if (n := factor * 10**power) <= most]
        ax.set_xticks(counts, [f"{count:,}" for count in counts])
        ax.minorticks_off()


def plot_importances(model: Any, ax: Any = None, *, max_features: int = 20) -> Any:
    """Each feature's share of the fall in impurity, largest first. Returns the Matplotlib axes.

    The features after the first `max_features` share one bar.
    """
    tree = tree_of(model)
    importances = feature_importances(tree)
    ranked, rest = np.split(np.argsort(-importances, kind="stable"), [whole_number("max_features", max_features, 1)])
    names, shares = [tree.schema.names[j] for j in ranked], importances[ranked].tolist()
    if len(rest):
        names.append(f"({count_text(len(rest), 'other', 'others')})")
        shares.append(importances[rest].sum())
    n_lines = 1 + max(wrapped(name).count("\n") for name in names)
    ax = open_axes(ax, height=1 + len(names) * (0.12 + 0.17 * n_lines))
    bars = ax.barh(range(len(names)), shares, color=[BLUE] * len(ranked) + ["#aab2bd"] * bool(len(rest)))
    ax.bar_label(bars, map(share_text, shares), padding=3)
    name_ticks(ax.yaxis, names)
    ax.xaxis.set_major_formatter("{x:.0%}")
    ax.set(xlabel="share of the fall in impurity", xlim=(0, 1.12 * max(shares) or 1), ylim=(len(names) - 0.4, -0.6))
    return ax


def plot_impurity(ax: Any = None) -> Any:
    """The Gini index, half the entropy and the error rate of two classes, against p. Returns the Matplotlib axes."""
    ax, p = open_axes(ax), np.linspace(0, 1, 201)
    shares = np.column_stack([p, 1 - p])
    curves = {
        "Gini index": impurities(GINI, shares),
        "half the entropy": impurities(ENTROPY, shares) / 2,
        "error rate": shares.min(axis=1),
    }
    for (name, curve), colour, style in zip(curves.items(), OKABE_ITO, ("-", "--", "-."), strict=False):
        ax.plot(p, curve, style, color=colour, linewidth=2, label=name)
    ax.set(xlabel="p, the share of one class", ylabel="impurity", xlim=(0, 1), ylim=(0, 0.52))
    ax.legend(frameon=False, loc="lower center")
    return ax
