"""How well a tree predicts rows that it has not seen, and whether new rows still resemble those of training.

    rows ──▶ routed_rows ──▶ outcomes ──▶ metrics            a score, from sums that add up over parts of a table
                  │              └──────▶ evaluation_sums ──▶ evaluation, with its gains and cutoffs
                  └────────▶ stability

`chapters` and `charts` set the results out for `documents/`, which writes a workbook or a page.
"""
