"""`make bench`, or `make bench ONLY="solver growth"`. See docs/performance.md."""

import sys
from importlib import import_module

PARTS = (
    *("solver", "embeddings", "activeml", "consensus", "growth", "reading", "text", "labeller"),
    *("spans", "teams", "advice", "forecast", "activelab", "parts"),
)

for name in sys.argv[1:] or PARTS:
    benchmark = import_module(f"benchmarks.{name}")
    print(f"\n{benchmark.__doc__}", flush=True)
    print(benchmark.run().to_string(float_format="{:.2f}".format, na_rep=""), flush=True)
