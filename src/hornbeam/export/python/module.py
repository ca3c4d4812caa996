"""The exported module's text: the predictors, the tree as `if` statements, and the readers of its columns."""

from collections.abc import Iterator

from hornbeam.annotations import Model
from hornbeam.explain.notes import exposure_note
from hornbeam.export.branch_order import BranchOrder, dates_of
from hornbeam.export.matching import warn_of_pandas_gaps
from hornbeam.export.python import readers
from hornbeam.export.python.column_table import READERS, column_table, set_text
from hornbeam.export.python.embedding import embedded
from hornbeam.language import speaking
from hornbeam.tree.arrays import TIE
from hornbeam.tree.conditions import Comparison, Condition, Membership, Test, is_oblique
from hornbeam.tree.decision import Decision
from hornbeam.tree.tree import PROBABILITY_DECIMALS, Tree

HEAD = '''"""A decision tree exported by hornbeam.

A row is a dict with an entry for each of COLUMNS: a value, or its text as training wrote it. None and NaN are gaps.
"""
'''

MOST_PROBABLE = '''
def predict(row):
    """The most probable class; the first, if several tie."""
    probabilities = predict_proba(row)
    return max(probabilities, key=probabilities.get)
'''

LEAST_COSTLY = '''
def predict(row):
    """The class of least expected cost, which is the one that saves most; the first in SAVINGS, if several tie."""
    probabilities, scores = predict_proba(row), dict.fromkeys(SAVINGS, 0.0)
    for predicted, savings in SAVINGS.items():
        for actual, saving in savings.items():
            scores[predicted] += probabilities[actual] * saving
    return max(scores, key=scores.get)
'''

PROBABILITIES = f'''
def predict_proba(row):
    """A dict of each class's probability, in the order of CLASSES."""
    totals = dict.fromkeys(CLASSES, 0.0)
    for leaf, share in sorted(_leaves(_read(row, COLUMNS))):
        for label, probability in LEAVES[leaf].items():
            totals[label] += share * probability
    scale = 1e{PROBABILITY_DECIMALS}
    return {{label: round(total * scale) / scale for label, total in totals.items()}}
'''

REGRESSOR = '''
def predict(row):
    """The predicted {estimate}."""
    total = 0.0
    for leaf, share in sorted(_leaves(_read(row, COLUMNS))):
        total += share * LEAVES[leaf]
    return total
'''

APPLY = f'''
def apply(row):
    """The number of the row's leaf; of its heaviest leaf, if it is split among several."""
    heaviest, most = None, 0.0
    for leaf, share in sorted(_leaves(_read(row, COLUMNS))):
        if share > most * (1 + {TIE}):
            heaviest, most = leaf, share
    return heaviest
'''


def to_python(model: Model) -> str:
    """The source of a module with `predict(row)`, `apply(row)` and, for a classifier, `predict_proba(row)`."""
    order = BranchOrder(model)
    warn_of_pandas_gaps(order.features)
    body = _sharing(order, 0, 0) if order.is_fractional else _choosing(order, 0)
    start = ["share0 = 1.0"] * order.is_fractional
    leaves = ['"""Each leaf that the row reaches, with the share of the row that gets there."""', *start, *body]
    needed = ["_read", *(READERS[feature.kind] for feature in order.features)]
    imports, reading = embedded(readers.__name__, needed, [("math", name) for name in ("inf", "isnan", "nan")])
    parts = [
        HEAD,
        imports + "\n",
        "\n".join(_constants(order)) + "\n",
        *_predictors(order.tree),
        APPLY,
        "\n".join(["\ndef _leaves(x):", *_indented(leaves), ""]),
        f"\n{reading}\n\n",
        "\n".join(column_table(order.features)) + "\n",
    ]
    return "\n".join(parts)


def _predictors(tree: Tree) -> list[str]:
    if not tree.is_classifier:
        return [REGRESSOR.format(estimate=tree.objective.estimate_name)]
    return [MOST_PROBABLE if tree.decision == Decision() else LEAST_COSTLY, PROBABILITIES]


def _constants(order: BranchOrder) -> Iterator[str]:
    tree, classes = order.tree, order.tree.schema.classes
    yield f"TARGET = {tree.schema.target!r}"
    with speaking("en"):
        note = exposure_note(tree)
    if note:
        yield f"# {note}"
    if classes:
        yield f"CLASSES = {list(classes)!r}"
    if classes and tree.decision != Decision():
        terms = tree.decision.terms(len(classes))
        yield "SAVINGS = {  # by predicted class, then by actual class"
        for label in tree.decision.order(len(classes)):
            savings = {classes[k]: saving for k, saving in terms[label]}
            yield f"    {classes[label]!r}: {savings!r},"
        yield "}"
    yield "LEAVES = {"
    for leaf in tree.is_leaf.nonzero()[0].tolist():
        values = tree.values[leaf]
        value = {classes[k]: float(values[k]) for k in values.nonzero()[0]} if classes else float(values[0])
        yield f"    {leaf}: {value!r},"
    yield "}"


def _choosing(order: BranchOrder, node: int) -> Iterator[str]:
    """Statements that return a row's one leaf."""
    last = node
    for siblings, last in order.spine(node):  # noqa: B007
        for child in siblings:
            condition = order.conditions[child]
            yield f"if {_takes(condition)}:{_date_note(condition.test)}"
            yield from _indented(list(_choosing(order, child)))
    yield f"return [({last}, 1.0)]{_leaf_note(order, last)}"


def _sharing(order: BranchOrder, node: int, level: int) -> Iterator[str]:
    """Statements that yield every leaf with a share of the row. Each level of nesting has its own variable."""
    last = node
    for siblings, last in order.spine(node):
        for child in siblings:
            condition = order.conditions[child]
            yield f"if share{level + 1} := share{level} * ({_share(condition)}):{_date_note(condition.test)}"
            yield from _indented(list(_sharing(order, child, level + 1)))
        yield f"share{level} *= {_share(order.conditions[last])}"
    yield f"yield {last}, share{level}{_leaf_note(order, last)}"


def _takes(condition: Condition) -> str:
    *asked, last = condition.tests
    ways = [_holds(last)]
    if condition.missing_share and condition.unlisted_share:
        ways.append(_undecided(last))
    elif condition.missing_share:
        ways.append(_is_gap(last))
    elif condition.unlisted_share:
        ways.append(f"{_undecided(last)} and not {_is_gap(last)}")
    otherwise = " or ".join(way for way in ways if way != "False") or "False"
    return "".join(f"{_holds(test)} if not {_undecided(test)} else " for test in asked) + otherwise


def _share(condition: Condition) -> str:
    if not condition.fractional:
        return _takes(condition)
    asked = "".join(f"({_holds(test)}) if not {_undecided(test)} else " for test in condition.tests)
    return f"{asked}{condition.missing_share!r}"


def _holds(test: Test) -> str:
    match test:
        case Comparison(bounds=[(sign, threshold)]):
            return f"{_subject(test)} {sign} {threshold!r}"
        case Comparison():
            return f"{test.low!r} < {_subject(test)} <= {test.high!r}"
        case Membership(accepted=(only,)):
            return f"{_subject(test)} == {only!r}"
        case Membership():
            return f"{_subject(test)} in {set_text(test.accepted)}"
    return f"not {_undecided(test)}" if test.present else "False"


def _undecided(test: Test) -> str:
    if isinstance(test, Membership) and test.has_others:
        return f"({_subject(test)} not in {set_text(test.known)})"
    return f"({_subject(test)} in (nan, UNSEEN))" if test.feature.kind == "category" else _is_gap(test)


def _is_gap(test: Test) -> str:
    return f"({_subject(test)} is nan)" if test.feature.kind == "category" else f"isnan({_subject(test)})"


def _subject(test: Test) -> str:
    if not is_oblique(test):
        return f"x[{test.feature.name!r}]"
    return " + ".join(f"{coefficient!r} * x[{feature.name!r}]" for feature, coefficient in test.terms)


def _date_note(test: Test) -> str:
    return f"  # {dates}" if (dates := dates_of(test)) else ""


def _leaf_note(order: BranchOrder, leaf: int) -> str:
    return f"  # {order.tree.predictions.item(leaf)!r}"


def _indented(lines: list[str]) -> Iterator[str]:
    return ("    " + line for line in lines)
