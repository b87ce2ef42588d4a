"""Regret, Bayes factors, group model selection and the paper's claims."""
