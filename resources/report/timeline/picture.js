/** @import { Axis } from "./axis.js" */
/** @import { SingleBlocks } from "./blocks.js" */
/** @import { Layer } from "./layers.js" */
import { highestSamples, MemoryHistory } from "./history.js";

/**
 * @typedef {{name: string, groups: Set<number>, blocks?: Set<number>}} Lit What stands out from the rest.
 * @typedef {{history: MemoryHistory, totals: Float64Array, blocks: SingleBlocks, layers: Layer[]}} Content
 * @typedef {{color: number, isBlock: boolean, isPicked: boolean}} Band
 * @typedef {{top: number, lit: Lit | null, picked: number | undefined}} Look `top` is in bytes.
 */

/** With more in view, blocks are too narrow to make out. */
const MOST_EVENTS_AS_BLOCKS = 50_000;
const THINNEST_BLOCK = 4;
const [OPAQUE, FADED] = [0xff, 0x28];

/**
 * As four bytes of an image.
 * @param {string} color Such as "#0072b2".
 * @param {number} alpha
 */
function pixelOf(color, alpha) {
  const channels = [1, 3, 5].map((at) => Number.parseInt(color.slice(at, at + 2), 16));
  return new Uint32Array(Uint8Array.of(...channels, alpha).buffer)[0];
}

/** @param {number} pixel */
function darker(pixel) {
  return ((pixel & 0xffffff) - ((pixel >>> 2) & 0x3f3f3f)) | (pixel & 0xff000000);
}

/** The stacked memory in view: block by block where the page has them, and else stack by stack. */
export class Picture {
  /**
   * @param {Content} content
   * @param {Axis} axis
   * @param {number} width In pixels.
   */
  constructor(content, axis, width) {
    this.content = content;
    const groups = content.layers.flatMap((layer) => layer.groups);
    const [first, last] = axis.visibleEvents();
    this.hasBlocks =
      !axis.byClock && last - first < MOST_EVENTS_AS_BLOCKS && content.blocks.covers(first, last);
    /** Blocks or groups, from the bottom up. */
    this.items = this.hasBlocks ? content.blocks.aliveIn(groups, first, last) : groups;
    this.history = this.hasBlocks
      ? new MemoryHistory(content.blocks.changesOf(this.items, first, last))
      : content.history;
    const totals = this.hasBlocks ? this.history.totals(() => true) : content.totals;
    const [from, to] = this.hasBlocks ? [0, totals.length] : [axis.from, axis.to];
    /** This and the next two are by column of pixels. */
    this.samples = highestSamples(totals, from, to, width);
    this.moments = this.samples.map((sample) => (this.hasBlocks ? first + sample : axis.moments[sample]));
    this.totals = this.samples.map((sample) => totals[sample]);
  }

  /**
   * Neighbours that look alike share a band, which keeps drawing quick.
   * @param {Look} look
   * @param {number} thinnest The bytes from which a block gets an edge.
   */
  bands({ lit, picked }, thinnest) {
    const { blocks, layers } = this.content;
    /** @type {number[][]} By group: faded, then lit. */
    const colors = [];
    for (const layer of layers) {
      const pair = [pixelOf(layer.color, FADED), pixelOf(layer.color, OPAQUE)];
      for (const group of layer.groups) colors[group] = pair;
    }
    /** @type {Band[]} */
    const bands = [];
    /** @type {number[]} */
    const bandOf = [];
    for (const [place, item] of this.items.entries()) {
      const group = this.hasBlocks ? blocks.data.groups[item] : item;
      const isLit = !lit || (this.hasBlocks && lit.blocks ? lit.blocks.has(item) : lit.groups.has(group));
      const color = colors[group][Number(isLit)];
      const isPicked = this.hasBlocks && item === picked;
      const isBlock = isPicked || (this.hasBlocks && blocks.sizeOf(item) >= thinnest);
      const below = bands.at(-1);
      if (isBlock || below?.isBlock || below?.color !== color) bands.push({ color, isBlock, isPicked });
      bandOf[this.hasBlocks ? place : item] = bands.length - 1;
    }
    return { bands, bandOf };
  }

  /**
   * @param {HTMLCanvasElement} canvas As wide as the picture.
   * @param {Look} look
   */
  paint(canvas, look) {
    const { width, height } = canvas;
    const image = new ImageData(width, height);
    const pixels = new Uint32Array(image.data.buffer);
    const { bands, bandOf } = this.bands(look, (THINNEST_BLOCK * devicePixelRatio * look.top) / height);
    this.history.replay(this.samples, bandOf, bands.length, (bytes, x) => {
      for (let band = 0, total = 0, y = 0; band < bytes.length; band++) {
        if (bytes[band] === 0) continue;
        total += bytes[band];
        const { color, isBlock, isPicked } = bands[band];
        for (const ceiling = Math.round((total * height) / look.top); y < ceiling; y++) {
          const isDark = (isBlock && y === ceiling - 1) || (isPicked && (x + y) % 8 < 4);
          pixels[(height - 1 - y) * width + x] = isDark ? darker(color) : color;
        }
      }
    });
    canvas.getContext("2d")?.putImageData(image, 0, 0);
  }
}
