// Draws the series that the reader ticks in one figure.

const MAIN_MEASURES = "each series' main measure";
// So many pairs of a colour and a shape differ. Past that a legend could not tell series apart.
const DISTINCT = shared.palette.length * SYMBOLS.length;

const choices = shared.series.map((series, index) => {
  const box = element("input", { type: "checkbox", disabled: !series.measures.length });
  const scale = series.measures.length ? `, in ${series.measures[0].x}` : ": nothing to draw";
  return { series, box, label: element("label", {}, box, ` ${index + 1}. ${series.name}${scale}`) };
});
let wantedMeasure = null;
let overlaid = null;

/** The reader's choice if it is on offer, or else one that every series has. */
function offerMeasures(chosen) {
  const offered = [...new Set(chosen.flatMap(({ measures }) => measures.map(({ y }) => y)))];
  const common = offered.find((y) =>
    chosen.every(({ measures }) => measures.some((m) => m.y === y)),
  );
  if (new Set(chosen.map(({ measures }) => measures[0].y)).size > 1) offered.push(MAIN_MEASURES);
  const menu = byId("measure");
  menu.replaceChildren(...offered.map((name) => new Option(name)));
  menu.disabled = !offered.length;
  menu.value = offered.includes(wantedMeasure) ? wantedMeasure : (common ?? MAIN_MEASURES);
  return menu.value;
}

/** Every other chart comes with its axes. */
function logAxis(names, values) {
  const { levels, fewest, most, margin } = shared.logTicks;
  const [low, high] = d3.extent(values.filter((value) => value > 0));
  const room = Math.max((high / low) ** margin, 1.03);
  const domain = [low / room, high * room];
  const inside = levels.map((all) => all.filter(([at]) => domain[0] <= at && at <= domain[1]));
  const dense = inside.find((own) => own.length >= fewest) ?? inside.at(-1);
  const kept = dense.filter((_, index) => index % Math.ceil(dense.length / most) === 0);
  const asPowers = kept.some(([, plain, power]) => plain === power);
  const ticks = kept.map(([at, plain, power]) => [at, asPowers ? power : plain]);
  return { label: names.join(" or "), log: true, domain, ticks };
}

function overlayChart(parts) {
  const [xs, ys] = ["x", "y"].map((axis) => [...new Set(parts.map((part) => part[axis]))]);
  const hasLegend = parts.length <= DISTINCT;
  const traces = parts.flatMap((part, index) => {
    const count = shared.palette.length;
    const colour = shared.palette[index % count];
    const marker = index + Math.floor(index / count);
    const which = [part.name, ys.length > 1 && part.y, xs.length > 1 && `in ${part.x}`];
    const name = which.filter(Boolean).join(", ");
    const label = (text) => (hasLegend ? text : "");
    const fit = byId("with-fit").checked ? part.fit : [];
    const theory = byId("with-theory").checked ? part.theory : [];
    return [
      { ...part.means, colour, marker, name, label: label(`${name}: ${part.slope}`) },
      ...fit.map((line) => ({ ...line, colour, name: `${line.name} of ${name}` })),
      ...theory.map((line) => ({
        ...line,
        colour,
        name: `${line.label}, for ${name}`,
        label: label(line.label),
      })),
    ];
  });
  const points = traces.flatMap(pointsOf);
  const x = logAxis(xs, points.map((point) => point.x));
  const y = logAxis(ys, points.flatMap((point) => [point.y, point.low, point.high]));
  return { file: "overlay", title: "", x, y, rows: [], traces };
}

function showOverlay() {
  const chosen = choices.filter(({ box }) => box.checked).map(({ series }) => series);
  const wanted = offerMeasures(chosen);
  const parts = chosen.flatMap(({ name, measures }) => {
    const measure = measures.find(({ y }) => y === wanted || wanted === MAIN_MEASURES);
    return measure ? [{ name, ...measure }] : [];
  });
  const zeros = d3.sum(parts, (part) => part.means.y.filter((y) => y === 0).length);
  byId("left-out").textContent = [
    parts.length < chosen.length && `${chosen.length - parts.length} of them have no ${wanted}.`,
    zeros && `${zeros} means at zero are not shown.`,
    parts.length > DISTINCT &&
      `Past ${DISTINCT} series there is no legend: hover names each point.`,
  ]
    .filter(Boolean)
    .join(" ");
  overlaid = parts.length ? new Figure(byId("overlaid"), overlayChart(parts), "overlay") : null;
  if (overlaid) overlaid.show();
  else byId("overlaid").replaceChildren();
}

function startOverlay() {
  const tick = (isTicked) => () => {
    for (const choice of choices) choice.box.checked = !choice.box.disabled && isTicked(choice);
    showOverlay();
  };
  byId("choose-shown").onclick = tick(({ box, label }) => box.checked || !label.hidden);
  byId("choose-none").onclick = tick(() => false);
  byId("overlay").onchange = ({ target }) => {
    if (target.id === "measure") wantedMeasure = target.value;
    showOverlay();
  };
  showOverlay();
}
