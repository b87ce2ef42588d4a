"""The gambling task: schedules, sampling, and the ideal observer."""
