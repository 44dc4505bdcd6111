// Shows a table that sorts by any column, and downloads as it is filtered and sorted.

const LONG_WORD = /\S{14}/;
// On a phone, a table with more shows each row as a block.
const NARROW_COLUMNS = 2;

const isBlank = (text) => !text || text === MISSING;
const notesOf = (rows) => d3.sort(new Set(rows.flatMap((row) => row.notes ?? [])));

function badge(text) {
  const verdict = text.split(" in ")[0].replace(" ", "_"); // As in "below in 91% of runs".
  const title = meanings.get(verdict);
  return element(
    "a",
    { className: `verdict ${verdict}`, href: `#verdict-${verdict}`, title },
    text,
  );
}

class Table {
  /** `table` is as page/tables.py makes it. */
  constructor(host, table, followsFilter = false) {
    Object.assign(this, { host, table, followsFilter, showsAll: false, order: null });
    this.numeric = table.numeric;
  }

  rows() {
    const passes = this.followsFilter ? currentFilter() : () => true;
    const words = ({ cells, series }) =>
      [shared.series[series - 1]?.words, ...cells.filter((_, i) => !this.numeric[i])].join(" ");
    const rows = this.table.rows.filter((row) =>
      passes(`${words(row)} ${row.verdict}`, row.verdict),
    );
    if (!this.order) return rows;
    const { column, descending } = this.order;
    const value = (text) => (this.numeric[column] ? parseFloat(text.replace(/[[(]/, "")) : text);
    return sorted(
      rows,
      ({ cells }) => (isBlank(cells[column]) ? null : value(cells[column])),
      descending,
    );
  }

  heading(text, column, forPrint) {
    const cell = element("th", { scope: "col", className: this.numeric[column] ? "number" : "" });
    // Chromium leaves buttons out of the headings that it repeats on each printed page.
    if (forPrint || text === "Notes") {
      cell.append(text);
      return cell;
    }
    const descending = this.order?.column === column && !this.order.descending;
    if (this.order?.column === column) cell.ariaSort = descending ? "ascending" : "descending";
    const sort = () => {
      const { scrollLeft } = this.host.querySelector(".scroll");
      this.order = { column, descending };
      this.show();
      this.host.querySelector(".scroll").scrollLeft = scrollLeft;
      this.host.querySelectorAll("th button")[column].focus();
    };
    cell.append(button(text, sort, meanings.get(text.toLowerCase())));
    return cell;
  }

  cell(row, text, column) {
    const heading = this.table.headings[column];
    const isLong = text.length > LONG_TEXT || LONG_WORD.test(text);
    const className = this.numeric[column] ? "number" : isLong ? "long" : "";
    let content = text;
    if (heading === "Verdict" && text) content = badge(text);
    if (heading === "Series" && row.series)
      content = element("a", { href: `#s${row.series}` }, text);
    const title = (heading === "Measure" && meanings.get(text.toLowerCase())) || "";
    const cell = element("td", { className, title }, content);
    cell.dataset.heading = heading;
    return cell;
  }

  tools(rows, shown) {
    const showAll = () => {
      this.showsAll = true;
      this.show();
    };
    const left = this.table.rows.length - rows.length;
    return element(
      "div",
      { className: "tools" },
      button("CSV", () => saveCsv(this.table, rows), "Download, with every digit"),
      this.table.latex
        ? button("LaTeX", () => saveLatex(this.table, rows), "Download, rounded as here")
        : "",
      shown.length < rows.length ? button(`Show all ${rows.length} rows`, showAll) : "",
      left ? element("span", { className: "quiet" }, `The filter leaves out ${left} rows.`) : "",
    );
  }

  show(forPrint = false) {
    const rows = this.rows();
    const shown = forPrint || this.showsAll ? rows : rows.slice(0, shared.firstShown);
    const [{ headings }, notes] = [this.table, notesOf(shown)];
    const head = element("tr", {}, ...headings.map((text, i) => this.heading(text, i, forPrint)));
    const body = element("tbody");
    for (const row of shown) {
      body.append(element("tr", {}, ...row.cells.map((text, i) => this.cell(row, text, i))));
    }
    const className = headings.length > NARROW_COLUMNS ? "wide" : "";
    const table = element("table", { className }, element("thead", {}, head), body);
    const items = notes.map((value) => element("li", { value }, this.table.notes[value - 1]));
    this.host.replaceChildren(
      element("div", { className: "scroll" }, table),
      notes.length ? element("ol", { className: "notes quiet" }, ...items) : "",
      this.tools(rows, shown),
    );
  }
}
