"""How well a tree predicts rows that it has not seen, and which learner suits a table."""
