// Where the user is in the replay, and the keys and clicks that move them.

const PANELS = [drawSlider, drawLifecycle, drawBars, drawAnt, drawAudit, drawLog];
if (!replay.is_audit) PANELS.push(drawGraph, drawCurves);
const outcomeRows = iterations.map(({ seq }) => rowOf(seq));
let moment = null;
let hasMoved = false;

function goTo(row, pinnedAnt) {
  moment = momentAt(row, pinnedAnt);
  byId("replay-tab").href = addressOf(row.seq || row.commit, pinnedAnt);
  for (const draw of PANELS) draw(moment);
}

const pinnedAnt = () => (moment.isPinned ? moment.ant : null);
const redraw = () => byId("replay-page").hidden || goTo(moment.row, pinnedAnt());

/** A pinned ant stays, until an event is about another. */
function visit(row) {
  if (!row) return;
  goTo(row, antsByName.has(row.about) && row.about !== moment.ant?.name ? null : pinnedAnt());
  hasMoved = true;
}

function pin(ant) {
  goTo(moment.row, ant);
  hasMoved = true;
}

/** When a key or a button is let go, so that Back undoes a whole drag, and browsers' limits are kept. */
function noteAddress() {
  const { hash } = byId("replay-tab");
  if (hasMoved && hash !== location.hash) history.pushState(null, "", hash);
  if (hasMoved) showMissing();
  hasMoved = false;
}

function openReplay(seq, antName, isNewPage) {
  goTo(rowOf(seq), antsByName.get(antName));
  showMissing(antName && !moment.isPinned ? `ant ${antName}` : seq > replay.head && `event ${seq}`);
  if (byId("notice").textContent) scrollTo(0, 0);
  else if (isNewPage && moment.isPinned) byId("ant").scrollIntoView({ block: "nearest" });
}

/** On a phone the controls are fixed, so the page can scroll to what the trouble is about and leave them be. */
function visitTrouble(row) {
  visit(row);
  if (!row || getComputedStyle(byId("next-trouble").parentNode).position !== "fixed") return;
  byId(row.about === moment.ant?.name ? "ant" : "timeline").scrollIntoView();
}

const rowAfter = (stops) => stops.find((row) => row.index > moment.row.index);
const rowBefore = (stops) => stops.findLast((row) => row.index < moment.row.index);
const antBeside = (offset) => replay.ants[replay.ants.indexOf(moment.ant) + offset] ?? moment.ant;

const REPLAY_KEYS = {
  ArrowLeft: () => visit(rows[moment.row.index - 1]),
  ArrowRight: () => visit(rows[moment.row.index + 1]),
  "Shift+ArrowLeft": () => visit(rowBefore(outcomeRows)),
  "Shift+ArrowRight": () => visit(rowAfter(outcomeRows) ?? rows.at(-1)),
  Home: () => visit(rows[0]),
  End: () => visit(rows.at(-1)),
  n: () => visitTrouble(rowAfter(troubleRows) ?? troubleRows[0]),
  p: () => visitTrouble(rowBefore(troubleRows) ?? troubleRows.at(-1)),
  j: () => pin(antBeside(1)),
  k: () => pin(antBeside(-1)),
  Escape: () => pin(null),
  "/": () => byId("filter").focus(),
};

function onClick(event) {
  const clicked = event.target.closest("[data-key], [data-seq], [data-row], [data-ant]");
  const { key, seq, row, ant } = clicked?.dataset ?? {};
  if (key) REPLAY_KEYS[key]();
  else if (seq) visit(rowOf(Number(seq)));
  else if (row) visit(rows[row]);
  else if (ant) pin(antsByName.get(ant));
}

function setUpReplay() {
  byId("replay-page").classList.toggle("of-audit", replay.is_audit);
  byId("by-event").checked = passes.length > 1; // Days lie between passes, and would shrink each bar to a dot.
  setUpSlider();
  setUpLog();
  byId("replay-tab").href = addressOf(replay.head);
  byId("replay-page").addEventListener("click", onClick);
  byId("slider").addEventListener("input", ({ target }) => visit(rows[target.value]));
  byId("seq").addEventListener("change", ({ target }) => visit(target.value ? rowOf(target.valueAsNumber) : null));
  byId("by-event").addEventListener("change", redraw);
  onEnter("seq", () => byId("seq").blur());
  onEnter("filter", () => {
    visit(listedRows[0]);
    focusRow(listedRows[0]?.index);
  });
  addEventListener("resize", redraw);
  for (const type of ["keyup", "click", "change"]) addEventListener(type, noteAddress);
}
