"""A result as people and programs read it: terminal text, JSON, CSV and HTML."""
