// Moves the cut-off. All counts come with the page, and this script only shows them and their cost.
(() => {
  "use strict";
  const part = (id) => document.getElementById(id);
  const { stops: rows, own, sought, others } = JSON.parse(part("cut-data").textContent);
  const stops = rows.map(([value, caught, falseAlarms, setting]) => ({ value, caught, falseAlarms, setting }));
  const slider = part("cut"), chart = part("cut-chart"), last = stops.length - 1;
  const written = (number) => number.toLocaleString("en", { maximumSignificantDigits: 12 });
  const across = (at) => (1000 * at) / last;

  // Gives the function from a stop to its cost, or null until both costs are given.
  function costFunction() {
    const [miss, flag] = ["miss-cost", "flag-cost"].map((id) => part(id).valueAsNumber);
    return miss >= 0 && flag >= 0 ? (stop) => miss * (sought - stop.caught) + flag * stop.falseAlarms : null;
  }

  function cheapest(cost) {
    return stops.reduce((best, stop, at) => (cost(stop) < cost(stops[best]) ? at : best), own);
  }

  function costInWords(stop, cost) {
    if (!cost) return "Give both costs, as numbers from 0 up, to see what the errors cost.";
    const best = stops[cheapest(cost)], here = `The errors cost ${written(cost(stop))} here.`;
    if (cost(best) === cost(stop)) return `${here} No cut-off on this slider is cheaper.`;
    return `${here} The lowest cost is ${written(cost(best))}, at ${best.value || "this run's cut-off"}.`;
  }

  function show() {
    const at = slider.valueAsNumber, stop = stops[at], flagged = stop.caught + stop.falseAlarms, cost = costFunction();
    const name = at === own ? (stop.value ? `${stop.value}, as in this run` : "as in this run") : stop.value;
    const share = Math.round((100 * stop.caught) / flagged);
    const texts = {
      "cut-value": name,
      caught: written(stop.caught),
      missed: written(sought - stop.caught),
      "false-alarms": written(stop.falseAlarms),
      "cut-precision": flagged ? `Flagged rows: ${written(flagged)}. The flag is right for ${share}% of them.` : "No row is flagged.",
      "cut-cost": costInWords(stop, cost),
      "cut-yaml": stop.setting ? `threshold: ${stop.setting}` : "# This run's cut-off needs no line.",
    };
    for (const [id, text] of Object.entries(texts)) part(id).textContent = text;
    part("cut-line").setAttribute("d", `M${across(at)} 0V1000`);
    part("cut-cheapest").disabled = !cost;
    slider.setAttribute("aria-valuetext", `${name}: ${stop.caught} caught, ${stop.falseAlarms} wrongly flagged`);
  }

  function moveTo(at) {
    slider.value = at;
    show();
  }

  function follow(event) {
    if (!event.buttons) return;
    chart.setPointerCapture(event.pointerId);
    const box = chart.getBoundingClientRect();
    moveTo(Math.round((last * (event.clientX - box.left)) / box.width));
  }

  function drawCurve(id, shareOf) {
    part(id).setAttribute("points", stops.map((stop, at) => `${across(at)},${1000 * (1 - shareOf(stop))}`).join(" "));
  }

  drawCurve("cut-sought", (stop) => stop.caught / sought);
  drawCurve("cut-others", (stop) => stop.falseAlarms / others);
  for (const at of new Set([0.1, 0.37, 0.63, 0.9].map((share) => Math.round(share * last)))) {
    const tick = part("cut-ticks").appendChild(document.createElement("span"));
    tick.textContent = stops[at].value.length > 8 ? Number(stops[at].value).toPrecision(3) : stops[at].value;
    tick.style.left = `${across(at) / 10}%`;
  }
  for (const id of ["cut", "miss-cost", "flag-cost"]) part(id).addEventListener("input", show);
  for (const name of ["pointerdown", "pointermove"]) chart.addEventListener(name, follow);
  chart.addEventListener("click", () => slider.focus({ preventScroll: true }));
  part("cut-cheapest").addEventListener("click", () => moveTo(cheapest(costFunction())));
  part("cut-reset").addEventListener("click", () => moveTo(own));
  addEventListener("pageshow", show); // the Back button may restore the fields after this script has run
  show();
})();
