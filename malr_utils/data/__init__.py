"""The public data sets: fetched, verified and parsed."""

from malr_utils.data.registry import fetch as fetch
