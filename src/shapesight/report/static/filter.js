// A table's filter, such as `washer and length > 20mm`. What it cannot understand, it says.

/**
 * @typedef {object} Column
 * @property {string} heading Its name, and perhaps its unit in brackets.
 * @property {boolean} numeric
 * @property {number} decimals
 * @property {any[]} cells Numbers with null for none, or texts.
 */
/** @typedef {(row: number) => boolean} Test */

export class FilterError extends Error {}

const RELATION = /<=|>=|=<|=>|!=|<>|==|[<>=≤≥≠]/y;
const NUMBER = /[-−+]?(?:([1-9]\d{0,2}(?:[, ]\d{3})+(?!\d)(?:\.\d+)?)|\d*[.,]?\d+\.?)(?:e[-+]?\d+)?/y;
const TEXT = /"([^"]*)"|“([^”]*)”|[^\s()<>=≤≥≠&|,;]+/y;
const METRES = { nm: 1e-9, um: 1e-6, mm: 1e-3, cm: 1e-2, m: 1, km: 1e3, in: 0.0254, ft: 0.3048 };
const YES = ["yes", "true", "1"];
const NO = ["no", "false", "0"];

/**
 * @param {string} text @param {Column[]} columns
 * @returns {{ test: Test, remark: string }}
 * @throws {FilterError}
 */
export function parseFilter(text, columns) {
  const parser = new Parser(text, columns);
  const test = parser.either();
  if (!parser.take(/$/y)) throw new FilterError("The brackets do not match.");
  return { test, remark: parser.absent.map((word) => `No row holds “${word}”.`).join(" ") };
}

class Parser {
  at = 0;
  /** The words that no row holds. @type {string[]} */
  absent = [];

  /** @param {string} text @param {Column[]} columns */
  constructor(text, columns) {
    this.text = text.toLowerCase();
    this.columns = columns;
  }

  /** Step over a pattern, if it comes next. @param {RegExp} pattern A sticky one. */
  take(pattern) {
    while (/\s/.test(this.text[this.at] ?? "")) this.at++;
    pattern.lastIndex = this.at;
    const match = pattern.exec(this.text);
    if (match) this.at = pattern.lastIndex;
    return match;
  }

  /** @returns {Test} */
  either() {
    const tests = [this.all()];
    while (this.take(/or(?![^\s(])|\|+/y)) tests.push(this.all());
    return (row) => tests.some((test) => test(row));
  }

  /** @returns {Test} */
  all() {
    const tests = [this.term()];
    while (!this.take(/(?=or(?![^\s(])|[|)]|$)/y)) {
      this.take(/and(?![^\s(])|[&,;]+/y);
      tests.push(this.term());
    }
    return (row) => tests.every((test) => test(row));
  }

  /** @returns {Test} */
  term() {
    if (this.take(/not(?=[\s(])|!(?!=)/y)) {
      const test = this.term();
      return (row) => !test(row);
    }
    if (!this.take(/\(/y)) return this.comparison() ?? this.word();
    const test = this.either();
    if (!this.take(/\)/y)) throw new FilterError("The brackets do not match.");
    return test;
  }

  /** `area > 5`, `5 < area` or `5 < area < 9`. @returns {Test | null} */
  comparison() {
    const start = this.at;
    const bound = this.quantity();
    const before = bound && this.take(RELATION);
    if (!before) this.at = start;
    const column = this.column(!before);
    if (!column) {
      const name = this.take(before ? TEXT : /[^\s()<>=≤≥≠!&|,;]+(?=\s*(?:[<>=≤≥≠]|!=))/y)?.[0];
      if (!name && !before) return null;
      const names = this.columns.map(nameOf).join(", ");
      throw new FilterError(`There is no column “${name ?? ""}” here. There are: ${names}.`);
    }
    const tests = before ? [this.numberTest(column, before[0], bound, -1)] : [];
    const after = this.take(RELATION);
    if (after) {
      tests.push(
        column.numeric
          ? this.numberTest(column, after[0], this.quantity(), 1)
          : this.textTest(column, after[0]),
      );
    }
    return (row) => tests.every((test) => test(row));
  }

  /** @param {boolean} compared Whether a relation must follow. */
  column(compared) {
    const end = compared ? "(?=\\s*(?:[<>=≤≥≠]|!=))" : "(?![\\w])";
    const pattern = (/** @type {string} */ name) =>
      new RegExp(name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/[ _]/g, "[ _]") + end, "y");
    return this.columns
      .toSorted((a, b) => b.heading.length - a.heading.length)
      .find((column) =>
        [column.heading, nameOf(column)].some((name) => this.take(pattern(name.toLowerCase()))),
      );
  }

  /** A number, and its unit if it has one. */
  quantity() {
    const match = this.take(NUMBER);
    if (!match) return null;
    const digits = match[1] ? match[0].replace(/[, ]/g, "") : match[0].replace(",", ".");
    const joined = /[\p{L}%°]/u.test(this.text[this.at] ?? "");
    const unit = this.take(
      joined ? /[^\s()<>=≤≥≠!&|,;]+/y : /(?:(?:[nuµμmck]?m|px|ft|in)(?:²|\^?2)?|[%°])(?![^\s)<>=&|,;])/y,
    );
    return { value: Number(digits.replace("−", "-")), unit: unit?.[0] ?? "" };
  }

  /**
   * @param {Column} column @param {string} relation @param {{ value: number, unit: string } | null} bound
   * @param {number} side 1 if the column stands first, or else -1.
   * @returns {Test}
   */
  numberTest(column, relation, bound, side) {
    const name = nameOf(column);
    if (!column.numeric) throw new FilterError(`“${name}” holds text, not numbers.`);
    if (!bound) throw new FilterError(`“${name} ${relation}” needs a number after it.`);
    // Where rows differ in their unit, the table has a column for it.
    const own = unitOf(column);
    const units = own ? null : this.columns.find(({ heading }) => heading === "unit")?.cells;
    const limits = new Map(
      [...new Set(units ?? [own])].map((unit) => [unit, convert(bound, unit, own ? "" : name)]),
    );
    if ([...limits.values()].every(Number.isNaN)) {
      const has = own ? `is in ${own}` : "has no such unit";
      throw new FilterError(`“${name}” ${has}, so it cannot be compared with ${bound.unit}.`);
    }
    return (row) =>
      column.cells[row] !== null &&
      holds(relation, side * (column.cells[row] - (limits.get(units?.[row] ?? own) ?? NaN)));
  }

  /** @param {Column} column @param {string} relation @returns {Test} */
  textTest(column, relation) {
    if (holds(relation, 1) !== holds(relation, -1)) {
      throw new FilterError(`“${nameOf(column)}” holds text, so it takes only = and !=.`);
    }
    const value = this.quoted();
    const isAnswer = isFlag(column) && [...YES, ...NO].includes(value);
    const equals = (/** @type {string} */ cell) =>
      isAnswer ? (cell === "yes") === YES.includes(value) : cell.toLowerCase() === value;
    return (row) => holds(relation, equals(column.cells[row]) ? 0 : 1);
  }

  quoted() {
    const match = this.take(TEXT);
    if (!match) throw new FilterError("The filter is not finished.");
    return match[1] ?? match[2] ?? match[0];
  }

  /** A word in any cell, or the name of a column of yes and no. @returns {Test} */
  word() {
    const word = this.quoted();
    const flag = this.columns.find((column) => nameOf(column).toLowerCase() === word && isFlag(column));
    if (flag) return (row) => flag.cells[row] === "yes";
    /** @type {Test} */
    const test = (row) =>
      this.columns.some(({ cells, numeric }) =>
        numeric ? cells[row] === Number(word) : cells[row].toLowerCase().includes(word),
      );
    if (!this.columns[0]?.cells.some((_, row) => test(row))) this.absent.push(word);
    return test;
  }
}

/** @param {Column} column */
export function nameOf({ heading }) {
  return heading.replace(/ \(.*\)$/, "");
}

/** @param {Column} column */
export function unitOf({ heading }) {
  return heading.match(/ \((.*)\)$/)?.[1] ?? "";
}

/** @param {Column} column */
function isFlag({ cells }) {
  return cells.every((cell) => cell === "yes" || cell === "no" || cell === "");
}

/** Whether a relation holds between two values that differ by so much. @param {string} relation @param {number} difference */
function holds(relation, difference) {
  if (Number.isNaN(difference)) return false;
  if (["!=", "<>", "≠"].includes(relation)) return difference !== 0;
  return (difference < 0 ? /[<≤]/ : difference > 0 ? /[>≥]/ : /[=≤≥]/).test(relation);
}

/**
 * A quantity in another unit, or NaN if it has none there.
 * @param {{ value: number, unit: string }} quantity @param {string} target
 * @param {string} name The column's, if `target` is a row's unit of length; or else empty.
 */
function convert({ value, unit }, target, name) {
  if (!unit || (unit === "°" && name === "angle")) return value;
  const [from, to] = [unit, name.startsWith("area") ? `${target}²` : target].map((text) => {
    const plain = text.toLowerCase().replace(/[µμ]/, "u");
    const length = plain.replace(/(²|\^?2)$/, "");
    return {
      length,
      power: length === plain ? 1 : 2,
      metres: new Map(Object.entries(METRES)).get(length) ?? NaN,
    };
  });
  if (from.power !== to.power) return NaN;
  return from.length === to.length
    ? value
    : Number((value * (from.metres / to.metres) ** to.power).toPrecision(12));
}
