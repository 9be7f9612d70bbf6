"""Tables in; model files, predictions and exports out."""
