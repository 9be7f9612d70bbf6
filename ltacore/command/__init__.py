"""The command `lta`."""
