"""Finds the setting that meets a deadline: the first along one axis, or the cheapest of a grid."""
