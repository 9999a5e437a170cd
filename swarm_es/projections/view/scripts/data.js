// The session's data (see overview.py and replay.py), and what both pages need of it.

async function unpack(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const { overview, replay } = await unpack(byId("data").textContent);
const antsByName = new Map(replay.ants.map((ant) => [ant.name, ant]));

const TONES = {
  working: ["running", "leased", "active", "new"],
  good: ["returned", "scored", "counted", "done", "completed", "confirmed"],
  bad: [
    "failed", "passing", "limit", "setup", "cap", "lost", "rejected", "missing", "late",
    "abandoned", "stale_candidate", "refuted", "unsupported",
  ],
  medium: ["unverified", "its code has changed"],
};

/** The class that colours the status of an ant, a finding or the session. */
const toneOf = (status) => Object.keys(TONES).find((tone) => TONES[tone].includes(status)) ?? "idle";
const badge = (text, tone = toneOf(text)) => html("span", { class: `badge ${tone}` }, text);

/** The address of an event in the replay, with an ant kept in sight if one is given. */
const addressOf = (seq, ant) => `#${seq}${ant ? `/${ant.name}` : ""}`;
const seqLink = (seq, ant) => html("a", { class: "link", href: addressOf(seq, ant) }, String(seq));

/** To the ant's story, as it stood in the end. */
const antLink = (name) =>
  antsByName.has(name) ? html("a", { href: addressOf(replay.head, antsByName.get(name)) }, name) : name;

/** Says what the address names that the page does not have. With nothing given, the notice goes. */
const showMissing = (what) => show("notice", what && `This page has no ${what}.`);

function drawTitle(runId, task) {
  document.title = `${runId} · swarm-es`;
  show("run-id", runId);
  show("task", task || "A session with no task");
  byId("task").title = task;
}
