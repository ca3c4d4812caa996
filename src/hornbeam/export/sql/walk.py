"""For a tree that shares a row among branches, or is very large: a recursive query, which names each node once.

    branches, leaves   the tree's numbers, as tables
    inputs             each distinct row of the columns that the tree tests
    paths              the nodes that an input reaches, and its share at each
    reached, scores    its leaves, and their mix
    scored             the table's rows, each joined to the score of its input

The join is by value, because a table need not have a key, and few databases can recurse inside a row's subquery.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from hornbeam.data.schema import Feature
from hornbeam.errors import HornbeamError
from hornbeam.export.branch_order import BranchOrder
from hornbeam.export.new_names import Names
from hornbeam.export.sql.dialects import Dialect
from hornbeam.export.sql.predicates import NEVER, Predicates, as_model_sees
from hornbeam.tree.arrays import TIE
from hornbeam.tree.tree import PROBABILITY_DECIMALS

T = TypeVar("T")

# Operands in one chain, call or CASE. SQLite stops at 127 arguments, and a CASE tries its arms one by one.
MAX_OPERANDS = 32
STEPS = ("branches", "leaves", "inputs", "paths", "reached", "scores", "numbered", "scored")
OWN_NAMES = ("node", "share", "taken", "heaviest", "leaf", "b", "l", "p")

QUERY = """\
WITH{recursive}
/* A row that lacks the value tested at a node takes its branches in these shares. */
{branches_table},
{leaves_table},
{inputs} AS (
  SELECT DISTINCT
    {read_inputs}
  FROM {source}
),
{paths}{path_columns} AS (
  SELECT {columns}, -1 AS node, {whole} AS share, 0 AS taken FROM {inputs}
  UNION ALL
  SELECT
    {carried},
    b.node,
    CASE WHEN p.taken IS NULL THEN p.share * b.share ELSE p.share END,
    /* The tree: the branch taken at each node, or NULL if the value is missing or unknown. */
    {taken}
  FROM {paths} AS p
  JOIN {branches} AS b ON b.parent = p.node AND (b.node = p.taken OR (p.taken IS NULL AND b.share > 0))
),
{reached} AS (
  SELECT {carried}, p.share, l.*,
    MAX(p.share) OVER (PARTITION BY {partition}) AS heaviest
  FROM {paths} AS p
  JOIN {leaves} AS l ON l.leaf = p.node
),
{scores} AS (
  SELECT
    {columns},
    {mixes},
    MIN(CASE WHEN share * {margin} >= heaviest THEN leaf END) AS leaf
  FROM {reached}
  GROUP BY {columns}
),
{scored} AS (
  SELECT
    {table}.*{hidden},
    {outputs}
  FROM {rows}
  {join} {scores}
    ON {same_inputs}{order}
)
SELECT * FROM {scored}
"""


class Walk:
    def __init__(self, order: BranchOrder, dialect: Dialect, table: str, source: str, new_names: list[str]) -> None:
        """`source` is what follows FROM, and `table` is the name by which it is then known."""
        self.order, self.tree, self.dialect = order, order.tree, dialect
        self.table, self.source, self.new_names = table, source, new_names
        prefix = "tree_" if table[1:-1].lower() in STEPS else ""
        self.steps = {step: prefix + step for step in STEPS}
        self.values = new_names[1:-1] or new_names[:1]  # the probabilities, or the predicted number
        names = Names([*OWN_NAMES, *self.steps.values(), *(name[1:-1] for name in self.values)], dialect.max_name_bytes)
        self.columns = {feature.name: dialect.new_name(names, feature.name) for feature in order.features}
        self.read = {self.columns[feature.name]: self._read(feature) for feature in order.features}

    def query(self, labels: list[str]) -> str:
        dialect, scores = self.dialect, self.steps["scores"]
        self._check_size()
        carried = {name: f"p.{column}" for name, column in self.columns.items()}
        same = [dialect.same(value, f"{scores}.{column}") for column, value in self.read.items()]
        outputs = zip(self._outputs(labels), self.new_names, strict=True)
        return QUERY.format(
            **self.steps,
            **self._row_order(),
            recursive=" RECURSIVE" * (dialect.name != "tsql"),
            # BigQuery takes no list of columns, and wants a plain equality in an outer join.
            path_columns=f" ({', '.join(self.read)}, node, share, taken)" * (dialect.name != "bigquery"),
            join="JOIN" if dialect.name == "bigquery" else "LEFT JOIN",
            branches_table=self._branches(),
            leaves_table=self._leaves(),
            read_inputs=",\n    ".join(f"{value} AS {column}" for column, value in self.read.items()),
            source=self.source,
            table=self.table,
            columns=", ".join(self.read),
            carried=", ".join(carried.values()),
            whole=dialect.literal(1.0),
            taken=self._taken(Predicates(dialect, carried, self.order.features, nan_is_null=True)),
            partition=", ".join(map(dialect.partition_key.format, carried.values())),
            mixes=",\n    ".join(f"{self._mix(value)} AS {value}" for value in self.values),
            margin=dialect.literal(1 + TIE),
            outputs=",\n    ".join(f"{output} AS {name}" for output, name in outputs),
            same_inputs=_grouped(same, lambda group: "(" + "\n    AND ".join(group) + ")"),
        )

    def _read(self, feature: Feature) -> str:
        column = as_model_sees(self.dialect, self.table, feature)
        return self.dialect.nan_as_null(column) if feature.kind == "number" else column

    def _branches(self) -> str:
        parents, literal = self.tree.nodes["parent"].tolist(), self.dialect.literal
        rows = [(parents[node], node, condition.missing_share) for node, condition in self.order.conditions.items()]
        cells = [list(map(literal, row)) for row in [(-1, 0, 1.0), *rows]]
        return self.dialect.constant_table(self.steps["branches"], ["parent", "node", "share"], cells)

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
            arms = [
                (
                    group[-1][0],
                    opening + "".join(f"\n      WHEN {asks}{n} THEN {arm}" for n, arm in group) + "\n    END",
                )
                for group in _groups(arms)
            ]
            if len(arms) <= 1:
                return arms[0][1] if arms else self.dialect.cast("NULL", "INT")
            opening, asks = "CASE", "b.node <= "

    def _mix(self, value: str) -> str:
        total = f"SUM(share * {value})"
        if not self.tree.is_classifier:
            return total
        scale = self.dialect.literal(10.0**PROBABILITY_DECIMALS)
        return f"{self.dialect.rounded(f'{total} * {scale}')} / {scale}"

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
        highest = _grouped(scores, self.dialect.greatest)
        if self.dialect.name == "duckdb":  # where CASE would copy its operand for each class
            return f"[{', '.join(labels)}][LIST_POSITION([{', '.join(scores)}], {highest})]"
        whens = " ".join(f"WHEN {score} THEN {label}" for score, label in zip(scores, labels, strict=True))
        return f"CASE {highest} {whens} END"

    def _row_order(self) -> dict[str, str]:
        """DuckDB and PostgreSQL give a table's rows in order, but not after a join. There they are numbered first."""
        table, source, numbered = self.table, self.source, self.steps["numbered"]
        number = "ROW_NUMBER() OVER () AS hornbeam_row"
        match self.dialect.name:
            case "duckdb":
                rows, hidden = f"(SELECT *, {number} FROM {source}) AS {table}", " EXCLUDE (hornbeam_row)"
                return {"rows": rows, "hidden": hidden, "order": f"\n  ORDER BY {table}.hornbeam_row"}
            case "postgres":
                rows = f"(SELECT COALESCE({table}.*) AS cells, {number} FROM {source}) AS {numbered}"
                rows += f"\n  CROSS JOIN LATERAL (SELECT ({numbered}.cells).*) AS {table}"
                return {"rows": rows, "hidden": "", "order": f"\n  ORDER BY {numbered}.hornbeam_row"}
        return {"rows": source, "hidden": "", "order": ""}

    def _check_size(self) -> None:
        dialect, deepest = self.dialect, self.dialect.max_recursion - 3  # the start, the root and the empty last step
        dialect.check_length(3 * self.tree.n_leaves * len(self.values))
        if self.tree.depth > deepest:
            raise HornbeamError(
                f"{dialect.title} can follow fractional rows {deepest} levels down, and this tree has "
                f"{self.tree.depth:,}. Set max_depth, or fit it with missing='learned'."
            )


def _groups(items: Sequence[T]) -> list[Sequence[T]]:
    return [items[start : start + MAX_OPERANDS] for start in range(0, len(items), MAX_OPERANDS)]


def _grouped(operands: Sequence[str], combine: Callable[[Sequence[str]], str]) -> str:
    """The operands combined, at most MAX_OPERANDS at a time."""
    while len(operands) > 1:
        operands = [combine(group) if len(group) > 1 else group[0] for group in _groups(operands)]
    return operands[0]
