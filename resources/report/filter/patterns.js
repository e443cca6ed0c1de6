/** @param {string} letter */
function literal(letter) {
  return `\\u{${letter.codePointAt(0)?.toString(16)}}`;
}

/** @param {string} set What is between a glob's brackets. */
function setAsExpression(set) {
  const negated = /^[!^]/.test(set);
  const members = set
    .slice(Number(negated))
    .replace(/(.)-(.)|./gsu, (letter, low, high) =>
      !low ? literal(letter) : low <= high ? `${literal(low)}-${literal(high)}` : "",
    );
  return `[${negated ? "^" : ""}${members}]`;
}

/**
 * As matchesPath() in core/index/sites.h: a substring, or a glob on the text or on any tail of it.
 * @param {string} pattern
 * @returns {(text: string) => boolean}
 */
export function matcherOf(pattern) {
  if (!/[*?[]/.test(pattern)) return (text) => text.includes(pattern);
  const expression = pattern.replace(/\[([!^].[^\]]*|[^!^][^\]]*)\]|\*+|./gsu, (part, set) => {
    if (set) return setAsExpression(set);
    return part === "?" ? "." : part[0] === "*" ? ".*" : literal(part);
  });
  const glob = new RegExp(`(^|/)${expression}$`, "su");
  return (text) => text.includes(pattern) || glob.test(text);
}
