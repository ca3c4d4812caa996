import io

import duckdb
import numpy as np
import polars as pl
import pytest
from support.command import refusal, run
from support.risky import YOUNG_RENTERS, risky_loans


@pytest.fixture(scope="module")
def loans(tmp_path_factory):
    """A file as a person would save it, and the rows of each planted rule."""
    X, y, planted = risky_loans(20_000)
    path = tmp_path_factory.mktemp("rules") / "loans.csv"
    X["home"] = np.where(X.noise > 0, X.home.str.title() + " ", X.home)
    X.assign(id=X.index, loan=y).to_csv(path, index=False, na_rep="n/a", date_format="%m/%d/%Y")
    return path, planted


def test_the_saved_sql_selects_each_rules_rows_in_the_raw_file(loans):
    path, planted = loans
    rules = pl.read_csv(io.StringIO(run("find-rules", path, "-t", "loan", "-o", "-").stdout))
    assert rules["rows"].to_list() == [mask.sum() for mask in planted.values()]
    for sql, mask in zip(rules["sql"], planted.values(), strict=True):
        found = duckdb.sql(f"SELECT id FROM '{path}' WHERE {sql} ORDER BY id").fetchnumpy()["id"]
        assert np.array_equal(found, np.flatnonzero(mask))


def test_it_prints_the_rules_both_sides_and_the_sql(loans, tmp_path):
    path, planted = loans
    result = run("find-rules", path, "-t", "loan", "--sql", "--dialect", "postgres", "-o", tmp_path / "rules.xlsx")
    first = result.stdout.splitlines()[2].split(maxsplit=5)
    assert (first[1], first[5].lower()) == (str(planted[YOUNG_RENTERS].sum()), YOUNG_RENTERS)
    assert all(text in result.stdout for text in ("On the fitting rows:", "On the held-out rows:", "PG_TYPEOF"))
    assert "The event is bad" in result.stderr
    assert pl.read_excel(tmp_path / "rules.xlsx")["rows"][0] == planted[YOUNG_RENTERS].sum()


def test_no_rule_is_a_result_with_a_reason():
    result = run("find-rules", "example:loan", "--lang", "zh")
    assert result.stdout == ""
    assert "警告：没有找到规则。" in result.stderr


def test_mistakes_are_refused(loans):
    path, _ = loans
    assert "--event" in refusal("find-rules", path, "-t", "home")
    assert "holds amounts" in refusal("find-rules", path, "-t", "debt")
    assert "at most 1" in refusal("find-rules", path, "-t", "loan", "--max-share", "5")
    assert "also an input" in refusal("find-rules", path, "-t", "loan", "-o", path)
