"""`compare`: which learner suits a table."""
