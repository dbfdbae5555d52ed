"""The interface that a checkout promises: what its README and docs show, and what its notebooks
invite the reader to copy or change. `record.py` stores it.
"""

import ast
import inspect
import json
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

PACKAGES = ("malr_utils", "malr_crowd")
COMMANDS = ("fit", "predict", "agreement", "reproduce", "fetch")
NAMED_IN_PROSE = {
    "malr_crowd": "load_pickle",
    "malr_crowd.consensus.report": "annotator_table item_table render summary to_csv",
    "malr_crowd.readers": "read_chunks read_features read_gold",
    "malr_crowd.sequences": "MACRF MajorityVoteCRF TaggedText span_scores",
    "malr_utils": "LocalMALR MajorityVoteLR Raykar",
    "malr_utils.experiments": "audio interval_table",
    "malr_utils.experiments.audio": "audio_agreement music_blocks",
    "malr_utils.experiments.settings": "SIMULATION TURK",
    "malr_utils.experiments.simulation": "references",
    "malr_utils.experiments.table3": "right_answers",
    "malr_utils.results": "load",
}
# In cells that the reader is asked to edit. The notebooks' other imports only show a result.
INVITED_BY_NOTEBOOKS = {
    "malr_crowd.consensus.planning": "forecast plan",
    "malr_crowd.consensus.report": "Report",
    "malr_utils.data": "fetch",
    "malr_utils.data.turk": "load_music load_sentiment",
    "malr_utils.experiments.settings": "AUTHORS FLIPS NOISE PRINTED make_model",
    "malr_utils.experiments.simulation": "generator load_numbers",
    "malr_utils.simulate": "hide label_flips",
}


def interface():
    pages = [Path("README.md"), Path("data/README.md"), *sorted(Path("docs").glob("*.md"))]
    pages = [path.read_text() for path in pages]
    notebooks = sorted(Path("notebooks").glob("*.ipynb"))
    prose = "\n".join([*pages, *(cells(path, "markdown") for path in notebooks)])
    programs = ["\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)) for page in pages]
    names_in_docs = spelt_out(NAMED_IN_PROSE) | {n for code in programs for n in imports(code)}
    programs += [re.sub(r"(?m)^[%!].*", "", cells(path, "code")) for path in notebooks]
    names = names_in_docs | spelt_out(INVITED_BY_NOTEBOOKS)

    inline = re.findall(r"`([^`\n]+)`", prose)
    calls = [call for code in programs + inline for call in calls_in(code)]
    options = {re.split("[= ]", code.lstrip("-"))[0].replace("-", "_") for code in inline}
    return {
        "names": {
            name: uses(name, calls, options if name in names_in_docs else set())
            for name in sorted(names)
        },
        "flags": {
            name: sorted(flags_in(usage(name)) & flags_in(prose + "".join(programs)))
            for name in COMMANDS
        },
        "targets": re.findall(r"(?m)^([a-z]+):.*## ", Path("Makefile").read_text()),
        "notebooks": [path.name for path in notebooks],
    }


def spelt_out(by_module):
    return {f"{module}:{name}" for module, names in by_module.items() for name in names.split()}


def cells(notebook, kind):
    every = json.loads(notebook.read_text())["cells"]
    return "\n".join("".join(cell["source"]) for cell in every if cell["cell_type"] == kind)


def imports(code):
    """Each name of ours that a program uses, as "module:name"."""
    nodes, modules = list(ast.walk(ast.parse(code))), {}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module.startswith(PACKAGES):
            for alias in node.names:
                yield (name := f"{node.module}:{alias.name}")
                if inspect.ismodule(value := look_up(name)):
                    modules[alias.asname or alias.name] = value.__name__
    for node in nodes:
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in modules:
            yield f"{modules[node.value.id]}:{node.attr}"


def look_up(name):
    """What `from module import name` gives."""
    module, attribute = name.split(":")
    return getattr(__import__(module, fromlist=[attribute]), attribute)


def calls_in(code):
    """Each call as its function's last name and its arguments: "_" by position, or a keyword."""
    with suppress(SyntaxError):  # not all that stands in backticks is Python
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.Call):
                name = getattr(node.func, "id", None) or getattr(node.func, "attr", None)
                keywords = [keyword.arg or "..." for keyword in node.keywords]
                yield name, " ".join(["_"] * len(node.args) + keywords)


def uses(name, calls, options):
    """The calls shown of a function, or of a class ("") and its methods.

    A call with "..." need not be whole: it had `**options`, or lists those that the prose names.
    """
    value, found = look_up(name), {}
    members = {"": name.partition(":")[2]} if callable(value) else {}
    if inspect.isclass(value):
        own = [vars(base) for base in value.__mro__ if base.__module__.startswith(PACKAGES)]
        members |= {n: n for names in own for n in names if not n.startswith("_")}
    for member, called in sorted(members.items()):
        shown = {arguments for function, arguments in calls if function == called}
        if not member:
            with suppress(ValueError):  # an exception has no signature
                every = inspect.signature(value).parameters.values()
                optional = {p.name for p in every if p.default is not p.empty}
                shown |= {" ".join([*sorted(optional & options), "..."])} - {"..."}
        if taken := sorted(call for call in shown if takes(value, member, call)):
            found[member] = taken
    return found


def takes(value, member, call):
    """Whether `value`, or its method `member`, can be called with these arguments."""
    words = call.split()
    positions, keywords = words.count("_"), dict.fromkeys(set(words) - {"_", "..."})
    if member:
        positions += inspect.isfunction(inspect.getattr_static(value, member))  # self
    try:
        signature = inspect.signature(getattr(value, member) if member else value)
        bind = signature.bind_partial if "..." in words else signature.bind
        bind(*range(positions), **keywords)
    except (TypeError, ValueError):
        return False
    return True


def usage(command):
    return subprocess.check_output([sys.executable, "-m", "malr_crowd", command, "-h"], text=True)


def flags_in(text):
    return set(re.findall(r"--[a-z][a-z-]*", text))
