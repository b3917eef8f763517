"""Why two runs of a job took different times."""
