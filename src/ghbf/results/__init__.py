"""Results folders: tables, provenance, the audit, and the style of pages and plots. No JAX, no models."""
