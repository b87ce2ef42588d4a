"""M1 against M2: regret, Bayes factors, the spread of beliefs, and the paper's claims."""
