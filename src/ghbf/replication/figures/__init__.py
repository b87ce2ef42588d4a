"""Figures. They read tables and never import JAX."""
