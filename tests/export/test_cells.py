"""The exports other than SQL read a cell as the model does, or fail."""

import re
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pypmml
import pytest
from support.judges import NAMES, in_jpmml, in_python
from support.written_cells import DATES, NUMBERS, ladder, respelt, written

import hornbeam as hb
from hornbeam.data.schema import Spelling
from hornbeam.data.spelling.labels import AMBIGUOUS, LabelTable

needs_java = pytest.mark.usefixtures("java")
text_readers = pytest.mark.parametrize("judge", ["python", "pmml", "jpmml"], indirect=True)
all_readers = pytest.mark.parametrize("judge", NAMES, indirect=True)
CATEGORIES = [
    ["Yes", "No"],
    [" 36 months", "60 months", "None"],
    ["AA", "Aa", "a ", "a", ""],
    ["Việt", "Straße", "ΟΔΟΣ", "한국", "R&D <5>"],
    ["007", "12", "1.5", "x"],
    [0, 2, -3],
]
RESPELLINGS = [
    str.upper,
    str.swapcase,
    "\u3000{} \t".format,
    "{}x".format,
    lambda text: text.replace(" ", "  "),
    lambda text: unicodedata.normalize("NFD", text),
    lambda text: text.replace("a", "ａ"),
]


def answers(judge, tree, cells):
    return list(judge(tree, pd.DataFrame({"x": pd.Series(cells, dtype=object)}))[0])


def leaf_each(categories):
    learner = hb.ID3Classifier(missing="learned", categorical=["x"])
    return learner.fit(pd.DataFrame({"x": categories}), [f"c{k}" for k in range(len(categories))]).tree_


@all_readers
@pytest.mark.parametrize("categories", CATEGORIES)
def test_labels_in_any_spelling(judge, categories):
    tree, random = leaf_each(categories), np.random.default_rng(0)
    cells = [*categories, None, "", "?", "new", True, False, 7, 12.0, "2.00", "-0", "12E345"]
    for _ in range(80):
        first, second = random.choice(RESPELLINGS, 2)
        cells.append(first(second(str(random.choice(categories)))))
    labels = LabelTable(tree.schema.features[0])
    cells = [cell for cell in cells if labels.code(cell) != AMBIGUOUS]
    assert answers(judge, tree, cells) == [tree.predict([[cell]])[0] for cell in cells]


@all_readers
def test_a_number_that_could_be_several_codes_fails(judge):
    with pytest.raises(Exception, match=r"several|Regex pattern"):
        answers(judge, leaf_each(["01", "1", "2"]), [1.0])


@text_readers
@pytest.mark.parametrize("spelling", NUMBERS)
def test_numbers_as_training_wrote_them(judge, spelling):
    texts, values = written("number", spelling)
    tree = ladder("number", spelling, values)
    if judge is in_jpmml and not spelling.unit:  # a double's words for a gap must match exactly
        texts = [text.strip().lower() for text in texts]
    assert answers(judge, tree, texts + values) == tree.predict(pd.DataFrame({"x": values})).tolist() * 2
    for text in ("abc", "1,5,1", "1d") if spelling.unit or judge is in_python else ():
        with pytest.raises(Exception, match=r"not a number|Regex pattern"):
            answers(judge, tree, [text])


@needs_java
def test_text_in_a_pmml_double_is_invalid_in_jpmml():
    tree = ladder("number", Spelling(), [1.0, 2.0, np.nan])
    assert answers(in_jpmml, tree, ["2", "NA"]) == [1, 2]
    with pytest.raises(Exception, match="abc"):
        answers(in_jpmml, tree, ["abc"])


@needs_java
def test_the_manuals_way_to_feed_pypmml_is_exact_and_refuses_text():
    manual, names = (Path(__file__).parents[2] / "docs/exports.md").read_text(encoding="utf-8"), {}
    exec(re.search(r"def score_in_pypmml.*?(?=```)", manual, re.S)[0], names)

    def scored(tree, cells):
        rows = names["score_in_pypmml"](pypmml.Model.fromString(hb.to_pmml(tree)), pd.DataFrame({"x": cells}))
        return [row["prediction"] for row in rows]

    numbers = [1e-12, 2e-12, np.inf, np.nan]
    tree = ladder("number", Spelling(), numbers)
    assert scored(tree, numbers) == [0, 1, 2, 3]
    assert scored(leaf_each(["a", "Nan", None]), ["Nan", np.nan]) == ["c1", "c2"]
    with pytest.raises(ValueError, match="1,200"):
        scored(tree, ["2", "1,200"])


@pytest.mark.parametrize("export", [hb.to_python, hb.to_onnx, hb.to_pmml])
def test_an_export_warns_if_pandas_would_lose_a_category(export, recwarn):
    export(leaf_each(["None", "a"]))  # where a gap can only be that category
    assert not recwarn
    for categories in (["None", "a", None], ["None", "NULL"]):
        with pytest.warns(hb.HornbeamWarning, match="category 'None'.*keep_default_na=False"):
            export(leaf_each(categories))


@needs_java
def test_pypmml_takes_a_typed_nan_for_a_gap_and_never_for_a_name():
    def scored(name):
        return pypmml.Model.fromString(hb.to_pmml(leaf_each(["a", name, None]))).predict({"x": np.nan})["prediction"]

    assert scored("Nina") == "c2"
    with pytest.raises(Exception, match="several"):
        scored("Nan")


@pytest.mark.parametrize("spelling", DATES)
def test_dates_as_training_wrote_them(spelling):
    texts, values = written("date", spelling)
    tree = ladder("date", spelling, values)
    dates = pd.to_datetime(pd.Series(values), unit="D").dt.round("s")
    assert answers(in_python, tree, texts) == tree.predict(pd.DataFrame({"x": dates})).tolist()


@all_readers
def test_typed_gap_codes_and_fractions_among_whole_numbers(judge):
    tree = ladder("number", Spelling(gaps=("-999",)), [1.0, 1200.0, np.nan])
    assert answers(judge, tree, [-999, -999.0, 1, 1200.0]) == [2, 2, 0, 1]
    with pytest.raises(Exception, match=r"stood for 1234|not a number|Regex pattern"):
        answers(judge, respelt(tree, Spelling(decimal=",", thousands=(".",), whole=True)), [1.2])
