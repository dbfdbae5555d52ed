"""`make html`: the notebooks and docs as linked pages that need no Jupyter and no network."""

import re
import shutil
import sys
from html import escape
from pathlib import Path

import mistune
import nbformat
import ziamath
from jinja2 import Template
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from malr_utils.files import atomic

ROOT = Path(__file__).resolve().parent.parent
NOTEBOOKS, DOCS = sorted(ROOT.glob("notebooks/*.ipynb")), sorted(ROOT.glob("docs/*.md"))
PAGES = {path: f"{path.stem}.html" for path in [*NOTEBOOKS, *DOCS]}
PAGES |= {ROOT / "README.md": "readme.html", ROOT / "data/README.md": "data.html"}
CODE_OR_MATH = re.compile(r"```.*?```|`[^`\n]*`|\$\$(.+?)\$\$|\$(?!\s)([^$\n]+?)\$", re.DOTALL)


class Renderer(mistune.HTMLRenderer):
    def block_code(self, code: str, info: str | None = None) -> str:
        return highlight(code, get_lexer_by_name(info or "text"), HtmlFormatter())

    def heading(self, text: str, level: int, **_: object) -> str:
        anchor = re.sub(r"<.*?>|&\w+;|[^\w -]", "", text).lower().replace(" ", "-")
        return f'<h{level} id="{anchor}">{text}</h{level}>\n'


def formula(latex: str, inline: bool) -> str:
    """SVG, so that the page needs neither a script nor a mathematics font."""
    number = re.search(r"\\tag\{(.*?)\}", latex)
    latex = latex.replace(number[0], "") if number else latex
    drawing = ziamath.Latex(latex.strip(), size=17, inline=inline)
    svg = f'<span role="img" aria-label="{escape(latex)}">{drawing.svg()}</span>'
    if inline:
        return svg.replace("<svg", f'<svg style="vertical-align:{drawing.getyofst() - 1:.1f}px"', 1)
    return f'<span class="equation">{svg}{f"<span>({number[1]})</span>" if number else ""}</span>'


def markdown(text: str) -> str:
    formulas: list[str] = []

    def set_aside(match: re.Match) -> str:
        if not (latex := match[1] or match[2]):
            return match[0]
        formulas.append(formula(latex, inline=not match[1]))
        return f"FORMULA{len(formulas) - 1}END"

    render = mistune.create_markdown(renderer=Renderer(escape=False), plugins=["table"])
    page = str(render(CODE_OR_MATH.sub(set_aside, text)))
    return re.sub(r"FORMULA(\d+)END", lambda match: formulas[int(match[1])], page)


def output_html(output: nbformat.NotebookNode) -> str:
    data = output.get("data", {})
    if "image/png" in data:
        return f'<img alt="A figure; see the text" src="data:image/png;base64,{data["image/png"]}">'
    if "text/markdown" in data:
        return markdown(data["text/markdown"])
    text = output.get("text") or data.get("text/plain", "")
    return data.get("text/html") or f"<pre>{escape(text)}</pre>"


def body(source: Path) -> str:
    if source.suffix == ".md":
        return markdown(source.read_text(encoding="utf-8"))
    parts = []
    for cell in nbformat.read(source, as_version=4).cells:
        if cell.cell_type == "markdown":
            parts.append(markdown(cell.source))
        else:
            code = Renderer().block_code(cell.source, "python")
            if cell.outputs and all("text/markdown" in out.get("data", {}) for out in cell.outputs):
                # Computed prose: fold its source, or the reader meets each sentence twice.
                code = f'<details class="code"><summary>Code</summary>{code}</details>'
            parts.append(code)
            parts += [f'<div class="output">{output_html(output)}</div>' for output in cell.outputs]
    return "\n".join(parts)


def relink(page: str, source: Path, site: Path) -> str:
    """Point links at the site's pages, and copy in other linked files. A dead link is an error."""

    def target(match: re.Match) -> str:
        path = (source.parent / match[2]).resolve()
        if path not in PAGES:
            shutil.copy(path, site)
        return f'{match[1]}="{PAGES.get(path, path.name)}'

    return re.sub(r'\b(href|src)="(?!\w+:)([^"#]+)', target, page)


def build(site: Path) -> None:
    site.mkdir(parents=True, exist_ok=True)
    ziamath.config.svg2, ziamath.config.precision = False, 2  # no ids shared between formulas
    bodies = {name: relink(body(source), source, site) for source, name in PAGES.items()}
    titles = {name: re.findall(r"<h1.*?>(.*?)</h1>", page)[0] for name, page in bodies.items()}
    template = Template(Path(__file__).with_name("site.html").read_text(encoding="utf-8"))
    style = HtmlFormatter().get_style_defs(".highlight")
    for name, page in bodies.items():
        html = template.render(body=page, name=name, titles=titles, n=len(NOTEBOOKS), style=style)
        with atomic(site / name) as scratch:
            scratch.write_text(html, encoding="utf-8")
    shutil.copy(site / PAGES[NOTEBOOKS[0]], site / "index.html")


if __name__ == "__main__":
    build(Path(sys.argv[1]))
    print(f"Open {sys.argv[1]}/index.html")
