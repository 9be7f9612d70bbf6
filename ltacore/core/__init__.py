"""What all models are made of: terms, likelihoods, priors, the solvers and the posterior."""
