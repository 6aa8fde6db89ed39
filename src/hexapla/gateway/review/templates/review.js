
const LETTERS = "ABCDE";
const MOST_SKIPPED = 1000;
const byId = (id) => document.getElementById(id);
const [reviewer, pairs, editor, correction] = ["reviewer", "pair", "editor", "correction"].map(byId);

let card = null;
let verdicts = [];  // for each candidate: its text, and its rank and good mark if it has them
let current = 0;
let skipped = [];
let skips = 0;  // since the last review; undo takes these back first
let busy = false;

async function post(path, body) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const reply = await fetch(new URL(path, location.origin + location.pathname), request).catch(() => {
    throw new Error("The server does not answer. Your marks are still here: try again.");
  });
  const answer = await reply.json().catch(() => ({ error: `The server answered with status ${reply.status}.` }));
  if (!reply.ok) throw new Error(answer.error);
  return answer;
}

/** One call at a time, so that a second key cannot judge a card that nobody has seen yet. */
async function attempt(work) {
  if (busy) return;
  document.body.ariaBusy = busy = true;
  try {
    say(await work());
  } catch (error) {
    say(error.message, "bad");
  }
  document.body.ariaBusy = busy = false;
}

function say(text = "", className = "") {
  Object.assign(byId("message"), { textContent: text, className });
}

const sitting = () => ({ reviewer: reviewer.value, pair: pairs.value || localStorage.pair || null, skipped });
const subject = () => ({
  text: card.text, source: card.source.tag, target: card.target.tag, formality: card.formality, context: card.context,
});
const written = (node, tongue) => Object.assign(node, { lang: tongue.tag, dir: tongue.direction });

async function take(path) {
  const turn = await post(path, sitting());
  pairs.replaceChildren(...turn.pairs.map((name) => new Option(name, name, false, name === turn.pair)));
  pairs.hidden = turn.pairs.length < 2;
  byId("overview").search = new URLSearchParams({ pair: turn.pair });
  byId("done").textContent = `${turn.reviewed.toLocaleString("en")} reviewed`;
  byId("undo").disabled = !turn.reviewed && !skips;
  show(turn.card);
}

function show(next) {
  card = next;
  byId("card").hidden = !card;
  byId("idle").hidden = Boolean(card);
  byId("idle").textContent = `Nothing waits for you${skipped.length ? ", but what you skipped" : ""}. Enter looks again.`;
  for (const id of ["none", "fix", "skip"]) byId(id).disabled = !card;
  byId("tie").disabled = !(card?.candidates.length > 1);
  byId("more").hidden = !card?.more;
  editor.hidden = true;
  if (!card) return;
  const manner = { more: ", formal", less: ", informal" }[card.formality] ?? "";
  const context = card.context && `. Context: ${card.context}`;
  byId("about").textContent = `From ${card.source.tag} into ${card.target.tag}${manner}${context}`;
  written(byId("source"), card.source).textContent = card.text;
  written(correction, card.target);
  verdicts = card.candidates.map((text) => ({ text }));
  byId("candidates").replaceChildren(...verdicts.map(row));
  select(0);
  scrollTo(0, 0);
  if (card.correction) fix(card.correction);
}

function button(className, text, label, action) {
  return Object.assign(element("button", className, text), { ariaLabel: label, title: label, onclick: action, tabIndex: -1 });
}

function row(_, at) {
  const name = LETTERS[at];
  const ranks = [1, 2, 3, 4, 5].map((n) => button("rank", n, `Rank ${name} at ${n}`, () => setRank(at, n)));
  const good = button("fit", "good", `Mark ${name} good`, () => toggleGood(at));
  const made = element("div", "candidate",
    button("pick", name, `${name} is better`, (event) => { event.stopPropagation(); pick(at); }),
    written(element("div", "text"), card.target),
    element("div", "marks", ...(verdicts.length > 1 ? ranks : []), good));
  return Object.assign(made, { tabIndex: -1, role: "group", ariaLabel: name, onclick: () => at === current || select(at) });
}

function select(at) {
  current = Math.max(0, Math.min(verdicts.length - 1, at));
  const rows = [...byId("candidates").children];
  rows.forEach((made, own) => {
    const other = verdicts.length === 2 ? 1 - own : current;
    made.classList.toggle("current", own === current);
    made.querySelector(".text").replaceChildren(markDifferences(verdicts[own].text, verdicts[other].text));
  });
  showMarks();
  (editor.hidden ? rows[current] : correction)?.focus();
}

function showMarks() {
  [...byId("candidates").children].forEach((made, at) => {
    made.querySelectorAll(".rank").forEach((one, n) => { one.ariaPressed = verdicts[at].rank === n + 1; });
    made.querySelector(".fit").ariaPressed = verdicts[at].good === true;
  });
  byId("none").ariaPressed = verdicts.every((verdict) => verdict.good === false);
}

function setRank(at, rank) {
  if (verdicts.length > 1) verdicts[at].rank = verdicts[at].rank === rank ? undefined : rank;
  showMarks();
}

function toggleGood(at) {
  const marks = verdicts.map((verdict, own) => Boolean(verdict.good) !== (own === at));
  verdicts.forEach((verdict, own) => { verdict.good = marks.includes(true) ? marks[own] : undefined; });
  showMarks();
}

function toggleNoneGood() {
  const already = verdicts.every((verdict) => verdict.good === false);
  for (const verdict of verdicts) verdict.good = already ? undefined : false;
  showMarks();
}

function fix(text) {
  if (editor.hidden) correction.value = text;
  editor.hidden = false;
  correction.rows = Math.min(12, 2 + Math.floor(text.length / 100) + text.split("\n").length);
  correction.focus();
}

function clear() {
  if (editor.hidden) verdicts = verdicts.map(({ text }) => ({ text }));
  editor.hidden = true;
  select(current);
}

function save(candidates = verdicts, done = "Saved") {
  attempt(async () => {
    const review = { ...subject(), reviewer: reviewer.value, candidates, correction: editor.hidden ? null : correction.value };
    await post("v1/feedback", review);
    skips = 0;
    await take("review/next");
    return `${done}. U undoes it.`;
  });
}

function pick(at) {
  if (verdicts.length === 1) save([{ ...verdicts[0], good: true }], "Saved as good");
  else save(verdicts.map(({ text, good }, own) => ({ text, good, better: own === at })), `Saved ${LETTERS[at]} as better`);
}

const load = () => reviewer.value.trim() ? attempt(() => take("review/next")) : reviewer.focus();

const actions = {
  save: () => (card ? save() : ((skipped = []), (skips = 0), load())),
  tie: () => save(verdicts.map((verdict) => ({ ...verdict, rank: 1 })), "Saved as equal"),
  none: toggleNoneGood,
  fix: () => fix(verdicts[current]?.text ?? ""),
  more: () => attempt(async () => {
    const before = verdicts.length;
    say("Asking the other engines…");
    show(await post("review/more", subject()));
    return verdicts.length > before ? "" : "The other engines gave the same text.";
  }),
  skip: () => attempt(() => {
    skipped = [...skipped, card.key].slice(-MOST_SKIPPED);
    skips = Math.min(skips + 1, skipped.length);
    return take("review/next");
  }),
  undo: () => attempt(async () => {
    if (!skips) return take("review/undo").then(() => "Your last review is withdrawn. This was its segment.");
    skipped.pop();
    skips--;
    return take("review/next");
  }),
};

/** The key's letter or digit. On an Arabic, Russian or French keyboard, that of its place on an American one. */
function keyOf(event) {
  if (/^[a-z0-9]$/i.test(event.key)) return event.key.toUpperCase();
  return event.code.match(/^(?:Key|Digit)(.)$/)?.[1] ?? event.key;
}

function actionFor(key) {
  const control = [...document.querySelectorAll("[data-key]")].find((one) => one.dataset.key === key);
  if (control) return () => control.hidden || control.click();
  if (!card) return null;
  if (/^[1-5]$/.test(key)) return () => { setRank(current, Number(key)); select(current + 1); };
  if (/^[A-E]$/.test(key)) return () => LETTERS.indexOf(key) < verdicts.length && pick(LETTERS.indexOf(key));
  const [up, down] = [() => select(current - 1), () => select(current + 1)];
  return { ArrowUp: up, K: up, ArrowDown: down, J: down, G: () => toggleGood(current), Escape: clear }[key];
}

document.addEventListener("keydown", (event) => {
  const { target } = event;
  const key = keyOf(event);
  if (event.isComposing || event.keyCode === 229 || event.ctrlKey || event.metaKey || event.altKey) return;
  if (target === correction ? event.shiftKey || !["Enter", "Escape"].includes(key) : target.matches("input, select")) return;
  if (key === "Enter" && target.matches("a, [data-key]:focus-visible")) return;  // reached by Tab, and so meant
  const action = actionFor(key);
  if (!action) return;
  event.preventDefault();
  if (!busy && (!event.repeat || key.startsWith("Arrow"))) action();
});

for (const [id, action] of Object.entries(actions)) {
  Object.assign(byId(id), { onclick: action, onmousedown: (event) => event.preventDefault(), disabled: id !== "save" && id !== "more" });
}
byId("more").hidden = true;
for (const field of [reviewer, pairs]) {
  field.onchange = () => {
    localStorage[field.id] = field.value;
    [skipped, skips] = [[], 0];
    field.blur();
    load();
  };
}
reviewer.value = localStorage.reviewer ?? "";
load();
