// The controls beside the plot: ready-made points, tools, the trainer and its options.
let builtControls = ""; // the options that are on the page, without their values
let controlledTrainer = null;

function button(parent, text, onClick) {
  const node = element(parent, "button", text);
  node.type = "button";
  node.addEventListener("click", onClick);
  return node;
}

function buildShapes() {
  byId("shapes").style.setProperty("--columns", Math.ceil(setup.shapes.length / 2));
  for (const { name, points } of setup.shapes) {
    const node = button(byId("shapes"), "", () => {
      state.points = structuredClone(points);
      deselect();
      commit();
    });
    node.title = node.value = name;
    const picture = shape(node, "svg", { viewBox: "0 0 100 100", "aria-hidden": true });
    const size = points.length > 30 ? 0.7 : points.length > 8 ? 1 : 1.9;
    for (const point of points) {
      const x = 4 + 92 * shareOf(point[0], 0), y = 96 - 92 * shareOf(point[1], 1);
      mark(picture, x, y, classOf(point), CLASSES[classOf(point)].colour, size);
    }
    element(node, "span", name);
  }
}

function buildTools() {
  const hasRoom = NAMES.join("").length <= 10;
  for (const tool of [1, -1, ERASE]) {
    const index = Number(tool > 0), text = tool === ERASE ? "Erase" : `Add ${CLASSES[index].name}`;
    const node = button(byId("tools"), hasRoom || tool === ERASE ? text : CLASSES[index].name, () => {
      editor.tool = tool;
      showChoices();
    });
    Object.assign(node, { value: tool, title: text, ariaLabel: text });
    if (tool === ERASE) continue;
    node.prepend(shape(node, "svg", { "aria-hidden": true }));
    mark(node.firstChild, 7, 7, index, CLASSES[index].colour, 1.25);
  }
}

function buildTrainers() {
  byId("trainer").replaceChildren(...setup.trainers.map(({ id }) => new Option(id, id)));
}

function showChoices() {
  const points = JSON.stringify(state.points);
  setup.shapes.forEach((one, at) => byId("shapes").children[at].setAttribute("aria-pressed", JSON.stringify(one.points) === points));
  for (const node of byId("tools").children) node.setAttribute("aria-pressed", Number(node.value) === editor.tool);
  byId("trainer").value = chosenTrainer().id;
  byId("about").textContent = chosenTrainer().about.replaceAll("`", "");
  byId("undo").setAttribute("aria-disabled", !edits.past.length);
  byId("redo").setAttribute("aria-disabled", !edits.future.length);
}

// An undefined value takes the option back to its default.
function setOption(name, value, drops = []) {
  const options = { ...chosenOptions(), [name]: value };
  for (const dropped of value === undefined ? [name] : drops) delete options[dropped];
  state.options[chosenTrainer().id] = options;
  commit(`option ${name}`);
}

function buildControl(control) {
  const label = element(byId(control.main ? "options" : "more-options"), "label", control.label);
  const field = element(label, control.choices ? "select" : "input", "");
  label.title = `${control.name}: ${control.help}`.replaceAll("`", "");
  field.name = control.name;
  if (control.choices) {
    field.append(...control.choices.map((choice) => new Option(choice.label, choice.value)));
    field.addEventListener("change", () => {
      const { value, drops } = control.choices[field.selectedIndex];
      setOption(control.name, value, drops);
    });
  } else {
    Object.assign(field, { type: "number", step: control.integer ? 1 : "any", placeholder: control.default ?? "not set" });
    for (const limit of ["min", "max"]) if (control[limit] !== null) field[limit] = control[limit];
    field.addEventListener("input", () => setOption(control.name, field.value === "" ? undefined : field.valueAsNumber));
  }
}

// An answer with an error may have no controls. Those on the page then stay, unless they are another trainer's.
function showControls(controls) {
  if (!controls && controlledTrainer === state.trainer) return;
  controls ??= [];
  controlledTrainer = state.trainer;
  const fieldOf = (name) => byId("learner").querySelector(`[name="${CSS.escape(name)}"]`);
  const wanted = JSON.stringify(controls.map((control) => ({ ...control, value: null })));
  if (wanted !== builtControls) {
    const focused = document.activeElement.name;
    builtControls = wanted;
    byId("options").replaceChildren();
    byId("more-options").replaceChildren();
    controls.forEach(buildControl);
    byId("more").hidden = controls.every((control) => control.main);
    if (focused) fieldOf(focused)?.focus();
  }
  for (const { name, value, choices } of controls) {
    const field = fieldOf(name), isBeingTyped = field === document.activeElement && edits.lastKind === `option ${name}`;
    if (choices) field.selectedIndex = choices.findIndex((choice) => choice.value === value);
    else if (!isBeingTyped || (field.value === "" && name in chosenOptions())) field.value = value ?? "";
  }
}

byId("trainer").addEventListener("change", (event) => {
  state.trainer = event.target.value;
  commit();
});
byId("offer").addEventListener("click", () => {
  const { trainer, options } = lastAnswer.verdict.offer;
  state.trainer = trainer;
  state.options[trainer] = options;
  byId("trainer").focus({ preventScroll: true }); // the button is about to go
  commit();
});
