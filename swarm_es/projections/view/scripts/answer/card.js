// One finding: a line that opens into its code, its explanation and its reports.

const isOpen = (card) => card.groups.includes("open");
const STRESSED = ["new", "its code has changed"];

function cardElement(card, isOpened) {
  const [state, ...rest] = card.standing;
  const summary = html(
    "summary",
    {},
    badge(card.severity, isOpen(card) ? card.severity : "idle"),
    html("b", { class: "title" }, ...prose(card.title)),
    html(
      "span",
      { class: "standing" },
      card.place && html("span", { class: "place" }, card.place),
      html("span", { class: `verdict ${toneOf(card.state)}` }, state),
      ...rest.map((text) => (STRESSED.includes(text) ? badge(text) : html("span", {}, text))),
    ),
  );
  const node = html("details", { id: card.id, class: classes({ card: true, closed: !isOpen(card) }) }, summary);
  const complete = () => node.childElementCount === 1 && node.append(cardBody(card));
  summary.addEventListener("click", (event) => {
    if (node.open && isSelecting(event)) return event.preventDefault();
    complete();
    if (!node.open) notePlace(card.id);
    else if (chosen.place === card.id) notePlace("findings");
  });
  node.open = isOpened;
  if (isOpened) complete();
  return node;
}

/** Whether a click ends a drag over some text, or may be the first of two that select the place. */
const isSelecting = ({ target, detail: nClicks }) =>
  nClicks > 0 && (target.matches(".place") || (!getSelection().isCollapsed && getSelection().containsNode(target, true)));

function cardBody(card) {
  const reason = card.reason || (card.state === "unchecked" ? "No scorer has judged it." : "");
  const notFound = html("figcaption", {}, "Quoted by the ant, and not matched to a file");
  const outdated = html("p", {}, "That was before its code changed, and nobody has looked again.");
  const { commit } = overview.findings;
  const facts = {
    Evidence: card.evidence.length > 0 && card.evidence.map((text) => html("p", {}, ...prose(text))),
    Fix: card.fix && prose(card.fix),
    Verdict: [badge(card.state), " ", ...prose(reason), card.groups.includes("changed") && outdated],
    Decisions: decisionsByCard.get(card)?.map(decisionText),
    "Found by": card.witnesses.map(witnessElement),
    Commit: commit && [html("code", {}, commit)],
  };
  return html(
    "div",
    { class: "body" },
    card.code && codeBlock(card.code),
    card.quote && html("figure", {}, notFound, html("pre", {}, card.quote)),
    card.detail && html("p", { class: "detail" }, ...prose(card.detail)),
    html("dl", { class: "facts" }, ...definitions(facts)),
    html("div", { class: "share-it" }, html("a", { href: `#${card.id}` }, card.id), ...copyControl(card.markdown)),
  );
}

function isQuoted({ first_line, quoted: [first, last] }, index) {
  return first_line + index >= first && first_line + index <= last;
}

function codeBlock(code) {
  const numbered = code.lines.map((text, index) =>
    html(isQuoted(code, index) ? "mark" : "span", { "data-line": code.first_line + index }, `${text}\n`));
  return html("pre", { class: "code", tabindex: 0 }, html("div", {}, ...numbered));
}

const witnessElement = ({ ant, earlier_run, title, place, code, detail }) =>
  html(
    "div",
    { class: classes({ witness: true, brief: !title && !place, elsewhere: place }) },
    earlier_run ? `${ant} of ${earlier_run}` : antLink(ant),
    html("span", {}, title && " ", ...prose(title), place && ` (${place})`),
    code && codeBlock(code),
    detail && html("p", {}, ...prose(detail)),
  );

/** A page that is served over plain HTTP has no clipboard, so there the text is shown, selected. */
function copyControl(text) {
  const status = html("small", { role: "status" });
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      status.replaceChildren("Copied.");
    } catch {
      status.replaceChildren("The browser does not let the page copy. Copy this instead:", html("pre", {}, text));
      getSelection().selectAllChildren(status.lastChild);
    }
  };
  return [button({ class: "copy" }, copy, "Copy as Markdown"), status];
}
