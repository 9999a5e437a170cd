// The pheromone graph: nodes round a ring, edges as chords, and the best path over them.

const RING_RADIUS = 168;
const MAX_LEVEL_LABELS = 12;
/** A picture that shrinks by more than this has labels under 9 px. */
const LEAST_SCALE = 0.72;

function drawGraph(now) {
  drawRing(now.outcome, now.closed, now.answer?.path, byId("graph").clientWidth);
  drawShownPath(now.outcome.graph, now.ant, now.answer?.path);
}

/** In words too, since its nodes may not be among those drawn. */
const drawShownPath = whenChanged(({ seats }, ant, path = []) => {
  const nUndrawn = path.filter((name) => !seats.some((seat) => seat?.[0] === name)).length;
  const note = nUndrawn && html("small", {}, `(${count(nUndrawn)} of its ${plural(path.length, "node")} not drawn)`);
  show("shown-path", path.length && html("b", {}, ant.name), ...pathChips(path), note);
});

const drawRing = whenChanged(({ graph, best }, closed, shownPath, width) => {
  const { edges } = graph;
  const isNumbered = width < LEAST_SCALE * viewBoxOf(graph.seats)[2];
  const seats = graph.seats.map((seat, place) => (seat && isNumbered ? seat.with(2, String(place + 1)) : seat));
  const strongest = Math.max(...edges.map((edge) => edge[2]), graph.default);
  const heaviest = Math.max(...seats.map((seat) => seat?.[1] ?? 0));
  const chords = edges.toSorted((a, b) => a[2] - b[2]).map(([a, b, tau]) => {
    // What steers an ant is how far an edge stands above an untouched one.
    const strength = Math.max(tau - graph.default, 0) / (strongest - graph.default || 1);
    const look = { "stroke-width": 0.8 + 7 * strength, opacity: 0.25 + 0.5 * strength };
    const title = tooltip(`${seats[a][0]} – ${seats[b][0]}: ${figure(tau)}`);
    return svg("path", { class: "edge", d: chord(a, b, seats.length).d, ...look }, title);
  });
  const isBest = JSON.stringify(shownPath) === JSON.stringify(best?.path);
  byId("graph").setAttribute("viewBox", viewBoxOf(seats).join(" "));
  show(
    "graph",
    svg("circle", { class: "ring", r: RING_RADIUS }),
    ...chords,
    ...overlay(best?.path ?? [], seats, "best"),
    ...overlay(isBest ? [] : shownPath ?? [], seats, "chosen"),
    ...seats.map((seat, place) => seat && seatedNode(seat, place, seats.length, heaviest, best?.path ?? [])),
  );
  show("graph-key", ...(isNumbered ? graph.seats.map(keyLine) : []));
  show("graph-when", closed ? `after iteration ${count(closed)}` : "before any deposit");
  show("graph-scale", `pheromone: ${figure(graph.default)} untouched, ${figure(strongest)} at most`);
  show("best-path", ...pathChips(best?.path ?? []));
  show("graph-note", leftOutOfGraph(graph));
});

/** Where labels would be too small to read, the ring has numbers, and these lines say what they stand for. */
const keyLine = (seat, place) => seat && html("li", { title: seat[0] }, html("small", {}, String(place + 1)), seat[2]);

function leftOutOfGraph({ seats, edges, n_walked_edges }) {
  const nSeated = seats.filter(Boolean).length;
  if (nSeated === replay.n_nodes && edges.length === n_walked_edges) return "";
  if (!n_walked_edges && !nSeated) return `None of the ${count(replay.n_nodes)} nodes has pheromone yet.`;
  const nodes = `${count(nSeated)} of ${plural(replay.n_nodes, "node")}`;
  const walked = `${count(edges.length)} of ${plural(n_walked_edges, "walked edge")}`;
  return `Drawn: ${nodes} and ${walked}, the best path and the strongest first.`;
}

const seatAngle = (place, nSeats) => ((place + 0.5) / nSeats) * 2 * Math.PI - Math.PI / 2;

function seatPoint(place, nSeats, radius) {
  const angle = seatAngle(place, nSeats);
  return [radius * Math.cos(angle), radius * Math.sin(angle)];
}

function chord(a, b, nSeats) {
  const [start, end] = [a, b].map((place) => seatPoint(place, nSeats, RING_RADIUS - 8));
  // The further apart two seats are, the nearer to the middle their chord passes.
  const pull = 0.4 * (1 - Math.hypot(end[0] - start[0], end[1] - start[1]) / (2.4 * RING_RADIUS));
  const control = start.map((value, axis) => (value + end[axis]) * pull);
  return { d: `M${start}Q${control} ${end}`, control, end };
}

/** Arrows along those hops of a path whose two ends are drawn. */
function overlay(path, seats, kind) {
  const places = path.map((name) => seats.findIndex((seat) => seat?.[0] === name));
  return places.slice(1).map((to, hop) => {
    if (to < 0 || places[hop] < 0) return null;
    const { d, control, end } = chord(places[hop], to, seats.length);
    return svg("g", { class: `hop ${kind}` }, svg("path", { d }), arrowhead(end, control, kind === "best" ? 16 : 10));
  });
}

function seatedNode([name, tau, label], place, nSeats, heaviest, bestPath) {
  const [cx, cy] = seatPoint(place, nSeats, RING_RADIUS);
  const [x, y] = seatPoint(place, nSeats, RING_RADIUS + 13);
  const onLeft = x < 0;
  // Many labels fit only as spokes. Those on the left are turned over, so that none is upside down.
  const isSpoke = nSeats > MAX_LEVEL_LABELS && label.length > 2;
  const degrees = isSpoke ? (seatAngle(place, nSeats) * 180) / Math.PI + (onLeft ? 180 : 0) : 0;
  const placing = { transform: `translate(${x} ${y}) rotate(${degrees})`, "text-anchor": onLeft ? "end" : "start" };
  return svg(
    "g",
    { class: classes({ seat: true, walked: tau !== null, best: bestPath.includes(name) }) },
    tooltip(`${name}: ${tau === null ? "never walked" : figure(tau)}`),
    svg("circle", { cx, cy, r: tau === null ? 2.5 : 2.5 + 5 * (tau / heaviest) }),
    svg("text", placing, label),
  );
}

/** The ring, and room for the longest label. */
function viewBoxOf(seats) {
  const room = 7 * Math.max(2, ...seats.map((seat) => seat?.[2].length ?? 0));
  const x = RING_RADIUS + 20 + room;
  const y = RING_RADIUS + 20 + (seats.length > MAX_LEVEL_LABELS ? room * 0.85 : 10);
  return [-x, -y, 2 * x, 2 * y];
}
