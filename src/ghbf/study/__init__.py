"""Fitting, simulating and recovering people's trials."""
