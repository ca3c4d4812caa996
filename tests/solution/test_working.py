import re
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from markdown_it import MarkdownIt
from support.command import TABLES, refusal, run
from support.printed_formulas import check_formulas, text_formulas
from support.tables import random_table

import hornbeam as hb
from hornbeam.algorithms import C45, ID3, CARTClassification, CARTRegression
from hornbeam.prune import PRUNERS
from hornbeam.solution.pruning import STEPS

X, Y = hb.datasets.load("watermelon2")
MELONS = ID3().learn(X, Y)


def titles(solution):
    return re.findall(r"^Node \[(\d+)\]: (.*)", str(solution).partition("\nPruning\n")[0], re.M)


def test_every_pruner_has_its_formulas():
    assert STEPS.keys() == PRUNERS.keys()


@pytest.mark.parametrize("learner", [ID3(prune="pep"), ID3(prune=hb.EntropyLoss(2)), C45(min_samples_leaf=1)])
def test_nodes_have_the_models_numbers_and_pruned_ones_follow(learner):
    tree = learner.learn(X, Y)
    found = {int(number): way.split("; ")[-1] for number, way in titles(hb.working(tree, X, Y))}
    in_model = {int(number): test for number, test in re.findall(r"─ \[(\d+)\] (\S+ = \S+)", hb.to_text(tree))}
    assert in_model and in_model.items() < found.items()
    assert sorted(found) == list(range(len(found))) and len(found) > tree.n_nodes
    assert f"numbered from [{tree.n_nodes}] on" in str(hb.working(tree, X, Y))
    assert [number for number, _ in titles(hb.working(tree, X, Y, node=tree.n_nodes))] == [str(tree.n_nodes)]


def test_another_pruner_works_on_the_grown_tree():
    text = str(hb.working(ID3(prune="pep").learn(X, Y), X, Y, prune="mep"))
    assert "Minimum-error" in text and "Pessimistic" not in text
    assert re.findall(r"Leaves: (\d+)", text) == ["9", "9"]


def test_a_large_tree_gets_its_top_levels_and_says_so():
    X, y = random_table(0, 150, kinds=("real", "real"))
    tree = CARTClassification(prune=None).learn(X, y)
    solution = hb.working(tree, X, y)
    assert 3 <= len(titles(solution)) <= 7 < 40 < tree.n_nodes
    assert f"only {len(titles(solution))} of the {tree.n_nodes} nodes" in str(solution)
    inner = int(np.flatnonzero(~tree.is_leaf)[4])
    below = [int(number) for number, _ in titles(hb.working(tree, X, y, node=inner, max_depth=1))]
    assert below == [inner, *tree.children(inner)]


def test_many_features_and_categories_are_cut_short():
    rng = np.random.default_rng(0)
    X = pl.DataFrame({f"x{j}": rng.integers(2, size=80) for j in range(14)} | {"id": np.arange(80).astype(str)})
    y = rng.integers(2, size=80)
    text = str(hb.working(ID3().learn(X, y), X, y))
    assert "Of 15 features, the 12 with" in text and "Its 80 branches are too many" in text
    assert check_formulas(text_formulas(text))


@pytest.mark.parametrize(
    ("learner", "reason"),
    [
        (ID3(), "all of one class"),
        (ID3(), "No row reaches this node"),
        (ID3(max_depth=1), "greatest depth allowed, 1"),
        (ID3(min_samples_split=6), "A split needs 6 rows"),
        (ID3(min_gain=0.3), "Gain(D, 色泽) = 0.252 < 0.3 = ε"),
        (ID3(min_impurity_decrease=0.1), "ε = 17/3·0.1 = 0.567"),
        (ID3(max_leaf_nodes=4), "limited to 4 leaves"),
        (ID3(max_depth=3), "The classes tie, so it predicts the first of them in sorted order: 否"),
        (ID3(max_depth=3, event="是"), "The classes tie, so it predicts the event: 是"),
        (ID3(max_depth=1, costs={"是": 9}), "least expected cost: 是"),
        (C45(prune=None), "C4.5 made the node a leaf again"),
    ],
)
def test_a_leaf_says_why_it_is_one(learner, reason):
    assert reason in str(hb.working(learner.learn(X, Y), X, Y))


@pytest.mark.parametrize(("x", "reason"), [("aaaa", "No feature is left"), ("aabb", "lowered the impurity no further")])
def test_rows_that_cannot_be_told_apart(x, reason):
    X, y = {"x": list(x)}, list("pqpq")
    assert reason in str(hb.working(ID3().learn(X, y), X, y))


def test_a_name_with_a_unit_stands_in_formulas_and_any_other_has_a_key():
    X, y = {"气温(℃)": [1, 2, 3, 4], "a&b": list("ppqq")}, ["<5", "<5", "ok", "ok"]
    text = str(hb.working(ID3().learn(X, y), X, y, X_new=X))
    assert "Gain(D, 气温(℃)) = 1 − 0 = 1" in text and "Gain(D, a₂) =" in text and "p(k₁) =" in text
    assert re.findall(r"^ +([ak][₁₂]) +(\S+)$", text, re.M) == [("k₁", "<5"), ("a₂", "a&b")]


@pytest.mark.parametrize(("n_rows", "n_cuts"), [(16, 13), (100, 91)])
def test_c45_shows_the_charge_that_a_cut_does_not_repay(n_rows, n_cuts):
    """Each side needs 2 rows, or a tenth of the rows per class."""
    X, y = {"x": np.arange(n_rows)}, np.array([0, 0, 1, 1] * (n_rows // 4))
    X["x"] = X["x"][np.r_[0, 2, 1, 3:n_rows]]
    text = str(hb.working(C45().learn(X, y), X, y))
    assert f"q(x) = (log₂ {n_cuts})/{n_rows} = " in text and "no allowed split repays its charge" in text
    assert re.search(r"Gain′\(D, x\) = .* = −0\.", text) and check_formulas(text_formulas(text))


def test_the_rest_of_the_categories_are_those_at_the_node():
    X, y = {"c": list("aaabbcc"), "d": list("ppppqpq")}, list("xxxyzyz")
    text = str(hb.working(CARTClassification(categorical_split="one_vs_rest").learn(X, y), X, y, node=2))
    assert re.findall(r"^  D[¹²]  (= \w|in \{.*\})", text, re.M)[:2] == ["= b", "= c"]


def test_gaps_are_explained_as_they_are_treated():
    X, y = hb.datasets.load("watermelon2_missing")
    shared, learned = (str(hb.working(ID3(missing=way).learn(X, y), X, y)) for way in ("fractional", "learned"))
    assert "纹理 has the largest gain" in shared and "counts at each leaf for its weight" in shared
    assert "ρ" not in learned and "for its weight" not in learned


def test_rows_keep_their_numbers_past_those_of_no_weight_and_those_held_out():
    weights = [0, 0] + [1] * 15
    assert "\nRows: 3–17.\n" in str(hb.working(ID3().learn(X, Y, weights), X, Y, weights))
    text = str(hb.working(ID3(prune="rep").learn(X, Y), X, Y, row_numbers=range(102, 136, 2)))
    held, grown = (re.search(f"{start}: (.*)\\.", text)[1].split(", ") for start in ("for validation", "\nRows"))
    assert sorted(map(int, held + grown)) == list(range(102, 136, 2))


def test_trees_that_growth_would_not_give_are_shown_as_they_stand():
    rows = X[:12], Y[:12]
    text = str(hb.working(hb.refit(MELONS, *rows), *rows))
    assert "as it stands" in text and "it was chosen on others" in text and "Pruning" not in text
    edited = hb.merge_nodes(hb.split_node(MELONS, X, Y, 0, "脐部"), X, Y, [1, 2])
    text = str(hb.working(edited, X, Y, prune="pep"))
    assert "as it stands" in text and edited.edit_texts[0] in text and "A person chose the split" in text
    assert "The tree's own split" in text and "The pruned tree" in text and check_formulas(text_formulas(text))
    assert "A person made this node a leaf" in str(hb.working(hb.cut_node(MELONS, 2), X, Y))


def test_cuts_that_were_rounded_afterwards():
    X, y = random_table(0, 60, classes=0, kinds=("real",))
    tree = CARTRegression(prune=None, max_depth=1, round_cuts=True).learn(X, y)
    text = str(hb.working(tree, X, y))
    assert "as it stands" not in text and hb.rules(tree)[0].rule in text.partition("cuts rounded")[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": X[:9], "y": Y[:9]}, "the 17 rows that the tree was fitted on"),
        ({"y": Y.replace("是", "好")}, "do not give its counts"),
        ({"X": X.drop("敲声")}, "'敲声' is missing"),
        ({"node": 14}, "numbered 0 to 13"),
        ({"max_depth": -1}, "max_depth"),
        ({"digits": 11}, "at most 10"),
        ({"X_val": X}, "together"),
        ({"prune": "rep"}, "pass X_val and y_val"),
        ({"prune": "pe"}, "Did you mean"),
        ({"row_numbers": [1, 2]}, "17 whole numbers"),
        ({"model": ID3(prune="rep").learn(X, Y, X_val=X[:5], y_val=Y[:5])}, "pruned on validation rows"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(hb.HornbeamError, match=message):
        hb.working(**{"model": MELONS, "X": X, "y": Y} | arguments)


def test_a_chinese_working_has_no_english_but_its_formulas():
    X, y = hb.datasets.load("watermelon2_missing")
    text = str(hb.working(C45().learn(X, y), X, y, X_val=X, y_val=y, X_new=X[:1], lang="zh"))
    assert "样本全属于同一类别" in text or "标记为叶结点" in text
    assert set(re.findall("[A-Za-z_]{3,}", text)) == {"Ent", "log", "Gain", "Gain_ratio", "mean", "Acc", "Acc_train"}


HOSTILE = [r"\input{x} 50% $a$ #1", "a|b & <b>c</b>", "[x](y) *z* `w` _v_", "line\nbreak ~^--"]


@pytest.fixture(scope="module")
def hostile():
    X = dict.fromkeys(HOSTILE, HOSTILE * 2)
    y = pl.Series(HOSTILE[0] + "y", HOSTILE * 2)
    return hb.working(ID3(prune="pep", smoothing=1).learn(X, y), X, y, X_new=X)


def test_users_text_stays_text_in_markdown_and_the_page(hostile):
    markdown = re.sub(r"\$\$\n.*\n\$\$|\$[^$\n]*\$", "", hostile.to_markdown())
    article = hostile.to_html().partition("</style>")[2].removesuffix("</html>\n").replace("<wbr>", "")
    assert "$" not in markdown
    for html in (f"<p>{MarkdownIt().enable('table').render(markdown)}</p>", article):
        root = ElementTree.fromstring(html)
        assert not {each.tag for each in root.iter()} & {"a", "b", "em", "code"}
        for tag in ("h4", "th", "td"):
            cells = {each.text.removeprefix("= ").strip('"') for each in root.iter(tag) if each.text}
            assert {name.replace("\n", r"\n") for name in HOSTILE} <= cells


def test_users_text_stays_text_in_latex_and_the_terminal(hostile):
    body = hostile.to_latex().partition(r"\begin{document}")[2]
    assert r"\textbackslash{}input\{x\} 50\% \$a\$ \#1" in body and r"\input" not in body
    assert not re.search(r"(?<!\\)[%#~]|<b>|\||--", body) and "ctex" not in hostile.to_latex()
    assert r"line\nbreak" in str(hostile) and "line\nbreak" not in str(hostile)


def test_saving_goes_by_the_ending(tmp_path):
    solution = hb.working(MELONS, X, Y, node=0)
    formats = {"md": solution.to_markdown(), "TEX": solution.to_latex(), "html": solution.to_html()}
    for ending, text in (formats | {"txt": f"{solution}\n"}).items():
        solution.save(tmp_path / f"a.{ending}")
        assert (tmp_path / f"a.{ending}").read_text(encoding="utf-8") == text
    assert "{ctex}" in formats["TEX"] and not re.search("<script|src=|href=|url\\(", formats["html"])
    with pytest.raises(hb.HornbeamError, match=r"\.md, \.tex, \.html"):
        solution.save(tmp_path / "a.pdf")


def test_the_command_works_from_the_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = X.select("脐部", pl.exclude("脐部")).with_columns(Y).with_row_index("编号", 1)
    is_check = pl.col("编号").is_in([4, 5, 8, 9, 11, 12, 13])
    table.filter(~is_check).write_csv("train.csv")
    table.filter(is_check).write_csv("check.csv")
    run("fit", "train.csv", "-t", "好瓜", "-a", "id3", "--event", "是", "--no-score", "-o", "m.json")
    given = "working", "m.json", "train.csv", "--validation", "check.csv", "--row-numbers", "编号"
    text = run(*given, "--prune", "rep", "--ties", "keep", "--new", "check.csv").stdout
    assert "Rows: 1–3, 6, 7, 10, 14–17." in text and "Validation rows: 4, 5, 8, 9, 11–13." in text
    assert "Acc = 3/7 = 0.429\n  Acc′ = 5/7 = 0.714\n\nNew rows" in text
    run(*given, "--lang", "zh", "-o", "w.md")
    assert "验证集精度" in (tmp_path / "w.md").read_text(encoding="utf-8")
    assert "saved as .md" in refusal(*given, "-o", "w.pdf")
    assert "--alpha does not apply" in refusal(*given, "--alpha", 1)
    assert "whole number" in refusal(*given[:-1], "色泽")
    assert "10 rows that the tree was fitted on" in refusal("working", "m.json", TABLES / "watermelon2.csv")


def test_the_command_counts_the_rows_that_it_leaves_out(tmp_path):
    (file := tmp_path / "a.csv").write_text("x,y\na,p\nb,\na,p\nb,q\nb,q\n")
    run("fit", file, "-t", "y", "-a", "id3", "--no-score", "-o", tmp_path / "m.json")
    assert "Rows: 1, 3–5." in run("working", tmp_path / "m.json", file).stdout
