// Ants as bars over time, one page of them at once: the page that holds the shown ant.

const LANES_PER_PAGE = 36;
const OVER = ["counted", "missing", "late", "done", "withdrawn"];
const MISCLAIMS = { "too much": { mark: "▲ ", tone: "bad" }, "too little": { mark: "▽ ", tone: "idle" } };

/** Whole iterations where they fit. */
function paginate(ants) {
  const pages = [[]];
  for (const group of Map.groupBy(ants, (ant) => ant.iteration).values()) {
    if (pages.at(-1).length && pages.at(-1).length + group.length > LANES_PER_PAGE) pages.push([]);
    for (const ant of group) {
      if (pages.at(-1).length === LANES_PER_PAGE) pages.push([]);
      pages.at(-1).push(ant);
    }
  }
  return pages;
}

const isInOpenIteration = (ant) => ant.iteration >= iterations.length; // At the end of the log.
const antPages = paginate(replay.ants);

function drawBars(now) {
  const number = antPages.findIndex((page) => page.includes(now.ant));
  if (number < 0) return show("bars-note", "No ant has been dispatched.");
  const page = antPages[number];
  const axis = axisOf(page, now);
  const lanes = page.map((ant, index) => lane(ant, axis, now, ant.iteration > page[index - 1]?.iteration));
  const focused = byId("bars").contains(document.activeElement);
  show("bars", ...lanes, ruler(axis));
  if (focused) byId("bars").querySelector(".shown").focus({ preventScroll: true });
  const turn = (to, label) => antPages[to] && html("button", { "data-ant": antPages[to][0].name }, label);
  const first = replay.ants.indexOf(page[0]);
  const which = `${count(first + 1)} to ${count(first + page.length)} of ${count(replay.ants.length)} are drawn.`;
  show("bars-note", antPages.length > 1 && which, turn(number - 1, "‹ Earlier"), turn(number + 1, "Later ›"));
}

/** By time, unless the user asks for events or, as in an imported history, no time passes. */
function axisOf(page, now) {
  const steps = page.flatMap((ant) => ant.steps);
  if (page.some(isInOpenIteration)) steps.push(loggedRows.at(-1));
  const range = (unit) => [Math.min, Math.max].map((pick) => pick(...steps.map((step) => step[unit])));
  const unit = byId("by-event").checked || range("at")[0] === range("at")[1] ? "seq" : "at";
  const [low, high] = range(unit);
  const place = (step) => clamp((step[unit] - low) / (high - low || 1), 0, 1);
  return { unit, low, high, place, now: place({ seq: now.seq, at: now.row.at }) };
}

function lane(ant, axis, now, startsIteration) {
  const latest = upTo(ant.steps, now.seq).at(-1);
  const pieces = ant.steps.flatMap((step, index) => {
    const next = ant.steps[index + 1];
    const tone = toneOf(step.status);
    const isOver = OVER.includes(step.status) || (!next && tone !== "working" && !isInOpenIteration(ant));
    const [from, to] = [axis.place(step), isOver ? axis.place(step) : next ? axis.place(next) : 1];
    if (step.seq > now.seq) return [piece(from, to, `${tone} future`)];
    if (step !== latest || isOver) return [piece(from, to, tone)];
    return [piece(from, to, `${tone} future`), piece(from, clamp(axis.now, from, to), tone)];
  });
  const verdict = latest?.score === undefined ? latest?.status : score(latest.score);
  const flags = {
    lane: true,
    shown: ant === now.ant,
    best: ant.name === now.outcome.best?.ant,
    unborn: !latest,
    divided: startsIteration,
  };
  const misclaim = MISCLAIMS[latest?.misclaim];
  const isTrouble = (misclaim?.tone ?? toneOf(latest?.status)) === "bad";
  return html(
    "button",
    { class: classes(flags), "data-ant": ant.name, tabindex: ant === now.ant ? 0 : -1 },
    html("span", { class: "name" }, ant.name),
    html("span", { class: "span" }, ...pieces, piece(axis.now, axis.now, "cursor")),
    html("span", { class: classes({ verdict: true, trouble: isTrouble }) }, misclaim?.mark, verdict),
  );
}

function piece(from, to, kind) {
  const node = html("i", { class: kind });
  Object.assign(node.style, { left: `${from * 100}%`, width: `${Math.max(to - from, 0) * 100}%` });
  return node;
}

function ruler({ unit, low, high }) {
  const labels = unit === "seq"
    ? [`event ${low}`, `event ${high}`]
    : [timeOfDay(low), `+${timeSpan((high - low) / 2)}`, `+${timeSpan(high - low)}`];
  return html("div", { class: "ruler" }, ...labels.map((label) => html("span", {}, label)));
}
