// Search, sorting, paging, and the answers behind each row. Users' text is only ever set as text.
const said = JSON.parse(document.querySelector("#said").textContent);
const number = (n) => n.toLocaleString("en");
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase()
  .replace(/[‘’ʼ]/g, "'").replace(/[“”„]/g, '"');
const FIRST_ANSWERS = 20, MORE_ANSWERS = 200, LONGEST_PREVIEW = 160;

function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

function cut(text, most) {
  const letters = text.length > most ? [...text] : [];
  if (letters.length <= most) return text;
  return `${letters.slice(0, most / 2).join("")}…${letters.slice(1 - most / 2).join("")}`;
}

const label = (k, className = "") => make("b", className, make("bdi", "", said.classes[k]));

function lineUnderItem(at) {
  const [name, advice, accuracy] = said.annotators[said.answers.who[at]];
  const standing = make("span", "soft", ` (${advice}, accuracy ${accuracy})`);
  return make("li", "", make("bdi", "", name), " said ", label(said.answers.answer[at]), standing);
}

function lineUnderAnnotator(at) {
  const [item, answer, others] = ["item", "answer", "label"].map((name) => said.answers[name][at]);
  const differs = others >= 0 && others !== answer;
  const line = make("li", "", make("bdi", "", said.items[item]), ": said ", label(answer, differs ? "no" : ""));
  if (differs) line.append(", but the rest points to ", label(others));
  else line.append(others < 0 ? ", with nothing clear to check it against" : ", as the rest suggests");
  const text = said.texts[item] ?? "";
  const preview = cut(text, LONGEST_PREVIEW);
  line.append(preview === text ? make("div", "soft", text)
    : make("details", "soft", make("summary", "", make("span", "", preview)), text));
  return line;
}

function tallyOf(who, total) {
  const [checked, differing] = said.tally[who];
  return make("p", "", make("b", "", `Agrees with the rest on ${number(checked - differing)}, differs on ${number(differing)}.`),
    checked < total ? ` Nothing clear to check against on ${number(total - checked)}.` : "");
}

// The answers that the page holds of one item or annotator. An annotator's departures come first.
function answersOf(isItem, id) {
  const { item, who, answer, label: others } = said.answers;
  const held = (isItem ? item : who).flatMap((owner, at) => (owner === id ? [at] : []));
  if (!held.length) return [make("p", "soft", "This page holds no answers to show here.")];
  const rank = (at) => (isItem ? answer[at] : others[at] < 0 ? 2 : Number(others[at] === answer[at]));
  held.sort((a, b) => rank(a) - rank(b));
  const total = isItem ? said.n_answers[id] : said.annotators[id][3];
  const [status, list, more] = [make("p", "soft"), make("ul", ""), make("button", "more", "Show more answers")];
  const show = (n) => {
    list.append(...held.slice(list.children.length, n).map(isItem ? lineUnderItem : lineUnderAnnotator));
    more.hidden = held.length <= n;
    status.textContent = `Answers: ${number(list.children.length)} of ${number(total)}`
      + (isItem ? "." : ", with any that differ from the rest of the evidence first.")
      + (held.length < total ? ` To stay small, this page holds only ${number(held.length)}.` : "");
  };
  more.addEventListener("click", () => show(list.children.length + MORE_ANSWERS));
  show(FIRST_ANSWERS);
  return isItem ? [status, list, more] : [tallyOf(id, total), status, list, more];
}

for (const listing of document.querySelectorAll(".listing")) {
  const find = (selector) => listing.querySelector(selector);
  // A column has its distinct texts in sorted order, so a row's place among them is its rank.
  const { columns, ids, longest } = JSON.parse(find("script").textContent);
  const heads = [...listing.querySelectorAll("thead th")];
  const [search, more, status] = [find("input"), find(".more"), find("[role=status]")];
  const cells = (row) => columns.map((column) => column.texts[column.rows[row]]);
  const everything = columns[0].rows.map((_, row) => row);
  const haystack = everything.map((row) => fold(cells(row).join("\n")));
  const first = Number(listing.dataset.first);
  let order = everything;
  let limit = first;

  // An open row shows its cells whole, and its answers in a row below.
  const fill = (line, row, isOpen) => {
    const [name, ...rest] = cells(row).map((text) => (isOpen ? text : cut(text, longest)));
    const opener = make("button", "opener", name);
    opener.setAttribute("aria-expanded", isOpen);
    line.replaceChildren(...[opener, ...rest].map((content, at) =>
      make("td", heads[at].className + (heads[at].matches(".advice") ? ` ${content}` : ""), content)));
    opener.addEventListener("click", () => {
      if (isOpen) line.nextSibling.remove();
      else {
        const cell = make("td", "", ...answersOf(listing.dataset.of === "items", ids[row]));
        line.after(make("tr", "said", Object.assign(cell, { colSpan: heads.length })));
      }
      fill(line, row, !isOpen);
      line.querySelector("button").focus();
    });
  };

  const draw = () => {
    const sought = fold(search.value).trim().replace(/\s+/g, " ");
    const named = (row) => haystack[row].startsWith(sought + "\n");
    const found = order.filter((row) => haystack[row].includes(sought));
    found.sort((a, b) => named(b) - named(a)); // annotator 7 comes before all who have a 7 somewhere
    const body = document.createElement("tbody");
    for (const row of found.slice(0, limit)) fill(body.insertRow(), row, false);
    find("tbody").replaceWith(body);
    more.hidden = found.length <= limit;
    const matching = sought ? ` that match, out of ${number(everything.length)}` : "";
    status.textContent = found.length
      ? `Showing ${number(body.rows.length)} of ${number(found.length)}${matching}.`
      : `None of the ${number(everything.length)} listed here matches.`;
  };

  heads.forEach((head, at) => {
    const button = document.createElement("button");
    button.append(...head.childNodes);
    head.append(button);
    head.addEventListener("click", () => {
      const sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      const rank = columns[at].rows;
      order = [...everything].sort((a, b) => sign * (rank[a] - rank[b] || a - b));
      for (const other of heads) other.removeAttribute("aria-sort");
      head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      draw();
    });
  });
  search.addEventListener("input", () => { limit = first; draw(); });
  more.addEventListener("click", () => { limit += 500; draw(); });
  // After Back, the browser puts the search's text back without an input event.
  addEventListener("pageshow", () => setTimeout(() => search.value && draw()));
  draw();
}

for (const command of document.querySelectorAll(".command")) {
  const [code, button] = command.querySelectorAll("code, button");
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Press Ctrl+C"; // the browser refused, but the text is selected
    }
    setTimeout(() => { button.textContent = "Copy"; }, 3000);
  });
}
document.documentElement.classList.add("scripted");
