"""The questions. Each goes from a `Request` to its answer, which also gives its JSON."""


class Answer:
    def _repr_html_(self) -> str:
        """How a notebook shows it. This is the one import that goes upwards."""
        from tez2gspn.report.notebook import html_of

        return html_of(self)
