from pathlib import Path

from support.command import TABLES, refusal, run

import hornbeam as hb


def test_text(penguin_tree):
    assert run("show", "model.json").stdout == hb.to_text(penguin_tree) + "\n"
    assert run("show", "model.json", "--max-depth", "1").stdout == hb.to_text(penguin_tree, 1) + "\n"


def test_a_picture_with_and_without_rows(penguin_tree):
    run("show", "model.json", "-o", "tree.svg", "--node", "1", "--max-leaves", "2")
    assert Path("tree.svg").read_text("utf-8") == hb.draw(penguin_tree, node=1, max_leaves=2).to_svg()
    run("show", "model.json", "-o", "tree.svg", "--data", TABLES / "penguins.csv")
    assert Path("tree.svg").read_text("utf-8") == hb.draw(penguin_tree, *hb.datasets.load("penguins")).to_svg()


def test_refusals(penguin_tree):
    assert "applies to a picture" in refusal("show", "model.json", "--data", "table.csv")
    assert "without --data" in refusal("show", "model.json", "--sheet", "2")
    assert ".svg" in refusal("show", "model.json", "-o", "tree.pdf")
    assert "absent.json: No such file" in refusal("show", "absent.json")
