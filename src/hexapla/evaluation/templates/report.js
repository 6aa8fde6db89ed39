const PAGE = 20;  // segments shown at a time
const OPEN_ROWS = 5;  // other candidates shown before the fold
const byId = (id) => document.getElementById(id);
const fold = (text) => text.normalize("NFKC").toLowerCase();
const segments = JSON.parse(byId("data").textContent);

const FILTERS = {
  all: () => true,
  changed: (segment) => segment.changed,
  flagged: (segment) => segment.chosen.flags.length,
  defective: (segment) => !segment.chosen.flags.length && segment.others.some((other) => other.flags.length),
  fused: (segment) => segment.spans.length,
};
const ORDERS = {
  number: (a, b) => a.number - b.number,
  gain: (a, b) => (b.gain ?? 0) - (a.gain ?? 0),
  loss: (a, b) => (a.gain ?? 0) - (b.gain ?? 0),
  risk: (a, b) => (b.risk ?? 1) - (a.risk ?? 1),
};

function row(kind, label, content, { flags = [], score = null } = {}) {
  const text = Object.assign(element("div", "text", content), { dir: "auto" });
  const middle = element("div", "", text, ...flags.map((flag) => element("span", "flag", flag)));
  return element("div", `row ${kind}`, element("div", "", label), middle, element("div", "", score?.toFixed(1) ?? ""));
}

function spansOf(segment) {
  const nodes = new DocumentFragment();
  for (const [text, engine] of segment.spans) {
    const span = element("span", engine === segment.engine ? "span" : "span borrowed", text);
    span.dataset.engine = span.title = engine ?? "";
    nodes.append(span);
  }
  return nodes;
}

function withDoubts(text, errors) {
  const characters = [...text];  // code points, as the offsets count
  const nodes = new DocumentFragment();
  let done = 0;
  for (const [start, end] of errors) {
    if (start < done) continue;
    nodes.append(characters.slice(done, start).join(""), element("span", "doubt", characters.slice(start, end).join("")));
    done = end;
  }
  nodes.append(characters.slice(done).join(""));
  return nodes;
}

function article(segment) {
  const { chosen, others } = segment;
  const marked = (other) => row("other", other.label, markDifferences(other.text, chosen.text), other);
  const risk = segment.risk === null ? "" : ` · risk ${Math.round(100 * segment.risk)}%`;
  const text = segment.spans.length ? spansOf(segment) : withDoubts(chosen.text, segment.errors);
  const view = element(
    "article", "",
    row("source", `Segment ${segment.number}`, segment.source),
    ...segment.references.map((reference) => row("reference", "reference", reference)),
    row("chosen", chosen.label + risk, text, chosen),
    ...others.slice(0, OPEN_ROWS).map(marked),
  );
  if (others.length > OPEN_ROWS) {
    const rest = element("details", "", element("summary", "", `${others.length - OPEN_ROWS} more`));
    rest.addEventListener("toggle", () => rest.append(...others.slice(OPEN_ROWS).map(marked)), { once: true });
    view.append(rest);
  }
  return view;
}

function matches(segment, query) {
  const candidates = [segment.chosen, ...segment.others].map((candidate) => candidate.text);
  segment.folded ??= fold([segment.source, ...segment.references, ...candidates].join("\n"));
  return query === `#${segment.number}` || segment.folded.includes(query);
}

let found = [];

function showMore() {
  const shown = byId("list").childElementCount;
  byId("list").append(...found.slice(shown, shown + PAGE).map(article));
  byId("more").hidden = found.length <= shown + PAGE;
}

function search() {
  const query = fold(byId("search").value.trim());
  found = segments.filter(FILTERS[byId("filter").value]).filter((segment) => !query || matches(segment, query));
  found.sort(ORDERS[byId("order").value]);
  byId("count").textContent = `${found.length.toLocaleString("en")} of ${segments.length.toLocaleString("en")} segments`;
  byId("list").replaceChildren();
  showMore();
}

function showMeasure(name) {
  for (const panel of document.querySelectorAll("[data-measure]")) panel.hidden = panel.dataset.measure !== name;
  for (const tab of document.querySelectorAll("[data-tab]")) tab.ariaPressed = tab.dataset.tab === name;
}

for (const tab of document.querySelectorAll("[data-tab]")) tab.addEventListener("click", () => showMeasure(tab.dataset.tab));
for (const id of ["search", "filter", "order"]) byId(id).addEventListener("input", search);
byId("more").addEventListener("click", showMore);
search();
