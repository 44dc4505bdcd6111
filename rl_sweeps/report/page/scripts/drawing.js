// Turns a chart into an SVG with Observable Plot. The screen and the downloads share it.

const FONT_SIZE = 12;
const LINE_HEIGHT = 15;
const SCREEN_FONT = "system-ui, sans-serif";
const SYMBOLS = ["circle", "square", "triangle", "diamond", "star", "cross"];
const LINES = {
  line: { strokeWidth: 1.6 },
  faint: { strokeWidth: 0.9, strokeOpacity: 0.6 },
  dashed: { strokeWidth: 1.5, strokeDasharray: "6,4" },
  dotted: { strokeWidth: 1.5, strokeDasharray: "2,3" },
};
const ruler = document.createElement("canvas").getContext("2d");

function textWidth(text, font) {
  ruler.font = `${FONT_SIZE}px ${font}`;
  return ruler.measureText(text).width;
}

/** Plot's own wrapping guesses widths and never breaks a word, so a long name would be cut off. */
function wrapped(text, width, font) {
  const lines = [];
  const fits = (line) => textWidth(line, font) <= width;
  // An interval counts as one word. An SVG file cannot hold control characters.
  for (const word of text.match(/\[[-\d.]+, [-\d.]+\],?|[^\s\p{Cc}]+/gu) ?? []) {
    for (const [index, piece] of (fits(word) ? [word] : [...word]).entries()) {
      const longer = `${lines.at(-1)}${index ? "" : " "}${piece}`;
      if (lines.length && fits(longer)) lines[lines.length - 1] = longer;
      else lines.push(piece);
    }
  }
  return lines;
}

/** `x` and `y` say where a point is drawn, and `at` is its true x. */
function pointsOf(trace) {
  return trace.x.map((x, index) => {
    const [low, high] = trace.intervals?.[index] ?? [];
    const ends = low == null || high == null ? {} : { low, high };
    const [at, name] = [trace.trueX?.[index] ?? x, trace.pointNames?.[index] ?? ""];
    return { trace, x, y: trace.y[index], at, name, ...ends };
  });
}

const fitsOn = (axis, value) => value != null && (value > 0 || !axis.log);

const scaleOf = ({ log, domain }) => ({ type: log ? "log" : "linear", domain });

/** Those of the x axis whose labels do not run into each other, or off the figure. */
function legibleTicks(ticks, across, width, font) {
  let free = 0;
  return ticks.filter(([tick, label]) => {
    const half = textWidth(label, font) / 2;
    const fits = across(tick) - half >= free && across(tick) + half <= width;
    if (fits) free = across(tick) + half + 6;
    return fits;
  });
}

function traceMarks({ style, colour, marker = 0, isDoubtful }, points, sideways) {
  const place = { x: "x", y: "y" };
  if (style in LINES) {
    const faded = isDoubtful && { strokeOpacity: 0.35 };
    return Plot.line(points, { ...place, stroke: colour, ...LINES[style], ...faded });
  }
  if (style === "seeds")
    return Plot.dot(points, { ...place, fill: colour, r: 2, fillOpacity: 0.3 });
  if (style === "ticks") {
    return Plot.vector(points, { ...place, stroke: colour, strokeWidth: 2.5, length: 14, r: 0 });
  }
  const spans = points.filter((point) => point.low != null);
  const stroke = { stroke: colour, strokeWidth: 1.2 };
  const paint = isDoubtful ? { fill: "#fff", ...stroke } : { fill: colour };
  return [
    sideways
      ? Plot.ruleY(spans, { y: "y", x1: "low", x2: "high", ...stroke })
      : Plot.ruleX(spans, { x: "x", y1: "low", y2: "high", ...stroke }),
    Plot.dot(points, { ...place, ...paint, r: 3.2, symbol: SYMBOLS[marker % SYMBOLS.length] }),
  ];
}

/** Blocks of lines, each placed by the middle of its first line. */
const textMark = (blocks, options) =>
  Plot.text(
    blocks.flatMap(({ lines, x, y }) => lines.map((text, i) => [x, y + i * LINE_HEIGHT, text])),
    { x: "0", y: "1", text: "2", ...options },
  );

/** The title, the axes' names, the rows' captions and the legend, all placed in pixels. */
function surroundings(chart, width, tickWidth, font) {
  const plotHeight = Math.min(0.56 * width, 300);
  const yName = wrapped(chart.y.label, plotHeight, font);
  const [left, right] = [16 + LINE_HEIGHT * yName.length + tickWidth, width - 16];
  const [centred, started, swatches, rows] = [[], [], [], []];
  let y = 0;
  const add = (blocks, text, x, room) => {
    blocks.push({ lines: wrapped(text, room, font), x, y: y + LINE_HEIGHT / 2 });
    y += LINE_HEIGHT * blocks.at(-1).lines.length;
  };
  add(centred, chart.title, width / 2, width - 8);
  const top = (y += 8);
  for (const caption of chart.rows) {
    add(started, caption, left, right - left);
    rows.push(y + 8);
    y += 20;
  }
  const bottom = chart.rows.length ? y : (y += plotHeight);
  y += 24;
  add(centred, chart.x.label, (left + right) / 2, right - left);
  y += 4;
  for (const trace of chart.traces.filter((one) => one.label)) {
    const xs = trace.style in LINES ? [12, 34] : [23];
    swatches.push(
      traceMarks(
        trace,
        xs.map((x) => ({ x, y: y + LINE_HEIGHT / 2 })),
      ),
    );
    add(started, trace.label, 42, width - 46);
    y += 1;
  }
  const marks = [
    textMark(centred),
    textMark(started, { textAnchor: "start" }),
    Plot.text(yName, {
      x: (_, i) => 8 + i * LINE_HEIGHT,
      y: () => (top + bottom) / 2,
      rotate: -90,
    }),
    swatches,
  ];
  return { marks, rows, height: y + 4, x: [left, right], y: [bottom, top] };
}

/** `hover` makes a mark of the points, once they are placed. */
function drawChart(chart, { width, font = SCREEN_FONT, hover = () => [] }) {
  const sideways = chart.rows.length > 0;
  const byTrace = chart.traces.map((trace) =>
    pointsOf(trace).filter(({ x, y }) => fitsOn(chart.x, x) && fitsOn(chart.y, y)),
  );
  const { x, y } = chart;
  const tickWidth = d3.max(y.ticks, ([, label]) => textWidth(label, font)) ?? 0;
  const frame = surroundings(chart, width, sideways ? 0 : tickWidth, font);
  const [across, down] = [
    Plot.scale({ x: { ...scaleOf(x), range: frame.x } }).apply,
    sideways
      ? (row) => frame.rows[-row]
      : Plot.scale({ y: { ...scaleOf(y), range: frame.y } }).apply,
  ];
  // An interval that reaches zero runs to the edge of a log axis.
  const along = sideways ? across : (value) => (fitsOn(chart.y, value) ? down(value) : frame.y[0]);
  const placed = byTrace.map((own) =>
    own.map((point) => ({
      point,
      x: across(point.x),
      y: down(point.y),
      ...(point.low == null ? {} : { low: along(point.low), high: along(point.high) }),
    })),
  );
  const [grid, axis] = [{ stroke: "#e4e4e4", strokeOpacity: 1 }, { stroke: "#555" }];
  const ticks = { tickSize: 0, tickPadding: 6, label: null, text: ([, label]) => label };
  const traces = chart.traces.map((trace, index) => traceMarks(trace, placed[index], sideways));
  const onTop = (index) => ["points", "ticks"].includes(chart.traces[index].style);
  const svg = Plot.plot({
    width,
    height: frame.height,
    marginLeft: frame.x[0],
    marginRight: width - frame.x[1],
    marginTop: frame.y[1],
    marginBottom: frame.height - frame.y[0],
    x: { type: "identity", axis: null },
    y: { type: "identity", axis: null },
    ariaLabel: `${chart.title}: ${[chart.y.label, chart.x.label].filter(Boolean).join(" against ")}`,
    marks: [
      Plot.gridX(x.ticks, { x: ([at]) => across(at), ...grid }),
      Plot.axisX(legibleTicks(x.ticks, across, width, font), { x: ([at]) => across(at), ...ticks }),
      sideways
        ? Plot.gridY(frame.rows, grid)
        : [
            Plot.gridY(y.ticks, { y: ([at]) => down(at), ...grid }),
            Plot.axisY(y.ticks, { y: ([at]) => down(at), ...ticks }),
            Plot.frame({ anchor: "left", ...axis }),
          ],
      Plot.frame({ anchor: "bottom", ...axis }),
      traces.filter((_, index) => !onTop(index)),
      traces.filter((_, index) => onTop(index)),
      frame.marks,
      hover(placed.flat()),
    ],
  });
  // The page styles it. A style sheet in each of a thousand figures would slow printing down.
  svg.querySelector("style").remove();
  d3.select(svg)
    .attr("role", "img")
    .attr("font-family", font)
    .attr("font-size", FONT_SIZE)
    .attr("color", shared.ink);
  return svg;
}
