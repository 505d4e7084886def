"use strict";
// The review browser. Users' text only ever reaches the page as text nodes.
const PAGE = 25;
const SENTIMENTS = { 0: "positive", 1: "negative", 2: "neutral", 3: "mixed", "-1": "not judged" };
const [form, list, count, more, data] = ["filters", "list", "count", "more", "data"].map((id) => document.getElementById(id));
const reviews = JSON.parse(data.textContent);
const filters = form.elements;
let matches = [];

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const hasTheme = ([, , themes]) => filters.theme.value !== "" && Boolean(themes?.includes(Number(filters.theme.value)));

function showMore() {
  for (const review of matches.slice(list.children.length, list.children.length + PAGE)) {
    const facts = [`row ${review.row}`, SENTIMENTS[review.sentiment], review.stars && `rated ${review.stars}`, review.date, review.group];
    const pieces = review.pieces.map((piece) =>
      piece[1] ? element("mark", SENTIMENTS[piece[1] - 1] + (hasTheme(piece) ? " chosen" : ""), piece[0]) : piece[0],
    );
    const text = Object.assign(element("p", "text", ...pieces), { dir: "auto" });
    list.append(element("li", "", element("p", "small", facts.filter(Boolean).join(" · ")), text));
  }
  more.hidden = list.children.length === matches.length;
}

function filter(row) {
  const words = filters.words.value.toLowerCase().split(/\s+/);
  matches = reviews.filter(
    (review) =>
      (!row || review.row === row) &&
      (!filters.sentiment.value || review.sentiment === Number(filters.sentiment.value)) &&
      (!filters.group.value || review.group === filters.group.value) &&
      (!filters.theme.value || review.pieces.some(hasTheme)) &&
      words.every((word) => review.searchable.includes(word)),
  );
  count.textContent = `${matches.length.toLocaleString("en")} of the ${reviews.length.toLocaleString("en")} reviews here match.`;
  list.replaceChildren();
  showMore();
}

function choose({ theme = "", among = "", group = "", row }) {
  [filters.words.value, filters.theme.value, filters.sentiment.value, filters.group.value] = ["", theme, among, group];
  filter(Number(row));
}

for (const review of reviews) review.searchable = review.pieces.map(([text]) => text).join("").toLowerCase();
for (const group of [...new Set(reviews.map((review) => review.group).filter(Boolean))].sort()) filters.group.add(new Option(group, group));
form.addEventListener("input", () => filter());
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", () => choose({}));
more.addEventListener("click", showMore);
document.addEventListener("click", ({ target }) => target.matches("[data-theme], [data-row], [data-group]") && choose(target.dataset));
filter();
