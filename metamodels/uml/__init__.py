"""The subset of UML that a model uses, with its XMI reader and writer."""
