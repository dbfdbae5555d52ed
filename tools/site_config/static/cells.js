// Marks verdicts, and the cells of a table that hold a sentence.
const VERDICT = /^(?:Verdict: )?(holds|partly|unproven|does not hold)\.?$/i;
const PROSE = 30; // characters, from which a cell is a sentence that needs room

document.addEventListener("DOMContentLoaded", () => {
  for (const text of document.querySelectorAll(".bd-article :is(th, td, strong)")) {
    const words = text.textContent.trim();
    if (words.length > PROSE) text.classList.add("prose");
    if (VERDICT.test(words)) text.dataset.verdict = words.match(VERDICT)[1].toLowerCase();
  }
});
