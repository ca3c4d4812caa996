"""Models that any format version wrote must open in every later release, with the same answers.

saved/ has a folder for each version, which holds each model beside the answers that the fitted tree gave on rows.json
before it was saved. Those files are never regenerated: if this test fails, mend the code.
"""

import json
from pathlib import Path

import msgspec
import numpy as np
import polars as pl
import pytest

import hornbeam as hb
from hornbeam.tree.model_file.format import VERSION, SavedModel

SAVED = Path(__file__).parent / "saved"


def models_of(version):
    return sorted(SAVED.glob(f"v{version}/models/*.json"))


def read(path):
    return json.loads(path.read_bytes())


def rows_for(folder, answers):
    """Some have gaps, unseen categories, or values that sit on a threshold. A model's own are spelt as in its file."""
    if "rows" in answers:
        return pl.DataFrame(answers["rows"])
    rows = pl.DataFrame(read(folder / "rows.json")).with_columns(pl.col("day").str.to_date())
    return rows.select(answers["columns"]).to_numpy() if "columns" in answers else rows


@pytest.mark.parametrize("path", models_of("*"), ids=lambda path: f"{path.parents[1].name}-{path.stem}")
def test_a_saved_model_gives_the_answers_that_it_always_gave(path):
    tree, answers = hb.load(path), read(path.parents[1] / "answers" / path.name)
    X = rows_for(path.parents[1], answers)
    assert tree.apply(X).tolist() == answers["apply"]
    if tree.is_classifier:
        # As JSON, so that True is not 1.
        assert json.dumps(tree.predict(X).tolist(), default=str) == json.dumps(answers["predict"])
        np.testing.assert_allclose(tree.predict_proba(X), answers["predict_proba"], rtol=0, atol=1e-11)
    else:
        np.testing.assert_allclose(tree.predict(X), answers["predict"], rtol=1e-12)
    if "path" in answers:
        assert hb.pruning_path(tree).drop("risk").to_dict(as_series=False) == answers["path"]


@pytest.mark.parametrize("path", models_of(VERSION), ids=lambda path: path.stem)
def test_a_model_opens_whole(path, tmp_path):
    hb.save(hb.load(path), tmp_path / "again.json")
    assert read(tmp_path / "again.json") == read(path)


def test_the_models_of_version_1_are_of_every_kind():
    files = [read(path) for path in models_of(1)]
    splits = [split for file in files for node in file["nodes"] for split in node.get("splits", ())]
    settings = [hb.load(path).settings for path in models_of(1)]
    assert {file["version"] for file in files} == {1}
    assert {split["kind"] for split in splits} == {"cut", "linear", "subset", "equals", "multiway", "present"}
    assert any(split.get("flipped") for split in splits)
    assert len({(each.algorithm, each.criterion == "squared_error", each.missing) for each in settings}) == 10
    assert any(each.class_weight for each in settings)
    assert any("path" in file for file in files)


def fields_given(part):
    """Each field that is not at its default, as (struct, name), to any depth."""
    if isinstance(part, list | tuple):
        return {field for each in part for field in fields_given(each)}
    if not isinstance(part, msgspec.Struct):
        return set()
    given = [field.name for field in msgspec.structs.fields(part) if getattr(part, field.name) != field.default]
    return {(type(part).__name__, name) for name in given} | fields_given([getattr(part, name) for name in given])


def test_the_models_of_this_version_use_every_field():
    """So a new field fails here: a release that has only this version would refuse it, and it needs a new one."""
    structs = msgspec.json.schema(SavedModel)["$defs"]
    fields = {(struct, name) for struct, about in structs.items() for name in about["properties"]}
    models = [msgspec.json.decode(path.read_bytes(), type=SavedModel) for path in models_of(VERSION)]
    assert fields_given(models) == fields


@pytest.mark.parametrize(
    ("cut", "is_single"), [(float(np.float32(0.7)), True), (0.7, False), (0.5, False), (1e300, False)]
)
def test_a_model_trained_on_32_bit_floats_keeps_its_answers_on_them(cut, is_single, tmp_path):
    """The 32-bit 0.7 lies below 0.7, so as a decimal it would pass a cut that stands at itself."""
    hb.save(
        hb.C45Classifier().fit([[0], [0], [1], [1]], ["low", "low", "high", "high"]), path := tmp_path / "model.json"
    )
    split = {"kind": "cut", "feature": 0, "threshold": cut}
    nodes = [
        {"weight": 4, "stats": [2, 2], "splits": [split]},
        {"weight": 2, "stats": [0, 2]},
        {"weight": 2, "stats": [2, 0]},
    ]
    parts = {key: read(path)[key] for key in ("format", "schema", "settings")}
    path.write_text(json.dumps(parts | {"version": 1, "nodes": nodes}))
    tree, rows = hb.load(path), np.array([[0.5], [0.7], [0.8]], np.float32)
    assert tree.schema.features[0].spelling.single == is_single
    assert tree.predict(rows).tolist() == ["low" if float(x) <= cut else "high" for x in rows[:, 0]]
