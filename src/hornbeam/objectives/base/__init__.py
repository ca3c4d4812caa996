"""What the objectives share.

Each comes in two halves. Its `Objective` works on whole arrays and words, in Python. Its `Criterion` is the arithmetic
of single rows and nodes, which is compiled into the kernels.
"""
