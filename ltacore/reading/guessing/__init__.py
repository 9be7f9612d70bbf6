"""All that is guessed about a table: its layout, and the role of each column."""
