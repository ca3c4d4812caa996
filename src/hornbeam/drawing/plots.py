"""Matplotlib plots of pruning, importances and the impurity measures."""

from typing import Any

import numpy as np

from hornbeam.annotations import ModelOrPipeline
from hornbeam.checks import whole_number
from hornbeam.data.wording import count_text, share_text
from hornbeam.drawing.axes import lettered, name_ticks, open_axes, wrapped
from hornbeam.drawing.colours import BLUE, GREY, OKABE_ITO, ORANGE
from hornbeam.language import Lang, marked, speaking, tr, tr_in
from hornbeam.objectives.base.class_criterion import ENTROPY, GINI, impurities
from hornbeam.objectives.base.class_losses import NATS_A_MISTAKE
from hornbeam.prune.functions import stored_or_own_path
from hornbeam.tree.importance import feature_importances
from hornbeam.tree.settings import PruningPath
from hornbeam.tree.tree import Tree, tree_of

MAX_ERROR_BARS = 40  # more would hide each other, so they become a band
MAX_LINEAR_LEAVES = 30
MAX_ALPHAS = 7  # along the top


def plot_pruning(model: ModelOrPipeline, ax: Any = None, *, lang: Lang | None = None) -> Any:
    """Risk against leaves and α for each subtree of `pruning_path`, with standard errors and the chosen tree.

    Returns the Matplotlib axes. A tree that was not pruned on held-out rows has only its training cost.
    """
    tree = tree_of(model, in_pipeline=True)
    with speaking(lang):
        path, ax = stored_or_own_path(tree), open_axes(ax)
        style = "s--" if len(path.n_leaves) <= MAX_ERROR_BARS else "--"
        ax.plot(path.n_leaves, path.cost, style, color="#717581", markersize=3, label=tr("training cost"))
        if path.cv_error and path.cv_se:
            _held_out_curve(ax, path)
        if path.chosen is not None:
            _chosen_point(ax, tree, path, path.chosen)
        _count_axis(ax, max(path.n_leaves))
        is_log_loss = tree.is_classifier and path.risk == "combined"  # which moves little beside its distance from 0
        ax.set(xlabel=tr_in("axis", "leaves"), ylabel=_risk_name(tree, path), ylim=(None if is_log_loss else 0, None))
        _alpha_axis(ax, path)
        ax.legend(frameon=False)
        return lettered(ax)


def _held_out_curve(ax: Any, path: PruningPath) -> None:
    leaves, errors, bars = path.n_leaves, np.array(path.cv_error), np.array(path.cv_se)
    label = tr("held-out loss ± 1 standard error")
    if len(leaves) <= MAX_ERROR_BARS:
        ax.errorbar(leaves, errors, bars, fmt="o-", color=BLUE, markersize=4, capsize=2.5, label=label)
    else:
        ax.plot(leaves, errors, color=BLUE, label=label)
        ax.fill_between(leaves, errors - bars, errors + bars, color=BLUE, alpha=0.2, linewidth=0)
    ax.axhline((errors + bars)[errors.argmin()], color=BLUE, linestyle=":", label=tr("least loss + 1 standard error"))


def _chosen_point(ax: Any, tree: Tree, path: PruningPath, chosen: int) -> None:
    leaves = path.n_leaves[chosen]
    size = count_text(leaves, "leaf", "leaves")
    if tree.n_leaves < leaves and tree.settings.max_pruned_leaves:
        size = tr("{leaves}, cut to {count:,} by max_leaf_nodes", leaves=size, count=tree.n_leaves)
    label = tr("chosen: {leaves}, α = {alpha:.3g}", leaves=size, alpha=path.alpha[chosen])
    risk = (path.cv_error or path.cost)[chosen]
    ax.plot(leaves, risk, "D", color=ORANGE, markeredgecolor="black", zorder=3, label=label)


def _risk_name(tree: Tree, path: PruningPath) -> str:
    if not tree.is_classifier:
        return tr(tree.objective.loss_name)
    if path.risk == "impurity":
        name = tr("Gini impurity per row" if tree.settings.criterion == "gini" else "entropy per row, in bits")
        return tr("{risk}, and held-out loss", risk=name) if path.cv_error else name
    if path.risk == "error":
        return tr("cost of errors per row" if tree.decision.has_costs else "errors per row")
    if tree.decision.has_costs:
        return tr("log loss + {times:g} × cost of errors, per row", times=NATS_A_MISTAKE)
    return tr("log loss + {times:g} × errors, per row", times=NATS_A_MISTAKE)


def _alpha_axis(ax: Any, path: PruningPath) -> None:
    """Over each subtree that has room, starting with the chosen one: the least α at which it is the best."""
    scale = ax.xaxis.get_transform().transform
    places = scale(np.array(path.n_leaves, float)) / np.ptp(scale(np.array(ax.get_xlim())))
    shown: list[int] = []
    for row in [path.chosen or 0, *reversed(range(len(places)))]:
        if all(abs(places[row] - places[other]) >= 1 / MAX_ALPHAS for other in shown):
            shown.append(row)
    top = ax.secondary_xaxis("top")
    top.set_xticks([path.n_leaves[row] for row in shown], [f"{path.alpha[row]:.3g}" for row in shown], fontsize="small")
    top.minorticks_off()
    top.set_xlabel(tr("α, from which the subtree is the best"))


def _count_axis(ax: Any, most: int) -> None:
    if most <= MAX_LINEAR_LEAVES:
        ax.set_xticks(range(1, most + 1, 1 + most // 16))
    else:
        ax.set_xscale("log")
        counts = [n for power in range(10) for factor in (1, 2, 5) if (n := factor * 10**power) <= most]
        ax.set_xticks(counts, [f"{count:,}" for count in counts])
        ax.minorticks_off()


def plot_importances(
    model: ModelOrPipeline, ax: Any = None, *, max_features: int = 20, lang: Lang | None = None
) -> Any:
    """Each feature's share of the fall in impurity, largest first. Returns the Matplotlib axes.

    The features after the first `max_features` share one bar.
    """
    tree = tree_of(model, in_pipeline=True)
    importances = feature_importances(tree)
    ranked, rest = np.split(np.argsort(-importances, kind="stable"), [whole_number("max_features", max_features, 1)])
    names, shares = [tree.schema.names[j] for j in ranked], importances[ranked].tolist()
    with speaking(lang):
        label = tr("share of the fall in impurity")
        if len(rest):
            names.append(tr("({count:,} others)", count=len(rest)) if len(rest) > 1 else tr("(1 other)"))
            shares.append(importances[rest].sum())
    n_lines = 1 + max(wrapped(name).count("\n") for name in names)
    ax = open_axes(ax, height=1 + len(names) * (0.12 + 0.17 * n_lines))
    bars = ax.barh(range(len(names)), shares, color=[BLUE] * len(ranked) + [GREY] * bool(len(rest)))
    ax.bar_label(bars, map(share_text, shares), padding=3)
    name_ticks(ax.yaxis, names)
    ax.xaxis.set_major_formatter("{x:.0%}")
    ax.set(xlabel=label, xlim=(0, 1.12 * max(shares) or 1), ylim=(len(names) - 0.4, -0.6))
    return lettered(ax)


def plot_impurity(ax: Any = None, *, lang: Lang | None = None) -> Any:
    """The Gini index, half the entropy and the error rate of two classes, against p. Returns the Matplotlib axes."""
    p = np.linspace(0, 1, 201)
    shares = np.column_stack([p, 1 - p])
    curves = {
        marked("Gini index"): impurities(GINI, shares),
        marked("half the entropy"): impurities(ENTROPY, shares) / 2,
        marked("error rate"): shares.min(axis=1),
    }
    with speaking(lang):
        ax = open_axes(ax)
        for (name, curve), colour, style in zip(curves.items(), OKABE_ITO, ("-", "--", "-."), strict=False):
            ax.plot(p, curve, style, color=colour, linewidth=2, label=tr(name))
        ax.set(xlabel=tr("p, the share of one class"), ylabel=tr_in("axis", "impurity"), xlim=(0, 1), ylim=(0, 0.52))
    ax.legend(frameon=False, loc="lower center")
    return lettered(ax)
