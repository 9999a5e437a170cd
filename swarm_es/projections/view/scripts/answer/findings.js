// The findings, worst first, and their filters: a state, severities, what is new or changed, a file or folder, and words.

const { cards, facets } = overview.findings;
const searchText = new Map(cards.map((card) => [card, textsOf(card).join(" ").toLowerCase()]));
const cardsById = new Map(cards.flatMap((card) => [card.id, ...card.merged_ids].map((id) => [id, card])));

function textsOf({ id, merged_ids, title, severity, state, place, detail, fix, reason, quote, code, witnesses }) {
  const quoted = code?.lines.filter((_, index) => isQuoted(code, index)) ?? [quote];
  const told = witnesses.flatMap((witness) => [witness.ant, witness.title, witness.place, witness.detail]);
  return [id, ...merged_ids, title, severity, state, place, detail, fix, reason, ...quoted, ...told];
}

const namesFinding = (place) => place.startsWith("F-");
const groupsIn = (filter) => filter.split(",").filter(Boolean);

/** Those that pass the chosen filters, with some of them changed. */
function matchingCards(change = {}) {
  const filters = { ...chosen, ...change };
  const words = filters.words.toLowerCase().split(/\s+/);
  const wanted = Object.keys(facets).map((facet) => groupsIn(filters[facet])).filter((groups) => groups.length);
  const isFolder = /(^|\/)$/.test(filters.in);
  return cards.filter((card) =>
    wanted.every((groups) => groups.some((group) => card.groups.includes(group))) &&
    (isFolder ? card.file.startsWith(filters.in) : card.file === filters.in) &&
    words.every((word) => searchText.get(card).includes(word)));
}

/** The finding that the address names is open. If it names none, the first is. */
function drawFindings() {
  const matching = matchingCards();
  const opened = namesFinding(chosen.place) ? cardsById.get(chosen.place) : matching[0];
  const nInState = matchingCards({ ...NO_FILTERS, state: chosen.state }).length;
  const nLeftOut = overview.findings.n_left_out;
  const firstOlder = matching.find((card) => card.groups.includes("older"));
  const apart = html("h3", { id: "older" }, "Older than this change, and not counted by the gate");
  const draw = (card) => [...(card === firstOlder ? [apart] : []), cardElement(card, card === opened)];
  showInParts("cards", matching, draw, 25, matching.indexOf(opened));
  for (const chip of byId("groups").querySelectorAll(".chip")) {
    chip.ariaPressed = groupsIn(chosen[chip.name]).includes(chip.value);
    chip.lastChild.textContent = count(matchingCards({ [chip.name]: chip.value }).length);
  }
  if (byId("search").value !== chosen.words) byId("search").value = chosen.words;
  show("findings-count", matching.length < nInState && `${count(matching.length)} of ${count(nInState)} match`);
  show("findings-path", chosen.in && button({ class: "chip" }, () => choose({ in: "" }), `in ${chosen.in} ✕`));
  show("findings-none", ...(matching.length ? [] : whereElse()));
  show("findings-note", nLeftOut && `The last ${count(nLeftOut)} are left out; see swarm-es findings --all.`);
}

/** For an empty list: the other states that have a match, and a way out of the filters. */
function whereElse() {
  const isFiltered = Object.entries(NO_FILTERS).some(([name, usual]) => chosen[name] !== usual);
  const elsewhere = Map.groupBy(matchingCards({ state: "" }), stateListing);
  return [
    isFiltered ? "No finding matches." : "No open findings.",
    ...[...elsewhere].map(([state, found]) => button({}, () => choose({ state }), `${count(found.length)} in ${state}`)),
    isFiltered && button({}, () => choose(NO_FILTERS), "Clear the filters"),
  ];
}

const stateListing = (card) => (isOpen(card) ? "open" : card.state);

/** Lifts the filters if they hide this finding. */
function reveal(card) {
  if (!matchingCards().includes(card)) Object.assign(chosen, NO_FILTERS, { state: stateListing(card) });
  notePlace(card.id);
}

/** One state is listed at a time. Every other chip is turned on and off by itself. */
function pressChip(facet, group) {
  const pressed = groupsIn(chosen[facet]);
  const toggled = facets[facet].filter((other) => pressed.includes(other) !== (other === group));
  choose({ [facet]: facet === "state" ? group : toggled.join() });
}

function setUpFindings() {
  const chip = (name, value) =>
    button({ class: `chip ${value}`, name, value }, () => pressChip(name, value), value, " ", html("b", {}));
  const chips = ([facet, groups]) =>
    groups.length && html("div", { role: "group", "aria-label": facet }, ...groups.map((group) => chip(facet, group)));
  show("groups", ...Object.entries(facets).map(chips));
  byId("search").addEventListener("input", ({ target }) => choose({ words: target.value }));
  onEnter("search", () => {
    const first = matchingCards()[0] ?? matchingCards({ state: "" })[0];
    if (first) location.assign(answerAddress(first.id));
  });
}
