import pytest

from hornbeam.data.names import find_column
from hornbeam.errors import HornbeamError


def test_names_match_where_unambiguous():
    assert find_column(" body  MASS", ["id", "Body Mass"]) == "Body Mass"
    assert find_column("x", ["X", "x"]) == "x"
    with pytest.raises(HornbeamError, match="could be 'Ab' or 'AB'"):
        find_column("ab", ["Ab", "AB"])
    with pytest.raises(HornbeamError, match="Did you mean 'species'"):
        find_column("speces", ["species", "island"])
