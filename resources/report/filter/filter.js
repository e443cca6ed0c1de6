/** @import { Frame, MergedStacks, NameSet, Origin } from "../data.js" */
/** @import { Term } from "./terms.js" */
import { frameAt, recording, report } from "../data.js";
import { matcherOf } from "./patterns.js";
import { FilterError, parseTerms } from "./terms.js";

// A page has less than its recording, so there are three answers. "Or" is their maximum, and "and" their minimum.
const [NO, PERHAPS, YES] = [0, 0.5, 1];

/** @typedef {(origin: Origin) => number} Judge */
/** @typedef {{frame: (frame: Frame) => number, merged: (merged: MergedStacks) => number}} StackTest */

/**
 * @param {NameSet} names
 * @param {(frame: Frame) => boolean} matches
 */
function anyNamed({ inAll, inSome }, matches) {
  if (inAll.map(frameAt).some(matches)) return YES;
  return inSome === null || inSome.map(frameAt).some(matches) ? PERHAPS : NO;
}

/**
 * @param {string} pattern
 * @returns {StackTest}
 */
function functionTest(pattern) {
  const matcher = matcherOf(pattern);
  /** @param {Frame} frame */
  const matches = (frame) => matcher(frame.function);
  return {
    frame: (frame) => Number(matches(frame)),
    merged: ({ functions }) => anyNamed(functions, matches),
  };
}

/**
 * @param {string} pattern
 * @returns {StackTest & {needsFolders: boolean}}
 */
function pathTest(pattern) {
  // "model.py:18" is that line, not also line 180.
  const [, file, line] = pattern.match(/^(.*):(\d+)$/s) ?? [];
  /** @param {string} part */
  const inPath = (part) => {
    const matcher = matcherOf(part);
    return (/** @type {Frame} */ { path, shortened }) =>
      path !== "" && matcher(shortened ? `…/${path}` : path);
  };
  const [hasPattern, hasFile] = [inPath(pattern), inPath(file ?? pattern)];
  // Folders that no path shows may be among those that were left out.
  const needsFolders =
    pattern.includes("/") &&
    !recording.frames.some(hasFile) &&
    recording.frames.some((each) => each.shortened);
  const floor = needsFolders ? PERHAPS : NO;
  return {
    needsFolders,
    frame: (frame) =>
      (String(frame.line) === line ? hasFile : hasPattern)(frame) ? YES : frame.shortened ? floor : NO,
    merged: ({ files }) =>
      Math.max(anyNamed(files, hasPattern), Math.min(anyNamed(files, hasFile), PERHAPS), floor),
  };
}

/**
 * A stack matches if any of its frames passes any test.
 * @param {StackTest[]} tests
 * @returns {Judge}
 */
function stackJudge(tests) {
  const frames = recording.frames.map((frame) => Math.max(...tests.map((test) => test.frame(frame))));
  const merged = recording.mergedStacks.map((each) => Math.max(...tests.map((test) => test.merged(each))));
  const stacks = [NO];
  for (const [frame, caller] of recording.stacks.slice(1))
    stacks.push(Math.max(stacks[caller], frames[frame]));
  return ({ stack }) => (stack < 0 ? merged[-1 - stack] : stacks[stack]);
}

/** The command line's filter, as far as a page can evaluate it. What it cannot judge stays shown. */
export class Filter {
  /** @param {string} text */
  constructor(text) {
    this.text = text.trim();
    /** Why it is not applied at all. */
    this.error = "";
    /** @type {string[]} Terms about what the page does not hold for each block. */
    this.ignored = [];
    /** @type {string[]} Terms that may name folders which the page's paths lack. */
    this.needFolders = [];
    /** @type {Judge[]} All must pass. */
    this.judges = [];
    try {
      this.addTerms(parseTerms(text));
    } catch (error) {
      if (!(error instanceof FilterError)) throw error;
      this.error = error.message;
    }
    this.isActive = this.judges.length > 0;
  }

  /** @param {Term[]} terms */
  addTerms(terms) {
    /** @type {Map<string, Term[]>} */
    const alike = new Map();
    for (const term of terms) {
      const kind = `${term.excludes} ${term.key}`;
      // A glob's named sets, such as [[:digit:]], are the C library's.
      const isKnown = ["", "path", "fn", "category"].includes(term.key) && !/\[:[a-z]+:\]/.test(term.value);
      if (isKnown) alike.set(kind, [...(alike.get(kind) ?? []), term]);
      else this.ignored.push(term.word);
    }
    for (const each of alike.values()) {
      const matches = this.anyOf(each);
      this.judges.push(each[0].excludes ? (origin) => YES - matches(origin) : matches);
    }
  }

  /**
   * @param {Term[]} terms Of one kind.
   * @returns {Judge}
   */
  anyOf(terms) {
    if (terms[0].key === "category")
      return ({ category }) => Number(terms.some(({ value }) => value === report.categoryKeys[category]));
    /** @type {StackTest[]} */
    const tests = [];
    for (const { word, key, value } of terms) {
      if (key !== "path") tests.push(functionTest(value));
      if (key === "fn") continue;
      const test = pathTest(value);
      if (test.needsFolders) this.needFolders.push(word);
      tests.push(test);
    }
    return stackJudge(tests);
  }

  /** @param {Origin} origin */
  answerFor(origin) {
    return this.judges.reduce((least, judge) => Math.min(least, judge(origin)), YES);
  }

  /** @param {Origin} origin */
  shows(origin) {
    return this.answerFor(origin) !== NO;
  }

  /** @param {Origin} origin */
  cannotJudge(origin) {
    return this.answerFor(origin) === PERHAPS;
  }
}
