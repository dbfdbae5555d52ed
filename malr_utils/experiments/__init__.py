"""Experiments. Each function returns a DataFrame."""
