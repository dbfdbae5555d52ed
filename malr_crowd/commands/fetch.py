"""Download and verify the public data, about 140 MB."""

import argparse

from malr_utils.data.registry import REGISTRY, DataUnavailable, why_missing
from malr_utils.files import data_dir

# The registry's folders, the paper's data first. The sample's clips may be missing on their own.
FOLDERS = dict.fromkeys(name.split("/")[0] for name in REGISTRY if not name.startswith("gtzan/"))
GROUPS = [*FOLDERS, "gtzan/features", "gtzan/genres"]


def run(args: argparse.Namespace) -> None:
    missing = {group: reason for group in GROUPS if (reason := why_missing(group))}
    if missing:
        headline = f"Data is missing for {', '.join(missing)}."
        if args.brief:
            causes = [reason.splitlines()[0] for reason in missing.values()]
            raise DataUnavailable("\n  ".join([headline, *causes]))
        raise DataUnavailable("\n\n".join([headline, *missing.values()]))
    print(f"All {len(REGISTRY)} files are in {data_dir()}, and their checksums are right.")
