import io

import numpy as np
import pytest
from PIL import Image
from support.pictures import BUILT, CASES, SVG, cards, fitted, texts

import hornbeam as hb
from hornbeam.algorithms import ID3, CARTClassification, CARTRegression


def drawn(learner, name, **options):
    return cards(hb.draw(learner.learn(*hb.datasets.load(name)), style="textbook", **options))


def test_zhous_figure_has_his_gains_in_boxes_and_his_leaves_in_ovals():
    found = drawn(ID3(), "watermelon2", lang="zh")
    assert texts(found[0]) == ["纹理 = ?", "信息熵 = 0.998", "信息增益 = 0.381", "否：9、是：8", "0"]
    assert texts(found[2])[:4] == ["清晰", "根蒂 = ?", "信息熵 = 0.764", "信息增益 = 0.458"]
    ovals = [key for key, card in found.items() if card.find(f"{SVG}ellipse") is not None]
    assert ovals == [1, 4, 6, 7, 8, 10, 11, 12, 13]


@pytest.mark.parametrize(
    ("learner", "name", "line"),
    [
        (ID3(), "watermelon2_missing", "gain = 0.424"),  # with ρ, as in Zhou's section 4.4.2
        (ID3(criterion="gain_ratio"), "watermelon2", "gain ratio = 0.263"),
        (CARTClassification(), "loan", "Gini index = 0.267"),  # Li's example 5.4
        (CARTRegression(), "regression", "loss after = 3.359"),
    ],
)
def test_the_root_has_the_books_score(learner, name, line):
    assert line in texts(drawn(learner, name)[0])


def test_it_is_black_and_white():
    X, y = hb.datasets.load("loan")
    png = hb.draw(ID3().learn(X, y), X, y, style="textbook").to_png()
    assert not np.ptp(np.asarray(Image.open(io.BytesIO(png)).convert("RGB")), axis=2).any()


@pytest.mark.parametrize("name", [*CASES, *BUILT])
def test_any_tree_has_a_score_at_each_question(name):
    tree = fitted(name)[0]
    for key, card in cards(hb.draw(tree, style="textbook")).items():
        if key >= 0 and tree.weight[key] and not tree.is_leaf[key]:
            assert any("=" in line for line in texts(card, "detail"))
