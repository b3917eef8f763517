"""A reader for each format of log. Each takes `notes`, which `assembly` turns into runs."""
