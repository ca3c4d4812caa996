"""Finding each feature's best split at a node, and choosing among the features."""
