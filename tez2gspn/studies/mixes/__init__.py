"""From model files, settings and YARN's queue file to a `Mix`."""
