"""For a tree that shares a row among branches, or is very large: a recursive query, which names each node once.

    branches, leaves   the tree's numbers, as tables
    kinds              each distinct row of the inputs
    paths              the nodes that an input reaches, and its share at each
    reached, scores    its leaves, and their mix

Each row of the table is then joined to its score. The join is by value,
because a table need not have a key, and few databases can recurse inside a row's subquery.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from hornbeam.data.schema import Feature
from hornbeam.data.spelling.labels import LabelTable
from hornbeam.errors import HornbeamError
from hornbeam.export.branch_order import BranchOrder
from hornbeam.export.sql.category_input import tokens_of
from hornbeam.export.sql.predicates import NEVER, Predicates
from hornbeam.export.sql.preparation import Preparation, selected
from hornbeam.export.sql.wrapping import indented
from hornbeam.tree.arrays import TIE
from hornbeam.tree.tree import PROBABILITY_DECIMALS

T = TypeVar("T")

# Operands in one chain, call or CASE. SQLite stops at 127 arguments, and a CASE tries its arms one by one.
MAX_OPERANDS = 32
STEPS = ("branches", "leaves", "kinds", "paths", "reached", "scores")

QUERY = """\
{recursive}
{entries}{kinds}{kind_columns} AS (SELECT DISTINCT{read_inputs}
FROM {rows}
),
-- A row that lacks the value tested at a node takes its branches in these fractions.
{branches_table},
{paths}{path_columns} AS (
  SELECT {columns}, -1 AS node, {whole} AS fraction, 0 AS taken FROM {kinds}
  UNION ALL
  SELECT
    {carried},
    b.node,
    CASE WHEN p.taken IS NULL THEN p.fraction * b.fraction ELSE p.fraction END,
    -- The tree: the branch taken at each node, or NULL if the value is missing or unknown.
    {taken}
  FROM {paths} p
  JOIN {branches} b ON b.parent = p.node AND (b.node = p.taken OR (p.taken IS NULL AND b.fraction > 0))
),
-- The leaves.
{leaves_table},
{reached}{reached_columns} AS (
  SELECT {carried}, p.fraction, l.*,
    MAX(p.fraction) OVER (PARTITION BY {partition}) AS heaviest
  FROM {paths} p
  JOIN {leaves} l ON l.leaf = p.node
),
{scores}{score_columns} AS (
  SELECT
    {columns},
    {mixes},
    MIN(CASE WHEN fraction * {margin} >= heaviest THEN leaf END) AS leaf
  FROM {reached}
  GROUP BY {columns}
)
SELECT {own}.*,{outputs}
FROM {rows}
{join}{order}
"""


class Walk:
    def __init__(self, order: BranchOrder, inputs: Preparation, new_names: list[str]) -> None:
        self.order, self.tree, self.dialect = order, order.tree, inputs.dialect
        self.inputs, self.new_names = inputs, new_names
        self.steps = {step: inputs.table_name(step) for step in STEPS}
        self.values = new_names[1:-1] or new_names[:1]  # the probabilities, or the predicted number

    def query(self, labels: list[str]) -> str:
        dialect, inputs, scores = self.dialect, self.inputs, self.steps["scores"]
        self._check_size()
        read = {inputs.columns[feature.name]: self._key(feature) for feature in self.order.features}
        carried = {name: f"p.{column}" for name, column in inputs.columns.items()}
        same = [dialect.same.format(indented(value), f"{scores}.{column}") for column, value in read.items()]
        return QUERY.format(
            **self.steps,
            recursive=dialect.recursive,
            entries="".join(f"{entry},\n" for entry in inputs.entries),
            read_inputs=selected(read),
            rows=inputs.rows,
            branches_table=self._branches(),
            kind_columns=self._listed(*read),
            path_columns=self._listed(*read, "node", "fraction", "taken"),
            reached_columns=self._listed(*read, "fraction", "leaf", *self.values, "heaviest"),
            score_columns=self._listed(*read, *self.values, "leaf"),
            columns=", ".join(read),
            carried=", ".join(carried.values()),
            whole=dialect.literal(1.0),
            taken=self._taken(Predicates(dialect, carried, self.order.features)),
            leaves_table=self._leaves(),
            partition=", ".join(map(dialect.partition_key.format, carried.values())),
            mixes=",\n    ".join(f"{self._mix(value)} AS {value}" for value in self.values),
            margin=dialect.literal(1 + TIE),
            own=inputs.own,
            outputs=selected(dict(self.order.listed([*zip(self.new_names, self._outputs(labels), strict=True)]))),
            join=dialect.join.format(scores, _grouped(same, lambda group: "(" + "\n  AND ".join(group) + ")")),
            order=inputs.order,
        )

    def _listed(self, *columns: str) -> str:
        return self.dialect.column_list.format(", ".join(columns))

    def _key(self, feature: Feature) -> str:
        value = self.inputs.values[feature.name]
        if feature.kind != "category":
            return value
        # Two more than any token, of which one may be a space that comparisons ignore.
        longest = max(map(len, tokens_of(LabelTable(feature)).values()), default=0)
        return self.dialect.text_key.format(value, longest + 2)

    def _branches(self) -> str:
        parents, literal = self.tree.nodes["parent"].tolist(), self.dialect.literal
        rows = [(parents[node], node, condition.missing_share) for node, condition in self.order.conditions.items()]
        cells = [list(map(literal, row)) for row in [(-1, 0, 1.0), *rows]]
        return self.dialect.constant_table(self.steps["branches"], ["parent", "node", "fraction"], cells)

    def _leaves(self) -> str:
        leaves, literal = np.flatnonzero(self.tree.is_leaf).tolist(), self.dialect.literal
        cells = [[str(leaf), *map(literal, self.tree.values[leaf].tolist())] for leaf in leaves]
        return self.dialect.constant_table(self.steps["leaves"], ["leaf", *self.values], cells)

    def _taken(self, predicates: Predicates) -> str:
        """A CASE on the node. In a large tree, outer ones narrow the range of nodes first."""
        arms = []
        for node, children in enumerate(self.order.children):
            conditions = {child: self.order.conditions[child] for child in children}
            by_rank = zip(*(condition.tests for condition in conditions.values()), strict=True)
            tests = [pair for rank in by_rank for pair in zip(map(predicates.holds, rank), children, strict=True)]
            # What no arm takes goes as gaps do, so unlisted categories need one if they go another way.
            for child, condition in conditions.items():
                if condition.unlisted_share > condition.missing_share:
                    tests.append((f"{predicates.value(condition.test)} IS NOT NULL", child))
            if whens := [f"\n        WHEN {test} THEN {child}" for test, child in tests if test != NEVER]:
                arms.append((node, f"CASE{''.join(whens)} END"))
        opening, asks = "CASE b.node", ""
        while True:
            arms = [(group[-1][0], _node_case(opening, asks, group)) for group in _groups(arms)]
            if len(arms) <= 1:
                return arms[0][1] if arms else "NULLIF(0, 0)"
            opening, asks = "CASE", "b.node <= "

    def _mix(self, value: str) -> str:
        total = f"SUM(fraction * {value})"
        if not self.tree.is_classifier:
            return total
        scale = self.dialect.literal(10.0**PROBABILITY_DECIMALS)
        return f"{self.dialect.rounded.format(f'{total} * {scale}')} / {scale}"

    def _outputs(self, labels: list[str]) -> list[str]:
        *values, leaf = (f"{self.steps['scores']}.{column}" for column in (*self.values, "leaf"))
        if not labels:
            return [*values, leaf]
        return [self._decision(values, labels), *values, leaf]

    def _decision(self, probabilities: list[str], labels: list[str]) -> str:
        """The first class, in the order in which they win ties, that has the highest score."""
        decision, scores = self.tree.decision, probabilities
        if decision.has_costs:
            scores = [
                "(" + " + ".join(f"{probabilities[k]} * {self.dialect.exact(factor)}" for k, factor in terms) + ")"
                for terms in decision.terms(len(labels))
            ]
        order = decision.order(len(labels))
        scores, labels = [scores[k] for k in order], [labels[k] for k in order]
        return self.dialect.choice.format(
            highest=_grouped(scores, lambda group: self.dialect.greatest.format(", ".join(group))),
            whens=" ".join(f"WHEN {score} THEN {label}" for score, label in zip(scores, labels, strict=True)),
            scores=", ".join(scores),
            labels=", ".join(labels),
        )

    def _check_size(self) -> None:
        dialect, deepest = self.dialect, self.dialect.max_recursion - 3  # the start, the root and the empty last step
        dialect.check_length(3 * self.tree.n_leaves * len(self.values))
        if deepest < 0:
            raise HornbeamError(
                f"{dialect.title} has no recursive queries, which fractional rows need. Fit with missing='learned'."
            )
        if self.tree.depth > deepest:
            raise HornbeamError(
                f"{dialect.title} can follow fractional rows {deepest} levels down, and this tree has "
                f"{self.tree.depth:,}. Set max_depth, or fit it with missing='learned'."
            )


def _node_case(opening: str, asks: str, arms: Sequence[tuple[int, str]]) -> str:
    return opening + "".join(f"\n      WHEN {asks}{node} THEN {arm}" for node, arm in arms) + "\n    END"


def _groups(items: Sequence[T]) -> list[Sequence[T]]:
    return [items[start : start + MAX_OPERANDS] for start in range(0, len(items), MAX_OPERANDS)]


def _grouped(operands: Sequence[str], combine: Callable[[Sequence[str]], str]) -> str:
    """The operands combined, at most MAX_OPERANDS at a time."""
    while len(operands) > 1:
        operands = [combine(group) if len(group) > 1 else group[0] for group in _groups(operands)]
    return operands[0]
