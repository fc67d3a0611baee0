// The look of the book. pdf.py appends the text.

#let accent = rgb("#00629b")
#let muted = rgb("#56616d")
#let proved = rgb("#00875f")
#let horizontalrule = line(length: 100%, stroke: 0.5pt + muted)

// Shrinks what is wider than the line, so that nothing is cut off.
#let fitted(body) = layout(room => {
  let width = measure(body).width
  if width <= room.width { return body }
  scale(room.width / width * 100%, reflow: true, box(width: width, body))
})

#let barred(colour, wash, body, ..style) = block(
  width: 100%, fill: wash, stroke: (left: 2pt + colour), inset: (x: 9pt, y: 8pt), ..style, body,
)

#let cell-code(body) = context block(
  width: 100%, fill: rgb("#f5f7f9"), inset: 7pt, radius: 3pt,
  breakable: measure(body).height > 6cm, body,
)
#let cell-printed(body) = barred(rgb("#c3c9d0"), none, body, inset: (x: 7pt, y: 3pt))
#let cell-figure(body) = block(width: 100%, breakable: false, align(center, body))
#let cell-math(body) = body
#let cell-result(body) = block(width: 100%, breakable: false, text(size: 0.92em, body))
#let cell-verdict(body) = barred(muted, rgb("#f5f7f9"), breakable: false, body)
#let cell-derivation(body) = barred(proved, rgb("#f3faf7"), breakable: false, {
  set par(justify: false)
  body
})

#let with-next(body) = block(width: 100%, sticky: true, body)

#let page-number(target) = context counter(page).at(target).first()
#let page-of(what, target) = block(above: 0.7em, below: 0.7em, link(target, text(
  size: 0.9em, style: "italic", [#what on page #page-number(target).],
)))

#let note(body) = block(sticky: true, text(size: 0.9em, fill: muted, body))
#let ruled(count) = block(breakable: false, above: 0.2em, below: 1.2em, for _ in range(count) {
  block(width: 100%, height: 0.8cm, spacing: 0pt, stroke: (bottom: 0.4pt + rgb("#c3c9d0")))
})
#let hints(body) = {
  show heading.where(level: 2): set heading(outlined: false)
  body
}

// On paper, a link is its page number.
#let glossary(body) = {
  show heading.where(level: 2): set heading(outlined: false)
  show link: it => if type(it.dest) == label [#it (p.~#page-number(it.dest))] else { it }
  body
}

// One sheet of paper, in the largest type that fits: one side, unless that takes under 6 points.
#let formula-sheet(body) = page(flipped: true, margin: 1cm, header: none, footer: none, layout(room => {
  let (count, gutter) = (4, 0.5cm)
  let sheet(size) = {
    set text(size: size)
    set par(justify: false, spacing: 0.6em, leading: 0.45em)
    show heading.where(level: 1): it => block(below: 0.6em, text(size: 2 * size, it.body))
    show heading.where(level: 2): set heading(outlined: false)
    show heading.where(level: 2): it => block(above: 0.9em, below: 0.4em, sticky: true, text(size: 1.2 * size, it.body))
    show link: it => if type(it.dest) == label [#it (p.~#page-number(it.dest))] else { it }
    show par: it => block(sticky: true, it)
    show math.equation.where(block: false): set text(top-edge: "bounds", bottom-edge: "bounds")
    show math.equation.where(block: false): box
    show math.equation.where(block: true): set block(above: 0.6em, below: 0.9em)
    body
  }
  let width = (room.width - (count - 1) * gutter) / count
  let fits(size, sides) = measure(sheet(size), width: width).height < 0.92 * sides * count * room.height
  let sides = if fits(6pt, 1) { 1 } else { 2 }
  let size = range(18, 11, step: -1).map(halves => halves * 0.5pt).find(size => fits(size, sides))
  columns(count, gutter: gutter, sheet(if size == none { 7pt } else { size }))
}))

#let book(title, subtitle, body) = {
  set document(title: title + ", " + subtitle, date: none)
  set text(font: ("Libertinus Serif", "New Computer Modern Math", "DejaVu Sans"), size: 11pt, lang: "en")
  set par(justify: true)
  set page(paper: "a4", margin: (x: 2.6cm, top: 2.7cm, bottom: 2.5cm))
  set list(indent: 0.6em)
  set enum(indent: 0.6em)

  show link: set text(fill: accent)
  show heading: set par(justify: false)
  show heading: set text(fill: accent, hyphenate: false)
  show heading.where(level: 1): set text(size: 24pt)
  show heading.where(level: 1): it => pagebreak(weak: true) + v(1.2cm) + block(below: 0.9cm, it)
  show heading.where(level: 2): set text(size: 14.5pt)
  show heading.where(level: 2): set block(above: 1.6em, below: 0.9em)
  show heading.where(level: 3): set text(size: 11.5pt, fill: black)
  show heading.where(level: 3): set block(above: 1.5em, below: 0.8em)
  show raw.where(block: true): set text(size: 7.9pt)
  show raw.where(block: true): set par(justify: false)
  show quote: set block(above: 1.2em, below: 1.2em)
  set math.mat(column-gap: 0.9em, row-gap: 0.35em)
  set math.cases(gap: 0.35em)
  show quote: it => barred(accent, rgb("#eef5fa"), it.body, breakable: false)
  show math.equation.where(block: true): it => block(width: 100%, align(center, fitted(it)))

  // A short formula is never split over two lines.
  show math.equation.where(block: false): it => context if measure(it).width < 2.4cm { box(it) } else { it }

  set table(inset: (x: 7pt, y: 4pt), stroke: none)
  show table.cell: set align(horizon)
  set table.hline(stroke: 0.6pt + muted)
  show table: set par(justify: false)
  show table: it => align(center, block(stroke: (y: 0.8pt + muted), align(left, it)))
  show table.cell.where(y: 0): strong
  show figure.where(kind: table): set block(breakable: true)
  show figure.where(kind: table): set figure(numbering: none)
  show figure.where(kind: table): set figure.caption(position: top)

  page({
    v(30%)
    text(size: 40pt, weight: "bold", fill: accent, title)
    v(-0.5cm)
    line(length: 100%, stroke: 1pt + accent)
    text(size: 21pt, fill: muted, subtitle)
  })

  show outline.entry.where(level: 1): set block(above: 1.15em, sticky: true)
  show outline.entry.where(level: 1): set text(weight: "bold")
  page(margin: (x: 2cm), {
    block(below: 0.9cm, text(size: 24pt, weight: "bold", fill: accent)[Contents])
    set text(size: 10pt)
    set par(justify: false)
    columns(2, gutter: 1cm, outline(title: none, depth: 2, indent: 1.3em))
  })

  set page(numbering: "1", header: context {
    let chapters = query(heading.where(level: 1)).filter(it => it.location().page() <= here().page())
    if chapters.last().location().page() < here().page() {
      text(size: 9pt, fill: muted, title + h(1fr) + chapters.last().body)
    }
  })
  body
}
