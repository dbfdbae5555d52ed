// A click or Enter on a figure enlarges it. Another click, or Escape, closes it.
document.addEventListener("DOMContentLoaded", () => {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  dialog.className = "enlarged";
  const bar = document.createElement("p");
  bar.innerHTML = 'Scroll to see the whole figure. <button class="btn btn-primary btn-sm">Close</button>';
  dialog.addEventListener("click", () => dialog.close());
  // The theme keeps Escape for its search box, which stops the dialog from closing itself.
  dialog.addEventListener("keydown", (event) => event.key === "Escape" && dialog.close());
  for (const figure of document.querySelectorAll(".bd-article img")) {
    const enlarge = () => {
      dialog.replaceChildren(bar, Object.assign(new Image(), { src: figure.src, alt: figure.alt }));
      dialog.showModal();
    };
    figure.tabIndex = 0;
    figure.after(Object.assign(document.createElement("small"), { className: "hint", textContent: "Click or tap to enlarge" }));
    figure.addEventListener("click", enlarge);
    figure.addEventListener("keyup", (event) => event.key === "Enter" && enlarge());
  }
});
