"""Matches: two sides meet, and each is worth the OWA of its members' scores."""
