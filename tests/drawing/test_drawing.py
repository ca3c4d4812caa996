import io
import re
import sys
import xml.etree.ElementTree as ET
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from msgspec import structs
from PIL import Image
from support.general_trees import criterion_case
from support.pictures import (
    BUILT,
    CASES,
    HOSTILE_CATEGORIES,
    HOSTILE_CLASSES,
    HOSTILE_COLUMNS,
    LONG_NAME,
    SVG,
    cards,
    deep_tree,
    fitted,
    steered,
    texts,
)

import hornbeam as hb
from benchmarks import drawing as benchmark
from hornbeam.algorithms import ID3, CARTClassification, CARTRegression
from hornbeam.drawing import fonts
from hornbeam.drawing.colours import ramp

# In the browser's own fonts: text that touches other text, or leaves its card's frame or label.
COLLISIONS = """() => {
  const box = (element) => element.getBoundingClientRect();
  const inside = (a, b) => a.left >= b.left && a.right <= b.right && a.top >= b.top - 1 && a.bottom <= b.bottom + 1;
  const meet = (a, b) => a.left < b.right && b.left < a.right && a.top + 2 < b.bottom - 1 && b.top + 2 < a.bottom - 1;
  const faults = [];
  for (const elements of [[...document.querySelectorAll("text")], [...document.querySelectorAll(".card")]]) {
    const boxes = elements.map(box);
    boxes.forEach((a, i) => {
      if (!inside(a, box(document.documentElement)) || boxes.slice(0, i).some((b) => meet(a, b))) {
        faults.push(elements[i].textContent);
      }
    });
  }
  for (const text of document.querySelectorAll(".card text")) {
    const holders = [...text.closest(".card").querySelectorAll(".frame, .label, .badge")];
    const isHeld = holders.some((holder) => inside(box(text), box(holder)));
    if (!isHeld && !text.textContent.startsWith("+ ")) faults.push(text.textContent);
  }
  return faults;
}"""


def labels(x, y, learner=None):
    tree = (learner or CARTClassification()).learn(pd.DataFrame({"x": x}), y)
    return {key: texts(card, "body") + texts(card, "small") for key, card in cards(hb.draw(tree)).items()}


def test_cards_show_the_textbooks_tree():
    X, y = hb.datasets.load("watermelon2")
    drawn = cards(hb.draw(ID3().learn(X, y)))
    assert texts(drawn[0]) == ["纹理?", "是: 47%", "8 of 17 rows", "0"]
    assert texts(drawn[2]) == ["清晰", "根蒂?", "是: 78%", "7 of 9 rows", "53% of all · lift 1.7", "2"]
    assert texts(drawn[1], "heading") == ["是: 0% → 否"]
    assert texts(drawn[10]) == ["浅白", "是", "no rows", "10"]


def test_edges_are_as_wide_as_their_rows_and_bars_as_long_as_their_shares():
    tree = ID3().learn(*hb.datasets.load("loan"))
    svg = ET.fromstring(hb.draw(tree).to_svg())
    widths = [float(path.get("stroke-width")) for path in svg.iter(f"{SVG}path")]
    assert np.array(widths) / widths[0] * 9 == pytest.approx([9, 6, 6, 3])
    bar = [float(rect.get("width")) for rect in cards(hb.draw(tree))[0].iter(f"{SVG}rect") if rect.get("fill")]
    assert np.array(bar) / sum(bar) == pytest.approx([6 / 15, 9 / 15], abs=0.01)


@pytest.mark.parametrize("x", [(0.001, 0.003), (12345.25, 12345.75), (1.2345678901234e-200, 1.2345678901236e-200)])
def test_the_printed_threshold_divides_the_rows(x):
    assert x[0] <= float(labels(x, [0, 1])[1][0].removeprefix("≤ ")) < x[1]


def test_gaps_are_labelled():
    assert labels([4, 5, np.nan, np.nan], [0, 0, 1, 1]) == {0: [], 1: ["is present"], 2: ["is missing"]}
    assert labels([np.nan, 1, 8, 9], [0, 0, 1, 1]) == {0: [], 1: ["≤ 4.5", "or missing"], 2: ["> 4.5"]}
    assert labels([0, 1, 8, 9], [0, 0, 1, 1]) == {0: [], 1: ["≤ 4.5"], 2: ["> 4.5"]}
    X = pd.DataFrame({"a": [1, 2, 3, 4], "b": [8, 7, 2, 1]})
    with_gap = X.reindex(range(5))
    surrogate = cards(hb.draw(CARTClassification(missing="surrogate").learn(with_gap, [0, 0, 1, 1, 1])))[1]
    assert " ".join(texts(surrogate, "small")) == "or missing and b > 4.5"
    assert "goes down every branch" in hb.draw(ID3().learn(X, [0, 0, 1, 1])).to_svg()


def test_intervals_and_unseen_categories_are_labelled():
    drawn = cards(hb.draw(fitted("age bands")[0]))
    assert [texts(drawn[key], "body") + texts(drawn[key], "small") for key in range(1, 8)] == [
        ["≤ 30"],
        ["> 30, ≤ 45"],
        ["> 45"],
        ["is missing"],
        ["a, b", "or unlisted"],
        ["c", "or missing"],
        ["d, e"],
    ]


def test_cards_speak_in_the_criterions_words():
    def root(criterion):
        tree, X, y, years = criterion_case(criterion)
        return y, years, texts(cards(hb.draw(tree, X, y, exposure=years))[0], "detail")

    y, years, lines = root("poisson")
    assert lines[:3] == [f"rate {y.sum() / years.sum():.3g}", f"count {y.sum()}", f"exposure {years.sum():.2f}"]
    y, _, lines = root("absolute_error")
    assert lines[:2] == [f"median {y.median():.6g}", f"mean deviation {round((y - y.median()).abs().mean(), -1):.0f}"]
    y, _, lines = root("gamma")
    assert lines == [f"mean {y.mean():.6g}", f"deviance {-2 * np.log(y / y.mean()).mean():.3g} · 600 rows"]


def test_a_rate_names_its_unit_and_its_rows_need_their_exposure():
    tree, X, y, _ = criterion_case("poisson")
    for text in (hb.draw(tree).to_svg(), hb.to_dot(tree), hb.to_python(tree), hb.to_pmml(tree)):
        assert "the rate for one unit of years" in text
    with pytest.raises(hb.HornbeamError, match="need their exposure"):
        hb.draw(tree, X, y)


def test_only_categories_that_can_arrive_are_listed():
    ordered = pd.Categorical(list("AABBCC"), ordered=True)
    assert labels(ordered, [1, 1, 2, 2, 9, 9], CARTRegression())[4] == ["B"]


def test_class_weights_leave_counts_true():
    tree = CARTClassification(class_weight="balanced").learn([[1], [2], [3], [4]], [0, 0, 0, 1])
    assert texts(cards(hb.draw(tree))[0], "detail") == ["class 1: 50% weighted", "1 of 4 rows"]
    assert "50% weighted (all rows)" in hb.draw(tree).to_svg()
    tree = CARTClassification(class_weight="balanced").learn([[1], [2], [3], [4]], [0, 0, 1, 2])
    assert texts(cards(hb.draw(tree))[0], "detail") == ["0: 33% weighted", "0: 2 rows", "1: 1 row", "2: 1 row"]


def test_leaves_are_coloured_by_the_events_rate():
    X, y = {"x": [1] * 200 + [2] * 200}, ["bad"] + ["good"] * 363 + ["bad"] * 36
    drawing = hb.draw(CARTClassification(prune=None).learn(X, y))
    leaves = [cards(drawing)[key] for key in (1, 2)]
    assert [texts(leaf, "heading") for leaf in leaves] == [["bad: 0.5% → good"], ["bad: 18% → good"]]
    tints = [rect.get("fill") for leaf in leaves for rect in leaf.iter(f"{SVG}rect") if rect.get("class") == "tint"]
    assert tints == [ramp(-1), ramp(1)]
    assert {"bad: 0.5%", "bad: 9.2% (all rows)", "bad: 18%"} <= set(texts(ET.fromstring(drawing.to_svg())))


def test_names_show_as_typed_and_long_ones_wrap():
    shown = texts(ET.fromstring(hb.draw(*fitted("hostile")).to_svg()))
    assert {*(f"{name}?" for name in HOSTILE_COLUMNS), "<i>é</i>"} <= set(shown)
    assert all(any(name in text for text in shown) for name in HOSTILE_CLASSES)
    assert all(name.replace(" ", "") in "".join(shown).replace(" ", "") for name in HOSTILE_CATEGORIES)
    headings = [texts(card, "heading") for card in cards(hb.draw(fitted("long names")[0], max_leaves=None)).values()]
    assert any(len(lines) > 1 and "".join(lines) == f"{LONG_NAME}?" for lines in headings)


def test_control_codes_cannot_break_the_file():
    tree = ID3().learn(pd.DataFrame({"a\x00\n": ["\x1b", "\u202e"]}), ["\x07", "b"])
    assert texts(cards(hb.draw(tree))[0], "heading") == [r"a\x00\n?"]


@pytest.mark.parametrize("name", [*CASES, *BUILT])
def test_nothing_overlaps_in_a_browser(name, visit):
    drawing = hb.draw(*fitted(name))
    assert not re.search(r'="[^"]*\b(nan|inf)\b', drawing.to_svg())
    assert visit(drawing, "tree.svg").evaluate(COLLISIONS) == []


@pytest.mark.parametrize("name", ["long names", "age bands", "regression"])
@pytest.mark.parametrize("style", ["colour", "textbook"])
def test_nothing_overlaps_in_chinese_with_chosen_nodes(name, style, visit):
    tree, X, y = fitted(name)
    drawing = hb.draw(steered(tree, range(tree.n_nodes)), X, y, style=style, lang="zh")
    assert visit(drawing, "tree.svg").evaluate(COLLISIONS) == []


@pytest.mark.parametrize("style", ["colour", "textbook"])
def test_chosen_nodes_are_marked(style):
    tree = steered(ID3().learn(*hb.datasets.load("watermelon2")), [1, 2])
    assert [key for key, card in cards(hb.draw(tree, style=style)).items() if "chosen" in texts(card)] == [1, 2]
    assert re.findall(r"(\d+) \[label=.*chosen", hb.to_dot(tree)) == ["1", "2"]


def test_classes_come_in_the_trees_order():
    tree = ID3().learn({"x": [1, 2, 3]}, ["low", "mid", "high"])
    tree = replace(tree, schema=structs.replace(tree.schema, class_order=(1, 2, 0)))
    svg = ET.fromstring(hb.draw(tree).to_svg())
    assert texts(svg, "body")[:3] == ["low", "mid", "high"]
    key, bar = (
        [rect.get("fill") for rect in part.findall(f"{SVG}rect[@fill]")] for part in (svg, cards(hb.draw(tree))[0])
    )
    assert bar == key
    assert texts(cards(hb.draw(tree, style="textbook"))[0])[-2] == "low: 1, mid: 1, high: 1"


@pytest.mark.parametrize("name", ["cart", "c45", "many branches"])
@pytest.mark.parametrize("max_leaves", [2, 7, 15])
def test_folding_accounts_for_every_leaf(name, max_leaves):
    tree = fitted(name)[0]
    drawing = hb.draw(tree, max_leaves=max_leaves)
    drawn = cards(drawing)
    stacks = [int(text.split()[1]) for card in drawn.values() for text in texts(card, "small") if text[0] == "+"]
    leaves = [key for key in drawn if key >= 0 and tree.is_leaf[key]]
    assert 1 < len(stacks) + len(leaves) <= max_leaves
    assert sum(stacks) + len(leaves) == tree.n_leaves
    assert not stacks or f"Folded: {sum(stacks)} leaves" in drawing.to_svg()


def test_a_picture_can_start_and_stop_anywhere():
    tree = fitted("cart")[0]
    assert list(cards(hb.draw(tree, node=2, max_depth=1))) == [2, *tree.children(2)]
    assert len(cards(hb.draw(fitted("many branches")[0], max_leaves=None))) == 61


def test_a_very_deep_tree_draws_whole():
    drawing = hb.draw(deep_tree(), max_leaves=None)
    assert len(cards(drawing)) == 2999
    with pytest.raises(hb.HornbeamError, match="too large for a PNG"):
        drawing.to_png()


def test_other_rows_than_trainings_are_pointed_out():
    tree, X, y = fitted("cart")
    assert "Histograms show the 30 rows given" in hb.draw(tree, X[:30], y[:30]).to_svg()
    assert "Histograms show" not in hb.draw(tree, X, y).to_svg()


def test_estimators_and_loaded_trees_draw_alike(tmp_path):
    model = hb.C45Classifier().fit(*hb.datasets.load("penguins"))
    hb.save(model, tmp_path / "model.json")
    hb.draw(hb.load(tmp_path / "model.json")).save(tmp_path / "tree.SVG")
    assert (tmp_path / "tree.SVG").read_text(encoding="utf-8") == hb.draw(model)._repr_svg_()


@pytest.mark.usefixtures("cjk_font")
def test_png_has_real_chinese_glyphs():
    def pixels(name):
        png = hb.draw(ID3().learn(pd.DataFrame({name: [1, 2]}), [0, 1])).to_png()
        return np.asarray(Image.open(io.BytesIO(png)))

    house, work = pixels("房产"), pixels("工作")
    assert house.shape == work.shape
    assert (house != work).any()  # boxes would look the same


def test_png_says_what_to_install(monkeypatch):
    drawing = hb.draw(ID3().learn(*hb.datasets.load("watermelon2")))
    monkeypatch.setattr(fonts, "_installed", list)
    with pytest.warns(UserWarning, match="fonts-noto-cjk"):
        drawing.to_png()
    monkeypatch.setitem(sys.modules, "resvg_py", None)
    with pytest.raises(ImportError, match=r"\[plot\]"):
        drawing.to_png()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"X": [[1]]}, "X and y together"),
        ({"node": 999}, "no node 999"),
        ({"max_leaves": 1}, "max_leaves"),
        ({"max_depth": -1}, "max_depth"),
        ({"style": "book"}, "style must be one of"),
        ({"lang": "fr"}, "lang must be one of"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(hb.HornbeamError, match=message):
        hb.draw(fitted("cart")[0], **options)


def test_an_unknown_format_writes_nothing(tmp_path):
    with pytest.raises(hb.HornbeamError, match=r"\.svg, \.png or \.html"):
        hb.draw(fitted("cart")[0]).save(tmp_path / "tree.pdf")
    assert list(tmp_path.iterdir()) == []


def test_the_benchmark_runs(capsys):
    benchmark.main(["--leaves", "4"])
    assert capsys.readouterr().out.count("| 4 |") == 5
