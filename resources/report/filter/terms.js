// Reads a filter as core/query does. tests/cli/report/test_report_filter.py puts the same cases to both.
import { report } from "../data.js";

/**
 * @typedef {object} Term
 * @property {string} word As it was typed.
 * @property {string} key Empty for a bare word.
 * @property {string} value
 * @property {boolean} excludes
 */

const KEYS = ["path", "fn", "step", "category", "holder", "module", "op", "dtype"];

/** What is wrong with a filter, in words for the reader. */
export class FilterError extends Error {}

/** @param {string} text */
function splitWords(text) {
  if (text.split('"').length % 2 === 0) throw new FilterError("a quote in the filter is not closed");
  const words = (text.match(/("[^"]*"|[^ \t"])+/g) ?? []).map((word) => word.replaceAll('"', ""));
  /** @type {string[]} */
  const joined = [];
  for (const word of words.filter(Boolean)) {
    const before = joined.at(-1) ?? "";
    const continuesSize =
      /^-?size/.test(before) && (/^[<>=]|^([KMG]i?)?B$/.test(word) || /[<>=]$/.test(before));
    joined.push(continuesSize ? joined.pop() + word : word);
  }
  return joined;
}

/** @param {string} value */
function wholeCategory(value) {
  const key = report.categoryKeys.find((name) => name.startsWith(value));
  if (key) return key;
  throw new FilterError(`'${value}' is not a category; there are ${report.categoryKeys.join(", ")}`);
}

/**
 * @param {string} word
 * @returns {Term}
 */
function parseTerm(word) {
  const excludes = word.startsWith("-");
  const rest = word.slice(Number(excludes));
  const named = rest.slice(0, Math.max(rest.indexOf(":"), 0));
  let [key, value] = ["", rest];
  if (KEYS.includes(named)) {
    [key, value] = [named, rest.slice(named.length + 1)];
  } else if (/^size[<>=]/.test(rest)) {
    key = "size";
  } else if (named.length > 1 && !named.includes(".") && !rest.includes("::")) {
    throw new FilterError(`'${named}:' is not a filter; this page has path:, fn: and category:`);
  }
  if (!value) throw new FilterError(`'${rest || "-"}' needs a value after it`);
  return {
    word,
    key,
    excludes,
    value: key === "category" ? wholeCategory(value) : value.replaceAll("\\", "/"),
  };
}

/**
 * Throws FilterError.
 * @param {string} text
 */
export function parseTerms(text) {
  return splitWords(text).map(parseTerm);
}
