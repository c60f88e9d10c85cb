// The list, the filters and the keys. The address holds the whole view, so a link, reload, Back and Forward all work.

const ROWS_AT_ONCE = 100;
const list = byId("list");
const view = { filters: {}, rows: [], row: 0, sighting: 0 };
const NO_FILTERS = { state: "", category: "", search: "" };

function showAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  setFilters(Object.fromEntries(Object.keys(NO_FILTERS).map((name) => [name, address.get(name) ?? ""])));
  const kind = ["bug", "input"].find((name) => address.has(name));
  const key = `${kind}=${encodeURIComponent(address.get(kind))}`;
  select(view.rows.findIndex((entry) => entry.key === key), (Number(address.get("sighting")) || 1) - 1);
}

// A click is a step for Back to undo. Keys and typing only update the present step, or each would add one.
function record({ isStep }) {
  const filters = new URLSearchParams(Object.entries(view.filters).filter(([, value]) => value));
  const parts = [view.rows[view.row]?.key, view.sighting && `sighting=${view.sighting + 1}`, String(filters)];
  const hash = `#${parts.filter(Boolean).join("&")}`;
  if (hash !== location.hash) history[isStep ? "pushState" : "replaceState"](null, "", hash);
}

function go(row, sighting, how = { isStep: true }) {
  select(row, sighting);
  record(how);
}

function filterBy(change, how) {
  setFilters({ ...view.filters, ...change });
  go(0, 0, how);
}

function reveal(isIt) {
  const rowOf = () => view.rows.findIndex((entry) => entry.sightings.some(isIt));
  if (rowOf() < 0) setFilters(NO_FILTERS);
  go(rowOf(), view.rows[rowOf()].sightings.findIndex(isIt));
}

const moves = {
  toSighting: (at) => go(view.row, at),
  toFinding: (finding) => reveal((sighting) => sighting.finding === finding),
  toResult: (result) => reveal((sighting) => sighting.result === result),
};

function setFilters(filters) {
  view.filters = filters;
  view.rows = matching(filters);
  if (byId("search").value !== filters.search) byId("search").value = filters.search;
  drawStates();
  drawCategories();
  const bugs = view.rows.filter((entry) => entry.bug).length;
  const parts = [bugs && counted(bugs, "bug"), view.rows.length > bugs && counted(view.rows.length - bugs, "input")];
  byId("count").textContent = view.rows.length ? `${parts.filter(Boolean).join(" and ")}, worst first` : "Nothing matches";
  list.replaceChildren();
  list.scrollTop = 0;
}

// Each count is the length of the list that choosing it would give.
function drawStates() {
  const others = matching({ ...view.filters, state: "" });
  for (const button of byId("states").children) {
    button.firstChild.textContent = number(others.filter((entry) => !button.value || entry.state === button.value).length);
    button.setAttribute("aria-pressed", button.value === view.filters.state);
  }
}

function drawCategories() {
  const others = matching({ ...view.filters, category: "" });
  for (const option of [...byId("category").options].slice(1))
    option.text = `${option.value} (${number(others.filter((entry) => entry.category === option.value).length)})`;
  byId("category").value = view.filters.category;
}

// Rows are built as they come into reach, which keeps a long run quick.
function extendList(count) {
  for (let index = list.children.length; index < Math.min(count, view.rows.length); index++) {
    const { bug, state, title, text, sightings } = view.rows[index];
    const [first] = sightings;
    list.append(make("li", { id: `row-${index}`, role: "option", class: state, onclick: () => go(index, 0) },
      thumbnail(first),
      make("div", {},
        make("p", { class: "title" }, make("b", {}, title), bug && make("span", { class: "dim" }, `${bug.id}, ${STATE_LABELS[state]}`)),
        make("p", { class: "dim" }, prose(first?.finding?.how || text)),
        first && shortened(first.result.source)),
      sightings.length > 1 && make("span", { class: "badge" }, `×${number(sightings.length)}`)));
  }
}

function select(row, sighting) {
  const clamp = (value, length) => Math.max(0, Math.min(value, length - 1));
  view.row = clamp(row, view.rows.length);
  const [entry, main] = [view.rows[view.row], byId("detail")];
  view.sighting = clamp(sighting, entry?.sightings.length ?? 0);
  if (!entry) return main.replaceChildren(make("p", { class: "dim" }, "Nothing matches."));
  extendList(view.row + ROWS_AT_ONCE);
  list.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
  list.children[view.row].setAttribute("aria-selected", true);
  list.children[view.row].scrollIntoView({ block: "nearest" });
  list.setAttribute("aria-activedescendant", `row-${view.row}`);
  const hadFocus = main.contains(document.activeElement);
  main.replaceChildren(...detail(entry, view.sighting, moves).filter(Boolean));
  const current = main.querySelector(".sightings [aria-current=true]");
  if (current) current.parentNode.scrollLeft = current.offsetLeft - current.parentNode.clientWidth / 2;
  if (hadFocus) main.focus();
}

const QUIETLY = { isStep: false };
const move = (rows) => () => go(view.row + rows, 0, QUIETLY);
const step = (sightings) => () => go(view.row, view.sighting + sightings, QUIETLY);
const scroll = (pages) => () => byId("detail").scrollBy(0, 0.8 * pages * byId("detail").clientHeight);
const PICTURE_KEYS = {
  b: togglePaused,
  f: () => { setPaused(true); flip(); advanceFilm(); },
  e: () => (document.querySelector("dialog > :last-child") ?? document.querySelector(".enlarge"))?.click(),
};
const KEYS = {
  ...PICTURE_KEYS,
  arrowdown: move(1), j: move(1), arrowup: move(-1), k: move(-1), arrowright: step(1), arrowleft: step(-1),
  home: () => go(0, 0, QUIETLY), pagedown: scroll(1), pageup: scroll(-1),
  "/": () => byId("search").focus(),
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const action = (document.querySelector("dialog") ? PICTURE_KEYS : KEYS)[event.key.toLowerCase()];
  if (event.target.matches("input, select")) {
    if (event.key === "Escape" || (event.key === "Enter" && event.target.matches("input"))) {
      event.preventDefault(); // Escape would empty the search box, and leave the list filtered
      list.focus();
    }
  } else if (action) {
    event.preventDefault();
    action();
  }
});

function buildFilters() {
  const states = Object.keys(STATE_LABELS).filter((state) => entries.some((entry) => entry.state === state));
  for (const state of ["", ...states]) {
    const attributes = { value: state, class: state || "all", onclick: () => filterBy({ state }) };
    byId("states").append(make("button", attributes, make("b", {}), ` ${STATE_LABELS[state] ?? "in all"}`));
  }
  const categories = [...new Set(entries.map((entry) => entry.category).filter(Boolean))].sort();
  byId("category").append(new Option("All categories", ""), ...categories.map((name) => new Option(name, name)));
  byId("category").hidden = !categories.length;
  byId("category").onchange = ({ target }) => filterBy({ category: target.value });
  byId("search").oninput = ({ target }) => filterBy({ search: target.value }, { isStep: !view.filters.search });
}

list.onscroll = () => {
  if (list.scrollHeight - list.scrollTop < 3 * list.clientHeight) extendList(list.children.length + ROWS_AT_ONCE);
};
window.onpopstate = showAddress;
setPaused(matchMedia("(prefers-reduced-motion: reduce)").matches);
setInterval(() => isPaused() || flip(), BLINK_MS);
setInterval(() => isPaused() || advanceFilm(), FILM_MS);
document.body.classList.add("scripted");
byId("filters").hidden = document.querySelector("nav").hidden = false;
buildFilters();
showAddress();
