/** @import { Changes, SingleBlocksData } from "../data.js" */
import { runningSum } from "./history.js";

/** The blocks that the page holds one by one. Each is named by its place in the lists. */
export class SingleBlocks {
  /**
   * @param {SingleBlocksData} data
   * @param {number} groupCount
   */
  constructor(data, groupCount) {
    this.data = data;
    this.born = runningSum(data.births);
    this.freed = this.born.map((born, block) =>
      data.lifetimes[block] < 0 ? Infinity : born + data.lifetimes[block],
    );
    /** @type {number[][]} */
    this.ofGroup = Array.from({ length: groupCount }, () => []);
    for (let block = 0; block < data.groups.length; block++) this.ofGroup[data.groups[block]].push(block);
  }

  /** @param {number} block */
  sizeOf(block) {
    return this.data.requested[block] + this.data.rounding[block];
  }

  /**
   * Whether it has every block of these events.
   * @param {number} first
   * @param {number} last
   */
  covers(first, last) {
    return this.data.stretches.some((stretch) => stretch[0] <= first && last <= stretch[1]);
  }

  /**
   * Group by group, the oldest first.
   * @param {number[]} groups
   * @param {number} first
   * @param {number} last
   */
  aliveIn(groups, first, last) {
    return groups.flatMap((group) =>
      this.ofGroup[group].filter((block) => this.born[block] <= last && this.freed[block] > first),
    );
  }

  /**
   * With a sample for each event, and each of `blocks` as a group.
   * @param {number[]} blocks
   * @param {number} first
   * @param {number} last
   * @returns {Changes}
   */
  changesOf(blocks, first, last) {
    /** @param {(sample: number, place: number, bytes: number) => void} visit */
    const eachChange = (visit) =>
      blocks.forEach((block, place) => {
        visit(Math.max(this.born[block] - first, 0), place, this.sizeOf(block));
        if (this.freed[block] <= last) visit(this.freed[block] - first, place, -this.sizeOf(block));
      });
    const changeCounts = new Uint32Array(last - first + 1);
    eachChange((sample) => changeCounts[sample]++);
    const ends = runningSum(changeCounts);
    const changedGroups = new Uint32Array(ends[ends.length - 1]);
    const changedBytes = new Float64Array(changedGroups.length);
    eachChange((sample, place, bytes) => {
      const change = --ends[sample];
      changedGroups[change] = place;
      changedBytes[change] = bytes;
    });
    return { changeCounts, changedGroups, changedBytes };
  }
}
