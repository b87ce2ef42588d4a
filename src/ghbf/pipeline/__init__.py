"""The replication workflow: its config, its plan of jobs, and the steps that the rules call."""
