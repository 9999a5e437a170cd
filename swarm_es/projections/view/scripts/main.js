// Where the user is in the session, and the keys and clicks that move them.

const PANELS = [drawHeader, drawLifecycle, drawGraph, drawBars, drawAnt, drawAudit, drawCurves, drawLog];
const outcomeRows = iterations.map(({ seq }) => rowOf(seq));
let moment = null;
let pinnedAnt = null;
let addressTimer = 0;

function goTo(row) {
  moment = momentAt(row, pinnedAnt);
  for (const draw of PANELS) draw(moment);
}

/** As `goTo`, and notes the place in the address. Browsers limit how often that may be done. */
function visit(row) {
  if (!row) return;
  goTo(row);
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => history.replaceState(null, "", `#${row.seq || row.commit}`), 300);
}

function pin(ant) {
  pinnedAnt = ant;
  redraw();
}

const redraw = () => goTo(moment.row);
const rowAfter = (stops) => stops.find((row) => row.index > moment.row.index);
const rowBefore = (stops) => stops.findLast((row) => row.index < moment.row.index);
const antBeside = (offset) => data.ants[data.ants.indexOf(moment.ant) + offset] ?? moment.ant;
const rowInAddress = () => (/^#\d+$/.test(location.hash) ? rowOf(Number(location.hash.slice(1))) : loggedRows.at(-1));

function switchTheme() {
  const { style } = document.documentElement;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  style.colorScheme = (style.colorScheme || preferred) === "dark" ? "light" : "dark";
}

const KEYS = new Map(Object.entries({
  ArrowLeft: () => visit(rows[moment.row.index - 1]),
  ArrowRight: () => visit(rows[moment.row.index + 1]),
  "Shift+ArrowLeft": () => visit(rowBefore(outcomeRows)),
  "Shift+ArrowRight": () => visit(rowAfter(outcomeRows) ?? rows.at(-1)),
  Home: () => visit(rows[0]),
  End: () => visit(rows.at(-1)),
  n: () => visit(rowAfter(troubleRows) ?? troubleRows[0]),
  p: () => visit(rowBefore(troubleRows) ?? troubleRows.at(-1)),
  j: () => pin(antBeside(1)),
  k: () => pin(antBeside(-1)),
  Escape: () => pin(null),
  "/": () => byId("filter").focus(),
  t: switchTheme,
}));

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("#filter, #seq")) {
    if (event.key === "Enter" || event.key === "Escape") event.target.blur();
    return;
  }
  const action = (event.shiftKey && KEYS.get(`Shift+${event.key}`)) || KEYS.get(event.key);
  if (!action) return;
  event.preventDefault();
  action();
}

function onClick(event) {
  const clicked = event.target.closest("[data-key], [data-seq], [data-row], [data-ant]");
  const { key, seq, row, ant } = clicked?.dataset ?? {};
  if (key) KEYS.get(key)();
  else if (seq) visit(rowOf(Number(seq)));
  else if (row) visit(rows[row]);
  else if (ant) pin(antsByName.get(ant));
}

document.addEventListener("keydown", onKey);
document.addEventListener("click", onClick);
byId("slider").addEventListener("input", ({ target }) => visit(rows[target.value]));
byId("seq").addEventListener("change", ({ target }) => visit(target.value ? rowOf(target.valueAsNumber) : null));
byId("by-event").addEventListener("change", redraw);
addEventListener("hashchange", () => visit(rowInAddress()));
addEventListener("resize", redraw);

byId("loading").remove();
setUpHeader();
setUpLog();
goTo(rowInAddress());
