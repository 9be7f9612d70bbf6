"""Criteria: known marks on one scale, and the operator that turns them into an outcome."""
