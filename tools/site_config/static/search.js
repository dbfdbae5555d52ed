// Lists the PASSAGES that hold every term of the query. First come headings that start with a term,
// best on a page whose title has it too, then headings that hold one, then the most mentions.
const BEFORE = 70, EXCERPT = 240; // characters

// A term is the start of a word. A small number belongs to the word before it: "Figure 4" is one term,
// which also finds "Figures 3 and 4". A year is a term of its own.
function patterns(query) {
  return [...query.matchAll(/([\p{L}\d_]+)(?:[\s.]+(\d\d?(?:\.\d+)?)\b)?/gu)].map(([, word, number]) => {
    const stem = word.replace(/(?<=...)s$/i, "");
    const rest = number ? `\\p{L}*[\\s.]+(?:\\d+(?:,| and) )*${number}(?!\\d)` : "";
    return `(?<![\\p{L}\\d])${stem}${rest}`;
  });
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function excerpt(text, anyTerm) {
  const start = text.lastIndexOf(" ", text.search(anyTerm) - BEFORE) + 1;
  const end = text.indexOf(" ", start + EXCERPT);
  const shown = (start ? "… " : "") + (end < 0 ? text.slice(start) : `${text.slice(start, end)} …`);
  return element("p", ...shown.split(anyTerm).map((part, i) => (i % 2 ? element("mark", part) : part)));
}

function search(query) {
  const terms = patterns(query).map((pattern) => new RegExp(pattern, "giu"));
  const anyTerm = new RegExp(`(${patterns(query).join("|")})`, "giu");
  const count = (text) => text.match(anyTerm)?.length ?? 0;
  const leads = (heading) => heading.replace(/^\w+\. /, "").search(anyTerm) === 0;
  const score = ({ page, heading, text }) =>
    leads(heading) ? 100 + count(page) : count(heading) ? 50 : Math.min(count(text), 10);
  return PASSAGES.filter(({ heading, text }) => terms.every((term) => `${heading} ${text}`.match(term)))
    .sort((a, b) => score(b) - score(a))
    .map(({ page, heading, link, text }) => {
      const title = Object.assign(element("a", page === heading ? page : `${page} › ${heading}`), { href: link });
      return element("li", title, excerpt(text, anyTerm));
    });
}

const query = new URLSearchParams(location.search).get("q") ?? "";
document.querySelector(".search-again input").value = query;
if (patterns(query).length) {
  const results = search(query);
  document.getElementById("search-count").textContent = `Sections with “${query}”: ${results.length}`;
  document.getElementById("search-results").append(...results);
}
