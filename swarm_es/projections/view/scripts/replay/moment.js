// Looking up how things stood at one row of the timeline.

const rows = replay.timeline.map(([seq, commit, at, type, actor, text, about, trouble], index) => (
  { index, seq, commit, at, type, actor, text, about, trouble }
));
const loggedRows = rows.filter((row) => row.seq); // Other writers' messages have no seq.
const troubleRows = rows.filter((row) => row.trouble);
const iterations = replay.outcomes.map((outcome, iteration) => ({ ...outcome, iteration }));

/** How many items of a sorted list have a key of at most `limit`. */
function countUpTo(items, limit, key = (item) => item.seq) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (key(items[middle]) <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

const upTo = (items, seq) => items.slice(0, countUpTo(items, seq));

/** The row of an event. For one that was left out, the row before it, where the state is the same. */
const rowOf = (seq) => loggedRows[Math.max(countUpTo(loggedRows, seq) - 1, 0)];

/** The session after the commit that holds `row`, as `swarm-es replay --at` gives it. */
function momentAt(row, pinnedAnt) {
  const seq = row.commit;
  const closed = countUpTo(replay.outcomes, seq) - 1;
  const now = { row, seq, closed, outcome: replay.outcomes[closed], nAudited: countUpTo(replay.audit, seq) };
  for (const [name, changes] of Object.entries(replay.facts)) {
    now[name] = changes[countUpTo(changes, seq, (change) => change[0]) - 1][1];
  }
  now.isPinned = Boolean(pinnedAnt);
  now.ant = pinnedAnt ?? antsByName.get(row.about) ?? antOfInterest(now);
  // A result that was taken (it has no title) stands, whatever is rejected after it.
  const answers = upTo(now.ant?.steps ?? [], seq).flatMap((step) => step.answer ?? []);
  now.answer = answers.find((answer) => !answer.title) ?? answers.at(-1);
  return now;
}

/** The first ant of an open iteration, else the best so far. An audit has no best, and stays with its last iteration. */
function antOfInterest(now) {
  const first = replay.ants[countUpTo(replay.ants, now.iteration - 1, (ant) => ant.iteration)];
  return now.iteration > now.closed ? first : antsByName.get(now.outcome.best?.ant) ?? first;
}
