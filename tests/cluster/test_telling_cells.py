"""What only one piece of a table shows must hold for all, as it does in memory."""

import warnings
from pathlib import Path

import dask
import polars as pl
import pyreadstat
import pytest
from polars.testing import assert_frame_equal
from support.partitioned import assert_same_tree

import hornbeam as hb
from hornbeam import cluster
from hornbeam.data.schema import Spelling
from hornbeam.files import pieces

N_FILES, TELLING = 9, 1  # the sample takes files 0, 2, 5 and 8
MODEL = hb.CARTClassifier(prune=None, threshold="observed")

pytestmark = pytest.mark.filterwarnings("ignore:.*(one word reads|Spellings made one)")


@pytest.fixture(autouse=True)
def on_threads(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with dask.config.set(scheduler="threads"):
        yield


def write_files(usual, telling, header="x,y"):
    Path("parts").mkdir()
    for number in range(N_FILES):
        Path(f"parts/{number}.csv").write_text("\n".join([header, *usual * 3, *telling * (number == TELLING)]))
    return "parts"


def assert_as_in_memory(path, tree, *, is_right=True):
    file = hb.LabelledFile(path, "y")
    found = cluster.evaluate_files(tree, file)
    assert found.confusion.equals(hb.evaluate(tree, **hb.read_labelled(file, tree).arguments()).confusion)
    assert (found.scores["accuracy"] == 1) == is_right
    cluster.predict_files(tree, path, "out.parquet")
    assert_frame_equal(pl.read_parquet("out.parquet"), hb.prediction_table(tree, path, output="out.parquet"))


def assert_learns_as_in_memory(path):
    file = hb.LabelledFile(path, "y")
    tree, rows = cluster.TrainingFiles(file).learn(MODEL), hb.read_training(file)
    expected = MODEL.learn(**rows.arguments(), spellings=rows.spellings)
    assert tree.schema == expected.schema
    assert_same_tree(tree, expected)
    assert_as_in_memory(path, tree)
    return tree


@pytest.mark.parametrize(
    ("usual", "telling", "plain"),
    [
        (["1.234;big", "5;small"], ["1.234,5;big", "n/a;big"], ["1234", "5"]),
        (["1.234;big", "5;small"], ["1.234,5 €;big"], ["1234", "5"]),
        (["01/02/2024;big", "02/01/2024;small"], ["13/02/2024;big", "3 Jan 2024;small"], ["2024-02-01", "2024-01-02"]),
        (["Yes;big", "No;small"], ["YES ;big", "no;small"], ["Yes", "No"]),
    ],
    ids=["decimal mark", "unit", "date order", "labels"],
)
def test_one_file_settles_the_others(usual, telling, plain):
    tree = assert_learns_as_in_memory(write_files(usual, telling, "x;y"))
    assert tree.predict({"x": plain}).tolist() == ["big", "small"]
    # A model that never saw these spellings has only the files to go by.
    Path("plain.csv").write_text(f"x,spare,y\n{plain[0]},1,big\n{plain[1]},1,small\n")
    rows = hb.read_training(hb.LabelledFile("plain.csv", "y"))
    assert_as_in_memory("parts", hb.CARTClassifier(prune=None).fit(rows.X, rows.y))


def test_the_spans_of_a_file_are_decoded_one_way(monkeypatch):
    """Alone, the first rows would be taken for a Western accent, and the next for UTF-8."""
    monkeypatch.setattr(pieces, "PIECE_BYTES", 200)
    monkeypatch.setattr(pieces, "_OPENING_BYTES", 100)
    words = ["я"] * 60 + ["Её"] * 60 + ["Москва", "Казань", "Самара", "Воронеж"] * 15
    lines = (f"{word},{'big' if len(word) > 2 else 'small'}\n" for word in words)
    Path("t.csv").write_bytes(("x,y\n" + "".join(lines)).encode("cp1251"))
    assert set(assert_learns_as_in_memory("t.csv").schema.features[0].categories) == set(words)


def test_the_codes_of_value_labels_are_recorded():
    frame, labels = pl.DataFrame({"x": [1, 2, 9], "y": ["big", "small", "big"]}), {"x": {1: "Man", 2: "Woman"}}
    pyreadstat.write_sav(frame, "t.sav", variable_value_labels=labels, missing_ranges={"x": [9]})
    tree = cluster.TrainingFiles(hb.LabelledFile("t.sav", "y")).learn(MODEL)
    assert tree.schema.features[0].spelling == Spelling(("9",), (("1", "Man"), ("2", "Woman")))


def test_each_file_of_a_set_has_its_own_encoding():
    write_files(["Москва,big", "Казань,small"], [])
    for number, encoding in ((1, "cp1251"), (3, "utf-16")):
        path = Path(f"parts/{number}.csv")
        path.write_bytes(path.read_text().encode(encoding))
    assert assert_learns_as_in_memory("parts").schema.features[0].categories == ("Казань", "Москва")


@pytest.mark.parametrize("output", ["out.csv", "-"])
@pytest.mark.parametrize("cell", ["", "new"])
def test_an_empty_column_is_judged_over_all_the_files(cell, output, capsysbinary):
    tree = MODEL.learn({"x": ["a", "b"]}, ["big", "small"])
    write_files([f"{cell},big", ",small"], ["a,big"])
    with warnings.catch_warnings(action="error", category=hb.EmptyColumnWarning):
        assert_as_in_memory("parts", tree, is_right=False)
    Path(f"parts/{TELLING}.csv").unlink()
    with pytest.raises(hb.HornbeamError, match=f"'x', which holds only {'categories' if cell else 'gaps'}"):
        cluster.predict_files(tree, "parts", output)
    assert not (Path("out.csv").exists() or capsysbinary.readouterr().out)
    assert cluster.predict_files(tree, "parts", output, allow_empty=True) == 48
    with pytest.warns(hb.EmptyColumnWarning) as caught:
        cluster.evaluate_files(tree, hb.LabelledFile("parts", "y"))
    assert len(caught) == 1


@pytest.mark.parametrize("label", ["huge", "big."])
def test_a_piece_may_hold_only_a_class_that_training_never_saw(label):
    tree = MODEL.learn({"x": [1, 9]}, ["small", "big"])
    write_files(["1,small", "9,big"], [])
    Path("parts/1.csv").write_text(f"x,y\n9,{label}\n")
    assert_as_in_memory("parts", tree, is_right=False)


def test_a_class_that_is_misspelt_in_every_piece_is_refused():
    tree, file = MODEL.learn({"x": [1, 9]}, ["small", "big"]), hb.LabelledFile(write_files(["1,small", "9,big."], []))
    with pytest.raises(hb.HornbeamError, match=r"parts: 'big\.' .* Did you mean 'big'"):
        cluster.evaluate_files(tree, file)
    Path("t.csv").write_text("x,y\n" + "1,small\n9,big\n" * 5)
    with pytest.raises(hb.HornbeamError, match="Did you mean 'big'"):
        cluster.TrainingFiles(hb.LabelledFile("t.csv", "y"), validation=file).learn(hb.CARTClassifier())


@pytest.mark.parametrize("read", [hb.read_training, lambda file: cluster.TrainingFiles(file).classes])
def test_a_class_typed_once_with_a_full_stop_gets_a_remark(read):
    remarks = []
    with hb.remarks_to(remarks.append):
        read(hb.LabelledFile(write_files(["1,good", "9,bad"], ["8,bad."]), "y"))
    assert sum("'bad.' (1 row) beside 'bad'" in line for line in remarks) == 1
