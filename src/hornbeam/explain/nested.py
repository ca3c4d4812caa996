"""A tree as nested dictionaries and lists."""

from typing import Any

from hornbeam.data.wording import threshold_text
from hornbeam.tree.condition_text import condition_text
from hornbeam.tree.conditions import Comparison, Condition, Membership, Test, branch_conditions
from hornbeam.tree.tree import Tree, tree_of


def to_dict(model: Any) -> dict[str, Any]:
    """The root, as JSON-ready data. Each inner node has its `split`, with the score that chose it, and `children`."""
    tree = tree_of(model)
    conditions = branch_conditions(tree)
    nodes = [_node(tree, node, conditions.get(node)) for node in range(tree.n_nodes)]
    for node, entry in enumerate(nodes):
        if children := tree.children(node):
            score = float(tree.routes.splits["score"][node])
            entry["split"] = _subject(conditions[children[0]].test) | {"score": score}
            entry["children"] = nodes[children.start : children.stop]
    classes = {"classes": list(tree.schema.classes)} if tree.schema.classes else {}
    return {"target": tree.schema.target, **classes, "criterion": tree.settings.criterion, **nodes[0]}


def _node(tree: Tree, node: int, condition: Condition | None) -> dict[str, Any]:
    entry: dict[str, Any] = {"node": node}
    if condition:
        entry["condition"] = {
            "text": condition_text(condition),
            **_test(condition.test),
            "surrogates": [_test(test) for test in condition.tests[1:]],
            "missing_share": condition.missing_share,
        }
    entry |= {"rows": float(tree.weight[node]), "impurity": float(tree.impurity[node])}
    if tree.schema.classes is None:
        return entry | {"prediction": float(tree.values[node, 0])}
    return entry | {
        "prediction": tree.schema.classes[tree.labels[node]],
        "counts": tree.stats[node].tolist(),
        "probabilities": tree.probabilities[node].tolist(),
    }


def _subject(test: Test) -> dict[str, Any]:
    if isinstance(test, Comparison) and test.is_oblique:
        return {"coefficients": {feature.name: coefficient for feature, coefficient in test.terms}}
    return {"feature": test.feature.name}


def _test(test: Test) -> dict[str, Any]:
    if isinstance(test, Comparison):
        threshold = threshold_text(test.feature, test.threshold) if test.feature.kind == "date" else test.threshold
        return _subject(test) | {"operator": ">" if test.above else "<=", "threshold": threshold}
    if isinstance(test, Membership):
        return _subject(test) | {"operator": "in", "categories": list(test.accepted)}
    return _subject(test) | {"operator": "is present" if test.present else "is missing"}
