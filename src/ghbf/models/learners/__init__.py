"""The built-in learners. Each file defines LEARNER, or `learner(rule)` if it has several update rules."""
