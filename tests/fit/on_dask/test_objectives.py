import numpy as np
import pytest
from support.partitioned import assert_same_tree, partitioned
from support.tables import claims_table

import hornbeam as hb
from hornbeam.errors import HornbeamError


@pytest.mark.parametrize("missing", ["learned", "fractional"])
@pytest.mark.parametrize("seed", range(3))
def test_poisson_and_gamma_give_the_in_memory_tree(seed, missing):
    X, claims, years = claims_table(seed)
    X = X.mask(np.random.default_rng(seed).random(X.shape) < 0.1)
    X_parts, claim_parts, year_parts = partitioned(X, claims, years, cuts=[3, 250, 250])
    model = hb.CARTRegressor(criterion="poisson", prune=None, max_depth=5, missing=missing)
    expected = model.fit(X, claims, exposure=years).tree_
    assert_same_tree(model.fit(X_parts, claim_parts, exposure=year_parts).tree_, expected)
    expected = model.set_params(criterion="gamma").fit(X, years).tree_
    assert_same_tree(model.fit(X_parts, year_parts).tree_, expected)


def test_default_pruning_finds_the_true_rates():
    X, claims, years = partitioned(*claims_table(0, 8000), cuts=[3000])
    model = hb.CARTRegressor(criterion="poisson").fit(X, claims, exposure=years)
    assert sorted(model.tree_.predictions[model.tree_.is_leaf]) == pytest.approx([0.3, 0.9, 0.9, 2.7], rel=0.15)


def test_absolute_error_is_refused():
    with pytest.raises(HornbeamError, match="absolute_error"):
        hb.CARTRegressor(criterion="absolute_error").fit(*partitioned(*claims_table(0)[:2], cuts=[300]))


def test_a_negative_count_is_named_by_its_row():
    X, claims, _ = claims_table(0)
    claims[309] = -1
    with pytest.raises(HornbeamError, match=r"Partition 1.*negative.*row 9 has -1"):
        hb.CARTRegressor(criterion="poisson").fit(*partitioned(X, claims, cuts=[300]))
