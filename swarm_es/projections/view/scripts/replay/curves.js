// Score and entropy by iteration. A band spans each iteration's ants, and what is still to come is faint.

const MAX_DOTS = 600;
const MARGIN = { top: 10, right: 14, bottom: 22 };
const scoredIterations = iterations.filter(({ best }) => best);
const nScores = scoredIterations.reduce((sum, { scores }) => sum + scores.length, 0);

function drawCurves({ closed, outcome }) {
  show("curve-best", `best ${outcome.best ? score(outcome.best.score) : ""}`);
  show("curve-mean", `mean ${outcome.best ? score(outcome.mean) : ""}`);
  show("curve-entropy", `${outcome.entropy.toFixed(4)} bits`);
  drawScores(closed, byId("scores").clientWidth, byId("scores").clientHeight);
  drawEntropy(closed, byId("entropy").clientWidth, byId("entropy").clientHeight);
}

const drawScores = whenChanged((closed, width, height) => {
  const every = scoredIterations.flatMap(({ scores }) => [Math.min(...scores), Math.max(...scores)]);
  const plot = frame(every.length ? every : [0, 1], closed, width, height);
  const past = scoredIterations.slice(0, closed);
  const lows = past.map(({ iteration, scores }) => plot.point(iteration, Math.min(...scores)));
  const highs = past.map(({ iteration, scores }) => plot.point(iteration, Math.max(...scores)));
  const dots = (nScores > MAX_DOTS ? [] : past).flatMap(({ iteration, scores }) =>
    scores.map((value) => dot(plot.point(iteration, value), "one-ant", 2.5)),
  );
  show(
    "scores",
    ...plot.axes,
    svg("polygon", { class: "range", points: [...lows, ...highs.reverse()].join(" ") }),
    ...dots,
    ...line(plot, scoredIterations, closed, "trail", ({ mean }) => mean),
    ...line(plot, scoredIterations, closed, "best", ({ best }) => best.score),
    ...plot.targets,
  );
});

const drawEntropy = whenChanged((closed, width, height) => {
  const plot = frame(iterations.map(({ entropy }) => entropy), closed, width, height);
  const curve = line(plot, iterations, closed, "chosen", ({ entropy }) => entropy);
  show("entropy", ...plot.axes, ...curve, ...plot.targets);
});

const dot = ([cx, cy], kind, r) => svg("circle", { class: kind, cx, cy, r });

function line(plot, series, closed, kind, valueOf) {
  const points = series.map((item) => plot.point(item.iteration, valueOf(item)));
  const past = points.slice(0, countUpTo(series, closed, (item) => item.iteration));
  const look = `line ${kind} ${classes({ dense: points.length > 100 })}`;
  return [
    svg("polyline", { class: `${look} future`, points: points.join(" ") }),
    svg("polyline", { class: look, points: past.join(" ") }),
    past.length > 0 && dot(past.at(-1), `latest ${kind}`, 4.5),
  ];
}

/** A chart's scales and axes, and the strips that a click goes to an iteration by. */
function frame(values, closed, width, height) {
  const [least, most] = [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b)));
  const levels = roundNumbers(least, most, Math.max(height / 45, 2));
  const [low, high] = [levels.values[0], levels.values.at(-1)];
  const left = Math.max(high.toFixed(levels.decimals).length * 7 + 10, 40);
  const [right, bottom] = [Math.max(width - MARGIN.right, left), height - MARGIN.bottom];
  const last = Math.max(iterations.length - 1, 1);
  const x = (iteration) => left + (iteration / last) * (right - left);
  const y = (value) => bottom - ((value - low) / (high - low)) * (bottom - MARGIN.top);
  const numbered = roundNumbers(0, last, clamp(width / 50, 1, last)).values.filter((value) => value <= last);
  const axes = [
    ...levels.values.flatMap((value) => [
      svg("line", { class: "level", x1: left, x2: right, y1: y(value), y2: y(value) }),
      svg("text", { class: "level", x: left - 8, y: y(value) }, value.toFixed(levels.decimals)),
    ]),
    ...numbered.map((iteration) => svg("text", { x: x(iteration), y: height - 8 }, String(iteration))),
    svg("line", { class: "cursor", x1: x(closed), x2: x(closed), y1: MARGIN.top, y2: bottom }),
  ];
  const stride = Math.ceil(last / 100);
  const strip = x(stride) - x(0);
  const targets = iterations.filter(({ iteration }) => iteration % stride === 0).map(({ iteration, seq }) =>
    svg(
      "rect",
      { class: "target", x: x(iteration) - strip / 2, width: strip, height, "data-seq": seq },
      tooltip(iteration ? `Go to the close of iteration ${iteration}` : "Go to the start"),
    ),
  );
  return { axes, targets, point: (iteration, value) => [x(iteration).toFixed(1), y(value).toFixed(1)] };
}
