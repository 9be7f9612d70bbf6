"""Bags: hidden scores of members, and the OWA operator that combines them."""
