"""HTML pages. They read tables and never import JAX."""
