"""Results folders: a record for every file, the RO-Crate, and the audit."""
