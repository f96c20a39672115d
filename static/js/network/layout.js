/** Where each neuron of the diagram lies. A wide layer wraps into a block, and shows only what fits. */

import { clamp, sum } from "../core/numbers.js";

const LARGEST_PITCH = 52; // from one tile to the next
const NAMED_PITCH = 16; // an input or an output has a name beside it
const NARROWEST_LAYER = 24;
const NARROWEST_GAP = 22; // that has room for lines
const SMALLEST_PITCH = 15;
const USUAL_ROWS = 8;
const MOST_UNITS = 64;

/** @typedef {{x: number, y: number, size: number}} Tile */
/** @typedef {{left: number, right: number, tiles: Tile[], ports: number[]}} Block */
/** @typedef {{layer: number, index: number}} Place a layer, and a position among its tiles */

export class Layout {
  /**
   * @param {number[]} counts the units of each layer, from the inputs to the outputs
   * @param {{width: number, height: number}} box
   * @param {[number, number]} margins room for the names of the inputs and of the outputs
   */
  constructor(counts, { width, height }, margins) {
    const inner = Math.max(width - margins[0] - margins[1], counts.length * NARROWEST_LAYER);
    this.width = inner + margins[0] + margins[1];
    this.height = height;
    this.largest = Math.min(LARGEST_PITCH, (0.54 * inner) / counts.length);
    this.pitch = Math.min(this.largest, Math.max(height / USUAL_ROWS, SMALLEST_PITCH));
    this.rows = Math.max(Math.floor(height / this.pitch + 1e-6), 1);
    /** At most this many inputs or outputs are shown. */
    this.ends = clamp(Math.floor(height / NAMED_PITCH), 1, MOST_UNITS);
    /** At most this many units of a hidden layer are shown. Blocks widen until they fill half of the diagram. */
    this.units = Math.min(this.rows, MOST_UNITS);
    /** @param {number} most */
    const across = (most) => sum(counts.map((count) => Math.ceil(Math.min(count, most) / this.rows)));
    while (this.units + this.rows <= MOST_UNITS && across(this.units + this.rows) * this.pitch <= 0.56 * inner) {
      this.units += this.rows;
    }

    const shapes = counts.map((count, layer) => this.#shape(count, layer % (counts.length - 1) === 0));
    /** The distance between one block and the next. */
    this.gap = (inner - sum(shapes.map(({ columns, pitch }) => columns * pitch))) / (counts.length - 1);
    this.crowded = this.gap < NARROWEST_GAP;
    let left = margins[0];
    this.blocks = shapes.map((shape) => {
      const block = this.#block(shape, left);
      left += shape.columns * shape.pitch + this.gap;
      return block;
    });
  }

  /** Whether it has this many tiles in each layer. @param {number[]} counts */
  fits(counts) {
    return String(counts) === String(this.blocks.map(({ tiles }) => tiles.length));
  }

  /** Find the tile at a point. @param {number} x @param {number} y */
  find(x, y) {
    const layer = this.blocks.findIndex(({ left, right }) => x >= left && x <= right);
    const hit = (/** @type {Tile} */ tile) =>
      x <= tile.x + tile.size + 2 && Math.abs(y - middle(tile)) <= tile.size / 2 + 2;
    const index = this.blocks[layer]?.tiles.findIndex(hit) ?? -1;
    return index < 0 ? null : { layer, index };
  }

  /** @param {number} count @param {boolean} isEnd */
  #shape(count, isEnd) {
    const shown = Math.min(count, isEnd ? this.ends : this.units);
    const columns = isEnd ? 1 : Math.ceil(shown / this.rows);
    const rows = Math.ceil(shown / columns);
    return { shown, columns, rows, pitch: columns > 1 ? this.pitch : Math.min(this.largest, this.height / rows) };
  }

  /** @param {{shown: number, columns: number, rows: number, pitch: number}} shape @param {number} left */
  #block({ shown, columns, rows, pitch }, left) {
    const inset = Math.max(1, pitch / 16);
    const [top, size] = [(this.height - rows * pitch) / 2, Math.round(pitch - 2 * inset)];
    const tiles = Array.from({ length: shown }, (_, index) => ({
      x: Math.round(left + (index % columns) * pitch + inset),
      y: Math.round(top + Math.floor(index / columns) * pitch + inset),
      size,
    }));
    // Edges meet a block at its sides, and the units of one row share that row's height.
    const ports = tiles.map((tile, index) => tile.y + (size * ((index % columns) + 0.5)) / columns);
    return { left: tiles[0].x, right: tiles[columns - 1].x + size, tiles, ports };
  }
}

/** @param {Tile} tile */
export const middle = (tile) => tile.y + tile.size / 2;
