"""Figures. Each function takes tables or arrays and returns a matplotlib Figure."""
