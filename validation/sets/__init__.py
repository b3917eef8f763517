"""Sets of real runs, each as a list of points: what was measured, and what we predict."""
