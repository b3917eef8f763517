"""Questions that take many solutions of one model: sweeps, and sizing to a deadline."""
