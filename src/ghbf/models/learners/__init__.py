"""Learners: outcomes in, beliefs out. Each file here that defines LEARNER is one, under the file's name."""
