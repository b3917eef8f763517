"""One file for each trouble. Its `find` gives the evidence, the cost and the remedy."""
