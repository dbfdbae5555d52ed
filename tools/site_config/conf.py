"""Sphinx's settings for the site. Equations are drawn here as SVG, so no script is fetched."""

import json
import re
from collections.abc import Iterator
from html import escape
from pathlib import Path

import ziamath
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.writers.html5 import HTML5Translator

project = html_title = "MA-LR, replicated"
extensions = ["myst_nb"]
exclude_patterns = ["files"]

nb_execution_mode = "off"  # the stored outputs are the ones that nbval checks
nb_render_markdown_format = "myst"
myst_enable_extensions = ["dollarmath"]
myst_dmath_allow_space = myst_dmath_allow_digits = False  # so that prices are not formulas
myst_heading_anchors = 4

html_theme = "sphinx_book_theme"
html_theme_options = {
    "use_download_button": False,
    "use_fullscreen_button": False,
    "navbar_persistent": [],  # or a second search box gets a bar of its own
    "footer_content_items": [],
}
html_context = {"default_mode": "auto"}
html_static_path = ["static"]
html_css_files = ["site.css"]
html_js_files = ["enlarge.js", "cells.js", "theme.js"]
html_copy_source = False
templates_path = ["templates"]
html_additional_pages = {"search": "search.html"}
html_use_index = False
html_math_renderer = "svg"

ziamath.config.svg2, ziamath.config.precision = False, 2  # no ids shared between formulas
ziamath.config.math.color = "currentColor"  # the text's colour, in a light or a dark theme
NUMBER = re.compile(r"\\tag\{(.*?)\}")


def drawn(latex: str, inline: bool) -> str:
    drawing = ziamath.Latex(latex.strip(), size=17, inline=inline)
    style = f"--width:{drawing.getsize()[0]:.0f}px;vertical-align:{drawing.getyofst() - 1:.1f}px"
    attributes = f'role="img" aria-label="{escape(latex.strip())}" style="{style}"'
    return drawing.svg().replace("<svg", f"<svg {attributes}", 1)


def inline_math(page: HTML5Translator, node: nodes.math) -> None:
    page.body.append(f'<span class="formula">{drawn(node.astext(), inline=True)}</span>')
    raise nodes.SkipNode


def display_math(page: HTML5Translator, node: nodes.math_block) -> None:
    """The number stands apart, so that it stays in view when a long equation scrolls."""
    numbers = "".join(f"<span>({number})</span>" for number in NUMBER.findall(node.astext()))
    formula = drawn(NUMBER.sub("", node.astext()), inline=False)
    page.body.append(f'<div class="equation"><div class="formula">{formula}</div>{numbers}</div>')
    raise nodes.SkipNode


def plain(node: nodes.Node) -> str:
    """The text, with each formula as its bare symbols."""
    if isinstance(node, nodes.math):
        return "".join(ziamath.Latex(node.astext()).mathml.itertext())
    return node.astext() if isinstance(node, nodes.Text) else "".join(map(plain, node.children))


def passages(app: Sphinx, page: str) -> Iterator[dict[str, str]]:
    """What the search reads: each section's prose and tables, without its subsections."""
    for section in app.env.get_doctree(page).findall(nodes.section):
        parts = [part for part in section.children if not isinstance(part, nodes.section)]
        prose = [plain(text) for part in parts for text in part.findall(nodes.paragraph)]
        anchor = f"#{section['ids'][0]}" if isinstance(section.parent, nodes.section) else ""
        yield {
            "page": app.env.titles[page].astext(),
            "heading": section[0].astext(),
            "link": f"{page}.html{anchor}",
            "text": " ".join(" ".join(prose).split()),
        }


def write_passages(app: Sphinx, error: Exception | None) -> None:
    """As a script, which a site opened from disk may load, under the name that the theme wants."""
    if not error:
        pages = ["index", *app.env.toctree_includes["index"]]
        found = [passage for page in pages for passage in passages(app, page)]
        Path(app.outdir, "searchindex.js").write_text(f"const PASSAGES = {json.dumps(found)};")


def setup(app: Sphinx) -> None:
    # Sphinx's own search drops numbers, so it cannot tell Figure 3 from Figure 4.
    app.connect("builder-inited", lambda app: setattr(app.builder, "search", False))
    app.connect("build-finished", write_passages)
    app.add_html_math_renderer("svg", (inline_math, None), (display_math, None))
