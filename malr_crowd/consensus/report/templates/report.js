// Search, sorting and paging. Users' text is only ever set as textContent.
for (const listing of document.querySelectorAll(".listing")) {
  const find = (selector) => listing.querySelector(selector);
  // A column has its distinct texts in sorted order, so a row's place among them is its rank.
  const columns = JSON.parse(find("script").textContent);
  const heads = [...listing.querySelectorAll("thead th")];
  const [search, more, status] = [find("input"), find(".more"), find("[role=status]")];
  const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const number = (n) => n.toLocaleString("en");
  const cells = (row) => columns.map((column) => column.texts[column.rows[row]]);
  const everything = columns[0].rows.map((_, row) => row);
  const haystack = everything.map((row) => fold(cells(row).join("\n")));
  const first = Number(listing.dataset.first);
  let order = everything;
  let limit = first;

  const draw = () => {
    const sought = fold(search.value).trim().replace(/\s+/g, " ");
    const named = (row) => haystack[row].startsWith(sought + "\n");
    const found = order.filter((row) => haystack[row].includes(sought));
    found.sort((a, b) => named(b) - named(a)); // annotator 7 comes before all who have a 7 somewhere
    const body = document.createElement("tbody");
    for (const row of found.slice(0, limit)) {
      const line = body.insertRow();
      cells(row).forEach((text, at) => {
        const cell = line.insertCell();
        cell.textContent = text;
        cell.className = heads[at].className + (heads[at].matches(".advice") ? ` ${text}` : "");
      });
    }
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
  draw();
}
document.documentElement.classList.add("scripted");
