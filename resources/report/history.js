/** @import { TimelineData } from "./data.js" */

/** @param {number[]} differences */
function runningSum(differences) {
  let sum = 0;
  return Float64Array.from(differences, (difference) => {
    sum += difference;
    return sum;
  });
}

/** The bytes of each group at each sample, replayed from their changes. */
export class MemoryHistory {
  /** @param {TimelineData} data */
  constructor(data) {
    this.data = data;
    this.moments = runningSum(data.moments);
    this.times = data.times && runningSum(data.times);
    this.lines = data.lines.map(({ name, values }) => ({ name, values: runningSum(values) }));
    this.changesEnd = runningSum(data.changeCounts);
    this.length = this.moments.length;
    /** Of the groups shown, by sample. */
    this.totals = new Float64Array(this.length);
    this.shown = data.groups.map(() => true);
  }

  /** @param {number} moment */
  firstSampleFrom(moment) {
    let [low, high] = [0, this.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.moments[middle] < moment) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** @param {boolean[]} passes By stack. */
  filter(passes) {
    const { groups, changedGroups, changedBytes } = this.data;
    this.shown = groups.map((group) => passes[group.stack]);
    let total = 0;
    for (let sample = 0, change = 0; sample < this.length; sample++) {
      for (; change < this.changesEnd[sample]; change++) {
        if (this.shown[changedGroups[change]]) total += changedBytes[change];
      }
      this.totals[sample] = total;
    }
  }

  /**
   * Visits samples, which must not decrease, with the bytes in each layer.
   * @param {number[]} samples
   * @param {number[]} layers By group.
   * @param {(bytes: Float64Array, index: number) => void} visit
   */
  replay(samples, layers, visit) {
    const { changedGroups, changedBytes } = this.data;
    const bytes = new Float64Array(Math.max(...layers, 0) + 1);
    let change = 0;
    samples.forEach((sample, index) => {
      for (; change < this.changesEnd[sample]; change++) {
        const group = changedGroups[change];
        if (this.shown[group]) bytes[layers[group]] += changedBytes[change];
      }
      visit(bytes, index);
    });
  }

  /**
   * The sample with the highest value in each of `count` equal parts of [from, to), so that no spike is lost.
   * @param {Float64Array} values
   * @param {number} from
   * @param {number} to
   * @param {number} count
   */
  highestSamples(values, from, to, count) {
    /** @param {number} part */
    const start = (part) => Math.min(Math.floor(from + ((to - from) * part) / count), this.length);
    return Array.from({ length: count }, (_, part) => {
      let best = Math.min(start(part), this.length - 1);
      for (let sample = best + 1; sample < start(part + 1); sample++) {
        if (values[sample] > values[best]) best = sample;
      }
      return best;
    });
  }
}
