// The figures of the moment, and the slider with its marks.

function drawSlider(now) {
  const { row, outcome } = now;
  drawTitle(now.run_id, now.task);
  show("state", badge(now.state));
  show("round", now.pass ? "Pass" : "Iteration");
  show("iteration", now.pass ? count(now.pass) : `${count(now.iteration)} of ${count(now.max_iterations)}`);
  show("best-score", outcome.best ? score(outcome.best.score) : "none");
  show("best-mark", outcome.best?.is_verified === false && badge("unverified"));
  show("spent", now.cost);
  show(
    "now",
    html("time", {}, dateAndTime(row.at)),
    html("b", { class: classes({ trouble: row.trouble }) }, row.type),
    html("span", { title: row.text }, row.text),
    row.seq !== now.seq && html("i", {}, `panels as of event ${now.seq}`),
  );
  byId("seq").value = row.seq || "";
  byId("slider").value = row.index;
  byId("slider").setAttribute("aria-valuetext", `${row.seq || "message"}: ${row.text}`);
  byId("slider").style.setProperty("--done", alongSlider(row));
  drawMarks(byId("marks").clientWidth);
}

const alongSlider = (row) => row.index / Math.max(rows.length - 1, 1);

/** It numbers the start of each pass of an audit, or else the close of each iteration. */
const drawMarks = whenChanged((width) => {
  const seqs = new Map(passes.length ? passes.map(({ number, seq }) => [number, seq]) : iterations.map(({ seq }, n) => [n, seq]));
  const last = [...seqs.keys()].at(-1);
  const numbered = roundNumbers(0, last, clamp(width / 60, 1, last || 1)).values.filter((n) => n > 0 && seqs.has(n));
  const ticks = numbered.flatMap((number) => {
    const x = alongSlider(rowOf(seqs.get(number))) * width;
    return [svg("line", { x1: x, x2: x, y1: 2, y2: 18 }), svg("text", { x: x - 4, y: 11 }, String(number))];
  });
  const places = new Set(troubleRows.map((row) => Math.round(alongSlider(row) * width)));
  show("marks", ...ticks, svg("path", { d: [...places].map((x) => `M${x} 27l4 7h-8z`).join("") }));
});

function setUpSlider() {
  byId("slider").max = rows.length - 1;
  byId("seq").max = replay.head;
  show("head", count(replay.head));
  show("next-trouble", troubleRows.length ? `▲ Next trouble (${count(troubleRows.length)})` : "No trouble");
  byId("next-trouble").disabled = !troubleRows.length;
}
