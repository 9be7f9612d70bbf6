"""From a file to a table, its roles and a dataset."""
