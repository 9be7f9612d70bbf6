"""What the command and the dashboard share: fit a dataset, open a model, score a table and summarise."""
