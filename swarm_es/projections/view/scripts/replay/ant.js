// One ant as it stood: what it was told, what it returned and how it was scored.

function drawAnt({ ant, seq, answer, isPinned }) {
  byId("unpin").hidden = !isPinned;
  drawStory(ant, ant ? countUpTo(ant.steps, seq) : 0, answer);
}

const drawStory = whenChanged((ant, nSteps, answer) => {
  const steps = ant?.steps.slice(0, nSteps) ?? [];
  const latest = steps.at(-1);
  show("ant-name", ant?.name ?? "No ant yet");
  show("ant-status", ant && badge(latest?.status ?? "not dispatched yet"));
  show("ant-facts", ...(latest ? definitions(antFacts(ant, latest, answer), "path") : []));
  show("ant-steps", ...steps.map((step) => stepLine(step, ant)));
  show("prompt", latest && promptOf(ant));
  show("result-title", answer?.title ?? "Result");
  show("result", answer?.text);
});

function promptOf(ant) {
  if (!ant.before_briefing && !ant.after_briefing) return "Its prompt was not recorded.";
  return [ant.before_briefing, replay.briefings[ant.iteration], ant.after_briefing].join("");
}

function antFacts(ant, latest, answer) {
  const found = cards.filter((card) => card.witnesses.some((told) => told.ant === ant.name && !told.earlier_run));
  const why = ant.why && html("small", {}, `(${ant.why})`);
  return {
    Given: ant.reading && [html("span", { class: "node" }, ant.reading), why],
    Suggested: !replay.is_audit && ant.suggested && [...pathChips(ant.suggested), why],
    Walked: !replay.is_audit && answer?.path && pathChips(answer.path),
    Summary: answer?.summary && [answer.summary, ant.standing && badge(ant.standing)],
    Findings: answer && found.length > 0 && found.map(({ id, title }) => html("a", { href: `#${id}`, title }, id)),
    Invented: answer && ant.invented?.map((cited) => badge(cited, "bad")),
    Claimed: !replay.is_audit && answer?.claim !== undefined && [score(answer.claim)],
    Scored: latest.score !== undefined && [
      html("b", { id: "ant-score" }, score(latest.score)),
      latest.source === "fallback_self" ? badge("unverified") : html("small", {}, latest.source),
      latest.misclaim && badge(`claimed ${latest.misclaim}`, MISCLAIMS[latest.misclaim].tone),
    ],
    Cost: latest.cost && [html("span", { id: "ant-cost" }, latest.cost)],
  };
}

function stepLine(step, ant) {
  return html(
    "li",
    {},
    seqLink(step.seq, ant),
    html("time", {}, `+${timeSpan(Math.max(step.at - ant.steps[0].at, 0))}`),
    html("b", { class: classes({ trouble: toneOf(step.status) === "bad" }) }, step.status),
    html("span", {}, step.note),
  );
}
