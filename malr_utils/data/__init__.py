"""The public data sets: fetched, verified and parsed."""

from malr_utils.data.registry import DataUnavailable, fetch, fetch_all

__all__ = ["DataUnavailable", "fetch", "fetch_all"]
