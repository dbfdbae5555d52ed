// The numbers and the tables' bodies, which `replication.py` and `beyond.py` take from `results/`.
#let n = json("numbers.json")

#let picture(name, caption, placement: auto) = figure(image(name + ".pdf"), caption: caption, placement: placement)

// `head` lists the header's cells, and `body` its rows. The first `words` columns hold words.
#let ruled(head, body, caption, words: 1, columns: auto, placement: auto) = figure(
  {
    set text(size: 8.5pt, hyphenate: false, number-width: "tabular")
    set par(justify: false)
    table(
      columns: if columns == auto { body.first().len() } else { columns },
      stroke: none,
      inset: (x: 4.5pt, y: 2.8pt),
      align: (x, _) => if x < words { left } else { right },
      table.hline(), table.header(..head), table.hline(stroke: 0.4pt), ..body.flatten(), table.hline(),
    )
  },
  caption: caption, kind: table, placement: placement,
)

#let over(columns, title) = table.cell(colspan: columns, align: center, title)
#let pairs(count) = ([Ours], [Original]) * count

#let article(title: "", abstract: [], body) = {
  let software = yaml("CITATION.cff")
  set document(title: title, date: none)
  set page(paper: "a4", margin: (x: (210mm - 6.5in) / 2, y: 2.2cm), numbering: "1")
  set text(size: 10.5pt, lang: "en", region: "gb")
  set par(justify: true)
  set heading(numbering: "1.1")
  set math.equation(numbering: "(1)")
  show math.equation.where(block: false): box
  set place(clearance: 1.8em)
  show heading: set block(above: 1.4em, below: 0.8em)
  show figure.caption: it => align(left, text(size: 9pt, it))
  show figure.where(kind: table): set figure.caption(position: top)
  block(text(size: 17pt, weight: "bold", par(justify: false, title)))
  block(text(size: 9pt, fill: luma(80))[
    A replication report, built from the software #software.title, version #software.version.
    It has not been peer reviewed or published, and is independent of the original's authors.
  ])
  block(stroke: (y: 0.5pt), inset: (y: 10pt), [#strong[Abstract.] #abstract])
  body
}
