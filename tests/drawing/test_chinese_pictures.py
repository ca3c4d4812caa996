"""No English is left in a Chinese picture, plot or page. The tables' own words are Chinese, so any letter is ours."""

import io
import re
import xml.etree.ElementTree as ET
from functools import cache
from importlib import resources

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from support.pages import keys
from support.pictures import steered

import hornbeam as hb
from hornbeam.algorithms import C45, ID3, CARTClassification, CARTRegression
from hornbeam.drawing.page import WORDING
from hornbeam.language import catalogue

NAMES = re.compile(r"CART|C4\.5|ID3|\de[-+]\d|\bp$|max_depth")  # of algorithms, variables and parameters
# Every word that the page shows or says, for each card and tab, for a typed row and on paper.
PAGE_WORDS = """() => {
  const words = new Set([document.title]);
  const collect = () => {
    for (const each of document.body.querySelectorAll(":not(script)")) {
      for (const child of each.childNodes) if (child.nodeType === Node.TEXT_NODE) words.add(child.data);
      words.add(each.ariaLabel ?? "").add(each.placeholder ?? "");
    }
  };
  page.showTab("leaves");
  for (const look of ["outline", "histograms"]) {
    page.canvas.setLook(look);
    byId("unfold-all").click();
    collect();
  }
  for (const { key } of DATA.cards) page.canvas.select(key), words.add(byId("node").textContent);
  for (const typed of ["7,500", "2021-03-04", "？？"]) {
    for (const field of page.rowForm.fields) {
      page.rowForm.clear();
      field.value = field.options ? "unseen" : typed;
      page.rowForm.update();
      words.add(byId("row").textContent);
    }
  }
  dispatchEvent(new Event("beforeprint"));
  collect();
  return [...words];
}"""
LEARNERS = {
    "two classes": (CARTClassification(prune=None, max_depth=3, smoothing=5, costs={"甲": 3}), 2),
    "surrogates": (CARTClassification(prune=None, max_depth=2, missing="surrogate", class_weight="balanced"), 8),
    "many classes": (ID3(max_depth=1, criterion="gini"), 12),
    "fractional": (C45(prune=None, max_depth=3), 3),
    "one leaf": (CARTClassification(max_depth=0), 2),
    "mean": (CARTRegression(max_depth=2, prune=None, smoothing=5), 0),
    "rate": (CARTRegression(max_depth=1, prune=None, criterion="poisson"), 0),
}


@cache
def case(name):
    (learner, n_classes), random, n = LEARNERS[name], np.random.default_rng(0), 90
    X = pd.DataFrame(
        {
            "收入": random.normal(size=n).round(2),
            "城市": [f"第{k}城" for k in random.integers(15, size=n)],
            "日期": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(900, size=n), "D"),
        }
    )
    level = X["收入"] + X["城市"].str.len() + X["日期"].dt.year % 2 + 1
    y = (
        pd.qcut(level.rank(method="first"), n_classes, labels=list("甲乙丙丁戊己庚辛壬癸子丑")[:n_classes]).astype(str)
        if n_classes
        else level.round()
    )
    X = X.mask(random.random(X.shape) < 0.1)
    return steered(learner.learn(X, y.rename("结果")), [0]), X, y


def english(texts):
    return sorted({text for text in texts if re.search("[A-Za-z]", NAMES.sub("", text))})


@pytest.mark.parametrize("name", LEARNERS)
def test_pictures(name):
    tree, X, y = case(name)
    for options in ({"max_leaves": 3}, {"style": "textbook"}, {"node": tree.n_nodes - 1}):
        svg = ET.fromstring(hb.draw(tree, X[:80], y[:80], lang="zh", **options).to_svg())
        words = [each.text or "" for each in svg.iter() if not each.tag.endswith("style")]
        assert english([*words, svg.get("aria-label")]) == []
    assert english(re.findall(r'label="(.*?)"', hb.to_dot(tree, lang="zh").replace("\\n", " "))) == []


@pytest.mark.parametrize("name", LEARNERS)
def test_pages(name, visit):
    tree, X, y = case(name)
    for rows in [(X[:80], y[:80]), ()]:
        page = visit(hb.draw(tree, *rows, lang="zh"))
        assert english(page.evaluate(PAGE_WORDS)) == []
        assert page.get_attribute("html", "lang") == "zh-Hans"
        assert keys(page) >= set(range(tree.n_nodes))


@pytest.mark.filterwarnings("error")  # as Matplotlib warns of a missing glyph
@pytest.mark.parametrize("name", ["two classes", "mean"])
@pytest.mark.usefixtures("cjk_font")
def test_plots(name):
    tree, X, y = case(name)
    figure = Figure()
    axes = figure.subplots(1, 5)
    hb.plot_pruning(tree, axes[0], lang="zh")
    hb.plot_importances(tree, axes[1], max_features=1, lang="zh")
    hb.plot_impurity(axes[2], lang="zh")
    hb.plot_regions(tree, X, y, "收入", ax=axes[3], lang="zh")
    hb.plot_regions(tree, X, y, ["日期", "收入"], ax=axes[4], lang="zh")
    figure.savefig(io.BytesIO(), format="png", dpi=20)
    assert english(text.get_text() for text in figure.findobj(Text)) == []


def test_the_catalogue_has_the_words_of_the_scripts_and_no_others():
    assets = "".join(
        each.read_text("utf-8") for each in resources.files("hornbeam.drawing").joinpath("assets").iterdir()
    )
    assert not re.search(r'\btr\((?!")', assets)
    used = {*re.findall(r'\btr\("([^"]+)"', assets), *WORDING.findall(assets)}
    assert used == {text for context, text in catalogue("zh") if context == "page"}


def test_a_drawing_keeps_the_language_in_which_it_was_asked_for(monkeypatch):
    monkeypatch.setenv("HORNBEAM_LANG", "zh")
    drawing = hb.draw(case("mean")[0])
    monkeypatch.delenv("HORNBEAM_LANG")
    assert "个训练样本" in drawing.to_svg()
    assert "training rows" in hb.draw(case("mean")[0]).to_svg()
