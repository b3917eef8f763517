"""A `Document` for each answer, and its renderers: the terminal, a notebook and a page."""
