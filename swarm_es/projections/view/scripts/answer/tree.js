// What was read, as a map: a file's area is its lines. Choosing a folder or a file narrows the findings to it.

const MAP = { x: 0, y: 0, width: 420, height: 250 };
const LEAST_FOLDER_AREA = 400;
const LEAST_DIVIDED_AREA = 80;
const HEADING = 16;

/** From the root to the folder or file at `path`, as far as the tree has it. */
function trailTo(path, branch = overview.read, reached = "") {
  const here = reached + branch.name;
  const leadsThere = ({ name, children }) => (children ? path.startsWith(here + name) : path === here + name);
  const next = branch.children?.find(leadsThere);
  return [branch, ...(next ? trailTo(path, next, here) : [])];
}

function chooseInTree(trail) {
  choose({ place: "read", in: trail.length > 1 ? trail.map((branch) => branch.name).join("") : "" });
  if (byId("read").offsetLeft !== byId("findings").offsetLeft) return;
  // In one column, the map and the list that it narrows are both brought into view.
  byId("read").scrollIntoView();
  byId("findings").firstElementChild.scrollIntoView({ block: "nearest" });
}

const drawTree = whenChanged((path) => {
  const trail = trailTo(path);
  const folders = trail.filter((branch) => branch.children);
  const [{ children }, picked] = [folders.at(-1), trail.at(-1)];
  const hadFocus = byId("read").contains(document.activeElement);
  const pick = (branch) => () => branch.is_sum || chooseInTree([...folders, ...(branch === picked ? [] : [branch])]);
  const crumb = (branch, depth) =>
    button({ class: "link" }, () => chooseInTree(folders.slice(0, depth + 1)), branch.name || "./");
  const outerCell = ([branch, box]) => {
    const node = cell(branch, box, MAP, true);
    node.classList.toggle("picked", branch === picked);
    node.addEventListener("click", pick(branch));
    return node;
  };
  const row = (branch) => branchRow(branch, branch === picked, pick(branch));
  show("crumbs", ...folders.map(crumb));
  show("map", ...divide(children, MAP).map(outerCell));
  showInParts("branches", children, row, 5, children.indexOf(picked));
  const current = byId("branches").querySelector("[aria-pressed=true]") ?? byId("crumbs").lastChild;
  if (hadFocus) current.focus({ preventScroll: true });
  if (path) byId("read").classList.add("used");
  show("read-note", unreadNote(picked));
});

function unreadNote({ name, lines, read }) {
  if (read === lines) return "";
  const unread = `Unread${name && ` in ${name}`}: ${count(lines - read)} of ${plural(lines, "line")}.`;
  return `${unread} An ant can still look at code that it was not given, and report a finding there.`;
}

/** Rounded down, so that 100% means all. */
const shareRead = ({ read, lines }) => `${lines ? Math.floor((100 * read) / lines) : 100}%`;
const unreadLines = ({ unread, read }) =>
  unread && read > 0 && `unread: lines ${unread.map((range) => range.join("–")).join(", ")}`;

function describeBranch(branch) {
  const found = branch.n_findings && plural(branch.n_findings, "open finding");
  const read = `${shareRead(branch)} of ${plural(branch.lines, "line")} given to an ant that answered`;
  return [branch.name, read, unreadLines(branch), found].filter(Boolean).join("\n");
}

function cell(branch, box, around, isOutermost) {
  const isDivided = branch.children && box.width * box.height >= LEAST_FOLDER_AREA;
  const isNamed = box.width > 44 && box.height > (isDivided ? 2.5 : 1) * HEADING && (isOutermost || !isDivided);
  const top = isNamed ? HEADING : 0;
  const inner = { x: box.x, y: box.y + top, width: box.width, height: box.height - top };
  const node = html(
    "div",
    { class: classes({ cell: true, folder: isDivided, outermost: isOutermost }), title: describeBranch(branch) },
    isNamed && html("span", {}, branch.name),
    ...(isDivided ? divide(branch.children, inner).map(([child, part]) => cell(child, part, box, false)) : []),
    !isDivided && branch.worst && html("i", { class: branch.worst }),
  );
  const percent = (part, whole) => `${(100 * part) / whole}%`;
  node.style.setProperty("--read", shareRead(branch));
  Object.assign(node.style, {
    left: percent(box.x - around.x, around.width),
    top: percent(box.y - around.y, around.height),
    width: percent(box.width, around.width),
    height: percent(box.height, around.height),
  });
  return node;
}

/** Divides a box among branches by their lines, halving them by weight and the box along its longer side. */
function divide(branches, box) {
  const sized = branches.filter(({ lines }) => lines).sort((a, b) => b.lines - a.lines);
  if (sized.length < 2) return sized.map((branch) => [branch, box]);
  if (box.width * box.height < LEAST_DIVIDED_AREA) return [[lump(sized), box]];
  const total = sumOf(sized, "lines");
  let [n, lines] = [0, 0];
  do lines += sized[n++].lines;
  while (lines + sized[n].lines / 2 < total / 2);
  const [start, side] = box.width > box.height ? ["x", "width"] : ["y", "height"];
  const cut = (box[side] * lines) / total;
  return [
    ...divide(sized.slice(0, n), { ...box, [side]: cut }),
    ...divide(sized.slice(n), { ...box, [start]: box[start] + cut, [side]: box[side] - cut }),
  ];
}

const sumOf = (branches, figure) => branches.reduce((sum, branch) => sum + (branch[figure] ?? 0), 0);

/** One cell for those that are too small to see. */
const lump = (branches) => ({
  name: `${count(branches.length)} small ones`,
  is_sum: true,
  worst: ["critical", "high", "medium", "low"].find((severity) => branches.some(({ worst }) => worst === severity)),
  ...Object.fromEntries(["lines", "read", "n_findings"].map((figure) => [figure, sumOf(branches, figure)])),
});

const branchRow = (branch, isPicked, pick) =>
  button(
    { class: "branch", title: describeBranch(branch), "aria-pressed": isPicked },
    pick,
    nodeName(branch.name),
    html("span", {}, branch.n_findings && badge(count(branch.n_findings), branch.worst)),
    html("small", {}, count(branch.lines)),
    meter(branch.lines ? branch.read / branch.lines : 1),
    html("span", { class: "share" }, shareRead(branch)),
    unreadLines(branch) && html("small", { class: "gaps" }, unreadLines(branch)),
  );
