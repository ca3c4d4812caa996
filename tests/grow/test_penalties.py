"""The charges on many categories and many cuts, against the formulas in docs/methods.md, worked by hand."""

from math import log, log2

import numpy as np
import pandas as pd
import pytest

import hornbeam as hb

TWELVE_CATEGORIES = 2 * log(2**11 / 8)


def root_score(model, categories, y):
    """The gain that the root's split competed with, times the rows."""
    tree = model.set_params(prune=None, max_depth=1).fit(pd.DataFrame({"c": categories}), y).tree_
    return tree.routes.splits["score"][0] * len(y) if tree.n_leaves > 1 else None


def two_kinds(n_categories):
    """Ten rows a category. Half of the categories have eight ones, and the others two."""
    categories = np.repeat(list("abcdefghijkl")[:n_categories], 10)
    return categories, np.resize([1] * 8 + [0] * 2 + [1] * 2 + [0] * 8, len(categories))


@pytest.mark.parametrize(
    ("model", "gain", "chance_unit"),
    [
        (hb.CARTClassifier(), 0.5 - 0.32, 0.5),
        (hb.CARTClassifier(criterion="entropy"), 1 + 0.8 * log2(0.8) + 0.2 * log2(0.2), 1 / (2 * log(2))),
        (hb.CARTRegressor(), 0.25 - 0.16, 0.25),
    ],
)
@pytest.mark.parametrize("penalty", [0, 0.5, 1, 3, 6])
def test_twelve_categories_are_charged_and_four_are_free(model, gain, chance_unit, penalty):
    model.set_params(category_penalty=penalty)
    left_over = 120 * gain - penalty * TWELVE_CATEGORIES * chance_unit
    assert root_score(model, *two_kinds(12)) == (pytest.approx(left_over) if left_over > 0 else None)
    assert root_score(model, *two_kinds(4)) == pytest.approx(40 * gain)


def test_single_categories_are_charged_for_their_number():
    model = hb.CARTClassifier(categorical_split="one_vs_rest")
    plain = root_score(model, *two_kinds(12))
    assert root_score(model.set_params(category_penalty=1), *two_kinds(12)) == pytest.approx(plain - log(12 / 8))


def test_rows_that_are_alone_in_their_category_discount_the_gain():
    """Below the root, 2 of 20 rows are alone, and the node lacks one of five categories. The split is perfect."""
    X = pd.DataFrame({"x": [0] * 20 + [1] * 40, "c": [*"a" * 9, "b", *"c" * 9, "d", *"ac" * 19, "e", "e"]})
    tree = hb.CARTRegressor(prune=None, category_penalty=2).fit(X, [0] * 10 + [1] * 10 + [9] * 40).tree_
    assert tree.routes.splits["score"][1] == pytest.approx(0.25 * (1 - 2 / 20) ** 2)


@pytest.mark.parametrize("rows_a_value", [1, 20])
@pytest.mark.parametrize(("n_values", "tries"), [(2, 1), (12, 1 + 7 * log(11) / log(100)), (150, 8)])
def test_a_numeric_column_is_charged_for_its_cuts(n_values, tries, rows_a_value):
    x = np.arange(n_values).repeat(rows_a_value)
    score = root_score(hb.CARTClassifier(cut_penalty=0.5), x, x < n_values / 2)
    assert score == pytest.approx(len(x) * 0.5 - 0.5 * 2 * log(tries) * 0.5)
