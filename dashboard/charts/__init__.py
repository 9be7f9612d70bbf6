"""The charts of the lessons and the studies. Those of the models are in `ltacore.charts`."""
