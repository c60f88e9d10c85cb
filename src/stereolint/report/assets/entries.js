// The list's entries, and filtering them. An entry is a bug with its sightings, or an input that has no bug to show.

const STATE_LABELS = {
  new: "new", worse: "grown worse", fault: "with faults", error: "not judged", uncomfortable: "uncomfortable",
  known: "known", ignored: "ignored", gone: "no longer seen", ok: "ok",
};
const data = (id) => JSON.parse(byId(id).textContent);
const results = data("results");
const searchable = (...texts) => texts.flat(2).filter(Boolean).join("\n").toLowerCase().replaceAll("_", " ");

function buildEntries() {
  const bugs = new Map(data("bugs").map((bug) => [bug.id, {
    key: `bug=${bug.id}`, bug, state: bug.state, category: bug.category, title: bug.category, text: bug.message,
    sightings: [], words: searchable(bug.id, bug.lines),
  }]));
  const inputs = [];
  for (const result of results) {
    result.source = result.folder + result.name;
    for (const finding of result.findings) {
      const words = searchable(result.source, finding.bug, finding.category, finding.message, finding.clues);
      bugs.get(finding.bug).sightings.push({ result, finding, words });
    }
    if (!result.state) continue;
    const allClear = result.findings.length ? "Its only findings are set aside." : "No fault was found.";
    const [title, text] = result.error ? ["error", result.error]
      : result.comfort ? [`comfort ${result.comfort.toFixed(1)}, ${STATE_LABELS[result.state]}`, result.notes[1]]
      : [result.state, result.notes[0] ?? allClear];
    const words = searchable(result.source, title, text, result.notes);
    const key = `input=${encodeURIComponent(result.source)}`;
    inputs.push({ key, state: result.state, title, text, comfort: result.comfort, sightings: [{ result, words }], words });
  }
  const counts = ({ finding }) => !finding.reason;
  for (const entry of bugs.values())
    entry.sightings.sort((a, b) => counts(b) - counts(a) || b.finding.harm - a.finding.harm);
  // The bugs come ranked by harm, and the sort keeps that order.
  const rank = ({ state }) => Object.keys(STATE_LABELS).indexOf(state === "worse" ? "new" : state);
  return [...bugs.values(), ...inputs].sort((a, b) => rank(a) - rank(b) || (a.comfort ?? 5) - (b.comfort ?? 5));
}

const entries = buildEntries();

// The entries that pass these filters, each with only the sightings that the search names.
function matching({ state, category, search }) {
  const wanted = searchable(search).split(/\s+/).filter(Boolean);
  const hasAll = ({ words }) => wanted.every((word) => words.includes(word));
  return entries.flatMap((entry) => {
    if ((state && entry.state !== state) || (category && entry.category !== category)) return [];
    const sightings = entry.sightings.filter(hasAll);
    return sightings.length ? [{ ...entry, sightings }] : hasAll(entry) ? [entry] : [];
  });
}
