"""Discrete-event simulation of any GSPN."""
