// Makes the files that the reader can save.

const PAPER_FONT = "DejaVuSans";
const PAPER_FONTS = `${PAPER_FONT}, "DejaVu Sans", Verdana, sans-serif`;
// A journal's column of 3.25 inches, or two columns. Either way the text is 7.5 points high.
const POINTS_PER_PIXEL = 7.5 / FONT_SIZE;
const paperPoints = (chart) => 72 * (chart.rows.length ? 6.75 : 3.25);

function save(name, type, content) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function unpacked(id) {
  const bytes = Uint8Array.from(atob(byId(id).textContent), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

let paperTools;

/** Starts the PDF writer, and gives the font's bytes. Text is measured in that font too. */
function loadPaperTools() {
  paperTools ??= (async () => {
    document.head.append(element("script", {}, await unpacked("pdf-writer").text()));
    const bytes = new Uint8Array(await unpacked("pdf-font").arrayBuffer());
    document.fonts.add(await new FontFace(PAPER_FONT, bytes).load());
    return Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");
  })();
  return paperTools;
}

function drawnForPaper(chart) {
  const width = paperPoints(chart) / POINTS_PER_PIXEL;
  const svg = drawChart(chart, { width, font: PAPER_FONTS });
  const size = [width, svg.viewBox.baseVal.height].map((pixels) => pixels * POINTS_PER_PIXEL);
  d3.select(svg).attr("width", `${size[0]}pt`).attr("height", `${size[1]}pt`);
  return { svg, size };
}

async function saveSvg(chart) {
  await loadPaperTools();
  const text = new XMLSerializer().serializeToString(drawnForPaper(chart).svg);
  save(`${chart.file}.svg`, "image/svg+xml", text);
}

/** Returns a warning if the font lacks some of the figure's characters. */
async function savePdf(chart) {
  const font = await loadPaperTools();
  const { svg, size } = drawnForPaper(chart);
  const [width, height] = size;
  const pdf = new jspdf.jsPDF({
    unit: "pt",
    format: size,
    orientation: width > height ? "landscape" : "portrait",
    compress: true,
    putOnlyUsedFonts: true, // Or it would name fourteen fonts that it does not embed.
  });
  pdf.addFileToVFS("font.ttf", font);
  pdf.addFont("font.ttf", PAPER_FONT, "normal");
  const { metadata } = pdf.setFont(PAPER_FONT, "normal").getFont();
  // jsPDF would drop such a character without a trace.
  const lacking = new Set();
  for (const text of svg.querySelectorAll("text")) {
    text.textContent = text.textContent.replace(/[^]/gu, (character) =>
      metadata.characterToGlyph(character.codePointAt(0))
        ? character
        : lacking.add(character) && "\ufffd",
    );
  }
  await pdf.svg(svg, { width, height });
  save(`${chart.file}.pdf`, "application/pdf", pdf.output("arraybuffer"));
  return lacking.size
    ? `The PDF's font lacks ${[...lacking].join(" ")}. The SVG keeps all text.`
    : "";
}

function saveCsv(table, rows) {
  const isFormula = (value) => typeof value === "string" && shared.formulaStarts.includes(value[0]);
  const lines = [table.header, ...rows.map((row) => row.record)];
  const inert = lines.map((line) => line.map((value) => (isFormula(value) ? `'${value}` : value)));
  save(`${table.file}.csv`, "text/csv", `${d3.csvFormatRows(inert)}\n`);
}

/** As `paper_tables.to_latex`, for some of the rows. */
function saveLatex({ file, latex }, rows) {
  let [last, height] = [null, 0];
  const lines = rows.flatMap(({ latex: [title, own, titleLines] }) => {
    const isNew = title !== last && latex.titles[title];
    [last, height] = [title, height + 1 + (isNew ? titleLines : 0)];
    return isNew ? [latex.titles[title], own] : [own];
  });
  const [opening, closing] = latex.frames[Number(height > shared.linesAPage)];
  const notes = notesOf(rows).map((number) => latex.notes[number - 1]);
  save(`${file}.tex`, "application/x-tex", [opening, ...lines, closing, ...notes, ""].join("\n"));
}
