// The address says which page is shown, and where: #94 or #94/ANT-1-2 in the replay, else a part of the answer.

const THEME_KEY = "swarm-es-theme";

function followAddress() {
  const [inReplay, seq, ant] = location.hash.match(/^#(\d+)(?:\/(.*))?$/) ?? [];
  const isNewPage = byId(inReplay ? "replay-page" : "answer-page").hidden;
  if (inReplay && !byId("answer-page").hidden) leaveAnswer();
  for (const [name, isShown] of [["answer", !inReplay], ["replay", inReplay]]) {
    byId(`${name}-page`).hidden = !isShown;
    byId(`${name}-tab`).ariaCurrent = isShown ? "page" : null;
  }
  if (isNewPage) scrollTo(0, 0);
  if (inReplay) openReplay(Number(seq), ant, isNewPage);
  else openAnswer(isNewPage);
}

function switchTheme() {
  const { style } = document.documentElement;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  style.colorScheme = (style.colorScheme || preferred) === "dark" ? "light" : "dark";
  withStorage((storage) => storage.setItem(THEME_KEY, style.colorScheme));
}

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    // A browser may forbid it. The theme then lasts until the next reload.
  }
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("[type=search], [type=number]")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  if (event.target.matches("pre") && /^(Home|End|Arrow)/.test(event.key)) return; // These scroll the text.
  const keys = byId("replay-page").hidden ? ANSWER_KEYS : REPLAY_KEYS;
  const action = event.key === "t" ? switchTheme : (event.shiftKey && keys[`Shift+${event.key}`]) || keys[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}

document.addEventListener("keydown", onKey);
byId("theme").addEventListener("click", switchTheme);
addEventListener("popstate", followAddress);

history.scrollRestoration = "manual"; // The address says where to go.
withStorage((storage) => (document.documentElement.style.colorScheme = storage.getItem(THEME_KEY)));
byId("loading").remove();
setUpAnswer();
setUpReplay();
followAddress();
