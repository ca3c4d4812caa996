"""The page as a committee member uses it: on a laptop, on a phone and on paper."""

import os
import re
import shutil
import subprocess
import threading
import unicodedata
import xml.etree.ElementTree as ET
from collections import Counter
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib import resources
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support.pages import LAPTOP, PHONE, SIDEWAYS, SMALLEST_TYPE, card, columns, keys, selected, whole
from support.pictures import fitted
from support.trees import shares_by_node

import hornbeam as hb
from hornbeam.algorithms import C45, CARTClassification
from hornbeam.drawing.colours import EVENT

REAL = {"adult": ("adult.csv.gz", CARTClassification()), "credit": ("credit-g.csv", C45())}
screens = pytest.mark.parametrize("screen", [LAPTOP, PHONE, SIDEWAYS], ids=["laptop", "phone", "sideways"])
tables = pytest.mark.parametrize("name", REAL)


@cache
def real(name):
    """A real table's tree and rows, and its page, which is made once."""
    if not (folder := os.environ.get("HORNBEAM_DATASETS")):
        pytest.skip("HORNBEAM_DATASETS is not set")
    file, learner = REAL[name]
    X = pd.read_csv(Path(folder, file))
    y = X.pop(X.columns[-1])
    tree = learner.learn(X, y)
    html = hb.draw(tree, X, y).to_html()
    return SimpleNamespace(tree=tree, X=X, y=y, save=lambda path: path.write_text(html, encoding="utf-8"))


def choose_tab(page, name):
    page.get_by_role("tab", name=name).click()


def drag(page, dx, dy):
    box = page.locator("#canvas").bounding_box()
    x, y = box["x"] + box["width"] * (0.5 - dx / 2), box["y"] + box["height"] * (0.5 - dy / 2)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + dx * box["width"], y + dy * box["height"], steps=2)
    page.mouse.up()


@tables
@screens
def test_it_opens_on_whole_readable_levels_and_plain_words(name, screen, visit):
    tree, page = real(name).tree, visit(real(name), screen=screen)
    assert keys(page) >= {0, *tree.children(0)}
    if screen != SIDEWAYS:
        assert whole(page) == keys(page)
        assert tree.depths[max(keys(page))] >= (3 if screen == LAPTOP else 2)
    assert whole(page) >= {0, 1, 2}
    assert page.evaluate(SMALLEST_TYPE) >= 8
    assert page.inner_text("#reading-line").startswith("Start at the top")
    assert not re.search("always|entropy", page.inner_text("aside"))
    assert page.evaluate("document.documentElement.scrollWidth") == screen["width"]


@pytest.mark.parametrize("name", [*REAL, "many branches"])
def test_every_card_and_leaf_is_on_the_paper_in_light_colours(name, visit, tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("Poppler is not on PATH")
    tree = real(name).tree if name in REAL else fitted(name)[0]
    page = visit(real(name) if name in REAL else hb.draw(tree))
    page.get_by_role("button", name="Dark").click()
    unit = 2.54 if page.context.browser.browser_type.name == "firefox" else 1  # which is sent inches as centimetres
    page.pdf(path=tmp_path / "tree.pdf", width=f"{210 * unit}mm", height=f"{297 * unit}mm", prefer_css_page_size=True)
    assert keys(page, "#paper [data-key]") >= set(range(tree.n_nodes))
    assert sorted(map(int, columns(page, "paper")["leaf"])) == np.flatnonzero(tree.is_leaf).tolist()

    subprocess.run(["pdftotext", "-bbox", "tree.pdf"], cwd=tmp_path, check=True)
    sheets = list(ET.parse(tmp_path / "tree.html").iterfind(".//{*}page"))
    for sheet in sheets:
        boxes = np.array([[float(word.get(side)) for side in ("xMin", "yMin", "xMax", "yMax")] for word in sheet])
        assert (boxes[:, :2] > 30).all()
        assert (boxes[:, 2:] < [float(sheet.get("width")) - 30, float(sheet.get("height")) - 30]).all()
        assert (boxes[:, 3] - boxes[:, 1]).min() >= 6  # points
    assert "0" in [word.text for word in sheets[0]]
    words = [unicodedata.normalize("NFKC", word.text) for sheet in sheets for word in sheet]  # without ligatures
    on_cards = " ".join(page.locator("#paper figure text").all_text_contents()).split()
    assert not Counter(on_cards) - Counter(words[: words.index("Leaves")])
    assert "rule" in [word.text for word in sheets[-1]]  # the headings are repeated
    assert not set(columns(page, "paper")["leaf"]) - set(words[words.index("Leaves") :])

    subprocess.run(["pdftoppm", "-r", "50", "-singlefile", "tree.pdf", "first"], cwd=tmp_path, check=True)
    pixels = np.asarray(Image.open(tmp_path / "first.ppm"))
    assert (pixels.max(axis=2) < 80).mean() < 0.01
    if tree.event is not None:
        assert (pixels[:50] == list(bytes.fromhex(EVENT[1:]))).all(axis=2).any()  # in the key


def test_the_riskiest_groups_come_first_by_their_exact_rates(visit):
    case, page = real("adult"), visit(real("adult"))
    choose_tab(page, "Leaves")
    page.get_by_label("Least rows").fill("100")
    leaves = (case.y == ">50K").groupby(case.tree.apply(case.X)).agg(["mean", "size"])
    expected = leaves[leaves["size"] >= 100].sort_values(["mean", "size"], ascending=False)
    table = columns(page, "leaves")
    assert list(map(int, table["leaf"])) == expected.index.tolist()
    assert len(set(table["rate of >50K"])) < len(expected)  # so the text could not have sorted them
    page.evaluate("byId('leaves').scrollTop = 600")
    assert page.locator("#leaves th").first.bounding_box()["y"] == pytest.approx(
        page.locator("#leaves").bounding_box()["y"], abs=1
    )


@pytest.mark.parametrize("with_rows", [False, True])
def test_the_rate_is_of_one_class_in_every_line(with_rows, visit):
    X, y = {"x": [1] * 200 + [2] * 100}, ["a"] + ["b"] * 199 + ["a"] * 30 + ["c"] * 70
    page = visit(hb.draw(CARTClassification(prune=None).learn(X, y), *[X, y] * with_rows))
    choose_tab(page, "Leaves")
    for label, rates in {"a": ["30%", "0.5%"], "c": ["70%", "0%"]}.items():
        page.get_by_label("Rate of").select_option(label)
        assert columns(page, "leaves")[f"rate of {label}"] == rates


def test_every_path_of_a_row_with_gaps_is_unfolded_and_kept(visit):
    case, page = real("credit"), visit(real("credit"))
    choose_tab(page, "Try a row")
    page.get_by_label("checking_status", exact=True).select_option("<0")
    row = pd.DataFrame([dict.fromkeys(case.X.columns) | {"checking_status": "<0"}])
    reached = set(np.flatnonzero(shares_by_node(case.tree, row)))
    assert len(reached) > 50
    assert keys(page, ".card.taken") == reached
    card(page, min(whole(page) - {selected(page)})).click()
    choose_tab(page, "Leaves")
    page.get_by_role("button", name="Reset").click()
    assert keys(page, ".card.taken") == reached
    page.get_by_role("button", name="Clear the row").click()
    assert keys(page, ".card.taken") == set()


@screens
def test_a_row_gets_no_verdict_until_it_has_a_value_and_says_how_it_was_read(screen, visit):
    page = visit(real("adult"), screen=screen)
    choose_tab(page, "Try a row")
    assert page.locator("output").count() == 0
    for typed, reading in {
        "7,500": "Read as 7500. If you mean 7.5, type 7.5",
        "7.500": "Read as 7.5. If you mean 7500, type 7500",
        "7.125": "Read as 7.125. If you mean 7125, type 7125",
        "7 500.5": "Read as 7500.5",
        "n/a": "Read as missing",
    }.items():
        page.get_by_label("capital-gain", exact=True).fill(typed)
        assert page.locator("#fields small:visible").all_inner_texts() == [reading]
    is_in_reach = """(field) => {
      field.focus();
      const { left, top, bottom } = field.getBoundingClientRect();
      return [top + 2, bottom - 2].every((y) => document.elementFromPoint(left + 9, y) === field);
    }"""
    assert page.eval_on_selector_all(
        "#fields [id^=field]:not(small)", f"all => [...all, ...all.reverse()].every({is_in_reach})"
    )
    assert page.locator("output").is_visible()


@screens
def test_the_tree_and_the_chosen_card_stay_in_view(screen, visit):
    page = visit(real("adult"), screen=screen)
    page.keyboard.press("ArrowDown")  # with no card in focus
    assert selected(page) == 1
    page.get_by_role("button", name="Reset").click()
    drag(page, 0.8, 0.8)
    drag(page, 0.8, 0.8)
    assert 1 in whole(page)
    scale = page.evaluate("page.canvas.view.scale")
    for _ in range(7):
        page.keyboard.press("+")
    assert page.evaluate("page.canvas.view.scale") > scale
    assert 1 in whole(page)
    choose_tab(page, "Leaves")
    assert 1 in whole(page)
    page.get_by_role("button", name="Unfold all").click()
    for corner in [(0.9, 0.9), (-0.9, 0.9), (0.9, -0.9)]:
        for _ in range(3):
            drag(page, *corner)
        assert page.evaluate("""() => [...document.querySelectorAll(".card")].some((card) => {
          const [own, room] = [card, byId("canvas")].map((each) => each.getBoundingClientRect());
          return own.right > room.left + 30 && own.left < room.right - 30
            && own.bottom > room.top + 30 && own.top < room.bottom - 30;
        })""")


@screens
def test_a_leafs_link_shows_its_card_and_a_new_card_shows_the_panels_top(screen, visit):
    tree, page = real("credit").tree, visit(real("credit"), screen=screen)
    page.get_by_role("button", name="Unfold all").click()
    page.get_by_role("button", name="Fit").click()
    choose_tab(page, "Leaves")
    page.get_by_label(f"Show leaf {tree.n_nodes - 1}").click()
    assert tree.n_nodes - 1 in whole(page)
    assert page.evaluate(SMALLEST_TYPE) >= 8
    choose_tab(page, "Node")
    page.keyboard.press("Home")
    assert page.evaluate("byId('node').scrollTop = 400, byId('node').scrollTop") > 0
    page.keyboard.press("ArrowDown")
    assert (selected(page), page.evaluate("byId('node').scrollTop")) == (1, 0)


@tables
def test_the_reason_for_a_split_is_in_words_and_tells_competitors_apart(name, visit):
    case, page = real(name), visit(real(name))
    for node in (1, 0):
        card(page, node).click()
        exact = hb.split_table(case.tree, case.X, case.y, node).dropna(subset="score")
        best, second = exact.sort_values(["chosen", "score"], ascending=False)["feature"][:2]
        shown = list(filter(None, columns(page, "node")["score"]))
        assert len(set(shown)) == exact["score"].round(12).nunique()
        assert all(part in page.inner_text(".verdict") for part in (best, second, *shown[:2]))
    words = page.inner_text("#node")
    assert ("The score is" in words, "The charge allows" in words, "conditional entropy" in words) == (
        True,
        True,
        False,
    )
    page.get_by_label("Show the figures behind").check()
    assert "conditional entropy" in page.inner_text("#node")


def test_edits_are_listed_and_chosen_splits_of_many_branches_say_so(visit):
    X, y = hb.datasets.load("penguins")
    tree = hb.split_node(
        CARTClassification(max_depth=1, prune=None).learn(X, y), X, y, 0, "bill_length_mm", [40, 45, 50]
    )
    tree = hb.split_node(tree, X, y, 2, "island", [["Biscoe"], ["Dream", "Torgersen"]], regrow=False)
    page = visit(hb.draw(tree, X, y))
    assert page.locator("#about ol li").all_inner_texts() == tree.edit_texts
    assert keys(page, ".card:has(.chosen)") == {0, 2}
    card(page, 0).click()
    assert page.inner_text(".verdict").startswith("A person chose to split on bill_length_mm")
    assert page.locator("#node svg text").all_text_contents()[:3] == ["40", "45", "50"]


def test_fresh_data_keeps_the_view_though_nodes_are_numbered_afresh(visit):
    X, y = hb.datasets.load("watermelon2")
    whole_tree = hb.ID3Classifier().fit(X, y).tree_
    fresh = visit(hb.draw(whole_tree, X, y)).evaluate("DATA")
    page = visit(hb.draw(hb.cut_node(whole_tree, 2), X, y))
    choose_tab(page, "Try a row")
    page.get_by_label("纹理", exact=True).select_option("稍糊")
    card(page, 5).click()
    for _ in range(5):
        page.keyboard.press("+")
    rule, before = page.inner_text("p.rule"), card(page, 5).bounding_box()
    page.evaluate("(data) => page.load(data)", fresh)
    assert (selected(page), page.inner_text("p.rule"), keys(page)) == (8, rule, set(range(whole_tree.n_nodes)))
    assert card(page, 8).bounding_box() == pytest.approx(before, abs=1)
    assert keys(page, ".card.taken") == {0, 3, 7, 8}
    page.evaluate("(data) => [DATA, data].forEach((each) => page.load(each))", fresh)  # open cards go, and come back
    assert (selected(page), keys(page)) == (8, set(range(whole_tree.n_nodes)))


def test_the_scripts_also_run_as_modules(tab, tmp_path):
    html = hb.draw(*fitted("age bands")).to_html()
    data = re.search(r"const DATA = (.*);\n", html)[1]
    script = f'<script type="module">import {{ Page }} from "./page.js"; window.page = new Page({data});</script>'
    shutil.copytree(resources.files("hornbeam.drawing") / "assets", tmp_path, dirs_exist_ok=True)
    frame = re.sub("<meta http-equiv.*", "", html[: html.index("<script>")])
    (tmp_path / "index.html").write_text(frame + script, encoding="utf-8")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            tab.goto(f"http://127.0.0.1:{server.server_port}/")
        finally:
            server.shutdown()
    tab.evaluate("""() => {
      for (const tab of ["leaves", "node", "row"]) page.showTab(tab);
      page.canvas.setLook("outline");
      page.rowForm.fields[0].value = "40";
      page.rowForm.update();
      dispatchEvent(new Event("beforeprint"));
    }""")
    assert keys(tab, ".card.taken") >= {0, 2}
    assert keys(tab, "#paper [data-key]") == set(range(8))
