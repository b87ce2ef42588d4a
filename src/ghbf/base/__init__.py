"""What every room needs: limits of size, settings files, the statuses of a fit, and where files are."""
