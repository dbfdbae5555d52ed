"""The experiments and figures behind notebooks 9 to 13. `steps.py` stores their results."""
