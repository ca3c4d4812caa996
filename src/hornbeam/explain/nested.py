"""A tree as nested dictionaries and lists."""

from typing import Any

import numpy as np

from hornbeam.annotations import ModelOrPipeline
from hornbeam.data.wording import threshold_text
from hornbeam.explain.frames import with_nones
from hornbeam.explain.significance_words import node_tests
from hornbeam.language import Lang, speaking
from hornbeam.tree.condition_text import condition_text
from hornbeam.tree.conditions import Comparison, Condition, Membership, Presence, Test, conditions_in_order, is_oblique
from hornbeam.tree.significance import LARGEST_SCORE
from hornbeam.tree.tree import Tree, tree_of


def to_dict(model: ModelOrPipeline, *, lang: Lang | None = None) -> dict[str, Any]:
    """The root, as JSON-ready data. Each inner node has its `split`, with the score that chose it, and `children`.

    `lang` words each condition's `text`. The keys are the same in any language.
    """
    tree = tree_of(model, in_pipeline=True)
    nodes: list[dict[str, Any]] = [{"node": node} for node in range(tree.n_nodes)]
    for node in tree.steering.chosen:
        nodes[node]["chosen"] = True
    subjects, parents = {}, tree.nodes["parent"].tolist()
    with speaking(lang):
        for node, condition in conditions_in_order(tree):
            subjects[parents[node]] = subject = _subject(condition.test)
            nodes[node]["condition"] = _condition(condition, subject)
    for name, values in _figures(tree).items():
        for entry, value in zip(nodes, values, strict=True):
            entry[name] = value
    scores = _split_scores(tree)
    for node, subject in subjects.items():
        children = tree.children(node)
        nodes[node]["split"] = subject | {name: values[node] for name, values in scores.items()}
        nodes[node]["children"] = nodes[children.start : children.stop]
    return {"target": tree.schema.target, **_predicted(tree), "criterion": tree.settings.criterion, **nodes[0]}


def _predicted(tree: Tree) -> dict[str, Any]:
    """What the nodes' predictions are."""
    if tree.schema.classes:
        event = {} if tree.event is None else {"event": tree.schema.classes[tree.event]}
        return {"classes": [tree.schema.classes[k] for k in tree.class_order], **event}
    exposure = {} if tree.schema.exposure is None else {"exposure": tree.schema.exposure}
    return {"estimate": tree.objective.estimate_name, **exposure}


def _figures(tree: Tree) -> dict[str, list[Any]]:
    """Each key that every node has, with its values."""
    figures = {name: with_nones(values) for name, values in tree.event_figures.items()}
    if tree.event is not None:
        figures["share"] = (tree.weight / tree.weight[0]).tolist()
    figures |= {"rows": tree.rows.tolist(), "impurity": tree.impurity.tolist()}
    if tree.has_sampling_weights:
        figures["weight"] = tree.weight.tolist()
    if tree.schema.classes is None:
        return figures | {"prediction": tree.predictions.tolist(), "details": _details(tree)}
    return figures | {
        "prediction": [tree.schema.classes[label] for label in tree.labels.tolist()],
        "counts": tree.stats[:, tree.class_order].tolist(),
        "probabilities": tree.shown_values[:, tree.class_order].tolist(),
    }


def _details(tree: Tree) -> list[dict[str, Any]]:
    """A smoothed tree's lead with the rows' own figure."""
    objective = tree.objective
    found = [objective.details(tree.figures(node)) if rows else {} for node, rows in enumerate(tree.weight.tolist())]
    if not tree.is_smoothed:
        return found
    own = with_nones(objective.best_values(tree.weight, tree.stats)[:, 0])
    return [details and {objective.estimate_name: value} | details for value, details in zip(own, found, strict=True)]


def _split_scores(tree: Tree) -> dict[str, list[float | None]]:
    tests = {name: np.minimum(values, LARGEST_SCORE) for name, values in node_tests(tree).items()}  # JSON has no ∞
    return {name: with_nones(values) for name, values in ({"score": tree.routes.splits["score"]} | tests).items()}


def _condition(condition: Condition, subject: dict[str, Any]) -> dict[str, Any]:
    return {
        "text": condition_text(condition),
        **subject,
        **_predicate(condition.test),
        "surrogates": [_subject(test) | _predicate(test) for test in condition.tests[1:]],
        "missing_share": condition.missing_share,
        "unlisted_share": condition.unlisted_share,
    }


def _subject(test: Test) -> dict[str, Any]:
    if is_oblique(test):
        return {"coefficients": {feature.name: coefficient for feature, coefficient in test.terms}}
    return {"feature": test.feature.name}


def _predicate(test: Test) -> dict[str, Any]:
    if isinstance(test, Membership):
        return {"operator": "in", "categories": list(test.accepted)}
    if isinstance(test, Presence):
        return {"operator": "is present" if test.present else "is missing"}
    if test.low is None:
        return {"operator": "<=", "threshold": _end(test, test.high)}
    if test.high is None:
        return {"operator": ">", "threshold": _end(test, test.low)}
    return {"operator": "in interval", "low": _end(test, test.low), "high": _end(test, test.high)}


def _end(test: Comparison, end: Any) -> float | str:
    return threshold_text(test.feature, end) if test.feature.kind == "date" else end
