import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chi2
from support.general_trees import criterion_case, new_rows
from support.pages import card, columns, keys, selected
from support.pictures import (
    BUILT,
    CASES,
    HOSTILE_CATEGORIES,
    HOSTILE_CLASSES,
    HOSTILE_COLUMNS,
    cards,
    deep_tree,
    fitted,
)
from support.trees import shares_by_node
from support.written_cells import DATES, NUMBERS, ladder, written

import hornbeam as hb
from hornbeam.algorithms import C45, CARTClassification
from hornbeam.drawing import page_content

# Types each row into the form, and reads what the page then shows and computes.
TYPE_ROWS = """(rows) => rows.map((row) => {
  const { rowForm } = page;
  for (const field of rowForm.fields) {
    const text = row[field.labels[0].textContent];
    if (!field.options) field.value = text;
    else field.selectedIndex = text === "" ? 0 : [...field.options].map((option) => option.text).indexOf(text);
    if (field.selectedIndex < 0) field.selectedIndex = field.length - 1;
  }
  byId("fields").dispatchEvent(new Event("input"));
  if (!document.querySelector("output")) return null;
  const typed = rowForm.fields.map(({ value }, j) => readValue(DATA.model.features[j], value));
  return {
    shown: document.querySelector("output").textContent,
    path: [...document.querySelectorAll("#steps li")].map((step) => parseInt(step.textContent.slice(1))),
    values: route(DATA.model, typed).values,
  };
})"""
READ = "(texts) => texts.map((text) => readValue(DATA.model.features[0], text))"
PLACES = """() => [...document.querySelectorAll(".card")].map((card) => {
  const { e, f } = card.transform.baseVal[0].matrix;
  return [Number(card.dataset.key), e, f];
})"""


def penguins(learner):
    X, y = hb.datasets.load("penguins")
    return learner.learn(X, y), X, y


@pytest.mark.parametrize("name", [*CASES, *BUILT])
def test_typed_rows_get_the_models_answer_and_the_layout_is_the_pictures(name, visit):
    tree, X, y = fitted(name)
    drawing = hb.draw(tree, X, y)
    page = visit(drawing)
    page.evaluate("page.canvas.setLook('histograms'), page.canvas.show(DATA.open)")
    picture = [[key, *map(float, re.findall(r"[\d.]+", g.get("transform")))] for key, g in cards(drawing).items()]
    assert_allclose(page.evaluate(PLACES), picture, atol=0.06)

    rows = new_rows(tree, X, n_rows=30)
    typed = [
        {name: "" if pd.isna(cell) else str(cell) for name, cell in row.items()} for row in rows.to_dict("records")
    ]
    answers = page.evaluate(TYPE_ROWS, typed)
    tested = [tree.schema.names[j] for j in tree.used_features]
    is_answered = [not tested or any(row[name] for name in tested) for row in typed]
    assert list(map(bool, answers)) == is_answered
    answers, rows = list(filter(None, answers)), rows[is_answered]
    shown, values = [answer["shown"] for answer in answers], np.array([answer["values"] for answer in answers])
    if tree.is_classifier:
        assert shown == list(map(str, tree.predict(rows)))
        assert_allclose(values, tree.predict_proba(rows), atol=1e-12)
    else:
        assert_allclose(values[:, 0], tree.predict(rows), rtol=1e-12)
        assert_allclose(np.array(shown, float), tree.predict(rows), atol=1e-3)
    assert [[0, *answer["path"]] for answer in answers] == [
        np.flatnonzero(s).tolist() for s in shares_by_node(tree, rows).T
    ]


def test_typing_marks_and_unfolds_the_path(visit):
    tree, X, _ = penguins(CARTClassification(prune=None, missing="surrogate"))
    page = visit(hb.draw(tree, max_leaves=2))
    page.get_by_role("tab", name="Try a row").click()
    page.get_by_label("bill_depth_mm", exact=True).fill("１４.５")
    page.get_by_label("island", exact=True).select_option("Biscoe")
    row = pd.DataFrame([dict.fromkeys(X.columns) | {"bill_depth_mm": 14.5, "island": "Biscoe"}])
    assert page.inner_text("output") == "Gentoo"
    assert "no value, but bill_depth_mm <=" in page.inner_text("#steps")
    assert keys(page, ".card.taken") == set(np.flatnonzero(shares_by_node(tree, row)))

    page.get_by_label("bill_depth_mm", exact=True).fill("1,45")
    assert page.inner_text("#answer").startswith("bill_depth_mm needs a number")
    root = tree.routes.splits[0]
    field = page.get_by_label(tree.schema.names[root["feature"]], exact=True)
    assert field.get_attribute("placeholder") == f"e.g. {root['threshold']:g}"
    assert page.locator(".card.taken").count() == 0


def test_dates_are_read_to_the_microsecond(visit):
    moments = pd.to_datetime(["2024-03-31 14:05:00.000001", "2024-03-31 14:05:00.000003"])
    page = visit(hb.draw(CARTClassification().learn(pd.DataFrame({"at": moments}), ["early", "late"])))
    typed = ["2024/3/31", "2024-03-31T14:05", *map(str, moments), "2024-04-01"]
    assert [row["shown"] for row in page.evaluate(TYPE_ROWS, [{"at": text} for text in typed])] == ["early"] * 3 + [
        "late"
    ] * 2
    assert page.evaluate(READ, ["2024-02-30", "31/03/2024", "2024-13-01"]) == [None] * 3


@pytest.mark.parametrize(
    ("kind", "spelling"), [("number", each) for each in NUMBERS] + [("date", each) for each in DATES]
)
def test_a_field_reads_what_training_wrote(kind, spelling, visit):
    texts, values = written(kind, spelling)
    page = visit(hb.draw(ladder(kind, spelling, values[:2])))
    np.testing.assert_array_equal(page.evaluate(READ, texts), values)
    assert page.evaluate(READ, ["abc", "1,5,1", "31/31/2024"]) == [None] * 3
    assert page.evaluate(READ, [page.evaluate("DATA.model.features[0].example")])[0] is not None


def test_a_click_shows_the_rule_and_the_split_table(visit):
    X, y = hb.datasets.load("watermelon2")
    page = visit(hb.draw(hb.ID3Classifier().fit(X, y), X, y))
    card(page, 0).click()
    table = columns(page, "node")
    assert (table["feature"][0].split()[0], table["gain"][0], len(table["gain"])) == ("纹理", "0.381", 6)
    card(page, 2).click()
    assert page.inner_text("p.rule") == "纹理 = 清晰"
    assert columns(page, "node")["gain"][0] == "0.458"
    assert page.inner_text(".verdict") == "根蒂 (0.458) and 脐部 (0.458) separate these rows equally well."


def test_the_leaf_table_sorts_and_leads_to_its_leaves(visit):
    tree, X, y = penguins(C45())
    page = visit(hb.draw(tree, X, y, max_leaves=2))
    page.get_by_role("tab", name="Leaves").click()
    table, shown = hb.leaf_table(tree, X, y), columns(page, "leaves")
    names = ["leaf", "rule", "prediction"]
    assert set(zip(*map(shown.get, names), strict=True)) == {tuple(map(str, row)) for row in table[names].rows()}
    page.get_by_role("button", name="rows", exact=True).click()
    assert int(columns(page, "leaves")["leaf"][0]) == table["leaf"][table["rows"].arg_max()]
    page.get_by_label(f"Show leaf {tree.n_nodes - 1}").click()
    assert selected(page) == tree.n_nodes - 1


def test_a_poisson_trees_leaf_table_has_rates_and_their_exact_intervals(visit):
    tree, X, y, years = criterion_case("poisson")
    page = visit(hb.draw(tree, X, y, exposure=years))
    page.get_by_role("tab", name="Leaves").click()
    table = columns(page, "leaves")
    for leaf, *shown in zip(*map(table.get, ("leaf", "rate", "low", "high")), strict=True):
        own = tree.apply(X) == int(leaf)
        count = y[own].sum()
        expected = np.array([2 * count, chi2.ppf(0.025, 2 * count), chi2.ppf(0.975, 2 * count + 2)]) / 2
        assert list(map(float, shown)) == pytest.approx(expected / years[own].sum(), rel=1e-5)


@pytest.mark.parametrize(
    ("criterion", "own"),
    [("poisson", ["count", "exposure"]), ("gamma", ["deviance"]), ("absolute_error", ["mean deviation"])],
)
def test_the_leaf_table_has_the_criterions_own_figures(criterion, own, visit):
    page = visit(hb.draw(criterion_case(criterion)[0]))
    page.get_by_role("tab", name="Leaves").click()
    assert list(columns(page, "leaves")) == ["leaf", "prediction", "rows", "rule", "support", *own]


def test_mouse_folds_pans_and_zooms(visit):
    tree, _, _ = penguins(C45())
    page = visit(hb.draw(tree))
    page.get_by_role("button", name="Unfold all").click()
    card(page, 0).locator(".toggle").click()
    assert keys(page) == {0}
    card(page, 0).locator(".fold text").click()
    assert keys(page) == set(range(tree.n_nodes))
    for _ in range(4):
        page.keyboard.press("-")
    before = card(page, 1).bounding_box()
    page.mouse.move(before["x"] + 30, before["y"] + 30)
    page.mouse.down()
    page.mouse.move(before["x"] + 70, before["y"] + 60, steps=2)
    page.mouse.up()
    after = card(page, 1).bounding_box()
    assert (after["x"] - before["x"], after["y"] - before["y"]) == pytest.approx((40, 30), abs=1)
    assert card(page, 0).get_attribute("aria-selected") == "true"
    page.mouse.wheel(0, -300)
    page.wait_for_function(
        f"() => document.querySelector('[data-key=\"1\"]').getBoundingClientRect().width > {1.5 * before['width']}"
    )


def test_the_keyboard_alone_is_enough(visit):
    tree, _, _ = penguins(C45())
    page = visit(hb.draw(tree, max_leaves=2))

    def press(*names):
        for name in names:
            page.keyboard.press(name)
        return page.evaluate("document.activeElement.dataset.key ?? document.activeElement.id")

    assert press(*["Tab"] * 9) == "0"
    assert press("ArrowDown", "ArrowRight") == "2"
    assert press("Enter") == "2"
    assert keys(page) == {0, 1, 2, *tree.children(2)}
    assert press("ArrowUp", "ArrowDown", "ArrowDown") == str(tree.children(1)[0])
    assert press("Tab") == "tab-node"
    assert press("ArrowRight", "Tab") == "field-0"
    press("2", "0", "0")
    assert (page.input_value("#field-0"), page.locator("output").count()) == ("200", 1)
    assert press("Shift+Tab", "ArrowRight", "Tab") == "rated-class"
    assert press("ArrowDown", "Tab", "5", "0") == "least-rows"
    table = columns(page, "leaves")
    press(*["Tab"] * (len(table) + 1), "Enter")
    assert (selected(page), "rate of Chinstrap" in table) == (int(table["leaf"][0]), True)


def test_light_and_dark(visit):
    page = visit(hb.draw(fitted("cart")[0]))
    ink = "getComputedStyle(document.querySelector('.heading')).fill"
    light = page.evaluate(ink)
    page.get_by_role("button", name="Dark").click()
    assert (light, page.evaluate(ink)) == ("rgb(28, 36, 48)", "rgb(232, 236, 241)")


@pytest.mark.parametrize("with_rows", [False, True])
def test_hostile_names_stay_text(with_rows, visit):
    tree, X, y = fitted("hostile")
    page = visit(hb.draw(tree, X, y) if with_rows else hb.draw(tree))
    page.get_by_role("tab", name="Leaves").click()
    assert all(name in page.inner_text("#leaves") for name in HOSTILE_COLUMNS + HOSTILE_CATEGORIES + HOSTILE_CLASSES)
    page.get_by_role("tab", name="Try a row").click()
    assert set(page.locator("#fields label").all_inner_texts()) == {*HOSTILE_COLUMNS, "who"}
    assert page.inner_text("h1") == "<i>é</i>"
    assert page.locator("script, img, b, h1 i").count() == 1
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("script, img, b:not(figcaption > :first-child)").count() == 1


@pytest.mark.parametrize(("n_rows", "threshold"), [(9, "observed"), (40, "midpoint")])
def test_the_page_holds_no_rows(n_rows, threshold):
    salaries = np.random.default_rng(0).uniform(1e4, 9e4, n_rows).round(2)
    X = pd.DataFrame({"x": range(n_rows), "salary": salaries, "name": [f"Person {n}" for n in range(n_rows)]})
    y = X["x"] > 3
    html = hb.draw(CARTClassification(prune=None, threshold=threshold).learn(X, y), X, y).to_html()
    assert "salary" in html
    assert not any(str(value) in html for value in [*X["salary"], *X["name"]])


def test_the_page_does_not_grow_with_the_rows():
    tree, X, y = fitted("cart")
    sizes = [len(hb.draw(tree, pd.concat([X] * n), pd.concat([y] * n)).to_html()) for n in (20, 200)]
    assert sizes[1] < 1.03 * sizes[0]


def test_bundled_branches_unfold(visit):
    page = visit(hb.draw(fitted("many branches")[0]))
    assert len(keys(page)) == 13
    page.get_by_role("button", name="Unfold all").click()
    assert keys(page) == set(range(-1, 61))


def test_rows_are_routed_below_the_last_card(visit, monkeypatch):
    monkeypatch.setattr(page_content, "MAX_PAGE_LEAVES", 50)
    page = visit(hb.draw(deep_tree()))
    assert [
        row["shown"] for row in page.evaluate(TYPE_ROWS, [{"x0": x} for x in ("0", "749", "1498", "1499")])
    ] == list("0101")


def test_a_very_deep_tree_unfolds_whole(visit):
    page = visit(hb.draw(deep_tree()))
    page.get_by_role("button", name="Unfold all").click()
    assert page.locator(".card").count() == 2999
