"""Held-out checks of a model against its baselines, and the verdict they lead to."""
