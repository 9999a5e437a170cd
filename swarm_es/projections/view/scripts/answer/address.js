// What the reader has chosen on the first page. The address holds all of it: #F-3fa9c1?severity=high&in=src/

const NO_FILTERS = { state: "open", severity: "", age: "", code: "", in: "", words: "" };

/** `place` is the id of a finding or a section. Several severities have commas between them. */
const chosen = { place: "", ...NO_FILTERS };

function readAddress() {
  const [, place, query] = location.hash.match(/^#?([^?]*)(.*)/);
  const given = new URLSearchParams(query);
  chosen.place = place;
  for (const [name, usual] of Object.entries(NO_FILTERS)) chosen[name] = given.get(name) ?? usual;
}

/** The address of a place, with the filters as they are. */
function answerAddress(place = chosen.place) {
  const names = Object.keys(NO_FILTERS).filter((name) => chosen[name] !== NO_FILTERS[name]);
  const query = String(new URLSearchParams(names.map((name) => [name, chosen[name]])));
  return `#${place || "answer"}${query && "?"}${query.replace(/%2F|%2C/g, decodeURIComponent)}`;
}

/** Links within the page keep the filters. */
function updateLinks() {
  byId("answer-tab").href = answerAddress();
  for (const link of document.querySelectorAll("[data-place]")) link.href = answerAddress(link.dataset.place);
}

/** Changes the filters, as one step for Back to undo. All the letters of a search are one step. */
function choose(change) {
  Object.assign(chosen, { place: "findings" }, change);
  const isTyping = Object.keys(change).join() === "words";
  if (isTyping && history.state?.isTyping) history.replaceState({ isTyping }, "", answerAddress());
  else history.pushState({ isTyping }, "", answerAddress());
  showMissing();
  drawChosen();
}

/** Opening a finding is no step of its own, or Back would go through every one that was read. */
function notePlace(place) {
  chosen.place = place;
  history.replaceState(null, "", answerAddress());
  updateLinks();
}
