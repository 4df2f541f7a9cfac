// Outlines, lines and dots, stored flat so that 100,000 of them cost no object each.

/** @typedef {[number, number]} Point */
/** @typedef {[number, number, number, number]} Box x0, y0, x1, y1 */
/** @typedef {{ colour: string, width: number, fill?: number, dashed?: boolean, cased?: boolean }} Pen */

/**
 * @typedef {object} Geometry
 * @property {Float32Array} points x and y in turn
 * @property {ArrayLike<number>} rings The first point of each ring, and the end of the last.
 * @property {ArrayLike<number>} starts The first ring of each figure, and the end of the last.
 */

/**
 * @typedef {object} Looks What each figure looks like and says, by its index.
 * @property {(index: number) => Pen} pen
 * @property {(index: number) => string} label
 * @property {(index: number) => boolean} [isLine] True if it is not closed.
 */

export class Figures {
  /** @param {Geometry} geometry @param {Looks} looks */
  constructor({ points, rings, starts }, { pen, label, isLine = () => false }) {
    this.points = points;
    this.rings = rings;
    this.starts = starts;
    this.pen = pen;
    this.label = label;
    this.isLine = isLine;
    this.count = starts.length - 1;
    this.boxes = new Float32Array(4 * this.count);
    for (let index = 0; index < this.count; index++) {
      let [x0, y0, x1, y1] = [Infinity, Infinity, -Infinity, -Infinity];
      for (let at = rings[starts[index]]; at < rings[starts[index + 1]]; at++) {
        x0 = Math.min(x0, points[2 * at]);
        x1 = Math.max(x1, points[2 * at]);
        y0 = Math.min(y0, points[2 * at + 1]);
        y1 = Math.max(y1, points[2 * at + 1]);
      }
      this.boxes.set([x0, y0, x1, y1], 4 * index);
    }
  }

  static none() {
    const looks = { pen: () => ({ colour: "", width: 0 }), label: () => "" };
    return new Figures({ points: new Float32Array(), rings: [0], starts: [0] }, looks);
  }

  /** @param {number} index @returns {Box} */
  box(index) {
    const { boxes } = this;
    return [boxes[4 * index], boxes[4 * index + 1], boxes[4 * index + 2], boxes[4 * index + 3]];
  }

  /** The box round several figures. @param {number[]} indices @returns {Box} */
  bounds(indices) {
    return indices
      .map((index) => this.box(index))
      .reduce((a, b) => [
        Math.min(a[0], b[0]),
        Math.min(a[1], b[1]),
        Math.max(a[2], b[2]),
        Math.max(a[3], b[3]),
      ]);
  }

  /** The longer side of a figure's box. @param {number} index */
  extent(index) {
    const { boxes } = this;
    return Math.max(boxes[4 * index + 2] - boxes[4 * index], boxes[4 * index + 3] - boxes[4 * index + 1]);
  }

  /** @param {number} index */
  pointCount(index) {
    return this.rings[this.starts[index + 1]] - this.rings[this.starts[index]];
  }

  /** The figures whose boxes meet this one. @param {Box} box @param {(index: number) => boolean} wanted */
  within([x0, y0, x1, y1], wanted) {
    const { boxes } = this;
    const found = [];
    for (let index = 0, at = 0; index < this.count; index++, at += 4) {
      const meets = boxes[at] <= x1 && boxes[at + 2] >= x0 && boxes[at + 1] <= y1 && boxes[at + 3] >= y0;
      if (meets && wanted(index)) found.push(index);
    }
    return found;
  }

  /** Whether a point lies in a closed figure. Its holes count as inside. @param {number} index @param {Point} point */
  contains(index, [x, y]) {
    if (this.isLine(index)) return false;
    const crossings = new Map();
    this.#edges(index, (ax, ay, bx, by, ring) => {
      const crosses = ay > y !== by > y && x < ax + ((y - ay) * (bx - ax)) / (by - ay);
      if (crosses) crossings.set(ring, !crossings.get(ring));
    });
    return [...crossings.values()].includes(true);
  }

  /** From a point to a figure's line. @param {number} index @param {Point} point */
  distance(index, [x, y]) {
    let least = Infinity;
    this.#edges(index, (ax, ay, bx, by) => {
      const [dx, dy] = [bx - ax, by - ay];
      const along = Math.max(0, Math.min(1, ((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy || 1)));
      least = Math.min(least, Math.hypot(ax + along * dx - x, ay + along * dy - y));
    });
    return least;
  }

  /**
   * The smallest figure under a point, or else within `reach` of it.
   * @param {Point} point @param {number} reach @param {(index: number) => boolean} wanted
   */
  at(point, reach, wanted) {
    const [x, y] = point;
    const near = this.within([x - reach, y - reach, x + reach, y + reach], wanted);
    near.sort((a, b) => this.extent(a) - this.extent(b));
    return (
      near.find((index) => this.contains(index, point)) ??
      near.find((index) => this.distance(index, point) <= reach)
    );
  }

  /**
   * Draw a figure on a context in its own coordinates, leaving out detail finer than a screen pixel.
   * @param {CanvasRenderingContext2D} context @param {number} index @param {number} scale @param {Pen} pen
   */
  draw(context, index, scale, pen = this.pen(index)) {
    const { points, rings, starts } = this;
    const isLine = this.isLine(index);
    context.strokeStyle = context.fillStyle = pen.colour;
    if (this.extent(index) * scale <= 3 && !isLine) {
      const [x0, y0, x1, y1] = this.box(index);
      const rim = (pen.width - 1) / scale;
      return context.fillRect(x0 - rim, y0 - rim, x1 - x0 + 2 * rim, y1 - y0 + 2 * rim);
    }
    context.beginPath();
    for (let ring = starts[index]; ring < starts[index + 1]; ring++) {
      let last = 2 * rings[ring];
      const end = 2 * rings[ring + 1] - 2;
      context.moveTo(points[last], points[last + 1]);
      for (let at = last + 2; at <= end; at += 2) {
        const step = Math.abs(points[at] - points[last]) + Math.abs(points[at + 1] - points[last + 1]);
        if (step * scale < 1.5 && at < end) continue;
        context.lineTo(points[at], points[at + 1]);
        last = at;
      }
      if (!isLine) context.closePath();
    }
    if (pen.fill) {
      context.globalAlpha = pen.fill;
      context.fill("evenodd");
      context.globalAlpha = 1;
    }
    if (pen.cased) {
      // A dark edge on both sides keeps a line in sight on any picture.
      Object.assign(context, { strokeStyle: "#0007", lineWidth: (pen.width + 2) / scale }).stroke();
      context.strokeStyle = pen.colour;
    }
    context.lineWidth = pen.width / scale;
    if (pen.dashed) context.setLineDash([3 / scale, 4 / scale]);
    context.stroke();
    if (pen.dashed) context.setLineDash([]);
  }

  /** @param {number} index @param {(ax: number, ay: number, bx: number, by: number, ring: number) => void} visit */
  #edges(index, visit) {
    const { points, rings, starts } = this;
    for (let ring = starts[index]; ring < starts[index + 1]; ring++) {
      let from = this.isLine(index) ? rings[ring] : rings[ring + 1] - 1;
      for (let to = rings[ring]; to < rings[ring + 1]; from = to++) {
        visit(points[2 * from], points[2 * from + 1], points[2 * to], points[2 * to + 1], ring);
      }
    }
  }
}

/** Read the paths that `report.paths.path_data` writes, a figure each. @param {string[]} paths @returns {Geometry} */
export function parsePaths(paths) {
  const points = [];
  const rings = [0];
  const starts = [0];
  for (const path of paths) {
    for (const ring of path.split("M").slice(1)) {
      const moves = ring.match(/-?[\d.]+/g) ?? [];
      for (let at = 0, x = 0, y = 0; at < moves.length; at += 2) {
        x += Number(moves[at]);
        y += Number(moves[at + 1]);
        points.push(x, y);
      }
      rings.push(points.length / 2);
    }
    starts.push(rings.length - 1);
  }
  return { points: Float32Array.from(points), rings, starts };
}
