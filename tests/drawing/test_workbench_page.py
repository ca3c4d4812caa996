"""The workbench as an analyst uses it. It stands beside the page's tests so as to share their browser."""

import re
import secrets
import shutil
import subprocess
import unicodedata
from collections import Counter

import polars as pl
import pytest
from support.pages import LAPTOP, PHONE, card, columns, keys, selected, whole
from support.pictures import HOSTILE_CATEGORIES, HOSTILE_CLASSES, HOSTILE_COLUMNS
from support.workbenches import loans, loans_file, replayed, saved, serving

import hornbeam as hb
from hornbeam.workbench import responses

IS_IDLE = "() => document.querySelector('#file-columns table') && !document.querySelector('[aria-busy=true], .busy')"
IS_ASKED_TO_STAY = "!dispatchEvent(new Event('beforeunload', { cancelable: true }))"


@pytest.fixture(scope="module")
def server():
    with serving() as server:
        yield server


@pytest.fixture
def enter(server, tab):
    """Opens a workbench. Anything that the page throws, pops up or requests elsewhere fails the test."""
    events = []
    listeners = {
        "pageerror": lambda error: events.append(error),
        "dialog": lambda dialog: dialog.accept() if dialog.type == "beforeunload" else events.append(dialog),
        "request": lambda sent: f"127.0.0.1:{server.port}/" in sent.url or events.append(sent),
    }

    def open_workbench(workbench, screen=LAPTOP):
        server.workbench, server.token = workbench, secrets.token_urlsafe()
        tab.set_viewport_size(screen)
        tab.goto(server.address)
        return idle(tab)

    for name, listener in listeners.items():
        tab.on(name, listener)
    yield open_workbench
    tab.evaluate("workbench.state.isUnsaved = false")
    tab.goto("about:blank")
    for name, listener in listeners.items():
        tab.remove_listener(name, listener)
    assert events == []


def idle(page):
    """Asked from outside, since the page's policy forbids the `eval` by which Playwright would wait."""
    page.locator("#file-columns table").wait_for(state="attached")
    while not page.evaluate(IS_IDLE):
        page.locator("[aria-busy=true], .busy").first.wait_for(state="detached", timeout=120_000)
    return page


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    idle(page)


def downloaded(page, button):
    """Playwright hears of no download from Firefox, so there it is what the page hands to the browser."""
    if page.context.browser.browser_type.name == "firefox":
        page.evaluate("() => { URL.createObjectURL = (blob) => ((window.handed = blob), 'data:,') }")
        click(page, button)
        return page.evaluate("handed.text()").encode()
    with page.expect_download() as download:
        click(page, button)
    return download.value.path().read_bytes()


def pick(page, key):
    page.evaluate("(key) => workbench.page.canvas.goTo(key)", key)
    card(page, key).locator(".heading").first.click()
    idle(page)


def in_python(file):
    rows = hb.read_training(hb.LabelledFile(file, "outcome"))
    training, held_out = hb.set_aside(rows)
    X, y = training.X.drop("claims"), training.y
    return hb.CARTClassifier(max_depth=2).fit(X, y, spellings=rows.spellings), X, y, held_out, rows.spellings


@pytest.mark.parametrize("screen", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_a_whole_analysis_saves_the_model_that_python_makes(screen, enter, tmp_path):
    file, output = loans_file(tmp_path), tmp_path / "model.json"
    page = enter(hb.Workbench(file, output=output), screen)
    assert "Read 160 rows and 7 columns" in page.inner_text("#file-remarks")
    page.select_option("[name=target]", "outcome")
    assert not idle(page).get_by_label("loan_id", exact=True).is_checked()
    page.get_by_label("claims", exact=True).uncheck()
    page.fill("[name=max_depth]", "2")
    click(page, "Start from the root")

    click(page, "Adjust income")
    page.get_by_label("Cut 1", exact=True).fill("1,000,000")
    assert "leaves a side empty" in idle(page).inner_text("#competitors form")
    page.get_by_label("Cut 1", exact=True).fill("30,000")
    click(page, "Add a cut")
    page.get_by_label("Cut 2", exact=True).fill("60000")
    page.get_by_label("Give gaps their own branch").check()
    idle(page).reload()
    assert len(columns(idle(page), "competitors .branches")["Branch"]) == 4
    assert page.get_by_label("Take income").is_hidden()
    click(page, "Split this way")
    assert (keys(page), 0 in whole(page)) == (set(range(5)), True)
    pick(page, 2)
    click(page, "Adjust region")
    for name, group in {"east": "1", "north": "2", "south": "1", "west": "3", "(gaps)": "2"}.items():
        page.get_by_label(f"Group of {name}").press("Control+a")  # Firefox's `fill` adds to a number
        page.keyboard.type(group)
    click(page, "Split this way")
    pick(page, 7)
    page.get_by_label("The node to merge with").select_option("5")
    click(page, "Merge with it")
    pick(page, 1)
    click(page, "Take years")
    click(page, "Make it a leaf")
    click(page, "Undo")
    page.reload()
    assert (selected(idle(page)), page.evaluate(IS_ASKED_TO_STAY)) == (1, True)
    click(page, "Redo")
    pick(page, 3)
    click(page, "Grow all of it")
    click(page, "Save")
    assert not page.evaluate(IS_ASKED_TO_STAY)

    model, X, y, held_out, spellings = in_python(file)
    tree = hb.split_node(hb.cut_node(model, 0), X, y, 0, "income", [30_000, 60_000, None], regrow=False)
    tree = hb.split_node(tree, X, y, 2, "region", [["east", "south"], ["north", None], ["west"]], regrow=False)
    tree = hb.split_node(hb.merge_nodes(tree, X, y, [5, 7], regrow=False), X, y, 1, "years", regrow=False)
    tree = hb.with_spellings(hb.regrow(hb.cut_node(tree, 1), X, y, 3), spellings)
    assert output.read_bytes() == saved(tree, tmp_path)
    assert columns(page, "scores")["AUC"][1] == f"{hb.evaluate(tree, held_out.X, held_out.y).scores['auc']:.4f}"
    assert page.evaluate("document.documentElement.scrollWidth") == screen["width"]
    click(page, "Download…")
    assert replayed(downloaded(page, "replay.py").decode(), tmp_path) == output.read_bytes()


def test_the_keyboard_alone_is_enough(enter, tmp_path):
    file, output = loans_file(tmp_path), tmp_path / "model.json"
    page = enter(hb.Workbench(file, output=output))

    def press(*names):
        for name in names:
            page.keyboard.press(name)
        idle(page)

    def tab_to(name):
        for _ in range(60):
            press("Tab")
            own = "(({ ariaLabel, labels, textContent }) => ariaLabel ?? labels?.[0]?.textContent ?? textContent)"
            if page.evaluate(f"{own}(document.activeElement)").strip() == name:
                return
        pytest.fail(f"Tab never reaches {name}")

    press("o", "u")
    tab_to("Most levels")
    press("2")
    tab_to("claims")
    press("Space")
    tab_to("Grow a tree")
    press("Enter")
    press("ArrowDown")
    tab_to("Make it a leaf")
    press("Enter")
    tab_to("Grow on below a new split or merge")
    press("Space")
    tab_to("Adjust years")
    press("Enter")
    tab_to("Move cut 1")
    press("Home", "ArrowRight")
    press("Shift+Tab", "Enter")
    press("ArrowRight")
    tab_to("Merge with it")
    press("Enter")
    assert keys(page) == {0}
    press("Control+z")
    press("Control+s")

    model, X, y, _, spellings = in_python(file)
    tree = hb.split_node(hb.cut_node(model, 1), X, y, 1, "years", 2, regrow=False)
    assert output.read_bytes() == saved(hb.with_spellings(tree, spellings), tmp_path)


def test_another_tabs_step_is_shown_and_never_overwritten(enter, tmp_path):
    workbench = hb.Workbench(loans_file(tmp_path))
    workbench.start(target="outcome", algorithm="id3", max_depth=1)
    page = enter(workbench)
    page.select_option("#look", "histograms")
    assert card(idle(page), 0).locator(".chart").count() == 1
    workbench.split(0, "years", [1, 2, 3])
    click(page, "Make it a leaf")
    assert ("another tab" in page.inner_text("#notice"), workbench.tree.n_leaves, keys(page)) == (
        True,
        4,
        set(range(5)),
    )
    click(page, "Adjust years")
    click(page, "Split this way")  # as it stands, which is not its best
    assert workbench.tree.n_leaves == 4
    assert (downloaded(page, "Save"), workbench.is_unsaved) == (saved(workbench.tree, tmp_path), False)


def test_a_large_trees_step_is_previewed_and_then_completed_in_the_same_view(enter, tmp_path, monkeypatch):
    monkeypatch.setattr(responses, "LEAVES_FOR_PREVIEW", 0)
    workbench = hb.Workbench(loans_file(tmp_path))
    workbench.start(target="claims", task="classify", algorithm="id3", one_in=None)
    page, tree = enter(workbench), workbench.tree
    inner = [node for node in range(tree.n_nodes) if not tree.is_leaf[node]]
    pick(page, deep := next(node for node in inner if tree.depths[node] == 5 and tree.rows[node] > 5))
    rule, before = page.inner_text("p.rule"), page.locator(".card .heading").all_text_contents()
    previewed = page.evaluate(
        """async (node) => {
          await workbench.step("growall", { node }, node);
          Object.assign(byId("study"), { title: "kept" });
          return [workbench.page.data.cards.length, byId("leaves").inert];
        }""",
        deep,
    )
    assert (previewed[0] < workbench.tree.n_nodes, previewed[1]) == (True, True)
    in_preview = keys(page)
    assert (keys(idle(page)), page.inner_text("p.rule"), page.get_attribute("#study", "title")) == (
        in_preview,
        rule,
        "kept",
    )
    assert not Counter(before) - Counter(page.locator(".card .heading").all_text_contents())
    assert in_preview >= set(workbench.tree.children(deep))
    page.get_by_role("tab", name="Leaves").click()
    assert len(columns(page, "leaves")["leaf"]) == workbench.tree.n_leaves
    click(page, "Unfold all")
    assert keys(page) == set(range(workbench.tree.n_nodes))


def test_the_replay_outlives_the_server(enter, tmp_path):
    workbench = hb.Workbench(loans_file(tmp_path))
    workbench.start(target="outcome", algorithm="id3", max_depth=1)
    page = enter(workbench)
    page.evaluate("() => { window.fetch = () => Promise.reject(new TypeError()) }")
    click(page, "Save")
    assert "still gives replay.py" in page.inner_text("#notice")
    click(page, "Download…")
    assert replayed(downloaded(page, "replay.py").decode(), tmp_path) == saved(workbench.tree, tmp_path)


def test_a_failed_save_says_how_to_keep_the_model(enter, tmp_path):
    (folder := tmp_path / "out").mkdir()
    workbench = hb.Workbench(loans_file(tmp_path), output=folder / "model.json")
    workbench.start(target="outcome", algorithm="id3", max_depth=1)
    folder.rmdir()
    click(page := enter(workbench), "Save")
    assert re.search("model.json: .* Download… still gives the model", page.inner_text("#notice"))
    assert page.evaluate(IS_ASKED_TO_STAY)


def test_it_prints_every_card_and_the_scores_but_no_control(enter, tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("Poppler is not on PATH")
    workbench = hb.Workbench(loans_file(tmp_path))
    workbench.start(target="outcome", algorithm="id3", max_depth=3)
    page = enter(workbench)
    page.pdf(path=tmp_path / "tree.pdf", prefer_css_page_size=True)
    printed = subprocess.run(["pdftotext", tmp_path / "tree.pdf", "-"], capture_output=True, check=True).stdout.decode()
    assert keys(page, "#paper [data-key]") == set(range(workbench.tree.n_nodes))
    on_cards = " ".join(page.locator("#paper figure text").all_text_contents())
    assert not Counter(on_cards.split()) - Counter(unicodedata.normalize("NFKC", printed).split())
    assert ("Held out" in printed, "Undo" in printed) == (True, False)


def test_hostile_names_stay_text(enter, tmp_path):
    table = pl.DataFrame(dict.fromkeys(HOSTILE_COLUMNS, HOSTILE_CATEGORIES * 6) | {"<i>y</i>": HOSTILE_CLASSES * 12})
    table.write_csv(file := tmp_path / "<b>.csv")
    page = enter(hb.Workbench(hb.LabelledFile(file, "<i>y</i>")))
    page.select_option("[name=algorithm]", "id3")
    page.select_option("[name=one_in]", "")
    assert all(name in page.inner_text("#file-columns") for name in HOSTILE_COLUMNS)
    click(page, "Start from the root")
    click(page, "Take </script>")
    click(page, "Adjust </script>")
    assert set(columns(page, "competitors .lines")["Category"]) == set(HOSTILE_CATEGORIES)
    assert "on </script>." in page.inner_text("#notice")
    assert page.locator("script, img, i, b:not(.head > b)").count() == 1


def test_no_english_is_left_in_chinese(enter, tmp_path):
    names = {"income": "收入", "region": "地区", "outcome": "结果"}
    words = {"east": "东", "north": "北", "south": "南", "west": "西", "bad": "坏", "good": "好"}
    table = loans().select(*names).with_columns(pl.col(pl.String).replace(words)).rename(names)
    table.write_csv(file := tmp_path / "贷款.csv")
    page = enter(hb.Workbench(hb.LabelledFile(file, "结果"), lang="zh"))
    page.select_option("[name=algorithm]", "c45")
    for name in ("从根结点手工建树", "生成一层", "调整“收入”", "调整“地区”"):
        click(page, name)
    page.get_by_role("tab", name="叶结点").click()
    texts = page.evaluate("""() => [...document.body.querySelectorAll(":not(script)")].flatMap((each) => [
      each.ariaLabel, each.placeholder, ...[...each.childNodes].map((child) => child.data),
    ]).filter(Boolean)""")
    proper = rf"{re.escape(str(file))}|CART|C4\.5|ID3|CHAID|AUC|KS|SQL|utf-8|\w+\.[a-z]+$"
    left = {text for text in texts if re.search("[A-Za-z]", re.sub(proper, "", text))}
    assert left == set(page.locator("#dialect option").all_text_contents())
