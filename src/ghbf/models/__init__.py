"""Learners, responses and their parameters, and the one loop that runs them over trials."""
