"use strict";

const body = document.querySelector("#services tbody");
const headings = [...document.querySelectorAll("#services thead th")];

headings.forEach((heading, column) => heading.addEventListener("click", () => {
  const words = heading.classList.contains("words");
  // Figures start with the largest, words with A, and a second click turns either round.
  const before = heading.getAttribute("aria-sort");
  const ascending = before ? before === "descending" : words;
  headings.forEach(other => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");

  const sign = ascending ? 1 : -1;
  const byText = (a, b) => sign * a.textContent.localeCompare(b.textContent, "en", {numeric: true});
  // A cell with no figure goes last either way.
  const unknown = cell => Number(cell.dataset.value === undefined);
  const byValue = (a, b) => unknown(a) - unknown(b) || sign * (a.dataset.value - b.dataset.value) || 0;
  const compare = words ? byText : byValue;
  const rows = [...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column]));
  body.replaceChildren(...rows);
}));

document.querySelector("#filter").addEventListener("input", event => {
  const wanted = event.target.value.toLowerCase();
  for (const row of body.rows) {
    const words = row.cells[0].textContent + " " + row.querySelector("summary").textContent;
    row.hidden = !words.toLowerCase().includes(wanted);
  }
});

const tabs = [...document.querySelectorAll("[role=tab]")];

function select(chosen) {
  for (const tab of tabs) {
    tab.setAttribute("aria-selected", tab === chosen);
    document.getElementById(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
  }
}

tabs.forEach(tab => tab.addEventListener("click", () => select(tab)));
select(tabs.find(tab => tab.querySelector(".danger")) ?? tabs[0]);
