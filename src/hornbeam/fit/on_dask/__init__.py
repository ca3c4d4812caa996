"""Tables larger than memory, on Dask.

`fitting` runs the passes in order. `survey` finds the schema and `sketch` the quantiles; `blocks` codes the rows;
`block_growth` drives the levels, for which workers run `counting` and the driver runs `splitting`.

Every task is a pure function of the input and of the tree so far, so Dask can redo whatever a lost worker held.
"""
