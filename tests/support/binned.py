"""Making small tables take the search that is meant for large ones."""

from hornbeam.grow.binned import costs


def always_binned(monkeypatch, bin_cost=0.05):
    """With a `bin_cost` of 0, no node is ever sorted."""
    monkeypatch.setattr(costs, "LEAST_ROWS", 0)
    monkeypatch.setattr(costs, "ROWS_A_CATEGORY", 0)
    monkeypatch.setattr(costs, "BIN_COST", bin_cost)
    monkeypatch.setattr(costs, "STEP_COST", 0)
    monkeypatch.setattr(costs, "OPENED_ROWS", 3 if bin_cost else 1e9)
    monkeypatch.setattr(costs, "FEW_ROWS", 50)
