"""Responses: beliefs and rewards in, choice probabilities out. Each file that defines RESPONSE is one."""
