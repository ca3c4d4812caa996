"""From encoded columns to a grown tree, a level at a time.

Each step over a level is one kernel: `search` scores every feature at every node, `choose` picks the splits and gives
each row its branch, and `divide` makes the next level. `growth` drives them, and `grower` starts it.
The large nodes of a large table are grown first, by `binned`, and `small_nodes` hands the rest to those steps.
"""
