"""A short list of small, risky segments, each found among the rows that the earlier ones leave.

`boosted_trees` propose splits and estimate each row's risk. `candidate_conditions` makes those splits readable, and
`beam` joins a few of them into a rule. `covering` repeats that, and keeps the rules that pass the `rule_checks`.
`coverage` counts what they select.
"""
