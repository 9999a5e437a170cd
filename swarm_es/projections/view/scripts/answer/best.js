// Under the goal `best`: the best path with its runners-up, and the nodes by what each adds to a score.

function drawBest({ paths: [first, ...others], summary, standing, content, evidence }) {
  const scoredBy = first.is_verified ? "" : "No scorer checked it: this is the ant's own score, discounted.";
  const facts = {
    Found: summary && [...prose(summary), " ", standing && badge(standing)],
    Content: content && [html("pre", { tabindex: 0 }, content)],
    Evidence: evidence.length > 0 && evidence.map((text) => html("p", {}, ...prose(text))),
    Score: [scoreOf(first), " ", scoredBy, first.walks > 1 && ` ${walksOf(first)}.`],
    By: [antLink(first.ant)],
  };
  show("winner", ...pathChips(first.path));
  show("winner-facts", ...definitions(facts));
  byId("runners-up").hidden = !others.length;
  show("other-paths", ...others.map((other) =>
    html(
      "li",
      {},
      html("span", {}, scoreOf(other)),
      html("span", { class: "path" }, ...pathChips(other.path), other.walks > 1 && html("small", {}, walksOf(other))),
      antLink(other.ant),
    )));
}

const scoreOf = (path) => html("b", {}, `${score(path.score)} `, !path.is_verified && badge("unverified"));
const walksOf = ({ walks, mean }) => `The mean of its ${count(walks)} walks is ${score(mean)}`;

const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(3)}`;

function drawNodes({ ranked, note }) {
  const widest = Math.max(...ranked.map(({ value }) => Math.abs(value))) || 1;
  const row = ({ node, value, uncertainty, visits }, index) =>
    html(
      "li",
      {},
      html("small", {}, String(index + 1)),
      nodeName(node),
      meter(Math.abs(value) / widest, value < 0 ? "idle" : "best"),
      html("span", {}, signed(value), html("small", {}, ` ±${uncertainty.toFixed(3)}`)),
      html("small", {}, `${count(visits)}×`),
    );
  showInParts("ranking", ranked, row, 12);
  show("nodes-note", note);
}
