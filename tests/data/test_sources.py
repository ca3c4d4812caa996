"""Every kind of table and column gives the same tree."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from support.tables import random_table
from support.trees import assert_same_tree

import hornbeam as hb
from hornbeam.data.sources import frame_like, library_of

Y = [0, 0, 1, 1]
DAYS = pd.date_range("2024-03-01", periods=4)
DECIMALS = [Decimal("1.1"), Decimal("1.2"), None, Decimal(2)]


def fit(X, y=Y, **parameters):
    return hb.CARTClassifier(prune=None, **parameters).fit(X, y)


def arrow(X):
    return pa.Table.from_pandas(X, preserve_index=False)


FORMS = {
    "pandas": lambda X: X.set_axis(range(len(X), 0, -1)),
    "pandas nullable": lambda X: X.convert_dtypes(),
    "pandas on arrow": lambda X: arrow(X).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas objects": lambda X: X.astype(object),
    "polars": pl.from_pandas,
    "arrow": arrow,
    "arrow in chunks": lambda X: pa.concat_tables([arrow(X)[:7], arrow(X)[7:]]),
    "arrow batch": lambda X: arrow(X).to_batches()[0],
    "object array": lambda X: X.to_numpy(object),
    "rows": lambda X: [list(row) for row in pl.from_pandas(X).rows()],
    "records": lambda X: arrow(X).to_pylist(),
    "columns": lambda X: arrow(X).to_pydict(),
}


@pytest.mark.parametrize("form", FORMS)
def test_fitted_on_one_form_and_applied_to_every_other(form):
    X, y = random_table(0, 80, gaps=0.15, kinds=("tied", "real", "text", "boolean", "date"))
    expected, model = fit(X, y), fit(FORMS[form](X), y)
    assert_same_tree(model.tree_, expected.tree_)
    for other in FORMS.values():
        assert_array_equal(model.apply(other(X)), expected.apply(X))


ARRAYS = {
    **{name: lambda X, name=name: X.astype(name) for name in ("f2", "f4", ">f8", "g", "i1", "u2", "i8", "O")},
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "reversed": lambda X: X[::-1].copy()[::-1],
    "read-only": lambda X: np.broadcast_to(X, X.shape),
    "masked": np.ma.masked_array,
    "structured": lambda X: np.rec.fromarrays(X.T),
    "list of arrays": list,
    "tuples": lambda X: tuple(map(tuple, X.tolist())),
}


@pytest.mark.parametrize("form", ARRAYS)
def test_arrays_of_any_dtype_and_layout(form):
    rng = np.random.default_rng(0)
    X, y = rng.integers(100, size=(60, 3)).astype(float), rng.integers(2, size=60)
    given = ARRAYS[form](X.copy())
    assert_same_tree(fit(given, y).tree_, fit(X, y).tree_)
    assert_array_equal(fit(X, y).predict(given), y)
    assert_array_equal(given, ARRAYS[form](X))


COLUMNS = {
    "number": [
        pd.Series([1, 2, None, 4], dtype="Int8"),
        pd.Series([1, 2, 3, 2**63 + 5], dtype="UInt64"),
        pd.Series([1, 2, None, 4], dtype="Float32"),
        pd.Series([1, 2, 10**30, 10**400], dtype=object),
        pd.Series(pd.arrays.SparseArray([0, 0, 1.0, 2])),
        pd.Series(DAYS - DAYS[0]),
        pd.Series(DECIMALS),
        pd.Series(DECIMALS, dtype=pd.ArrowDtype(pa.decimal128(5, 2))),
        pl.Series(DECIMALS),
        pl.Series([1, 2, 3, 4], dtype=pl.Int128),
        pl.Series([dt.timedelta(days) for days in range(4)]),
        [np.timedelta64(days, "D") for days in range(4)],
        np.ma.array([1, 2, 0, 4], mask=[0, 0, 1, 0]),
    ],
    "date": [
        pd.Series([DAYS[0], DAYS[1], pd.NaT, DAYS[3]]),
        pd.Series(DAYS.tz_localize("Asia/Shanghai")),
        pd.Series(DAYS.to_period("D")),
        pd.Series(DAYS.date),
        pl.Series(list(DAYS.date)),
        pl.Series(DAYS.to_numpy()).dt.replace_time_zone("America/Lima"),
        [dt.date.min, dt.date(2000, 1, 1), dt.date(9999, 12, 30), dt.date.max],
    ],
    "category": [
        pd.Series([True, True, None, False], dtype="boolean"),
        pd.Series(["a", "a", pd.NA, "b"], dtype="string"),
        pd.Series(["a", "a", np.nan, None], dtype=object),
        pd.Series(pd.Categorical([1, 1, 2, 2], [3, 2, 1])),
        pd.Series(pd.Categorical(DAYS)),
        pd.Series(pd.cut([1, 2, 8, 9], 2)),
        pd.Series(pd.arrays.ArrowExtensionArray(pa.array([1, 1, 2, 2]).dictionary_encode())),
        pl.Series(["a", "a", "b", None], dtype=pl.Categorical),
        pl.Series([True, True, None, False]),
        pl.Series([dt.time(hour) for hour in range(4)]),
        np.array(list("aabb"), np.dtypes.StringDType()),
    ],
}


@pytest.mark.parametrize(("kind", "column"), [(kind, column) for kind in COLUMNS for column in COLUMNS[kind]])
def test_a_columns_kind_comes_from_its_dtype(kind, column, tmp_path):
    X = column.to_frame("x") if hasattr(column, "to_frame") else {"x": column}
    hb.save(fit(X), tmp_path / "model.json")
    tree = hb.load(tmp_path / "model.json")
    assert tree.schema.features[0].kind == kind
    assert tree.predict(X).tolist() == Y


def test_moments_match_across_time_zones_and_units():
    moments = pd.date_range("2024-03-01", periods=4, freq="h", tz="Asia/Shanghai")
    model = fit(pd.DataFrame({"x": moments}))
    assert "x <= 2024-02-29 17:00:00" in hb.to_text(model)
    for same in (moments.tz_convert("America/Lima").as_unit("s"), moments.tz_convert(None).as_unit("ns")):
        for form in FORMS.values():
            assert model.predict(form(pd.DataFrame({"x": same}))).tolist() == Y


@pytest.mark.parametrize("form", ["pandas", "pandas on arrow", "arrow", "arrow in chunks", "enum"])
def test_an_ordered_category_keeps_its_order_and_drops_what_is_unused(form):
    order = ["low", "unused", "middle", "high"]
    X = pd.DataFrame({"x": pd.Categorical(["high", "low", "middle"] * 3, order, ordered=True)})
    given = pl.from_pandas(X).cast(pl.String).cast(pl.Enum(order)) if form == "enum" else FORMS[form](X)
    tree = fit(given, [0, 0, 1] * 3).tree_
    assert tree.schema.features[0].categories == ("low", "middle", "high")
    assert tree.n_leaves == 3


@pytest.mark.parametrize("values", [[1, 2, 3, 4], list("aabb"), [True, True, False, False], DECIMALS], ids=str)
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("name", ["*", "^a.*$", "", "房产", 'a"b', " x "])
def test_any_text_is_a_column_name(name, frame, values):
    model = fit(frame({"a1": [0] * 4, name: values}))
    assert model.feature_names_in_.tolist() == ["a1", name]
    assert model.predict(frame({name: values, "a1": [0] * 4})).tolist() == Y


@pytest.mark.parametrize("names", [[2024, 2023], [0, 1]])
def test_columns_with_numbers_for_names_match_by_name(names):
    X = pd.DataFrame([[1, 0], [2, 0], [3, 0], [4, 0]], columns=names)
    assert fit(X).predict(X[names[::-1]]).tolist() == Y


@pytest.mark.parametrize(("like", "library"), [(pd.DataFrame(), "pandas"), (pa.table({}), "pyarrow"), ([], "polars")])
def test_results_come_back_in_the_users_kind_of_frame(like, library):
    assert library_of(frame_like(like, {"a": [1]})) == library


@pytest.mark.parametrize("form", [list, lambda rows: np.array(rows, object), pd.DataFrame])
def test_feature_names_name_a_table_that_has_none(form):
    X, y = random_table(0)
    rows = form(X.to_numpy(object).tolist())
    model, named = hb.ID3Classifier().fit(rows, y, feature_names=X.columns), hb.ID3Classifier().fit(X, y)
    assert hb.to_text(model) == hb.to_text(named)
    for new in (rows, X[X.columns[::-1]]):
        assert_array_equal(model.predict(new), named.predict(X))


@pytest.mark.parametrize(
    ("X", "names", "message"),
    [
        ([[0, 1]], ["a", "b", "y"], "2 columns, but feature_names has 3 names. Leave out the target"),
        ([[0, 1]], ["a"], "target still a column"),
        ([[0, 1]], "ab", "must be a list"),
        ([[0, 1]], {"a", "b"}, "must be a list"),
        ([[0, 1]], ["a", "a"], "more than one column named 'a'"),
        ({"a": [0], "b": [1]}, ["b", "a"], "names its own columns"),
    ],
)
def test_feature_names_that_do_not_fit_are_refused(X, names, message):
    with pytest.raises(hb.HornbeamError, match=message):
        hb.ID3Classifier().fit(X, [0], feature_names=names)


def test_one_row_may_be_a_dict_or_a_series():
    X, y = random_table(0, gaps=0.2, kinds=("real", "text", "date", "boolean", "ordered"))
    model, in_polars = hb.C45Classifier(prune=None).fit(X, y), pl.from_pandas(X)
    for number, expected in enumerate(model.predict_proba(X)[:15]):
        for row in (X.iloc[number], X.iloc[number][::-1].to_dict(), in_polars.row(number, named=True)):
            assert_array_equal(model.predict_proba(row), [expected])
    with pytest.raises(hb.HornbeamError, match="rows and columns"):
        model.predict(X["real0"])
    assert fit(np.eye(4)).predict(pd.DataFrame(np.eye(4)).iloc[3]).tolist() == [1]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ({1: [0, 0], "1": [0, 1]}, "more than one column named '1'"),
        ({"a": pd.Series([np.ones(2)] * 2)}, "^Column 'a' holds a ndarray"),
        ({"a": np.ones((2, 2))}, "^Column 'a' must be a single column"),
        ([{1, 2}, {3, 4}], "table of rows and columns"),
        ([[1, 2], {"a": 3, "b": 4}], "table of rows and columns"),
        ([np.array(1), np.array(2)], "table of rows and columns"),
    ],
)
def test_what_is_not_a_table_is_refused(X, message):
    with pytest.raises(hb.HornbeamError, match=message):
        hb.CARTClassifier().fit(X, [0, 1])


def test_durations_in_months_are_seconds_too():
    months = np.array([12, 24], "timedelta64[M]")
    model = hb.CARTClassifier(prune=None, threshold="midpoint").fit({"a": months}, [0, 1])
    assert model.tree_.routes.splits["threshold"][0] == pytest.approx(1.5 * 365.2425 * 86_400, rel=1e-3)
    assert model.predict({"a": [months[1], None]})[0] == 1
