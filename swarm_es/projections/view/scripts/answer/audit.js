// What an audit still owes, its passes, the mapper's choice, and people's decisions.

const { passes, choice, decisions } = replay.past;
const decisionsByCard = Map.groupBy(decisions, ({ finding }) => cardsById.get(finding));
const day = (at) => html("time", { title: `${dateAndTime(at)} UTC` }, dateAndTime(at).slice(0, 10));

/** A finding that the page has no room for is only named. */
const findingLink = (id) =>
  cardsById.has(id) ? html("a", { href: `#${id}` }, ...prose(cardsById.get(id).title)) : id;

function drawOwed({ summary, to_read, to_judge }) {
  const items = [
    ...to_read.map((range) => ["Read", nodeName(range)]),
    ...to_judge.map((id) => ["Judge again", findingLink(id)]),
  ];
  show("owed-summary", summary);
  showInParts("debts", items, ([work, what]) => html("li", {}, html("small", {}, work), what), 4);
}

function drawPasses(passes) {
  const line = ({ number, seq, at, commit, lines_read, n_new, dollars }) =>
    html(
      "li",
      {},
      html("span", {}, html("a", { href: addressOf(seq) }, String(number)), " ", day(at)),
      html("span", { class: "node", title: commit }, commit.slice(0, 7)),
      ...[count(lines_read), count(n_new), dollars].map(figureCell),
    );
  showInParts("pass-lines", passes.toReversed(), line, 5);
}

function drawChoice({ mapper, in_pass, parts }) {
  show("mapper-name", antLink(mapper), passes.length > 1 && `in pass ${in_pass}`);
  showInParts("parts", parts, (part) => html("li", {}, nodeName(part)), 5);
}

const decisionText = ({ what, author, at, reason }) =>
  html("p", {}, html("b", {}, what), ` by ${author} `, day(at), html("br", {}), ...prose(reason));

function drawDecisions(decisions) {
  const item = (decision) => html("li", {}, findingLink(decision.finding), decisionText(decision));
  showInParts("decided", decisions.toReversed(), item, 4);
}
