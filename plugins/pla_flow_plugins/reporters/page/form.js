// Builds the form's fields, reads them, and shows the answer. The user's words only ever become text nodes.

const MOST_CHOICES = 200; // a longer list gets a field to search it
const MOST_REASONS = 5;
const model = JSON.parse(document.getElementById("row-model").textContent);
const [form, fields, verdict, reasons] = ["form", "fields", "verdict", "reasons"].map((name) => document.getElementById(`row-${name}`));

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// Each kind of field gives its `control`, a function that reads it, and perhaps a `search` field.
// `read` can call `remark` to show a line below the field.

function numberField({ start, range, decimal, unit, missing }) {
  const written = (x) => String(x).replace(".", decimal);
  const percent = unit === "%" ? "%" : "";
  const control = element("input", { type: "text", value: written(start) + percent, spellcheck: false, maxLength: 50 });
  // Only the training file's decimal mark is read, and no thousands mark. So no text can have two meanings.
  const plain = new RegExp(`^([+-]?(?:\\d+(?:[${decimal}]\\d*)?|[${decimal}]\\d+)(?:[eE][+-]?\\d+)?)(?: ?${percent})?$`);
  const mark = decimal === "." ? "point" : "comma";
  function read(remark) {
    const text = control.value.trim().replace("−", "-");
    if (!text) return NaN;
    const digits = plain.exec(text)?.[1];
    const x = Number(digits?.replace(",", "."));
    if (!Number.isFinite(x)) {
      throw new NoAnswer(`Write a number like ${written(1234.5)}, with a decimal ${mark} and no thousands mark. If it is missing, leave it empty.`);
    }
    if (missing.includes(x)) return NaN;
    if (percent && x && Math.abs(x) <= 1 && !text.endsWith("%")) {
      throw new NoAnswer(`Add the % sign: ${digits}% or ${written(numberText(100 * x))}%.`);
    }
    if (x === start) return x;
    if (/^[+-]?[1-9]\d{0,2}[.,]\d{3}$/.test(digits)) remark(`The ${mark} is read as a decimal mark. For ${digits.replace(decimal, "")}, leave it out.`);
    if (range && (x < range[0] || x > range[1])) remark(`Training had values from about ${range.map((end) => written(numberText(end))).join(" to ")}.`);
    return x;
  }
  return { control, read };
}

// Calls `show` with the places of the values to offer, at once and after each search. Chosen ones are always offered.
function searchFor({ name, values }, isChosen, show) {
  const search = element("input", { type: "search", placeholder: `Search ${values.length.toLocaleString("en")} values`, ariaLabel: `Search ${name}` });
  const lowered = values.map((value) => value.toLowerCase());
  function offer() {
    const wanted = search.value.trim().toLowerCase();
    const places = [...values.keys()];
    const first = new Set(places.filter((at) => lowered[at].includes(wanted)).slice(0, MOST_CHOICES));
    show(places.filter((at) => first.has(at) || lowered[at] === wanted || isChosen(at)));
  }
  search.addEventListener("input", offer);
  offer();
  return values.length > MOST_CHOICES ? search : null;
}

function categoryField(field) {
  const control = element("select", {});
  const missing = field.values.indexOf("");
  const chosen = () => control.value || String(field.start === missing ? "missing" : field.start);
  const search = searchFor(field, (at) => String(at) === chosen(), (places) => {
    const before = chosen();
    const options = places.filter((at) => at !== missing).map((at) => new Option(field.values[at], at));
    control.replaceChildren(...options, new Option("(missing)", "missing"), new Option("(another value)", -1));
    control.value = before;
  });
  return { control, search, read: () => (control.value === "missing" ? missing : Number(control.value)) };
}

function listField(field) {
  const control = element("div", { className: "choices", role: "group", ariaLabel: field.name });
  const chosen = new Set();
  const box = (at) => element("input", { type: "checkbox", value: at, checked: chosen.has(at), oninput: () => chosen.delete(at) || chosen.add(at) });
  const search = searchFor(field, (at) => chosen.has(at), (places) => {
    control.replaceChildren(...places.map((at) => element("label", {}, box(at), field.values[at])));
  });
  return { control, search, read: () => [...chosen].map((at) => field.values[at]) };
}

function dateField({ start, has_time, missing }) {
  const noon = new Date().setUTCHours(12, 0, 0, 0);
  const value = new Date(noon + start * 86400e3).toISOString().slice(0, has_time ? 16 : 10);
  const control = element("input", { type: has_time ? "datetime-local" : "date", max: has_time ? "9999-12-31T23:59" : "9999-12-31", value });
  control.addEventListener("keyup", update); // a date that is half typed sends no input event
  function read() {
    if (control.validity.badInput || control.validity.rangeOverflow) throw new NoAnswer("Finish the date. If it is missing, clear all its parts.");
    if (missing.includes(control.value.toLowerCase())) return NaN;
    return Date.parse(control.value + (has_time ? "Z" : "T00:00Z")) / 1000;
  }
  return { control, read };
}

function textField(field) {
  const control = element("textarea", { rows: 3, spellcheck: false });
  return { control, read: () => wordsOf(control.value, model.spelling, field.keeps_addresses) };
}

const FIELDS = { number: numberField, category: categoryField, list: listField, date: dateField, text: textField };
let inputs = [];

function startAgain() {
  inputs = model.fields.map((field, at) => {
    const { control, search, read } = FIELDS[field.kind](field);
    const note = element("p", { id: `row-note-${at}`, className: "note" });
    control.id = `row-field-${at}`;
    control.setAttribute("aria-describedby", note.id);
    const label = element("label", { htmlFor: control.id }, field.unit ? `${field.name} (${field.unit})` : field.name);
    return { name: field.name, control, note, read, box: element("div", { className: `is-${field.kind}` }, label, search ?? "", control, note) };
  });
  fields.replaceChildren(...inputs.map((input) => input.box));
  update();
}

function typedRow() {
  const row = new Map();
  for (const { name, control, note, read } of inputs) {
    note.textContent = "";
    try {
      row.set(name, read((remark) => note.append(remark, " ")));
    } catch (error) {
      if (!(error instanceof NoAnswer)) throw error;
      note.textContent = error.message;
    }
    control.ariaInvalid = String(!row.has(name));
  }
  const unread = inputs.map((input) => input.name).filter((name) => !row.has(name));
  if (unread.length) throw new NoAnswer(`Correct ${unread.join(" and ")}.`);
  return row;
}

const figure = (name, value, text) => element("data", { className: name, value }, text);
const signed = (x) => x.toLocaleString("en", { signDisplay: "exceptZero", minimumFractionDigits: 2, maximumFractionDigits: 2, notation: Math.abs(x) < 1e6 ? "standard" : "scientific" });
const percent = (share) => (share > 0.999 ? "over 99.9%" : share < 0.001 ? "under 0.1%" : `${(100 * share).toFixed(1)}%`);

function showAnswer({ winner, own, scores, probabilities, reasons: ranked }) {
  const { classes, label } = model;
  const favoured = scores.length > 1 ? classes[winner] : classes[1]; // the class that a higher score speaks for
  verdict.replaceChildren(element("strong", {}, `The model predicts that ${label} is `, figure("prediction", classes[winner], classes[winner]), "."));
  if (probabilities) {
    verdict.append(" It gives a probability of ", figure("probability", probabilities[own], percent(probabilities[own])), ` that ${label} is ${favoured}.`);
  }
  const notes = [];
  if (model.has_threshold) {
    const cut = model.slope ? `a probability of ${percent(probabilitiesOf(model, [model.cut])[0])}` : `a score of ${signed(model.cut)}`;
    notes.push(`The saved model's cut-off is ${cut}. From there up, it predicts that ${label} is ${favoured}.`);
  }
  if (probabilities?.length > 1) {
    const others = [...classes.keys()].filter((at) => at !== winner).sort((a, b) => probabilities[b] - probabilities[a]);
    notes.push(`The next classes are ${others.slice(0, 2).map((at) => `${classes[at]} (${percent(probabilities[at])})`).join(" and ")}.`);
  }
  notes.push(`A plus makes it more likely that ${label} is ${favoured}, and a minus makes it less likely.`);

  const line = (name, text, value) => element("li", { className: name }, element("span", {}, text), figure("effect", value, signed(value)));
  const lines = ranked.slice(0, MOST_REASONS).map(({ text, effect }) => {
    const item = line(`reason ${effect > 0 ? "for" : "against"}`, text, effect);
    item.style.setProperty("--share", Math.abs(effect / ranked[0].effect) || 0);
    return item;
  });
  const rest = ranked.slice(MOST_REASONS).map((reason) => reason.effect);
  if (rest.length) lines.push(line("rest", "All other reasons", sum(rest)));
  lines.push(line("constant", "The mean score in training", model.constants[own]), line("score", "This row's score", scores[own]));
  reasons.replaceChildren(element("p", { className: "note" }, notes.join(" ")), element("ul", {}, ...lines));
}

function update() {
  verdict.replaceChildren(); // so that an old answer never stays, whatever happens below
  reasons.replaceChildren();
  try {
    showAnswer(answerFor(model, typedRow()));
  } catch (error) {
    if (!(error instanceof NoAnswer)) throw error;
    verdict.append(element("strong", {}, "There is no answer."), ` ${error.message}`);
  }
}

form.addEventListener("input", update);
form.addEventListener("submit", (event) => event.preventDefault());
document.getElementById("row-reset").addEventListener("click", startAgain);
startAgain();
form.hidden = false;
