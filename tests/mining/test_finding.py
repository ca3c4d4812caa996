"""Rules against planted segments, their figures against DuckDB's counts, and noise against an empty list."""

import re
import warnings

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from support.risky import YOUNG_RENTERS, risky_loans

import hornbeam as hb
from hornbeam.data.samples import learn_sample
from hornbeam.data.sources import open_table
from hornbeam.mining import covering
from hornbeam.mining.row_split import split_rows


def selected(X, rules):
    """Rules × rows, by their SQL."""
    return duckdb.from_df(X).select(*map(duckdb.SQLExpression, rules["sql"])).df().to_numpy(bool).T


def quietly(*arguments, **options):
    with warnings.catch_warnings(action="ignore", category=hb.HornbeamWarning):
        return hb.find_rules(*arguments, **options)


def is_in(part, X, y):
    split = split_rows(learn_sample(open_table(X), y, None, classify=True), 0)
    return np.isin(np.arange(len(y)), getattr(split, part).rows)


@pytest.fixture(scope="module")
def loans():
    X, y, planted = risky_loans(20_000)
    return X, y, planted, hb.find_rules(X, y)


def test_planted_segments_are_found_in_their_own_words_and_nothing_else(loans):
    X, _, planted, rules = loans
    assert rules["rule"].tolist() == list(planted)
    assert np.array_equal(selected(X, rules), list(planted.values()))


def test_a_large_table_is_searched_in_part_and_counted_whole(loans, monkeypatch):
    X, y, planted, rules = loans
    monkeypatch.setattr(covering, "MOST_OTHERS", 6000)
    thinned = hb.find_rules(X, y)
    assert thinned["rule"].tolist() == list(planted)
    pd.testing.assert_frame_equal(thinned, rules)


def smooth_risk(n_rows, seed):
    """So that rules overlap, and there is always another to find."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 4)), columns=list("abcd"))
    return X, (X.a + X.b + X.c + rng.logistic(size=n_rows) > 3).to_numpy()


@pytest.mark.parametrize("is_weighted", [False, True])
def test_every_figure_is_that_of_the_rows_that_the_sql_selects(is_weighted):
    X, y = smooth_risk(4000, 0)
    weights = np.random.default_rng(1).uniform(0.5, 3, len(y)) if is_weighted else np.ones(len(y))
    rules = hb.find_rules(X, y, sample_weight=weights if is_weighted else None)
    masks, is_held = selected(X, rules), is_in("held", X, y)
    assert (masks.sum(axis=0) > 1).any()
    for prefix, side in {"": np.ones(len(y), bool), "fit_": ~is_held, "held_": is_held}.items():

        def rate(mask, side=side):
            return np.average(y[mask & side], weights=weights[mask & side])

        for place, mask in enumerate(masks):
            so_far, new = masks[: place + 1].any(axis=0), mask & ~masks[:place].any(axis=0)
            expected = {
                "rows": (mask & side).sum(),
                "share": weights[mask & side].sum() / weights[side].sum(),
                "rate": rate(mask),
                "lift": rate(mask) / rate(side),
                "added_rows": (new & side).sum(),
                "added_lift": rate(new) / rate(side),
                "cumulative_share": weights[so_far & side].sum() / weights[side].sum(),
                "cumulative_lift": rate(so_far) / rate(side),
                "remaining_rate": rate(~so_far),
            }
            for name in list(expected)[: None if prefix else 4]:
                assert rules[prefix + name][place] == pytest.approx(expected[name]), prefix + name


@pytest.mark.parametrize(("max_rules", "max_conditions", "max_share"), [(2, 1, 0.1), (7, 2, 0.02), (1, 4, 0.05)])
def test_the_limits_hold_and_cuts_are_round(max_rules, max_conditions, max_share):
    rules = hb.find_rules(*smooth_risk(6000, 1), None, max_rules, max_conditions, max_share)
    cuts = [re.findall(r"-?[\d.]+", rule) for rule in rules["rule"]]
    assert len(rules) == max_rules
    assert max(map(len, cuts)) <= max_conditions
    assert rules["share"].max() <= max_share
    digits = [len(cut.replace(".", "").strip("-0")) for own in cuts for cut in own]
    assert max(digits) <= 3 and np.median(digits) <= 2


def test_a_rule_that_fails_on_the_validation_rows_is_dropped_and_named():
    X, y, planted = risky_loans(20_000)
    X.loc[is_in("validation", X, y) & planted[YOUNG_RENTERS] & (y == "bad"), "home"] = "own"
    remarks = []
    with hb.remarks_to(remarks.append):
        rules = hb.find_rules(X, y)
    assert f"Dropped, as it failed validation: {YOUNG_RENTERS}" in remarks
    assert len(rules) and not rules["rule"].str.contains("home = rent").any()


def test_the_held_out_rows_decide_nothing(loans):
    X, y, _, rules = loans
    order, held = np.arange(len(y)), np.flatnonzero(is_in("held", X, y))
    order[held] = np.random.default_rng(0).permutation(held)
    shuffled = hb.find_rules(X.iloc[order].reset_index(drop=True), y)
    chosen = ["rule", "fit_rows", "fit_lift"]
    pd.testing.assert_frame_equal(shuffled[chosen], rules[chosen])
    assert shuffled["held_lift"].max() < 2.5 < rules["held_lift"].min()


@pytest.mark.parametrize("counts", [None, 20 + np.arange(40) * 7], ids=["rows", "counts"])
def test_each_case_is_searched_validates_or_is_held_out(counts):
    sample = learn_sample(open_table({"x": np.arange(40) // 2}), np.arange(40) % 2, counts, classify=True)
    weights = sample.row_weights()
    fit, held, search, validation = (
        np.bincount(part.rows, part.weights(weights), 40) for part in split_rows(sample, 0)
    )
    assert np.array_equal(search + validation, fit) and np.array_equal(fit + held, weights)
    assert np.sum([search, validation, held], axis=1) / weights.sum() == pytest.approx([0.6, 0.2, 0.2], abs=0.001)


def noise(kind, seed):
    rng, n_rows = np.random.default_rng(seed), 1200
    unit = np.arange(n_rows) // (1 if kind in ("plain", "weights") else 6)
    X = pd.DataFrame(rng.normal(size=(n_rows, 3))[unit]).assign(code=rng.choice(list("abcdefgh"), n_rows)[unit])
    options = {
        "weights": {"sample_weight": rng.lognormal(size=n_rows)},
        "groups": {"groups": unit},
    }.get(kind, {})
    if kind == "groups":  # a person's rows differ a little, and share their outcome
        X[0] += rng.normal(0, 0.01, n_rows)
    return {"X": X.rename(columns=str), "y": (rng.random(n_rows) < 0.15)[unit], **options}


@pytest.mark.parametrize("kind", ["plain", "weights", "copies", "groups"])
def test_noise_nearly_always_gives_no_rule(kind):
    assert sum(len(quietly(**noise(kind, seed))) > 0 for seed in range(10)) <= 1


def test_groups_are_what_keeps_their_noise_out():
    assert len(hb.find_rules(**noise("groups", 0) | {"groups": None})) > 0


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda X, y: noise("plain", 0), "any better than chance"),
        (lambda X, y: {"X": X[["age"]] * 0, "y": y}, "any better than chance"),
        (lambda X, y: {"X": X, "y": np.zeros(len(y))}, "the same class"),
        (lambda X, y: {"X": X, "y": np.arange(len(y)) == 7}, "too few rows, events or groups"),
        (lambda X, y: {"X": X, "y": y, "groups": np.zeros(len(y))}, "too few rows, events or groups"),
        (lambda X, y: {"X": X, "y": y, "max_share": 0.001}, "small enough for max_share"),
    ],
)
def test_an_empty_list_has_its_columns_and_a_reason(loans, change, reason):
    X, y, _, rules = loans
    with pytest.warns(hb.HornbeamWarning, match=f"No rule was found.*{reason}"):
        empty = hb.find_rules(**change(X[:3000], y[:3000]))
    assert (len(empty), empty.dtypes.to_dict()) == (0, rules.dtypes.to_dict())


def test_a_table_of_counts_is_parted_case_by_case():
    cells = pd.MultiIndex.from_product([range(8), list("pqrs"), ["bad", "good"]], names=["band", "job", "y"])
    table = cells.to_frame(index=False)
    is_risky = (table.band > 6) & (table.job == "q")
    counts = np.where(table.y == "good", 400, np.where(is_risky, 200, 12)) + np.arange(len(table)) % 3
    rules = hb.find_rules(table[["band", "job"]], table.y, sample_weight=counts)
    assert rules["rule"].tolist() == ["band > 6 and job = q"]
    assert rules["rows"][0] == counts[is_risky].sum() == rules["fit_rows"][0] + rules["held_rows"][0]


def test_a_few_of_many_categories_are_named():
    rng = np.random.default_rng(0)
    shops = rng.integers(300, size=30_000)
    y = rng.random(len(shops)) < np.where(np.isin(shops, [3, 77, 150]), 0.5, 0.03)
    rules = hb.find_rules({"shop": [f"s{shop}" for shop in shops]}, y)
    assert rules["rule"].to_list() == ["shop in {s150, s3, s77}"]


def test_the_event_is_one_class_against_the_rest(loans):
    X, y, _, _ = loans
    three = y.where((y == "bad") | (X.noise > 0), "early")
    assert hb.find_rules(X, three, event="bad", max_rules=1)["rule"][0].endswith("home = rent")
    with pytest.raises(hb.HornbeamError, match=r"3 classes.*such as 'bad'"):
        hb.find_rules(X, three)


def test_the_same_rules_come_in_the_kind_of_frame_and_the_language_given(loans):
    X, y, _, rules = loans
    chinese = hb.find_rules(pl.from_pandas(X), y.to_numpy(), lang="zh")
    assert isinstance(chinese, pl.DataFrame)
    assert chinese["规则"][0] == "age ≤ 25 且 debt > 0.6 且 home = rent"
    assert chinese["SQL"].to_list() == rules["sql"].tolist()
    assert [name for name in chinese.columns if name.isascii()] == ["SQL"]


def test_a_gap_or_a_new_category_meets_only_a_rule_that_says_so(loans):
    X, _, planted, rules = loans
    young = X[planted[YOUNG_RENTERS]].head(4).assign(score=500.0)
    young["home"], young["debt"] = [" Rent ", "boat", None, "rent"], [0.9, 0.9, 0.9, np.nan]
    assert selected(young, rules)[0].tolist() == [True, False, False, False]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_share": 5}, "at most 1, such as 0.05"),
        ({"max_share": 0}, "above 0"),
        ({"max_rules": 0}, "max_rules must be a whole number"),
        ({"max_conditions": 11}, "at most 10"),
        ({"event": "Bad"}, "Did you mean 'bad'"),
        ({"dialect": "postgress"}, "Did you mean 'postgres'"),
        ({"exposure": np.ones(100)}, "no exposure"),
        ({"y": np.linspace(0, 1, 100)}, "continuous"),
    ],
)
def test_bad_input_is_refused(options, message):
    X, y, _ = risky_loans(100)
    with pytest.raises(hb.HornbeamError, match=message):
        hb.find_rules(**{"X": X, "y": y} | options)
