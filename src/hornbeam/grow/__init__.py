"""From encoded columns to a grown tree, a level at a time.

Each step over a level is one kernel: `search` scores every feature at every node, `choose` picks the splits and gives
each row its branch, and `divide` makes the next level. `growth` drives them, and `grower` starts it.
"""
