"""What runs beneath the trees: compiling, threads, progress, atomic writes and the hand-over to Dask."""
