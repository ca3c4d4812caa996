"""Python refuses the settings that the command refuses."""

import pytest
from support.tables import random_table

import hornbeam as hb

X, y = random_table(0, 40, classes=0)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"max_bins": -5}, "max_bins must be a whole number of at least 2"),
        ({"max_oblique_features": 3}, "max_oblique_features does not apply without oblique"),
        ({"prune": hb.CostComplexity(alpha=0.1, cv=5)}, "cv does not apply with alpha"),
        ({"prune": hb.CostComplexity(alpha=0, rule="1se")}, "rule does not apply with alpha"),
        ({"prune": hb.CostComplexity(alpha=0.1, loss="brier")}, "loss does not apply with alpha"),
        ({"prune": hb.CostComplexity(loss="brier")}, "loss does not apply to regression"),
        ({"prune": hb.MinimumError(priors=[1, 2])}, "priors does not apply to regression"),
    ],
)
def test_a_setting_with_no_effect_is_refused(params, message):
    with pytest.raises(hb.HornbeamError, match=message):
        hb.CARTRegressor(**params).fit(X, y)


def test_folds_are_refused_beside_validation_rows():
    pruner, message = hb.CostComplexity(cv=3), "cv does not apply with X_val"
    with pytest.raises(hb.HornbeamError, match=message):
        hb.CARTRegressor(prune=pruner).fit(X, y, X_val=X, y_val=y)
    with pytest.raises(hb.HornbeamError, match=message):
        hb.prune_tree(hb.CARTRegressor(prune=None).fit(X, y), pruner, X_val=X, y_val=y)


def test_settings_that_suit_other_tables_are_allowed():
    hb.CARTRegressor(max_bins=16, prune=hb.CostComplexity(alpha=0.1, risk="error")).fit(X, y)


def test_setting_alpha_replaces_the_way_of_choosing_it():
    model = hb.CARTRegressor(prune=hb.CostComplexity(cv=3, rule="1se", risk="error"))
    assert model.set_params(prune__alpha=None).prune.cv == 3
    assert model.set_params(prune__alpha=0.1).fit(X, y).prune == hb.CostComplexity(0.1, risk="error")
