"use strict";
// What the other scripts share. Users' text reaches the page only as text nodes.

const byId = (id) => document.getElementById(id);
const shared = JSON.parse(byId("shared").textContent);
const meanings = new Map(
  Object.entries(shared.meanings).flatMap(([terms, meaning]) =>
    terms.split(", ").map((term) => [term.toLowerCase(), meaning]),
  ),
);
const MISSING = "-";
// In characters. A longer cell of a table needs room of its own.
const LONG_TEXT = 24;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const button = (text, onclick, title = "") => element("button", { onclick, title }, text);

/** As `wording.amount`, for the values that the page itself puts into words. */
function amount(value) {
  if (value == null) return MISSING;
  const size = Math.abs(value);
  if (size && (size < 1e-3 || size >= 1e5)) return value.toExponential(2).replace(/\.?0*e\+?/, "e");
  return String(size >= 100 ? Math.round(value) : Number(value.toPrecision(3)));
}

const bracket = ({ low, high }) => (low == null ? MISSING : `[${amount(low)}, ${amount(high)}]`);

/** Names sort with their numbers in order: env.H=2 before env.H=10, and 0.25 before 0.3. */
function compareText(first, second) {
  const parts = (text) => text.toLowerCase().split(/(\d+(?:\.\d+)?(?:e[-+]?\d+)?)/);
  for (const [index, [a, b]] of d3.zip(parts(first), parts(second)).entries()) {
    const order = index % 2 ? a - b : a.localeCompare(b);
    if (order) return order;
  }
  return first.length - second.length;
}

/** By a key that is a number, a text or null. Those with none come last, either way. */
function sorted(items, key, descending) {
  const [missing, present] = [true, false].map((none) =>
    items.filter((item) => (key(item) == null) === none),
  );
  const compare = (a, b) => (typeof a === "string" ? compareText(a, b) : a - b);
  present.sort((a, b) => compare(key(a), key(b)) * (descending ? -1 : 1));
  return [...present, ...missing];
}

/** The test of what the reader has typed and chosen. What has no verdict goes by its words. */
function currentFilter() {
  const tokens = (text) =>
    text
      .toLowerCase()
      .replace(/(theorem|remark)\s+(?=\d)/g, "$1#")
      .split(/[\s,()]+/)
      .filter(Boolean);
  const [words, wanted] = [tokens(byId("search").value), byId("verdict").value];
  const tests = words.map((word) => {
    const hasWhole = (text) => tokens(text).some((token) => `.${token}`.endsWith(`.${word}`));
    // A number is never a part of another. H=1 finds env.H=16 only if no series has H=1.
    if (/^[\d.]+$|#/.test(word))
      return (text) => tokens(text).some((token) => token === word || token.endsWith(`=${word}`));
    const isWhole = word.includes("=") && shared.series.some(({ name }) => hasWhole(name));
    return isWhole ? hasWhole : (text) => text.toLowerCase().includes(word);
  });
  return (text, verdict) =>
    (!wanted || verdict === undefined || verdict === wanted) && tests.every((test) => test(text));
}
