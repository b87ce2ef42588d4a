"""Files in and out: users' trials, the authors' archive and result tables."""
