"use strict";
const byId = (id) => document.getElementById(id);
const figures = Array.from(document.querySelectorAll('script[type="application/json"]'), (data) => {
  data.remove();
  return JSON.parse(data.textContent);
});
const rows = figures.flatMap((figure) => figure.rows);
for (const row of rows) {
  row.text = `${row.text}\n${row.id}`.toLowerCase();
  row.review = row.accepted ? "accepted" : "not accepted";
  for (const field of ["status", "transform", "type", "style"]) row[field] = row[field].replaceAll("_", " ");
  row.tries = row.attempts ? `failed ${Math.round(row.difficulty * row.attempts)} of ${row.attempts}` : "";
  row.difficulty = row.difficulty === null ? "" : `${Math.round(100 * row.difficulty)}% failed`;
  row.round = row.round ? `round ${row.round}` : "";
}

// Strings among the children become text nodes.
function element(name, className, ...children) {
  const node = document.createElement(name);
  node.className = className;
  node.append(...children);
  return node;
}

// Only for the fields that were escaped when the page was written.
function typeset(className, markup) {
  return Object.assign(element("p", className), { innerHTML: markup, dir: "auto" });
}

function folded(title, markup) {
  return markup ? element("details", "", element("summary", "", title), typeset("prose", markup)) : "";
}

function problemOf(row) {
  const tags = [
    row.status, row.tries, row.accepted && "accepted", !row.verified && "not verified",
    row.simulated && "simulated", row.round, row.transform, row.type, row.style, row.id,
  ];
  return element("div", row.status === "qualified" ? "problem qualified" : "problem",
    typeset("prose", row.question), typeset("answer", row.answer),
    folded("Solution", row.solution), folded("Drawing instruction", row.instruction),
    element("div", "tags", ...tags.filter(Boolean).map((tag) => element("span", "", tag))));
}

function articleOf({ src, width, height, rows }) {
  const first = rows[0];
  const button = element("button", "", Object.assign(new Image(width, height), { src, alt: `Figure ${first.image_id}` }));
  button.onclick = () => {
    byId("zoom").firstChild.src = src;
    byId("zoom").showModal();
  };
  const caption = [first.image_id, first.source, first.category, first.split].filter(Boolean).join(" · ");
  return element("article", "", element("figure", "", button, element("figcaption", "", caption)), element("div", "", ...rows.map(problemOf)));
}

const choices = [];
for (const field of ["split", "status", "difficulty", "source", "category", "transform", "type", "style", "review", "round", "run"]) {
  const counts = new Map();
  for (const row of rows) counts.set(row[field], (counts.get(row[field]) ?? 0) + 1);
  if (counts.size < 2) continue;
  const values = [...counts.keys()].sort(new Intl.Collator("en", { numeric: true }).compare);
  const select = element("select", "", new Option(`any ${field}`));
  for (const value of values) select.add(new Option(`${value || "none"} (${counts.get(value)})`));
  select.ariaLabel = field;
  select.onchange = filter;
  byId("choices").append(select);
  choices.push((row) => select.selectedIndex === 0 || row[field] === values[select.selectedIndex - 1]);
}

// Figures are laid out a few at a time, as the reader nears the end.
let matching = [];
const nearEnd = new IntersectionObserver((entries) => entries.at(-1).isIntersecting && showMore(), { rootMargin: "1500px" });

function showMore(count = 20) {
  const shown = byId("figures").childElementCount;
  byId("figures").append(...matching.slice(shown, shown + count).map(articleOf));
  nearEnd.disconnect();
  if (shown + count < matching.length) nearEnd.observe(byId("end"));
}

function filter() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const matches = (row) => words.every((word) => row.text.includes(word)) && choices.every((chosen) => chosen(row));
  matching = figures.map((figure) => ({ ...figure, rows: figure.rows.filter(matches) })).filter((figure) => figure.rows.length);
  const count = matching.reduce((sum, figure) => sum + figure.rows.length, 0);
  byId("count").value = `${count} of ${rows.length}`;
  byId("end").textContent = count ? "" : "No problem matches.";
  byId("figures").replaceChildren();
  showMore();
}

byId("search").oninput = filter;
byId("answers").onchange = (event) => document.body.classList.toggle("hidden-answers", !event.target.checked);
byId("zoom").onclick = () => byId("zoom").close();
addEventListener("beforeprint", () => showMore(1000));
filter();
