import numpy as np
import pytest

from hornbeam.fit.on_dask.sketch import merge_sketches, sketch_of, thinned

UNWEIGHTED = np.empty(0)


def test_few_values_are_counted_exactly():
    parts = [sketch_of(np.array(part), UNWEIGHTED, 3) for part in ([2, np.nan, 2, -np.inf], [np.nan], [5, 2])]
    assert np.array(merge_sketches(parts, 3)).tolist() == [[-np.inf, 2, 5], [1, 3, 1]]


@pytest.mark.parametrize("is_sorted", [False, True])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_quantiles_are_those_of_the_whole_column(is_sorted, is_weighted):
    values = np.random.default_rng(0).lognormal(0, 4, 50_000)
    values = np.sort(values) if is_sorted else values
    weights = 1.0 + 4 * (values > 1) * is_weighted
    cuts = [10, 300, 41_000]
    pairs = zip(np.split(values, cuts), np.split(weights, cuts), strict=True)
    parts = [sketch_of(part, own if is_weighted else UNWEIGHTED, 1000) for part, own in pairs]
    limits = thinned(merge_sketches(parts, 1000), 20).values
    np.testing.assert_allclose(np.bincount(np.searchsorted(limits, values), weights) / weights.sum(), 0.05, atol=0.003)


def test_a_very_common_value_leaves_the_points_to_the_others():
    sketch = sketch_of(np.append(np.zeros(99_000), np.arange(1.0, 1001)), UNWEIGHTED, 100)
    assert len(sketch.values) > 90
    assert sketch.weights.sum() == 100_000
