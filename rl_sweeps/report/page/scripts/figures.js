// A figure on the page: its drawing, what shows on hover, its values and its downloads.

const WIDTHS = { plain: 380, wide: 860, overlay: 620 };
// In pixels. A point this near to a more important one gives way to it on hover.
const CROWDED = 6;
const SHARED_TIP = { distance: 2, points: 3 };
const IMPORTANCE = ["points", "ticks", "line", "dashed", "dotted", "faint", "seeds"];

const availableWidth = () => document.querySelector("main").clientWidth;
let room = availableWidth();

const nameOf = (trace) => trace.name ?? trace.label;
const importance = (point) => IMPORTANCE.indexOf(point.trace.style);

function described(chart, point) {
  const values = chart.rows.length
    ? [chart.rows[-point.y], `${chart.x.label}: ${amount(point.at)}`]
    : [`${chart.x.label}: ${amount(point.at)}`, `${chart.y.label}: ${amount(point.y)}`];
  const interval = point.low == null ? "" : `95% interval: ${bracket(point)}`;
  return [nameOf(point.trace), point.name, ...values, interval].filter(Boolean);
}

/** A mean must stay within reach among its seeds, and points that coincide share one tip. */
function hoverTargets(placed) {
  const targets = d3.quadtree(
    [],
    (target) => target.x,
    (target) => target.y,
  );
  const named = placed.filter(({ point }) => nameOf(point.trace));
  for (const { point, x, y } of d3.sort(named, (one) => importance(one.point))) {
    const near = targets.find(x, y, CROWDED);
    if (near && Math.hypot(near.x - x, near.y - y) <= SHARED_TIP.distance) near.points.push(point);
    else if (!near || importance(near.points[0]) === importance(point)) {
      targets.add({ x, y, points: [point] });
    }
  }
  return targets.data();
}

function hoverMark(chart, placed, width) {
  const text = ({ points }) => {
    const alike = points.filter((point) => importance(point) === importance(points[0]));
    const blocks = alike.slice(0, SHARED_TIP.points).map((point) => described(chart, point));
    if (alike.length > blocks.length) blocks.push([`and ${alike.length - blocks.length} more`]);
    // So narrow, it fits on one side of any point.
    const lines = (block) => block.flatMap((line) => wrapped(line, 0.42 * width, SCREEN_FONT));
    return blocks.map((block) => lines(block).join("\n")).join("\n\n");
  };
  const options = { x: "x", y: "y", title: text, lineWidth: 1000, lineHeight: 1.25, fill: "#fff" };
  return Plot.tip(hoverTargets(placed), Plot.pointer(options));
}

/** Every point that has a name, also one that a log axis cannot show. */
function valuesTable(chart) {
  const points = d3.sort(chart.traces.filter(nameOf).flatMap(pointsOf), importance);
  const text = (heading, of) => ({ heading, cell: of, values: (p) => [of(p)], isText: true });
  const number = (heading, key) => ({
    heading,
    cell: (p) => amount(p[key]),
    values: (p) => [p[key]],
  });
  const columns = [
    chart.rows.length && text("Row", (point) => chart.rows[-point.y]),
    text("What", (point) => nameOf(point.trace)),
    points.some((point) => point.name) && text("Which", (point) => point.name),
    number(chart.x.label, "at"),
    !chart.rows.length && number(chart.y.label, "y"),
    points.some((point) => point.low != null) && {
      heading: "95% interval",
      header: ["low", "high"],
      cell: bracket,
      values: (point) => [point.low, point.high],
    },
  ].filter(Boolean);
  return {
    file: chart.file,
    headings: columns.map((column) => column.heading),
    numeric: columns.map((column) => !column.isText),
    header: columns.flatMap((column) => column.header ?? column.heading),
    rows: points.map((point) => ({
      cells: columns.map((column) => column.cell(point)),
      record: columns.flatMap((column) => column.values(point)),
    })),
  };
}

class Figure {
  constructor(host, chart, kind = chart.rows.length ? "wide" : "plain") {
    Object.assign(this, { host, chart, kind, values: null });
  }

  tools() {
    const message = element("span", { className: "quiet", role: "status" });
    const saving = (write) => async () => {
      message.textContent = (await write(this.chart).catch((error) => `Not saved: ${error}`)) ?? "";
    };
    const toggle = () => {
      const host = element("div", { className: "table" });
      this.values = this.values ? null : new Table(host, valuesTable(this.chart));
      this.show();
      this.host.querySelector("[aria-expanded]").focus();
    };
    const values = button("Values", toggle, "Show the numbers behind this figure");
    values.ariaExpanded = Boolean(this.values);
    const downloads = [
      button("PDF", saving(savePdf), "Download for a paper"),
      button("SVG", saving(saveSvg), "Download for editing"),
    ];
    return element("div", { className: "tools" }, values, ...downloads, message);
  }

  /** Paper needs neither hover nor buttons. */
  show(forPrint = false) {
    const width = Math.min(WIDTHS[this.kind], forPrint ? Infinity : room);
    const hover = (placed) => (forPrint ? [] : hoverMark(this.chart, placed, width));
    this.values?.show(forPrint);
    this.host.classList.toggle("with-values", Boolean(this.values));
    const svg = drawChart(this.chart, { width, hover });
    this.host.replaceChildren(svg, forPrint ? "" : this.tools(), this.values?.host ?? "");
  }
}
