import io

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from support.general_trees import built_tree, criterion_case
from support.pictures import HOSTILE_CLASSES, HOSTILE_COLUMNS, fitted
from support.tables import random_table

import hornbeam as hb
from hornbeam.algorithms import C45, ID3, CARTClassification, CARTRegression
from hornbeam.drawing import fonts
from hornbeam.drawing.colours import OKABE_ITO
from hornbeam.tree.conditions import branch_conditions

pytestmark = pytest.mark.filterwarnings("error")  # as Matplotlib warns of a missing glyph


@pytest.fixture
def ax():
    return Figure(layout="constrained").subplots()


def lines(ax):
    return {line.get_label(): line.get_xydata() for line in ax.lines}


def render(ax):
    ax.figure.savefig(io.BytesIO(), format="png", dpi=30)


def test_pruning_shows_the_path_and_the_chosen_tree(ax):
    tree = CARTClassification().learn(*hb.datasets.load("penguins"))
    path = hb.pruning_path(tree)
    assert hb.plot_pruning(tree, ax) is ax
    curve, _, (bars,) = ax.containers[0]
    assert_allclose(curve.get_xydata().astype(float), path["n_leaves", "cv_error"].to_numpy())
    assert_allclose([np.ptp(bar[:, 1]) / 2 for bar in bars.get_segments()], path["cv_se"])
    [chosen] = [points for label, points in lines(ax).items() if label.startswith(f"chosen: {tree.n_leaves} leaves")]
    assert chosen.tolist() == [[tree.n_leaves, path["cv_error"][tree.path.chosen]]]
    assert ax.get_ylabel() == "log loss + 2 × errors, per row"


def test_pruning_without_held_out_rows_shows_the_cost_alone(ax):
    hb.plot_pruning(CARTRegression().learn([[1], [2], [3], [4]], [0, 1, 10, 11]), ax)
    assert {label: points.tolist() for label, points in lines(ax).items()} == {
        "training cost": [[4, 0], [2, 0.25], [1, 25.25]]
    }


def test_a_long_path_gets_a_band_on_a_log_axis(ax):
    hb.plot_pruning(CARTRegression(min_samples_leaf=1).learn(*random_table(0, 200, classes=0, kinds=("real",) * 3)), ax)
    assert (ax.get_xscale(), len(ax.containers), len(ax.collections)) == ("log", 0, 1)


def test_importances_are_sorted_and_sum_to_one(ax):
    model = hb.CARTClassifier(prune=None).fit(*hb.datasets.load("penguins"))
    hb.plot_importances(model, ax, max_features=2)
    best = np.argsort(-model.feature_importances_)[:2]
    assert [label.get_text() for label in ax.get_yticklabels()] == [*model.feature_names_in_[best], "(5 others)"]
    shares = model.feature_importances_[best]
    assert_allclose([bar.get_width() for bar in ax.patches], [*shares, 1 - shares.sum()])


def test_impurity_curves():
    ax = hb.plot_impurity()
    at_a_quarter = {name: np.interp(0.25, *points.T) for name, points in lines(ax).items()}
    pyplot.close(ax.figure)
    assert at_a_quarter == pytest.approx({"Gini index": 0.375, "half the entropy": 0.405639, "error rate": 0.25})


@pytest.mark.parametrize(
    ("learner", "kinds"),
    [
        (CARTClassification(prune=None), ("real", "text")),
        (CARTClassification(prune=None, oblique=True), ("real", "real")),
        (C45(prune=None), ("ordered", "date")),
        (ID3(), ("boolean", "text")),
    ],
)
def test_regions_tile_the_plane_in_the_predicted_colours(learner, kinds, ax):
    X, y = random_table(2, 150, gaps=0.05, kinds=kinds)
    assert_regions_are_predictions(learner.learn(X, y), X, y, ax)


def test_regions_of_intervals_and_of_unlisted_categories(ax):
    _, X, y = fitted("age bands")
    ages = {"splits": [{"kind": "cut", "feature": 0, "cuts": [30, 45]}], "missing": 3}
    towns = {"splits": [{"kind": "groups", "feature": 1, "groups": [[0, 1], [2, 3]]}], "missing": 0, "unlisted": 1}
    assert_regions_are_predictions(built_tree([ages, {}, towns, *[{}] * 4], X, y), X, y, ax)


def test_a_poisson_trees_rows_are_shown_as_rates(ax):
    tree, X, y, years = criterion_case("poisson")
    hb.plot_regions(tree, X, y, "age", exposure=years, ax=ax)
    assert_allclose(np.sort(ax.collections[0].get_offsets()[:, 1]), np.sort((y / years)[X["age"].notna()]))
    assert ax.get_ylabel() == "claims / years"


def test_pruning_names_the_criterions_loss(ax):
    assert hb.plot_pruning(criterion_case("absolute_error")[0], ax).get_ylabel() == "mean absolute error"


def assert_regions_are_predictions(tree, X, y, ax):
    hb.plot_regions(tree, X, y, ax=ax)
    [regions] = [found for found in ax.collections if isinstance(found, PolyCollection)]
    points = np.random.default_rng(0).uniform(*np.transpose([ax.get_xlim(), ax.get_ylim()]), (300, 2))
    inside = np.array([path.contains_points(points) for path in regions.get_paths()])
    assert (inside.sum(axis=0) == 1).all()
    rows = {
        f.name: [f.categories[round(v)] for v in values]
        if f.categories
        else pd.to_datetime(values, unit="D")
        if f.kind == "date"
        else values
        for f, values in zip(tree.schema.features, points.T, strict=True)
    }
    expected = [list(bytes.fromhex(OKABE_ITO[k][1:])) for k in tree.predict_proba(pd.DataFrame(rows)).argmax(axis=1)]
    assert_allclose(regions.get_facecolor()[inside.argmax(axis=0), :3] * 255, expected)
    render(ax)


def test_one_feature_regression_is_the_textbooks_step(ax):
    X, y = hb.datasets.load("regression")
    hb.plot_regions(CARTRegression().learn(X, y), X, y, max_depth=1, ax=ax)
    steps = lines(ax)["prediction"]
    assert_allclose(steps[1:3, 0], 5.5)
    assert_allclose(steps[:, 1], np.repeat([y[:5].mean(), y[5:].mean()], 2))
    assert len(ax.collections[0].get_offsets()) == 10


def test_regions_that_other_features_divide_are_marked(ax):
    X, y = hb.datasets.load("penguins")
    hb.plot_regions(CARTClassification().learn(X, y), X, y, ["bill_length_mm", "flipper_length_mm"], ax=ax)
    assert ax.collections[-1].get_hatch()
    assert "other features" in ax.get_title("left")


@pytest.mark.parametrize("name", ["regression", "many categories", "one row", "one value", "extremes"])
def test_awkward_trees_plot(name):
    tree, X, y = fitted(name)
    axes = Figure(figsize=(24, 8)).subplots(1, 3)
    plotted = [
        hb.plot_pruning(tree, axes[0]),
        hb.plot_importances(tree, axes[1]),
        hb.plot_regions(tree, X, y, ax=axes[2]),
    ]
    render(axes[0])
    assert all(ax.has_data() for ax in plotted)


@pytest.mark.usefixtures("cjk_font")
def test_names_show_as_typed_in_a_font_that_has_them():
    tree, X, y = fitted("hostile")
    bars, regions = Figure().subplots(1, 2)
    hb.plot_importances(tree, bars)
    hb.plot_regions(tree, X, y, ["$x_{$", "房产"], ax=regions)
    render(bars)
    assert set(HOSTILE_COLUMNS) < {label.get_text() for label in bars.get_yticklabels()}
    assert [text.get_text() for text in regions.get_legend().get_texts()] == HOSTILE_CLASSES


def test_a_missing_font_is_named(monkeypatch, ax):
    monkeypatch.setattr(fonts, "_installed", list)
    with pytest.warns(UserWarning, match="Install Noto Sans CJK"):
        hb.plot_importances(fitted("hostile")[0], ax)


@pytest.mark.parametrize(("features", "message"), [("rael1", "Did you mean 'real1'"), ([0, 1, 2], "one column or two")])
def test_bad_features_are_named(features, message, ax):
    with pytest.raises(hb.HornbeamError, match=message):
        hb.plot_regions(*fitted("cart"), features, ax=ax)


@pytest.mark.parametrize("missing", ["learned", "surrogate", "fractional"])
def test_regions_leave_no_hole_where_a_node_had_no_row_of_a_category(missing):
    X = {"x": [0, 0, 0, 1, 1, 1, 1, 1, 1], "kind": list("aabaabbcc")}
    model = hb.CARTClassifier(prune=None, missing=missing).fit(X, [0, 0, 1, 2, 2, 2, 2, 2, 2])
    assert any(getattr(each.test, "has_others", False) for each in branch_conditions(model.tree_).values())
    shaded = hb.plot_regions(model, X, [0, 0, 1, 2, 2, 2, 2, 2, 2]).collections
    outlines = next(each for each in shaded if type(each).__name__ == "PolyCollection").get_paths()
    for point in [(x, code) for x in (0, 1) for code in range(3)]:
        assert sum(outline.contains_point(point) for outline in outlines) == 1


@pytest.mark.usefixtures("cjk_font")
def test_cuts_are_labelled_on_their_lines(ax):
    X, y = hb.datasets.load("watermelon3")
    X = X[["密度", "含糖率"]]
    hb.plot_regions(ID3().learn(X, y), X, y, ax=ax)
    to_data = ax.transAxes + ax.transData.inverted()
    places = {text.get_text(): to_data.transform(text.get_position()) for text in ax.texts}
    axis_of = {"0.126": 1, "0.3815": 0, "0.2045": 1, "0.56": 0}  # the book's figure 4.11
    assert places.keys() == axis_of.keys()
    assert_allclose([places[cut][axis] for cut, axis in axis_of.items()], list(map(float, axis_of)))


def test_the_labels_of_many_cuts_keep_apart(ax):
    X, y = random_table(2, 150, kinds=("real", "real"))
    render(hb.plot_regions(CARTClassification(prune=None).learn(X, y), X, y, ax=ax))
    boxes = [text.get_window_extent() for text in ax.texts]
    assert len(boxes) > 5
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_pruning_shows_alpha_over_its_subtrees_and_names_the_impurity(ax):
    hb.plot_pruning(CARTRegression().learn([[1], [2], [3], [4]], [0, 1, 10, 11]), ax)
    (top,) = ax.child_axes
    alphas = dict(zip(top.get_xticks(), (label.get_text() for label in top.get_xticklabels()), strict=True))
    assert alphas == {4: "0", 2: "0.125", 1: "25"}
    X, y = hb.datasets.load("loan")
    assert hb.plot_pruning(CARTClassification().learn(X, y), ax).get_ylabel() == "Gini impurity per row"
    assert hb.plot_pruning(ID3().learn(X, y), ax).get_ylabel() == "entropy per row, in bits"
