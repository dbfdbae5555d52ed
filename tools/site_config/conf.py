"""Sphinx's settings for the site. Equations are drawn here as SVG, so no script is fetched."""

import re
from html import escape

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
    "home_page_in_toc": True,
    "use_download_button": False,
    "use_fullscreen_button": False,
    "navbar_persistent": [],  # or a second search box gets a bar of its own
    "footer_content_items": [],
}
html_context = {"default_mode": "auto"}
html_static_path = ["static"]
html_css_files = ["site.css"]
html_js_files = ["enlarge.js"]
html_copy_source = False
html_show_search_summary = False  # a site opened from disk cannot fetch the excerpts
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


def setup(app: Sphinx) -> None:
    app.add_html_math_renderer("svg", (inline_math, None), (display_math, None))
