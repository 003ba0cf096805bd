"use strict";
// Listing text only ever goes into the page as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);
const STORE = `avepipe-answers-${data.warehouse}`;
const SEPARATOR = " | ";
const MOST_TOGETHER = 30;

const byId = (id) => document.getElementById(id);
const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const folded = (text) => text.trim().toLowerCase();

function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

// Every second piece is a value.
const marked = (pieces) => pieces.map((piece, place) => (place % 2 ? element("mark", piece) : piece));

// ---- Answers

for (const question of data.questions) {
  const { product_id, attribute, title, suggestion, current_value } = question.row;
  question.key = JSON.stringify([product_id, attribute, title, suggestion, current_value]);
}

function storedAnswers() {
  try {
    return JSON.parse(localStorage.getItem(STORE)) ?? [];
  } catch {
    return [];
  }
}

// Each step is the questions that one key answered, so that undoing takes them back together.
const steps = storedAnswers();
const answers = new Map();

function readSteps() {
  answers.clear();
  for (const { keys, answer } of steps) keys.forEach((key) => answers.set(key, answer));
}

function keepSteps() {
  readSteps();
  try {
    localStorage.setItem(STORE, JSON.stringify(steps));
  } catch {
    tell("This browser does not keep your answers. Save them before you leave.", "forced");
  }
}

const isOpen = (question) => !answers.has(question.key);

function wasRight(question) {
  const answer = answers.get(question.key);
  if (!answer?.correction) return answer ? answer.decision === "accept" : null;
  const bare = (value) => folded(value).replace(/(?<!\d)[^\p{L}\d+]|[^\p{L}\d+](?!\d)/gu, "");
  const given = answer.correction.split("|").map(bare);
  return question.row.suggestion.split(SEPARATOR).every((value) => given.includes(bare(value)));
}

function saveAnswers() {
  // A spreadsheet would run a cell that starts like a formula.
  const guarded = (cell) => (/^'*[\t\r\n]|^'*\s*[=+\-@]/.test(cell) ? `'${cell}` : cell);
  const line = (cells) => cells.map((cell) => `"${guarded(String(cell)).replaceAll('"', '""')}"`).join(",");
  const rows = data.questions
    .filter((question) => !isOpen(question))
    .map((question) => ({ ...question.row, ...answers.get(question.key) }));
  const lines = [data.columns, ...rows.map((row) => data.columns.map((name) => row[name]))].map(line);
  const link = element("a");
  link.href = URL.createObjectURL(new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], { type: "text/csv" }));
  link.download = "answers.csv";
  link.click();
}

// ---- Sections: each attribute's sample, and then each attribute's other questions

const byAttribute = new Map();
for (const question of data.questions) {
  const name = folded(question.row.attribute);
  if (!byAttribute.has(name)) byAttribute.set(name, []);
  byAttribute.get(name).push(question);
}

const samples = data.samples
  .filter((sample) => byAttribute.has(folded(sample.attribute)))
  .map((sample) => {
    const drawn = byAttribute.get(folded(sample.attribute)).filter(({ row }) => row.reason === "sample");
    return { ...sample, drawn, name: sample.attribute };
  })
  .sort((one, other) => other.stands_for - one.stands_for);

function progressOf(sample) {
  let right = 0;
  let checked = 0;
  let next;
  for (const [productId, earlier] of sample.draw) {
    next = sample.drawn.find(({ row }) => row.product_id === productId);
    const answer = earlier ?? (next ? wasRight(next) : null);
    if (answer === null) break;
    next = undefined;
    right += answer;
    checked += 1;
    if (checked - right === sample.needed.length) return { right, checked, outcome: "failed" };
  }
  const needed = sample.needed[checked - right];
  if (checked >= needed) return { right, checked, outcome: "released" };
  return { right, checked, next, more: needed - checked, outcome: next ? "open" : "short" };
}

function valuesOf(sample) {
  const rejected = sample.drawn.filter(({ key }) => answers.get(key)?.decision === "reject");
  return rejected.reduce((count, { row }) => count - row.products, sample.stands_for);
}

function openQuestions(section) {
  if (section.drawn) return [progressOf(section).next].filter(Boolean);
  const sample = samples.find(({ name }) => folded(name) === folded(section.name));
  const outcome = sample && progressOf(sample).outcome;
  // An open sample may yet answer the values that it stands for.
  const isCovered = (question) =>
    ["open", "released"].includes(outcome) && question.model === sample.model_version;
  return section.questions.filter((question) => isOpen(question) && !isCovered(question));
}

const gain = ({ questions }) => questions.reduce((sum, { row }) => sum + Number(row.products), 0);
const others = [...byAttribute.values()]
  .map((questions) => ({ name: questions[0].row.attribute, questions }))
  .sort((one, other) => gain(other) - gain(one));
const sections = [...samples, ...others];

let current = sections[0];
const skipped = new Set();
const unskipped = (section) => openQuestions(section).filter((question) => !skipped.has(question));

function equalQuestions(question) {
  const words = ({ texts }) => folded(Object.values(texts).map((pieces) => pieces[1] ?? "").join());
  const likeness = (each) =>
    JSON.stringify([each.row.reason === "spot check", each.row.suggestion, each.row.current_value, each.list, words(each)]);
  if (current.drawn || question.row.reason === "spot check") return [question];
  const own = likeness(question);
  return unskipped(current).filter((other) => likeness(other) === own).slice(0, MOST_TOGETHER);
}

// ---- Showing

function tell(text, style) {
  Object.assign(byId("news"), { textContent: text, className: style, hidden: !text });
}

function progressInWords(sample) {
  const { right, checked, more, outcome } = progressOf(sample);
  const values = plural(valuesOf(sample), "value");
  const so = checked ? `${right} of ${checked} right. ` : "";
  if (outcome === "released") return `${so}That publishes ${values}.`;
  if (outcome === "short") return `${so}There are no more to draw.`;
  if (outcome === "failed") return `${so}Too many are wrong, so each value needs its own answer.`;
  if (more === 1) return `${so}One more publishes ${values}.`;
  return `${so}${more} ${checked ? "more" : "right answers"} publish ${values}.`;
}

function showSections() {
  const states = { open: "", released: "✓ ", failed: "✗ ", short: "✗ " };
  function button(section, note) {
    const node = element("button", element("span", section.name), element("small", note));
    node.setAttribute("aria-current", section === current);
    node.onclick = () => {
      section.questions?.forEach((question) => skipped.delete(question));
      current = section;
      tell("");
      show();
    };
    return node;
  }
  const drawn = samples.map((sample) =>
    button(sample, states[progressOf(sample).outcome] + plural(sample.stands_for, "value")),
  );
  const rest = others.flatMap((section) => {
    const count = openQuestions(section).length;
    return count ? [button(section, count.toLocaleString("en"))] : [];
  });
  const titled = (title, buttons) => (buttons.length ? [element("h3", title), ...buttons] : []);
  byId("sections").replaceChildren(...titled("Samples", drawn), ...titled("Single questions", rest));
}

function askInWords({ row }) {
  const suggestion = element("b", row.suggestion);
  if (!row.suggestion) return [`The text has changed, and no longer says ${row.current_value}. Remove it?`];
  const notes = {
    "not in the list": " It is not in the list.",
    "differs from the seller": ` The shop has ${row.current_value}.`,
    "text changed since the correction": ` Before the text changed, it was ${row.current_value || "none"}.`,
  };
  const guess = row.source === "inferred" ? " The text does not say so." : "";
  return [`Is ${row.attribute} `, suggestion, "?", element("small", (notes[row.reason] ?? "") + guess)];
}

function showQuestion(question) {
  const { row, texts } = question;
  const equal = equalQuestions(question);
  const covers = row.products > 1 ? ` · the answer covers ${plural(Number(row.products), "product")}` : "";
  byId("heading").textContent = current.name;
  byId("progress").textContent = current.drawn
    ? progressInWords(current)
    : `${plural(unskipped(current).length, "question")} left.`;
  byId("product").textContent = `${row.category} · ${row.product_id}${covers}`;
  byId("title").replaceChildren(...marked(texts.title));
  byId("ask").replaceChildren(...askInWords(question));
  byId("keywords").replaceChildren(...marked(texts.keywords.map((piece) => piece.replaceAll("\n", " · "))));
  byId("description").replaceChildren(...marked(texts.description));
  byId("description").scrollTop = (byId("description").querySelector("mark")?.offsetTop ?? 0) - 80;

  const entries = data.lists[question.list];
  byId("entries").replaceChildren(new Option("From the list…", ""), ...entries.map((e) => new Option(e, e)));
  byId("entries").hidden = !entries.length;
  byId("correction").value = "";
  byId("skip").hidden = Boolean(current.drawn); // a sample counts only as far as it is unbroken
  byId("together").checked = false;
  byId("alike").hidden = equal.length < 2;
  byId("alike-count").textContent = `Give this answer to ${plural(equal.length - 1, "equal question")} too`;
  byId("alike-list").replaceChildren(
    ...equal.slice(1).map(({ row }) => element("li", element("b", row.title), ` ${row.context}`)),
  );
}

function show() {
  if (current && !unskipped(current).length) current = sections.find((section) => unskipped(section).length);
  const [question] = current ? unskipped(current) : [];
  const given = data.questions.filter((each) => !isOpen(each)).length;
  const released = samples.filter((sample) => progressOf(sample).outcome === "released");
  const values = released.reduce((sum, sample) => sum + valuesOf(sample), 0);
  byId("total").textContent =
    `${plural(given, "answer")} so far.` + (values ? ` Their samples publish ${plural(values, "value")}.` : "");
  byId("save").disabled = !given;
  byId("undo").disabled = !undoable();
  byId("question").hidden = !question;
  byId("done").hidden = Boolean(question);
  showSections();
  if (question) showQuestion(question);
}

// ---- Acting

const asked = () => current && unskipped(current)[0];

function answer(decision, correction = "") {
  const question = asked();
  if (!question) return;
  const questions = byId("together").checked ? equalQuestions(question) : [question];
  const given = { decision, correction, answered_at: new Date().toISOString() };
  steps.push({ keys: questions.map(({ key }) => key), answer: given });
  tell("");
  keepSteps();
  const outcome = current.drawn && progressOf(current).outcome;
  if (outcome && outcome !== "open") {
    tell(`${current.name}: ${progressInWords(current)}`, outcome === "released" ? "passed" : "forced");
  }
  document.activeElement.blur();
  show();
}

// The browser also keeps the answers of earlier pages, which have been applied since.
const undoable = () => data.questions.find(({ key }) => steps.at(-1)?.keys.includes(key));

function undo() {
  const question = undoable();
  if (!question) return;
  steps.pop();
  keepSteps();
  current = sections.find((section) => openQuestions(section).includes(question));
  tell("");
  show();
}

function skip() {
  if (asked() && !current.drawn) skipped.add(asked());
  show();
}

byId("accept").onclick = () => answer("accept");
byId("reject").onclick = () => answer("reject");
byId("skip").onclick = skip;
byId("undo").onclick = undo;
byId("save").onclick = saveAnswers;
byId("entries").onchange = ({ target }) => {
  const kept = asked().multiple ? byId("correction").value.trim() : "";
  byId("correction").value = [kept, target.value].filter(Boolean).join(SEPARATOR);
};
byId("correct").onsubmit = (event) => {
  event.preventDefault();
  const correction = byId("correction").value.trim();
  if (correction) answer("", correction);
};

document.onkeydown = (event) => {
  if (event.key === "Escape") document.activeElement.blur();
  const isTyping = event.target.matches("#correction, select");
  const actions = {
    a: () => answer("accept"),
    r: () => answer("reject"),
    u: undo,
    s: skip,
    c: () => byId("correction").focus(),
    e: () => byId("together").click(),
  };
  const action = actions[event.key.toLowerCase()];
  if (!action || isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
};

readSteps();
show();
