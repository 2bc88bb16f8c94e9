// Scores one row as pla_flow/cells/scoring.py does, and words its reasons as pla_flow/model/effects/ does.
// A row is a Map from each column to a number, a date in seconds, a category's place, or a list of words or choices.
// A missing number or date is NaN, and a category that training never saw is at -1.

class NoAnswer extends Error {}

const ROUNDING = 1e-12;
const STAND_INS = new Map([["\ufdd0", "(e-mail address)"], ["\ufdd1", "(link)"]]);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const placeOfLargest = (numbers) => numbers.reduce((best, number, at) => (number > numbers[best] ? at : best), 0);
const countUpTo = (sorted, x) => sorted.filter((knot) => knot <= x).length;

// `words_of` in pla_flow/cells/spelling.py.
function wordsOf(text, spelling, keepsAddresses) {
  const unprintable = new RegExp(`[^${spelling.printable}]`, "gu");
  const longNumber = new RegExp(`^[${spelling.digits}]{5,}$`, "u");
  if (!keepsAddresses) {
    text = text.replace(new RegExp(spelling.address, "g"), " \ufdd0 ");
    text = text.replace(/(?<![0-9a-z])(?:https?:\/\/|ftp:\/\/|www\.)[!-~]+/gi, " \ufdd1 ");
  }
  const words = (text.match(/[0-9A-Za-z\x80-\u{10ffff}]+/gu) ?? []).flatMap((piece) => {
    if (STAND_INS.has(piece)) return [STAND_INS.get(piece)];
    const chars = [...piece.replace(unprintable, " ").normalize("NFKC")];
    const folded = chars.map((char) => spelling.folded[char] ?? char.toLowerCase()).join("");
    const spaced = folded.replace(/\p{P}/gu, " ").replace(/[\p{S}\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]/gu, " $& ");
    return spaced.split(" ").filter(Boolean);
  });
  return words.map((word) => (longNumber.test(word) ? "(long number)" : word));
}

function charNgramsOf(word, length) {
  const marked = [...`<${word}>`];
  if (!length || word.startsWith("(") || marked.length <= length) return [];
  return marked.slice(length - 1).map((_, at) => "#" + marked.slice(at, at + length).join(""));
}

// Python's format ".12g".
function numberText(x) {
  const [digits] = x.toExponential(60).split("e");
  if (/[02468]50{48}$/.test(digits)) x *= 1 - 1e-14; // Python rounds an exact half to the even digit
  const [mantissa, power] = x.toExponential(11).split("e").map(Number);
  if (power >= -4 && power < 12) return Object.is(x, -0) ? "-0" : String(Number(x.toPrecision(12)));
  return `${mantissa}e${power < 0 ? "-" : "+"}${String(Math.abs(power)).padStart(2, "0")}`;
}

// Gives what a row has at a term's origin, and says it, as in "age = 52".
function cellOf(model, row, { name, columns, part }) {
  let value = row.get(columns[0]);
  let values = model.fields.find((field) => field.name === columns[0]).values;
  if (part === "days") {
    value = (row.get(columns[1]) - value) / 86400;
  } else if (part) {
    const date = new Date(value * 1000);
    const places = { hour: date.getUTCHours(), weekday: (date.getUTCDay() + 6) % 7, month: date.getUTCMonth(), day: date.getUTCDate() - 1 };
    values = model.calendar[part];
    value = Number.isNaN(value) ? values.indexOf("") : places[part];
  }
  if (values && value < 0) return { value, reason: `${name} is unseen` };
  const text = values ? values[value] : Number.isNaN(value) ? "" : numberText(value);
  return { value, reason: text ? `${name} = ${text}` : `${name} is missing` };
}

function curveAt({ xs, ys, slope, missing, special }, x) {
  if (Number.isNaN(x)) return missing;
  const code = special.find(([value]) => value === x);
  if (code) return code[1];
  const right = countUpTo(xs, x);
  let y = ys[Math.max(right - 1, 0)];
  if (right > 0 && right < xs.length) y += ((ys[right] - y) * (x - xs[right - 1])) / (xs[right] - xs[right - 1]);
  return y + slope * (x - xs[0]);
}

// The largest numbers that went into a curve's points. Their rounding errors stay in each value.
function curveSize({ xs, ys, slope }) {
  const steepest = Math.max(0, ...xs.slice(1).map((x, at) => Math.abs(ys[at + 1] - ys[at]) / (x - xs[at])));
  return Math.max(...ys.map(Math.abs)) + (steepest + Math.abs(slope)) * Math.max(...xs.map(Math.abs));
}

// Gives the one or two entries of a pair's table that a value lies at, each with its share.
function sharesOn({ knots, special, entries, last }, x) {
  if (!knots.length) return [[entries[x] ?? last, 1]];
  if (Number.isNaN(x)) return [[last, 1]];
  if (special.includes(x)) return [[knots.length + special.indexOf(x), 1]];
  const right = countUpTo(knots, x);
  if (right === 0 || right === knots.length) return [[Math.max(right - 1, 0), 1]];
  const beyond = (x - knots[right - 1]) / (knots[right] - knots[right - 1]);
  return [[right - 1, 1 - beyond], [right, beyond]];
}

// Gives the place and the amount of each of a term's words, phrases and character n-grams that a row has.
function amountsOf(term, words) {
  term.places ??= new Map(term.terms.map((text, place) => [text, place]));
  const found = words.flatMap((word) => charNgramsOf(word, term.char_ngrams));
  for (let length = 1; length <= term.ngrams; length++) {
    for (let at = 0; at + length <= words.length; at++) found.push(words.slice(at, at + length).join("_"));
  }
  const counts = new Map();
  for (const place of found.map((text) => term.places.get(text) ?? -1).sort((a, b) => a - b)) {
    if (place >= 0) counts.set(place, term.value === "presence" ? 1 : (counts.get(place) ?? 0) + 1);
  }
  if (term.value !== "tfidf") return counts;
  const norm = Math.sqrt(sum([...counts].map(([place, count]) => (count * term.idf[place]) ** 2)));
  return new Map([...counts].map(([place, count]) => [place, (count * term.idf[place]) / norm]));
}

// Names up to three words that move the score in the direction `sign`.
function wordsReason(term, words, amounts, score, sign) {
  const { column, terms, weights, shares } = term;
  if (shares && sign) { // in a list, a choice that is absent can matter most
    const most = placeOfLargest(shares.map((share, place) => sign * weights[place][score] * (amounts.has(place) - share)));
    if (!amounts.has(most)) return `${column} lacks ${terms[most]}`;
  }
  const effectOf = (place) => amounts.get(place) * weights[place][score] * sign;
  const whole = [...amounts.keys()].filter((place) => !(term.char_ngrams && terms[place].startsWith("#")));
  const byWord = new Map(whole.map((place) => [shares ? terms[place] : terms[place].replaceAll("_", " "), effectOf(place)]));
  // The effect of a character n-gram is shared among the words that have it.
  const parts = words.flatMap((word) => charNgramsOf(word, term.char_ngrams).map((part) => [word, term.places.get(part)]));
  const sharers = new Map();
  for (const [, place] of parts) sharers.set(place, (sharers.get(place) ?? 0) + 1);
  for (const [word, place] of parts) {
    if (amounts.has(place)) byWord.set(word, (byWord.get(word) ?? 0) + effectOf(place) / sharers.get(place));
  }
  const strongest = [...byWord].filter(([, effect]) => effect > 0).sort((a, b) => b[1] - a[1]).slice(0, 3);
  if (!strongest.length) return `${column} lacks the usual ${shares ? "choices" : "words"}`;
  return `${column} has ${strongest.map(([word]) => word).join(", ")}`;
}

// Gives the effects that a term adds, each with a number for each score, and a function that words its reason.
function termOn(model, row, term) {
  if (term.kind === "words") {
    const words = row.get(term.column);
    const amounts = amountsOf(term, words);
    const effects = [...amounts].map(([place, amount]) => term.weights[place].map((weight) => amount * weight));
    return { effects, reason: (score, sign) => wordsReason(term, words, amounts, score, sign) };
  }
  const cells = term.origins.map((origin) => cellOf(model, row, origin));
  const reason = () => cells.map((cell) => cell.reason).join(" and ");
  const { value } = cells[0];
  if (term.kind === "category") return { effects: term.effects[value] ? [term.effects[value]] : [], reason };
  if (term.kind === "number") {
    if (Number.isNaN(value) && term.curves[0].missing === null) {
      throw new NoAnswer(`Fill in ${term.origins[0].columns.join(" and ")}. This model cannot score a row without it.`);
    }
    return { effects: [term.curves.map((curve) => curveAt(curve, value))], reason };
  }
  const [down, across] = term.axes.map((axis, at) => sharesOn(axis, cells[at].value));
  const effects = down.flatMap(([i, share]) => across.map(([j, other]) => term.table[i][j].map((effect) => share * other * effect)));
  return { effects, reason };
}

// Gives the probability of the positive class for one score, or of each class for several.
function probabilitiesOf({ slope, intercept, softmax }, scores) {
  const odds = scores.map((score, at) => slope * score + (intercept[at] ?? intercept));
  const logs = softmax ? odds : odds.map((value) => Math.min(value, 0) - Math.log1p(Math.exp(-Math.abs(value))));
  if (logs.length === 1) return [Math.exp(logs[0])];
  const chances = logs.map((value) => Math.exp(value - Math.max(...logs)));
  return chances.map((chance) => chance / sum(chances));
}

// `winner` is a place among the classes. `own` is the place of the score that the reasons add up to.
function answerFor(model, row) {
  const found = model.terms.map((term) => termOn(model, row, term));
  const parts = [...found.flatMap((term) => term.effects), model.biases];
  const scores = model.biases.map((_, at) => sum(parts.map((effect) => effect[at])));
  const size = sum(parts.flat().map(Math.abs)) + sum(model.terms.map((term) => Math.max(0, ...(term.curves ?? []).map(curveSize))));
  if (!Number.isFinite(size)) throw new NoAnswer("A number is too large to give a score.");

  const own = placeOfLargest(scores);
  const rival = scores.length > 1 ? Math.max(...scores.filter((_, at) => at !== own)) : model.cut;
  if (Math.abs(scores[own] - rival) <= ROUNDING * size) {
    throw new NoAnswer("This row lies on the boundary between two classes, so only rounding errors would decide it.");
  }
  const reasons = found.map(({ effects, reason }, at) => {
    const effect = sum(effects.map((part) => part[own])) - model.terms[at].means[own];
    return { effect, text: reason(own, Math.sign(effect)) };
  });
  reasons.sort((a, b) => Math.abs(b.effect) - Math.abs(a.effect));
  const winner = scores.length > 1 ? own : Number(scores[0] > model.cut);
  return { winner, own, scores, reasons, probabilities: model.slope === null ? null : probabilitiesOf(model, scores) };
}
