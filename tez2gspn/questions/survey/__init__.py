"""A view of many runs: where the cluster went, what got slower or failed, and what to change."""
