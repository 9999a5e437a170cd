// The timeline as a list. Only the rows in sight exist as elements.

const ROW_HEIGHT = 24;
const ROWS_IN_SIGHT = 20;
let listedRows = rows;
let currentRow = null;

function drawLog({ row }) {
  currentRow = row;
  scrollToCurrentRow();
  drawRowsInSight();
}

function scrollToCurrentRow() {
  const list = byId("log");
  const top = (countUpTo(listedRows, currentRow.index, (row) => row.index) - 1) * ROW_HEIGHT;
  const isInSight = top >= list.scrollTop && top + ROW_HEIGHT <= list.scrollTop + list.clientHeight;
  if (!isInSight) list.scrollTop = top - Math.floor(list.clientHeight / ROW_HEIGHT / 2) * ROW_HEIGHT;
}

function drawRowsInSight() {
  const first = Math.floor(byId("log").scrollTop / ROW_HEIGHT);
  byId("log-rows").style.paddingTop = `${first * ROW_HEIGHT}px`;
  show("log-rows", ...listedRows.slice(first, first + ROWS_IN_SIGHT).map(logLine));
}

function logLine(row) {
  const flags = { row: true, current: row === currentRow, future: row.commit > currentRow.commit };
  return html(
    "div",
    { class: classes(flags), "data-row": row.index, title: `${row.actor}: ${row.text}` },
    html("span", { class: "number" }, row.seq ? String(row.seq) : "–"),
    html("time", {}, timeOfDay(row.at)),
    html("b", { class: classes({ trouble: row.trouble }) }, row.type),
    html("span", {}, row.text),
  );
}

function listMatchingRows() {
  const wanted = byId("filter").value.trim().toLowerCase();
  const matches = (row) => `${row.type} ${row.actor} ${row.text}`.toLowerCase().includes(wanted);
  listedRows = wanted ? rows.filter(matches) : rows;
  byId("log-rows").style.height = `${listedRows.length * ROW_HEIGHT}px`;
  const nLeftOut = data.chatter_left_out;
  show(
    "log-note",
    wanted && `${count(listedRows.length)} of ${count(rows.length)} match. `,
    nLeftOut && `The oldest ${count(nLeftOut)} messages and heartbeats are left out; see swarm-es log.`,
  );
}

function setUpLog() {
  listMatchingRows();
  byId("log").addEventListener("scroll", drawRowsInSight);
  byId("filter").addEventListener("input", () => {
    listMatchingRows();
    drawLog({ row: currentRow });
  });
}
