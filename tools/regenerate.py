"""`make reproduce`: compute the results, then run the notebooks on them, in order.

Nothing replaces the earlier results or notebooks until all of it has succeeded.
"""

import argparse
import os
import sys
from functools import partial
from pathlib import Path

from nbclient.exceptions import CellExecutionError

from malr_crowd.studies.steps import STEPS
from malr_utils import results
from malr_utils.data.registry import strict
from malr_utils.files import together
from malr_utils.reproduce.command import add_flags, reproduce
from malr_utils.reproduce.runner import Run
from tools.notebooks import NOTEBOOKS, execute, missing


def run_notebooks(target: Path, run: Run) -> None:
    for stored in results.results_dir().glob("*.csv"):  # the tables that this run did not write
        if not (run.store.staged / stored.name).exists():
            run.store.keep(stored.stem)  # a damaged one is named here, and not deep in a notebook
    os.environ["MALR_RESULTS"] = str(run.store.staged.resolve())
    for source in sorted(NOTEBOOKS.glob("*.ipynb")):
        print(f"Running {source.name}", flush=True)
        if needed := execute(source, target / source.name):
            if strict():
                raise missing(needed)
            run.not_recomputed.append(f"{source.name}: needs the {needed} data to finish")
        else:
            run.recomputed.append(source.name)


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_flags(parser, STEPS)
    with together(NOTEBOOKS) as executed:
        reproduce(STEPS, parser.parse_args(argv), partial(run_notebooks, executed))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except (ValueError, OSError) as error:
        sys.exit(f"error: {error}")
    except CellExecutionError as error:
        sys.exit(f"{error}\nerror: that notebook failed. The earlier results are untouched.")
    except KeyboardInterrupt:
        sys.exit("Interrupted. The earlier results are untouched; run again to resume.")
