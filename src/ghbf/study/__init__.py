"""Fitting people's own trials."""
