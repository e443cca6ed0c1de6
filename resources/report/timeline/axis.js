/** @import { Allocations, TimelineData } from "../data.js" */
import { runningSum } from "./history.js";

/** The part of the timeline that is in view. Positions along it are counted in samples. */
export class Axis {
  /**
   * @param {Allocations} allocations
   * @param {TimelineData} data
   */
  constructor({ first, last }, data) {
    this.first = first;
    this.last = last;
    /** By sample. */
    this.moments = runningSum(data.moments);
    this.times = data.times && runningSum(data.times);
    this.length = this.moments.length;
    this.eventsPerSample = (last - first + 1) / this.length;
    this.byClock = data.gaps.length > 0;
    this.from = 0;
    this.to = this.length;
  }

  get span() {
    return this.to - this.from;
  }

  /**
   * @param {number} from
   * @param {number} span
   */
  moveTo(from, span) {
    const fitting = Math.min(span, this.length);
    this.from = Math.max(Math.min(from, this.length - fitting), 0);
    this.to = this.from + fitting;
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

  /** @param {number} moment */
  positionOf(moment) {
    if (this.byClock) return this.firstSampleFrom(Math.floor(moment));
    return (moment - this.first) / this.eventsPerSample;
  }

  /** @param {number} position */
  eventAt(position) {
    if (this.byClock) return this.moments[Math.floor(position)] ?? this.last + 1;
    return this.first + Math.round(position * this.eventsPerSample);
  }

  /** The first and the last in view. */
  visibleEvents() {
    const first = this.eventAt(this.from);
    return [first, Math.max(this.eventAt(this.to) - 1, first)];
  }

  /** @param {number} moment */
  percentOf(moment) {
    return (100 * (this.positionOf(moment) - this.from)) / this.span;
  }
}
