import datetime as dt
import sqlite3
from contextlib import closing
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot
from sqlglot import exp
from support.general_trees import gaps_apart, random_tree
from support.tables import random_table

import hornbeam as hb
from hornbeam.export.sql.dialects import DIALECTS

TEXTS = ["O'Neil", 'a"b', "C:\\New\\", "a\nb", "房产", "'; DROP TABLE t; --", "a]b", "a`b"]


def stump(values, classes="pq", name="x", learner=hb.ID3Classifier, **params):
    return learner(prune=None, **params).fit(pd.DataFrame({name: values}), list(classes))


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def database(request):
    """A dialect, and a function that runs a statement in it."""
    if request.param == "postgres":
        connection = request.getfixturevalue("postgres")
        with connection.transaction(force_rollback=True):
            yield request.param, connection.execute
    else:
        with closing({"sqlite": sqlite3, "duckdb": duckdb}[request.param].connect(":memory:")) as connection:
            yield request.param, connection.execute


def predictions(database, model, column_type, *literals):
    dialect, run = database
    run(f"CREATE TABLE t (x {column_type})")
    run(f"INSERT INTO t VALUES {', '.join(f'({literal})' for literal in literals)}")
    found = [row[1] for row in run(hb.to_sql(model, "t", dialect)).fetchall()]
    run("DROP TABLE t")
    return found


@pytest.mark.parametrize("rule", ["learned", "fractional"])
def test_the_columns_collation_is_ignored(database, rule):
    model = stump(["a", "A", "a ", "b", "b"], "pqrss", missing=rule)
    if database[0] == "postgres":
        database[1]("CREATE COLLATION nocase (provider = icu, locale = 'und-u-ks-level2', deterministic = false)")
    for collation in ["nocase", *["rtrim"] * (database[0] == "sqlite")]:
        found = predictions(database, model, f"TEXT COLLATE {collation}", "'a'", "'A'", "'a '", "'A '")
        assert found == list("pqrs")


@pytest.mark.parametrize("rule", ["learned", "fractional"])
def test_nan_is_a_gap(database, rule):
    model = stump([1, 2, 3, 9], "pppq", missing=rule)
    gap = "''" if database[0] == "sqlite" else "'NaN'"
    assert predictions(database, model, "DOUBLE PRECISION", gap, "NULL", 9) == list("ppq")
    model = stump([1, 7, 8, 9], "pqqq", missing=rule)
    assert predictions(database, model, "DOUBLE PRECISION", gap, "NULL", 1) == list("qqp")


@pytest.mark.parametrize("code", [3, 0.5])
def test_nan_among_categories_is_a_gap_and_not_an_unseen_one(database, code):
    model = stump([code, code, None], "ppq", learner=hb.CARTClassifier, categorical=["x"])
    gap = "''" if database[0] == "sqlite" else "'NaN'"
    assert predictions(database, model, "DOUBLE PRECISION", gap, "NULL", code, 7) == list("qqpp")


def test_empty_text_is_a_gap_only_in_sqlite(database):
    empty = "bad" if database[0] == "sqlite" else "ok"
    assert predictions(database, gaps_apart(), "TEXT", "''", "' '", "NULL") == [empty, "ok", "bad"]


def test_any_numeric_type_is_read_as_a_double(database):
    assert predictions(database, stump([0.1, 0.2]), "DECIMAL(9, 3)", 0.15, 0.151) == ["p", "q"]
    assert predictions(database, stump([2.0**53, 2.0**53 + 2]), "BIGINT", 2**53 + 1, 2**53 + 2) == ["p", "q"]
    if database[0] != "sqlite":  # as a single, 0.15 lies above the double
        assert predictions(database, stump([0.1, 0.2]), "FLOAT4", 0.15, 0.1) == ["q", "p"]


def test_dates_in_any_type_and_time_zone(database):
    days = [dt.date(2024, 1, 1), dt.date(2024, 1, 2)]
    model = stump(days, threshold="observed")
    if database[0] != "sqlite":
        database[1]("SET TimeZone = 'America/New_York'")
    assert predictions(database, model, "DATE", "'2024-01-01'", "'2024-01-02'") == ["p", "q"]
    moments = "'2024-01-01 08:00:00+08:00'", "'2024-01-01T00:00:00.000001Z'"
    assert predictions(database, model, "TIMESTAMPTZ", *moments) == ["p", "q"]
    model = stump(days, categorical=["x"])
    assert predictions(database, model, "DATE", "'2024-01-02'") == ["q"]
    assert predictions(database, model, "TIMESTAMP", "'2024-01-02 00:00:00'") == ["q"]


def test_booleans_and_codes_that_sqlite_imported_as_text():
    with closing(sqlite3.connect(":memory:")) as connection:
        model = stump([False, True, None, None], "pqrr", missing="learned", learner=hb.CARTClassifier)
        found = predictions(("sqlite", connection.execute), model, "TEXT", "'false'", "'TRUE'", "'1'", "''")
        assert found == list("pqqr")
        found = predictions(("sqlite", connection.execute), stump([3, 7], categorical=["x"]), "TEXT", "'7'", "'3'")
        assert found == list("qp")


def test_new_columns_never_hide_or_repeat_known_ones(database):
    dialect, run = database
    X = pd.DataFrame({"Prediction": [1, 1, 2, 2], "leaf": [1, 2, 1, 2]})
    model = hb.ID3Classifier().fit(X, ["a", "A", "房" * 50, "房" * 51])
    run('CREATE TABLE "my.table" AS SELECT 1 AS "Prediction", 2 AS leaf')
    result = run(hb.to_sql(model, '"my.table"', dialect))
    names = [column[0] for column in result.description]
    assert names[:5] == ["Prediction", "leaf", "prediction_2", "probability_A", "probability_a_2"]
    assert (len(set(names)), names[-1]) == (8, "leaf_2")
    assert result.fetchone()[2] == "A"


def test_a_prefix_and_a_schema():
    with duckdb.connect() as connection:
        connection.execute("CREATE SCHEMA s; CREATE TABLE s.t AS SELECT 2 AS x, 'old' AS prediction")
        found = connection.sql(hb.to_sql(stump([1, 2]), "s.t", prefix="new_")).df()
    assert list(found) == ["x", "prediction", "new_prediction", "new_probability_p", "new_probability_q", "new_leaf"]
    assert found.iloc[0].tolist() == [2, "old", "q", 0, 1, 2]


def test_sqlite_reads_every_threshold_to_the_last_bit():
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=3000) * 10.0 ** rng.integers(-300, 300, 3000)
    with closing(sqlite3.connect(":memory:")) as connection:
        for number in [*numbers.tolist(), *rng.random(3000).round(9).tolist(), 0.0, 5e-324, 1e15, -2.5, 1e-5]:
            assert connection.execute(f"SELECT {DIALECTS['sqlite'].exact(number)}").fetchone() == (number,)


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("rule", ["surrogate", "fractional"])
def test_every_dialect_parses_as_one_select(dialect, rule):
    X, y = random_table(1, gaps=0.2, kinds=("real", "text", "boolean", "date"))
    model = hb.CARTClassifier(missing=rule, prune=None, max_depth=3).fit(X, y)
    [query] = sqlglot.parse(hb.to_sql(model, "s.t", dialect), dialect)
    assert isinstance(query, exp.Select)
    scored = query.ctes[-1].this if rule == "fractional" else query
    assert scored.named_selects == ["*", "prediction", "probability_c00", "probability_c01", "probability_c02", "leaf"]
    read = [column for column in query.find_all(exp.Column) if column.name in X and column.table == "t"]
    assert {column.name for column in read} == {X.columns[j] for j in model.tree_.used_features}
    assert rule == "fractional" or {column.table for column in query.find_all(exp.Column)} == {"t"}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_parses_for_any_split_and_decision(dialect):
    for seed in range(5):
        for fractional in (False, True):
            [query] = sqlglot.parse(hb.to_sql(random_tree(seed, fractional)[0], "t", dialect), dialect)
            assert isinstance(query, exp.Select)


def test_a_fractional_query_grows_in_step_with_the_tree():
    def size(n):
        return len(hb.to_sql(stump([f"c{i:03}" for i in range(n)], "pq" * (n // 2))))

    assert size(400) < 2.1 * size(200)


def test_sqlite_looks_up_branches_and_scores_by_index():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE t (x REAL)")
        query = hb.to_sql(stump(range(60), "pq" * 30), "t", "sqlite")
        steps = [step[-1] for step in connection.execute(f"EXPLAIN QUERY PLAN {query}")]
    assert {"b", "scores"} <= {step.split()[1] for step in steps if step.startswith("SEARCH")}


@pytest.mark.parametrize("name", ["paths", "Scores", "numbered", "p", "share", "cells"])
def test_the_querys_own_names_are_free_for_tables_and_columns(database, name):
    dialect, run = database
    run(f'CREATE TABLE "{name}" AS SELECT 2 AS "{name}" UNION ALL SELECT NULL UNION ALL SELECT 2')
    found = run(hb.to_sql(stump([1, 1, 2], "ppq", name), name, dialect)).fetchall()
    assert [row[:2] for row in found] == [(2, "q"), (None, "p"), (2, "q")]


@pytest.mark.parametrize("dialect", ["tsql", "bigquery", "snowflake", "spark"])
def test_text_stays_text_in_dialects_without_an_engine_here(dialect):
    name = "a'b\"c]" if dialect == "bigquery" else "a'b\"c]`\\"
    [query] = sqlglot.parse(hb.to_sql(stump(TEXTS, "pq" * 4, name, missing="learned"), "t", dialect), dialect)
    assert {column.name for column in query.find_all(exp.Column)} == {"*", name}
    assert {literal.name for literal in query.find_all(exp.Literal, exp.National)} >= set(TEXTS)


def test_text_that_an_engine_would_expand():
    assert "${" not in hb.to_sql(stump(["${a}", "b"], ["${p}", "q"]), "t", "spark")
    assert "\\" not in hb.to_sql(stump(["a\\", "b"]), "t", "mysql")
    assert "\\\n" not in hb.to_sql(stump(["a\\\nb", "b"]), "t", "tsql")


def test_sql_server_gets_at_most_ten_levels_of_case():
    X = pd.DataFrame({f"b{j}": np.arange(512.0) // 2**j % 2 for j in range(9)})
    text = hb.to_sql(hb.CARTRegressor(prune=None).fit(X, np.arange(512.0)), "t", "SQL Server")
    nesting = np.cumsum([(word == "CASE") - (word == "END") for word in text.split()])
    assert nesting.max() <= 7  # which leaves room for a surrogate's CASE, and for COALESCE and NULLIF


def test_a_query_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setitem(DIALECTS, "bigquery", replace(DIALECTS["bigquery"], max_characters=500))
    with pytest.raises(hb.HornbeamError, match=r"500 characters.*BigQuery.*max_leaf_nodes"):
        hb.to_sql(stump([1, 2]), "t", "bigquery")


def test_refusals():
    with pytest.raises(hb.HornbeamError, match="SQL Server can follow fractional rows 97 levels down"):
        hb.to_sql(stump(range(100), "pq" * 50, learner=hb.CARTClassifier, missing="fractional"), "t", "tsql")
    with pytest.raises(hb.HornbeamError, match="Did you mean 'duckdb'"):
        hb.to_sql(stump([1, 2]), "t", "duck")
    with pytest.raises(hb.HornbeamError, match="name of a table"):
        hb.to_sql(stump([1, 2]), "")
    with pytest.raises(hb.HornbeamError, match="cannot hold"):
        hb.to_sql(stump(["a\0", "b"]))
    with pytest.raises(hb.HornbeamError, match="Spark cannot take the name"):
        hb.to_sql(stump([1, 2], name="${a}"), "t", "spark")
    with pytest.raises(hb.HornbeamError, match="mixes types"):
        hb.to_sql(stump([1, "1"], categorical=["x"]))
    with pytest.raises(hb.HornbeamError, match="cannot tell the columns 'a' and 'A' apart"):
        hb.to_sql(hb.ID3Classifier().fit(pd.DataFrame({"a": [1, 1], "A": [1, 2]}), ["p", "q"]))
    with pytest.raises(hb.HornbeamError, match="PostgreSQL allows 1,664"):
        hb.to_sql(stump([1] * 3400, [f"c{i // 2}" for i in range(3400)], max_depth=0), "t", "postgres")
