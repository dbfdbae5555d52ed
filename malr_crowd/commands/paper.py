"""`malr fetch` and `malr reproduce`."""

import argparse

from malr_utils.data.registry import FOLDERS, REGISTRY, USUAL_FOLDERS, DataUnavailable, find_missing
from malr_utils.files import data_dir


def fetch(args: argparse.Namespace) -> None:
    folders = FOLDERS if args.all else USUAL_FOLDERS
    if missing := find_missing(folders):
        headline = f"Data is missing for {', '.join(missing)}."
        if args.brief:
            raise DataUnavailable("\n  ".join([headline, *(e.cause for e in missing.values())]))
        raise DataUnavailable("\n\n".join([headline, *map(str, missing.values())]))
    n_files = sum(name.startswith(folders) for name in REGISTRY)
    print(f"All {n_files} files are in {data_dir()}, and their checksums are right.")


def reproduce(args: argparse.Namespace) -> None:
    from malr_crowd.studies.steps import STEPS  # here, so that `malr fetch` does not wait for them
    from malr_utils.reproduce import command

    command.reproduce(STEPS, args)
