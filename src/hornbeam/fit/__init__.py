"""From rows to a pruned tree, in memory or on Dask."""
