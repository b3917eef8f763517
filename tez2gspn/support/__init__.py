"""What is no one's domain: errors, limits, names, and reading and writing files."""
