"""One file a rule. Each has `run(job, scratch)`, which writes the job's outputs into `scratch`."""
