"""The one pipeline from the data to every table and figure in `results/`."""
