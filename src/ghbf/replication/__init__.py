"""The paper: its config, the steps that the workflow's rules run, its claims, figures and report."""
