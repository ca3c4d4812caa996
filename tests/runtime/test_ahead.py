"""Filling the cache ahead. The slow part, compiling, is done on a job of one small kernel."""

import numba
import numpy as np
import pytest
from support.command import finish

import hornbeam as hb
from benchmarks.reading import loans
from hornbeam.runtime import jit
from hornbeam.runtime.jit import ahead, compiler
from hornbeam.runtime.jit.variants import Variant

COMMAND = """
from hornbeam.cli import app
from hornbeam.runtime.jit import ahead
ahead.variants_of = lambda job: [jit.Variant.of(squares.function, (np.ones(1),))]
app(["compile"])
"""


def test_the_command_fills_the_cache_or_says_why_not(script, tmp_path):
    assert str(tmp_path / "cache") in script.output(COMMAND, "foreground")
    large = "jit.expect(100); print(squares(np.arange(4.0)), len(squares.compiled.overloads))"
    assert finish(script(large, "auto")) == (0, "14.0 1\n", "")
    status, _, err = finish(script(COMMAND, NUMBA_CACHE_DIR=tmp_path / "toy.py"))
    assert (status, "cannot be written" in err, len(err.splitlines())) == (1, True, 1)


def test_the_rehearsals_cover_a_larger_table_of_another_shape():
    table = loans(4500)
    X, y = table.drop("repaid"), table["repaid"]
    with jit.noting() as needed:
        hb.CARTClassifier(max_depth=2, prune=None).fit(X, y).predict_proba(X)
    assert {each.kernel for each in set(needed).difference(ahead.variants_of(ahead.COMMON_JOBS[0]))} == set()
    assert needed


@pytest.mark.parametrize(
    "value",
    [
        *(1, 2**63, 1.5, True, None, np.uint8(1), np.float32(1), (), (1, 2), (1, 2.0)),
        *(np.ones((2, 3)), np.ones((2, 3)).T, np.ones(4)[::2], np.ones((1, 1)).T, np.frombuffer(b"ab", np.uint8)),
        np.zeros(2, np.dtype([("a", "u1"), ("b", "f8")], align=True)),
        np.linalg.slogdet(np.eye(2)),  # a named tuple
    ],
)
def test_a_variant_has_the_types_that_numba_would_see(value):
    assert compiler._signature(Variant.of(loans, (value,))) == (numba.typeof(value),)
