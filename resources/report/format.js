const UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];

/**
 * As the command line prints it.
 * @param {number | null} bytes
 */
export function formatBytes(bytes) {
  if (bytes === null) return "unknown";
  let value = bytes;
  let unit = 0;
  for (; Math.abs(value) >= 1023.95; unit++) value /= 1024;
  return `${SIZE_FORMATS[unit >= 3 ? 2 : Number(unit > 0)].format(value)} ${UNITS[unit]}`;
}

const SIZE_FORMATS = [0, 1, 2].map(
  (digits) =>
    new Intl.NumberFormat("en", {
      minimumFractionDigits: digits,
      maximumFractionDigits: digits,
      roundingMode: "halfEven",
      useGrouping: false,
    }),
);

/** @param {number} count */
export function formatCount(count) {
  return count.toLocaleString("en");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function countOf(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} microseconds */
export function formatTime(microseconds) {
  return microseconds < 1e6
    ? `${(microseconds / 1e3).toFixed(1)} ms`
    : `${(microseconds / 1e6).toFixed(3)} s`;
}
