"""Download and verify the public data, about 140 MB."""

import argparse

from malr_utils.data.registry import REGISTRY, DataUnavailable, why_missing
from malr_utils.files import data_dir


def run(args: argparse.Namespace) -> None:
    groups = dict.fromkeys(name.split("/")[0] for name in REGISTRY)  # the paper's data first
    missing = {group: reason for group in groups if (reason := why_missing(group))}
    if missing:
        details = [] if args.brief else missing.values()
        raise DataUnavailable("\n\n".join([f"Data is missing for {', '.join(missing)}.", *details]))
    print(f"All {len(REGISTRY)} files are in {data_dir()}, and their checksums are right.")
