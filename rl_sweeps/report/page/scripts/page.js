// Starts the page: what is drawn when, filtering and sorting, links and printing.

const views = new Map();
// The hosts of those that fit the window and the filter as they are now.
const current = new Set();
const answers = d3.sort(byId("answers").children, (answer) => answer.value);
const sections = [...byId("sections").children];
const listed = shared.series.map((series, index) => ({
  ...series,
  number: index + 1,
  nodes: [answers[index], sections[index], choices[index].label],
}));
let showsAllAnswers = false;

/** A figure or table is made when its section first opens, so a large sweep opens at once. */
function showWithin(root, forPrint = false) {
  for (const host of root.querySelectorAll(".charts > figure, :is(details, section) > .table")) {
    if (host.closest("details:not([open]), [hidden]") || current.has(host)) continue;
    if (!views.has(host)) {
      const content = JSON.parse(host.firstElementChild.textContent);
      const view = host.matches("figure")
        ? new Figure(host, content)
        : new Table(host, content, Boolean(host.closest("#tables")));
      views.set(host, view);
    }
    views.get(host).show(forPrint);
    current.add(host);
  }
}

function showEverything(forPrint = false) {
  current.clear();
  showWithin(document, forPrint);
  overlaid?.show(forPrint);
}

function applyFilter() {
  const passes = currentFilter();
  const [, minus, key] = byId("order").value.match(/(-?)(.*)/);
  const ordered = sorted(listed, (series) => series[key], minus);
  let count = 0;
  for (const { nodes, words, verdict } of ordered) {
    const isShown = passes(words, verdict);
    count += isShown;
    for (const node of nodes) node.hidden = !isShown;
    nodes[0].classList.toggle("beyond", !showsAllAnswers && count > shared.firstShown);
  }
  for (const [index, list] of ["answers", "sections", "choices"].map(byId).entries()) {
    const nodes = ordered.map((series) => series.nodes[index]);
    if (nodes.some((node, place) => node !== list.children[place])) list.append(...nodes);
  }
  for (const section of document.querySelectorAll("[data-words]")) {
    section.hidden = !passes(section.dataset.words);
  }
  const filter = [byId("search").value, byId("verdict").value].join(" ").trim();
  byId("found").textContent = `${count} of ${listed.length} series`;
  byId("filtered").textContent = filter && `Filtered by "${filter}": ${byId("found").textContent}.`;
  byId("more").textContent = `Show all ${count}`;
  byId("more").hidden = showsAllAnswers || count <= shared.firstShown;
  for (const host of byId("tables").querySelectorAll(".table")) current.delete(host);
  showWithin(document);
}

/** Also if the reader has closed it, or the filter hides it. */
function reveal(hash) {
  const target = byId(hash.slice(1));
  if (!(target instanceof HTMLDetailsElement)) return;
  Object.assign(target, { hidden: false, open: true });
  showWithin(target);
}

function startPrinting() {
  const opened = [];
  addEventListener("beforeprint", () => {
    opened.push(...document.querySelectorAll("details:not([open])"));
    for (const section of opened) section.open = true;
    showEverything(true);
  });
  addEventListener("afterprint", () => {
    for (const section of opened.splice(0)) section.open = false;
    showEverything();
  });
}

byId("controls").oninput = applyFilter;
byId("more").onclick = () => {
  showsAllAnswers = true;
  applyFilter();
};
addEventListener("toggle", ({ target }) => showWithin(target), true);
// A link to the address that the page already has fires no hashchange.
addEventListener("click", ({ target }) => reveal(target.closest("a[href^='#']")?.hash ?? ""));
addEventListener("hashchange", () => reveal(location.hash));
addEventListener("resize", () => {
  if (room === availableWidth() || matchMedia("print").matches) return;
  room = availableWidth();
  showEverything();
});
for (const link of document.querySelectorAll("a.verdict")) {
  link.title = meanings.get(link.hash.replace("#verdict-", ""));
}
startPrinting();
startOverlay();
applyFilter();
reveal(location.hash);
byId(location.hash.slice(1))?.scrollIntoView();
