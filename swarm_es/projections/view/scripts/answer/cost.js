// What each worker cost, with a line for each attempt where there were several.

function drawCost({ total, workers }) {
  const lines = (worker) => [
    costLine(worker, antLink(worker.name)),
    ...worker.attempts.map((attempt) => costLine(attempt, attempt.name, "attempt")),
  ];
  showInParts("bills", workers, lines, 14);
  show("bills-total", costLine(total, total.name));
  show("models", total.model);
}

const costLine = ({ status, duration, model, tokens, dollars }, name, kind = "") =>
  html(
    "li",
    { class: kind, title: model },
    html("span", {}, name),
    html("span", { class: classes({ trouble: toneOf(status) === "bad" }) }, status),
    html("small", {}, duration !== null && timeSpan(duration)),
    ...[tokens, dollars].map(figureCell),
  );

const figureCell = (text) => html("span", { class: classes({ unknown: text === "unknown" }) }, text);
