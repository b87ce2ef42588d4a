"""Files in: users' trials and the authors' archive. No JAX, no models."""
