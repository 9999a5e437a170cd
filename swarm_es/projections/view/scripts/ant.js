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
  show("ant-facts", ...(latest ? antFacts(ant, latest, answer) : []));
  show("ant-steps", ...steps.map((step) => stepLine(step, steps[0])));
  show("prompt", latest && promptOf(ant));
  show("result-title", answer && !answer.path ? "Rejected result" : "Result");
  show("result", answer?.text);
});

function promptOf(ant) {
  if (!ant.before_briefing) return "Its prompt was not recorded.";
  return ant.before_briefing + data.briefings[ant.iteration] + ant.after_briefing;
}

function antFacts(ant, latest, answer) {
  const facts = {
    Suggested: ant.suggested && [...pathChips(ant.suggested), html("small", {}, `(${ant.why})`)],
    Walked: answer?.path && pathChips(answer.path),
    Finding: answer?.finding && [answer.finding],
    Claimed: answer?.path && [score(answer.claim)],
    Scored: latest.score !== undefined && [
      html("b", { id: "ant-score" }, score(latest.score)),
      html("small", {}, latest.source),
      latest.flagged && html("span", { class: "badge bad" }, "flagged: far from its claim"),
    ],
  };
  return Object.entries(facts).flatMap(([name, parts]) =>
    parts ? [html("dt", {}, name), html("dd", { class: "path" }, ...parts)] : [],
  );
}

function stepLine(step, first) {
  return html(
    "li",
    {},
    seqLink(step.seq),
    html("time", {}, `+${duration(Math.max(step.at - first.at, 0))}`),
    html("b", { class: classes({ trouble: toneOf(step.status) === "bad" }) }, step.status),
    html("span", {}, step.note),
  );
}
