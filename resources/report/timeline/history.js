/** @import { Changes } from "../data.js" */

/** @param {ArrayLike<number>} differences */
export function runningSum(differences) {
  const sums = new Float64Array(differences.length);
  for (let i = 0, sum = 0; i < sums.length; i++) {
    sum += differences[i];
    sums[i] = sum;
  }
  return sums;
}

/**
 * The sample with the highest value in each of `count` equal parts of [from, to), so that no spike is lost.
 * @param {Float64Array} values
 * @param {number} from
 * @param {number} to
 * @param {number} count
 */
export function highestSamples(values, from, to, count) {
  // The nudge keeps a rounding error from reaching into the sample before.
  /** @param {number} part */
  const start = (part) => Math.min(Math.floor(from + ((to - from) * part) / count + 1e-6), values.length);
  return Array.from({ length: count }, (_, part) => {
    let best = Math.min(start(part), values.length - 1);
    for (let sample = best + 1, end = start(part + 1); sample < end; sample++) {
      if (values[sample] > values[best]) best = sample;
    }
    return best;
  });
}

/** The bytes of each group at each sample, replayed from their changes. */
export class MemoryHistory {
  /** @param {Changes} changes */
  constructor(changes) {
    this.changes = changes;
    this.changesEnd = runningSum(changes.changeCounts);
    this.length = this.changesEnd.length;
  }

  /**
   * By sample.
   * @param {(group: number) => boolean} counts
   */
  totals(counts) {
    const { changedGroups, changedBytes } = this.changes;
    const totals = new Float64Array(this.length);
    for (let sample = 0, change = 0, total = 0; sample < this.length; sample++) {
      for (; change < this.changesEnd[sample]; change++) {
        if (counts(changedGroups[change])) total += changedBytes[change];
      }
      totals[sample] = total;
    }
    return totals;
  }

  /**
   * By group, over all samples.
   * @param {number} groupCount
   */
  means(groupCount) {
    const { changedGroups, changedBytes } = this.changes;
    const means = new Float64Array(groupCount);
    for (let sample = 0, change = 0; sample < this.length; sample++) {
      for (; change < this.changesEnd[sample]; change++)
        means[changedGroups[change]] += changedBytes[change] * (1 - sample / this.length);
    }
    return means;
  }

  /**
   * Visits samples, which must not decrease, with the bytes in each band.
   * @param {number[]} samples
   * @param {number[]} bands By group. One without a band is left out.
   * @param {number} bandCount
   * @param {(bytes: Float64Array, index: number) => void} visit
   */
  replay(samples, bands, bandCount, visit) {
    const { changedGroups, changedBytes } = this.changes;
    const bytes = new Float64Array(bandCount);
    let change = 0;
    samples.forEach((sample, index) => {
      for (; change < this.changesEnd[sample]; change++) {
        const band = bands[changedGroups[change]];
        if (band !== undefined) bytes[band] += changedBytes[change];
      }
      visit(bytes, index);
    });
  }
}
