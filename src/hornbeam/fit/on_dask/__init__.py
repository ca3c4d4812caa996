"""Tables larger than memory, on Dask.

`fitting` runs the passes in order. `survey` finds the schema and a sample to set the bins, and `blocks` encodes the
rows. `block_growth` runs the engine's binned search on each level, whose rows it reaches through `remote_level`;
workers answer for their own in `block_level`. A level reads the values once, into `fetched_rows`, and else only codes.

Every task is a pure function of the input and of the tree so far, so Dask can redo whatever a lost worker held.
"""
