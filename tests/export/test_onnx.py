import numpy as np
import onnxruntime
import pandas as pd
import pytest
from support.tables import random_table

import hornbeam as hb


def test_a_gap_has_two_spellings_and_any_other_text_is_unseen():
    model = hb.CARTClassifier(prune=None).fit({"x": ["a"] * 9 + ["b"] * 5 + [None] * 3}, list("p" * 14 + "qqq"))
    cells = np.array([[""], ["<missing>"], ["new"]], object)
    assert list(onnxruntime.InferenceSession(hb.to_onnx(model)).run(["prediction"], {"x": cells})[0]) == list("qqp")


def test_inputs_and_outputs():
    X, y = random_table(0, kinds=("real", "text", "boolean", "date"))
    model = hb.CARTClassifier(prune=None, missing="surrogate").fit(X.assign(unused=1), y)
    session = onnxruntime.InferenceSession(hb.to_onnx(model))
    assert [(port.name, port.type, port.shape) for port in session.get_inputs() + session.get_outputs()] == [
        ("real0", "tensor(double)", ["N", 1]),
        ("text1", "tensor(string)", ["N", 1]),
        ("boolean2", "tensor(double)", ["N", 1]),
        ("date3", "tensor(double)", ["N", 1]),
        ("prediction", "tensor(string)", ["N"]),
        ("probabilities", "tensor(double)", ["N", 3]),
    ]
    no_rows = {port.name: np.empty((0, 1), object if "string" in port.type else float) for port in session.get_inputs()}
    assert [output.shape for output in session.run(None, no_rows)] == [(0,), (0, 3)]


def test_an_input_cannot_take_an_outputs_name():
    with pytest.raises(hb.HornbeamError, match="cannot be named 'prediction'"):
        hb.to_onnx(hb.ID3Classifier().fit(pd.DataFrame({"prediction": [1, 2]}), [0, 1]))
