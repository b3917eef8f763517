"""From a `Job`, or from the text of its tags, to a Papyrus project."""
