// Adds, moves and removes points, by mouse, finger and keyboard.
const ERASE = 0; // the other tools are the labels, 1 and -1
const REACH = { mouse: 18, finger: 26 }; // a press this many pixels from a point grabs it
const CLICK_TOLERANCE = { mouse: 3, finger: 7 }; // a press that moves less is still a click
const HOLD_MILLISECONDS = 300;
const KEY_STEP = 1 / 50; // of the plot's width or height
const editor = { tool: 1, selected: -1, press: null };

const isDragging = () => Boolean(editor.press?.isDrag);

function deselect() {
  Object.assign(editor, { selected: -1, press: null });
}

// A coordinate from its share of the axis. It stays on the plot, and has only the digits that matter at this scale.
function coordinate(share, axis) {
  const [low, high] = setup.limits[axis], decimals = setup.decimals[axis];
  const value = low + Math.min(0.995, Math.max(0.005, share)) * (high - low);
  return decimals >= 0 ? Number(value.toFixed(decimals)) : Math.round(value / 10 ** -decimals) * 10 ** -decimals;
}

const placeOf = ([x, y]) => [coordinate((x - area.left) / area.across, 0), coordinate(1 - (y - area.top) / area.up, 1)];
const isOnPlot = ([x, y]) => x >= area.left && x <= area.left + area.across && y >= area.top && y <= area.top + area.up;

function pixelUnder(event) {
  const edge = plot.getBoundingClientRect();
  return [event.clientX - edge.left, event.clientY - edge.top];
}

function rowNear([x, y], reach) {
  const distances = state.points.map(pixelOf).map((pixel) => Math.hypot(pixel[0] - x, pixel[1] - y));
  const least = Math.min(...distances);
  return least <= reach ? distances.indexOf(least) : -1;
}

// Returns the new point's row, or -1 if the plot is full.
function addPoint(place) {
  if (state.points.length < setup.most_points) return state.points.push([...place, editor.tool || 1]) - 1;
  say(`The playground holds at most ${setup.most_points} points.`);
  return -1;
}

function onPress(event) {
  if (editor.press) return onCancel(); // a second finger means a zoom
  if (event.button !== 0 || event.ctrlKey || !event.isPrimary) return;
  const device = event.pointerType === "mouse" ? "mouse" : "finger", start = pixelUnder(event);
  const press = { device, start, time: event.timeStamp, row: rowNear(start, REACH[device]), isDrag: false };
  if (press.row < 0 && !isOnPlot(start)) return;
  Object.assign(editor, { press, selected: -1 });
  plot.setPointerCapture(event.pointerId);
  // A mouse adds at once, so that the same press can drag the new point. A finger may still turn out to scroll.
  if (device === "mouse" && press.row < 0 && editor.tool !== ERASE) {
    press.row = addPoint(placeOf(start));
    changed();
  }
  if (press.row < 0) return;
  press.origin = pixelOf(state.points[press.row]);
  setTimeout(() => editor.press === press && select(press.row), device === "mouse" ? 0 : HOLD_MILLISECONDS);
}

function onMove(event) {
  const { press } = editor, pixel = pixelUnder(event);
  if (!press) {
    const isNear = rowNear(pixel, REACH.mouse) >= 0;
    plot.style.cursor = isNear ? (editor.tool === ERASE ? "pointer" : "grab") : "";
    return;
  }
  const across = pixel[0] - press.start[0], down = pixel[1] - press.start[1];
  if (!press.isDrag) {
    if (Math.hypot(across, down) < CLICK_TOLERANCE[press.device]) return;
    // A finger that moves up or down at once is scrolling, even if it began on a point.
    const isSwipe = event.timeStamp - press.time < HOLD_MILLISECONDS && Math.abs(down) > Math.abs(across);
    if (press.row < 0 || (press.device === "finger" && isSwipe)) return onCancel();
    press.isDrag = true;
  }
  state.points[press.row].splice(0, 2, ...placeOf([press.origin[0] + across, press.origin[1] + down]));
  changed();
}

function onRelease() {
  const { press } = editor;
  if (!press) return;
  deselect();
  if (!press.isDrag && editor.tool === ERASE && press.row >= 0) state.points.splice(press.row, 1);
  if (press.device === "finger" && editor.tool !== ERASE && press.row < 0) addPoint(placeOf(press.start));
  if (press.isDrag || JSON.stringify(state) !== edits.current) commit();
  else drawBoard();
}

function onCancel() {
  if (isDragging() || JSON.stringify(state) !== edits.current) return discardChanges();
  deselect();
  drawBoard();
}

function select(row) {
  editor.selected = row;
  drawBoard();
}

function describeSelected() {
  const point = state.points[editor.selected];
  if (!point) return `There are ${state.points.length} points. None is selected.`;
  const place = `${setup.axes[0]} ${point[0]}, ${setup.axes[1]} ${point[1]}`;
  return `Point ${editor.selected + 1} of ${state.points.length}: ${place}, class ${CLASSES[classOf(point)].name}.`;
}

function onPlotKey(event) {
  if (event.ctrlKey || event.altKey || event.metaKey) return;
  if (event.key === "Escape") return onCancel();
  if (editor.press) return;
  const key = event.key.toLowerCase(), point = state.points[editor.selected];
  const move = event.shiftKey && { arrowleft: [0, -1], arrowright: [0, 1], arrowup: [1, 1], arrowdown: [1, -1] }[key];
  if (move && point) {
    const [axis, direction] = move;
    point[axis] = coordinate(shareOf(point[axis], axis) + direction * KEY_STEP, axis);
    commit(`move ${editor.selected}`);
  } else if (key === "n") {
    select((editor.selected + 1) % (state.points.length || 1));
  } else if (key === "a") {
    editor.selected = addPoint([coordinate(0.5, 0), coordinate(0.5, 1)]);
    commit();
  } else if (key === "f" && point) {
    point[2] *= -1;
    commit();
  } else if ((key === "delete" || key === "backspace") && point) {
    state.points.splice(editor.selected, 1);
    deselect();
    commit();
  } else {
    return;
  }
  event.preventDefault();
  byId("spoken").textContent = describeSelected();
}

plot.addEventListener("pointerdown", onPress);
plot.addEventListener("pointermove", onMove);
plot.addEventListener("pointerup", onRelease);
plot.addEventListener("pointercancel", onCancel);
plot.addEventListener("keydown", onPlotKey);
plot.addEventListener("blur", () => editor.press || select(-1));
// The browser does not let us cancel a touch that stops a moving page. Such a touch is not a tap.
plot.addEventListener("touchstart", (event) => event.cancelable || onCancel(), { passive: false });
plot.addEventListener("touchmove", (event) => isDragging() && event.cancelable && event.preventDefault(), { passive: false });
plot.addEventListener("contextmenu", (event) => editor.press && event.preventDefault());
