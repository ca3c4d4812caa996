"""A rule's SQL selects its rows, and its NOT all the others, however the table is held."""

import csv
import datetime as dt
import sqlite3
from contextlib import closing
from dataclasses import replace

import duckdb
import numpy as np
import pytest
import sqlglot
from support.databases import PARSED, UNPARSED
from support.messy_files import MESSES, write_messy

import hornbeam as hb
from hornbeam.data.samples import learn_sample
from hornbeam.data.sources import open_table
from hornbeam.export.sql.dialects import DIALECTS
from hornbeam.files import ReadOptions
from hornbeam.mining.candidate_conditions import candidate_conditions, rows_meeting
from hornbeam.mining.finding import rule_sql
from hornbeam.tree.conditions import branch_conditions

REPEATABLE = ("missing", "categorical")
# DuckDB's reader has lost how these were written, so the condition must stop the query.
MISREAD = ("short-years", "recent-short-years", "grouped-by-dots")


def rules_on(X, y, spellings=()):
    """The rows, and rules that hold each kind of condition on the first column, alone and beside another."""
    sample = learn_sample(open_table(X), y, None, classify=True)
    sample = replace(sample, schema=sample.schema.spelt(dict(spellings), range(sample.table.shape[1])))
    tree = hb.CARTClassifier(prune=None, max_depth=3).fit(X, y, spellings=dict(spellings)).tree_
    conditions = list(candidate_conditions([each.test for each in branch_conditions(tree).values()], sample))
    first = [each for each in conditions if each.test.feature.name == sample.schema.names[0]]
    return sample, [*([each] for each in first[:6]), [first[-1], conditions[-1]]]


def messy(kind, folder):
    path = folder / "messy.csv"
    words = write_messy(path, kind, 0)
    given = [(option[2:].replace("-", "_"), value) for option, value in zip(words[::2], words[1::2], strict=True)]
    lists = {name: [each for own, each in given if own == name] for name, _ in given if name in REPEATABLE}
    rows = hb.read_training(hb.LabelledFile(str(path), "y", options=ReadOptions(**dict(given) | lists)))
    return path, rows, *rules_on(rows.X, rows.y, rows.spellings)


def check(run, table, dialect, sample, rules):
    for rule in rules:
        sql, mask = rule_sql(rule, sample, DIALECTS[dialect]), rows_meeting(rule, sample)
        for where, expected in ((sql, mask), (f"NOT {sql}", ~mask)):
            found = run(f"SELECT n FROM {table} WHERE {where} ORDER BY n").fetchall()
            assert [n for (n,) in found] == np.flatnonzero(expected).tolist(), where


@pytest.mark.parametrize("kind", MESSES)
def test_duckdb_selects_the_rows_in_a_raw_file_and_in_its_frame(kind, tmp_path):
    path, rows, sample, rules = messy(kind, tmp_path)
    with duckdb.connect(config={"threads": 1}) as database:
        database.register("frame", rows.X)
        sources = {"as_text": f"READ_CSV('{path}', all_varchar = TRUE, quote = '\"')", "typed": "frame"}
        for name, source in (sources | {"guessed": f"READ_CSV('{path}', quote = '\"')"}).items():
            database.execute(f"CREATE TABLE {name} AS SELECT ROW_NUMBER() OVER () - 1 AS n, * FROM {source}")
        check(database.execute, "as_text", "duckdb", sample, rules)
        if kind in MISREAD:
            with pytest.raises(duckdb.Error, match="Cannot read x"):
                check(database.execute, "guessed", "duckdb", sample, rules)
        else:
            check(database.execute, "guessed", "duckdb", sample, rules[-2:])
            check(database.execute, "typed", "duckdb", sample, rules[-2:])


@pytest.mark.parametrize("kind", ["case", "chinese", "codes", "currency", "gap-words", "month-first", "month-names"])
def test_each_database_selects_the_rows_of_a_table_of_text(kind, database, tmp_path):
    (dialect, run), (path, _, sample, rules) = database, messy(kind, tmp_path)
    with path.open(encoding="utf-8", newline="") as file:
        values = [f"({n}, '{row['x']}', {row['plain']})" for n, row in enumerate(csv.DictReader(file))]
    run("CREATE TABLE loans (n INTEGER, x TEXT, plain INTEGER)")
    run(f"INSERT INTO loans VALUES {', '.join(values)}")
    check(run, "loans", dialect, sample, rules[-3:])


@pytest.mark.parametrize("kind", ["case", "currency", "day-first"])
def test_every_dialect_parses(kind, tmp_path):
    _, _, sample, rules = messy(kind, tmp_path)
    for name in set(PARSED) - UNPARSED.keys():
        sql = f"SELECT * FROM loans WHERE NOT {rule_sql(rules[-1], sample, DIALECTS[name])}"
        assert isinstance(sqlglot.parse_one(sql, DIALECTS[name].grammar).args["where"].this, sqlglot.exp.Not)


@pytest.mark.parametrize("name", ['a "b"', "it's", "select", "cell", "x`\n  y", "年龄 (岁)", "*/ --", "{0}"])
def test_any_name_and_category_stays_text(name, database):
    (dialect, run), labels = database, ["O'Neil", "x') OR 1=1 --", "50%", "{0}"] * 5
    sample, rules = rules_on({name: labels}, [label == "50%" for label in labels])
    run('CREATE TABLE loans (n INTEGER, "{}" TEXT)'.format(name.replace('"', '""')))
    values = ("({}, '{}')".format(n, label.replace("'", "''")) for n, label in enumerate(labels))
    run(f"INSERT INTO loans VALUES {', '.join(values)}")
    check(run, "loans", dialect, sample, rules)


def test_the_rule_leads_in_a_comment_that_its_text_cannot_end():
    sample, rules = rules_on({"a*/ ${b};": [1, 2, 3, 4] * 5}, [0, 0, 1, 1] * 5)
    assert rule_sql(rules[0], sample, DIALECTS["duckdb"]).startswith("/* a__ _(b)_ <= 2 */ COALESCE(")


def test_sqlite_does_not_take_an_absent_column_for_a_text():
    sample, rules = rules_on({"home": list("pq") * 5}, [0, 1] * 5)
    with closing(sqlite3.connect(":memory:")) as database, pytest.raises(sqlite3.Error, match="no such column"):
        check(database.execute, "(SELECT 0 AS n)", "sqlite", sample, rules)


def test_dates_whose_day_and_month_duckdb_may_have_swapped_stop_the_query(tmp_path):
    path = tmp_path / "monthly.csv"
    path.write_text("day,y,n\n" + "".join(f"{dt.date(2024, n + 1, 1):%m/%d/%Y},{n > 8},{n}\n" for n in range(12)))
    rows = hb.read_training(hb.LabelledFile(str(path), "y", options=ReadOptions(date_order="mdy", ignore=["n"])))
    sample, rules = rules_on(rows.X, rows.y, rows.spellings)
    with duckdb.connect() as database:
        check(database.execute, f"READ_CSV('{path}', types = {{day: 'TEXT'}})", "duckdb", sample, rules)
        with pytest.raises(duckdb.Error, match="may have swapped day and month"):
            check(database.execute, f"'{path}'", "duckdb", sample, rules)
