"""Solves a setup at every point of a grid."""
