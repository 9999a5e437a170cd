// What an audit still owes, its passes, the mapper's choice, and people's decisions.

const { passes, choice, decisions } = replay.past;
const decisionsByCard = Map.groupBy(decisions, ({ finding }) => cardsById.get(finding));
const day = (at) => html("time", { title: `${dateAndTime(at)} UTC` }, dateAndTime(at).slice(0, 10));

/** A finding that the page has no room for is only named. */
const findingLink = (id) =>
  cardsById.has(id) ? html("a", { href: `#${id}` }, ...prose(cardsById.get(id).title)) : id;

function drawOwed({ nothing_read, to_read, to_judge_again }) {
  const parts = Object.entries(to_read).flatMap(([file, ranges]) => ranges.map((lines) => ({ file, lines })));
  const nLines = parts.reduce((sum, { lines: [first, last] }) => sum + last - first + 1, 0);
  const causes = [
    nothing_read && "nothing was read",
    nLines && `${plural(nLines, "line")} to read`,
    to_judge_again.length && `${plural(to_judge_again.length, "finding")} whose code has changed`,
  ];
  const items = [
    ...parts.map(({ file, lines }) => ["Read", nodeName(`${file}:${lines.join("-")}`)]),
    ...to_judge_again.map((id) => ["Judge again", findingLink(id)]),
  ];
  show("owed-summary", causes.filter(Boolean).join("; "));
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
