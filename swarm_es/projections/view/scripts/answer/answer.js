// The first page: the headline figures and the analyst's report, above the panels of this folder.

const ANSWER_KEYS = { "/": () => byId("search").focus() };

/** How the page stood when the reader went to the replay. */
const asLeft = { address: null, scrollY: 0, focus: null };

const tile = ({ label, value, mark, note, section }) =>
  html(
    "a",
    { class: "tile", ...(/^\d/.test(section) ? { href: `#${section}` } : { "data-place": section }) },
    html("small", {}, label),
    html("b", {}, value, mark && badge(mark)),
    html("span", {}, note),
  );

/** A part of a tree of the analyst's Markdown (see overview.py). */
const element = (part) => (typeof part === "string" ? part : html(part[0], part[1], ...part[2].map(element)));

function drawReport({ parts, note }) {
  const [text, toggle] = [byId("report-text"), byId("report-toggle")];
  text.append(...parts.map(element));
  show("report-note", note);
  toggle.addEventListener("click", () => {
    const isFolded = text.classList.toggle("folded");
    show("report-toggle", isFolded ? "Read all of it" : "Show less");
    byId("report").scrollIntoView({ block: "nearest" });
  });
  const fits = () => text.matches(".folded") && text.scrollHeight <= text.clientHeight;
  new ResizeObserver(() => (toggle.hidden = fits())).observe(text);
}

function setUpAnswer() {
  show("tiles", ...overview.tiles.map(tile));
  const sections = {
    owed: [overview.owed, drawOwed],
    best: [overview.best, drawBest],
    report: [overview.report, drawReport],
    read: [overview.read], // It is drawn with the filters.
    passes: [passes.length > 1 && passes, drawPasses],
    decisions: [decisions.length && decisions, drawDecisions],
    mapper: [choice, drawChoice],
    nodes: [overview.nodes, drawNodes],
    cost: [overview.cost, drawCost],
  };
  for (const [id, [data, draw]] of Object.entries(sections)) {
    if (data) draw?.(data);
    else byId(id).remove();
  }
  setUpFindings();
  byId("answer-page").addEventListener("focusin", ({ target }) => (asLeft.focus = target));
}

function drawChosen() {
  if (overview.read) drawTree(chosen.in);
  drawFindings();
  updateLinks();
}

function leaveAnswer() {
  Object.assign(asLeft, { address: answerAddress(), scrollY });
}

function openAnswer(isNewPage) {
  drawTitle(replay.facts.run_id.at(-1)[1], replay.facts.task.at(-1)[1]);
  readAddress();
  showMissing();
  if (isNewPage && answerAddress() === asLeft.address) {
    scrollTo(0, asLeft.scrollY);
    asLeft.focus?.focus({ preventScroll: true });
    return;
  }
  if (cardsById.has(chosen.place)) reveal(cardsById.get(chosen.place));
  drawChosen();
  goToPlace(chosen.place);
}

function goToPlace(place) {
  const node = byId(place)?.closest("#answer-page :is(section, .card)");
  if (node) {
    node.scrollIntoView();
    if (node.matches(".card")) node.firstChild.focus({ preventScroll: true });
    return;
  }
  scrollTo(0, 0);
  if (place && place !== "answer") showMissing(`${namesFinding(place) ? "finding" : "section"} ${place}`);
}
