// Drawings on a canvas that zooms and pans. `Drawing.to_json` writes their data.

const LABEL_HEIGHT = 16;
const MOST_LABELS = 500;

class Viewer {
  drawings = [];
  homes = new Map(); // The drawing that holds each key.
  pointers = new Map();
  outlined = true;

  constructor(root) {
    this.root = root;
    this.canvas = root.querySelector("canvas");
    this.context = this.canvas.getContext("2d");
    this.chooser = root.querySelector("select");
    this.status = root.querySelector("output");
    for (const script of root.querySelectorAll("script")) this.read(JSON.parse(script.textContent));
    root.hidden = !this.drawings.length;
    if (root.hidden) return;
    this.chooser.disabled = this.drawings.length === 1;
    this.button("previous").hidden = this.button("next").hidden = this.chooser.disabled;
    this.canvas.parentNode.style.aspectRatio = this.drawings[0].size.join("/");
    this.listen();
    this.open(0);
  }

  read(drawing) {
    drawing.figures = drawing.figures.map(([path, box, pen, key, label, tip]) => {
      if (key && !this.homes.has(key)) this.homes.set(key, this.drawings.length);
      return { path, box, pen: drawing.pens[pen], key, label, tip };
    });
    if (drawing.key) this.homes.set(drawing.key, this.drawings.length);
    this.drawings.push(drawing);
    this.chooser.append(new Option(drawing.title));
  }

  button(action) {
    return this.root.querySelector(`[data-do=${action}]`);
  }

  listen() {
    const { canvas } = this;
    const turn = (step) => this.open((this.chooser.selectedIndex + step + this.drawings.length) % this.drawings.length);
    const actions = {
      previous: () => turn(-1),
      next: () => turn(1),
      in: () => this.zoom(1.6),
      out: () => this.zoom(1 / 1.6),
      fit: () => this.fit(),
      toggle: () => {
        this.button("toggle").ariaPressed = this.outlined = !this.outlined;
        this.redraw();
      },
    };
    const keys = {
      PageUp: actions.previous, PageDown: actions.next, o: actions.toggle,
      "+": actions.in, "=": actions.in, "-": actions.out, 0: actions.fit,
      ArrowLeft: () => this.pan(80, 0), ArrowRight: () => this.pan(-80, 0),
      ArrowUp: () => this.pan(0, 80), ArrowDown: () => this.pan(0, -80),
    };
    for (const [name, action] of Object.entries(actions)) this.button(name).onclick = action;
    this.chooser.onchange = () => turn(0);
    canvas.onkeydown = (event) => {
      if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      keys[event.key]();
    };
    canvas.addEventListener("wheel", (event) => {
      // The wheel scrolls the page past a picture that the reader has not picked up.
      if (!event.ctrlKey && !event.metaKey && !this.root.contains(document.activeElement)) return;
      event.preventDefault();
      this.zoom(Math.exp(-Math.max(-40, Math.min(40, event.deltaY)) / 150), event.offsetX, event.offsetY);
    }, { passive: false });
    canvas.ondblclick = (event) => this.zoom(2.5, event.offsetX, event.offsetY);
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.pointers.set(event.pointerId, event);
      this.travel = 0;
    };
    canvas.onpointermove = (event) => (this.pointers.has(event.pointerId) ? this.drag(event) : this.hover(event));
    canvas.onpointerup = canvas.onpointercancel = (event) => this.pointers.delete(event.pointerId);
    canvas.onpointerleave = () => this.describe();
    canvas.onclick = (event) => this.travel < 5 && select(this.figureAt(event)?.key || null, canvas);
    onSelection((key, source) => this.reveal(key, source));
    new ResizeObserver(() => (this.fitted ? this.fit() : this.redraw())).observe(canvas);
  }

  open(index) {
    this.chooser.selectedIndex = index;
    this.drawing = this.drawings[index];
    this.images = this.drawing.backdrops.map(([src, place]) => [element("img", { src, onload: () => this.redraw() }), place]);
    for (const figure of this.drawing.figures) figure.shape ??= new Path2D(figure.path);
    this.describe();
    this.fit();
  }

  // The view: the point (x, y) of the drawing lies in the middle, at `scale` screen pixels to its unit.

  get fitScale() {
    const [width, height] = this.drawing.size;
    return Math.min(this.canvas.clientWidth / width, this.canvas.clientHeight / height) || 1;
  }

  look(x, y, scale) {
    const [width, height] = this.drawing.size;
    this.scale = Math.max(this.fitScale, Math.min(scale, 8));
    // Along an axis that fits the window the drawing is centred; along another it covers the window.
    const within = (at, size, room) => (size <= room ? size / 2 : Math.max(room / 2, Math.min(at, size - room / 2)));
    this.x = within(x, width, this.canvas.clientWidth / this.scale);
    this.y = within(y, height, this.canvas.clientHeight / this.scale);
    this.fitted = this.scale === this.fitScale;
    this.redraw();
  }

  fit() {
    this.look(0, 0, 0);
  }

  pan(right, down) {
    this.look(this.x - right / this.scale, this.y - down / this.scale, this.scale);
  }

  zoom(factor, left = this.canvas.clientWidth / 2, top = this.canvas.clientHeight / 2) {
    const [x, y] = this.toDrawing(left, top);
    const scale = Math.min(this.scale * factor, 8);
    this.look(x + ((this.x - x) * this.scale) / scale, y + ((this.y - y) * this.scale) / scale, scale);
  }

  toDrawing(left, top) {
    const { clientWidth, clientHeight } = this.canvas;
    return [this.x + (left - clientWidth / 2) / this.scale, this.y + (top - clientHeight / 2) / this.scale];
  }

  drag(event) {
    const before = this.pointers.get(event.pointerId);
    const other = [...this.pointers.values()].find((pointer) => pointer !== before);
    const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    this.pointers.set(event.pointerId, event);
    this.travel += apart(event, before);
    if (other) this.zoom(apart(event, other) / (apart(before, other) || 1));
    else this.pan(event.clientX - before.clientX, event.clientY - before.clientY);
  }

  // Pointing and selecting.

  /** The smallest figure under the pointer or within a few pixels of it. Its holes count as inside. */
  figureAt({ offsetX, offsetY }) {
    const [x, y] = this.toDrawing(offsetX, offsetY);
    const reach = 5 / this.scale;
    const extent = ({ box }) => box[2] - box[0] + box[3] - box[1];
    const near = this.figuresIn([x - reach, y - reach], [x + reach, y + reach])
      .filter(({ key, tip }) => key || tip)
      .sort((a, b) => extent(a) - extent(b));
    this.context.resetTransform();
    this.context.lineWidth = 2 * reach;
    const closed = near.filter(({ path }) => path.endsWith("z"));
    return (
      closed.find(({ shape }) => this.context.isPointInPath(shape, x, y)) ??
      near.find(({ shape }) => this.context.isPointInStroke(shape, x, y)) ??
      closed[0]
    );
  }

  figuresIn([x0, y0], [x1, y1]) {
    return this.drawing.figures.filter(({ box }) => box[0] <= x1 && box[2] >= x0 && box[1] <= y1 && box[3] >= y0);
  }

  get chosen() {
    return this.drawing.figures.filter(({ key }) => key === this.key);
  }

  hover(event) {
    const figure = this.figureAt(event);
    this.canvas.style.cursor = figure?.key ? "pointer" : "";
    this.describe(figure);
  }

  describe(figure = this.chosen.find(({ tip }) => tip)) {
    this.status.textContent = figure?.tip ?? "";
  }

  reveal(key, source) {
    this.key = key;
    if (this.homes.has(key) && source !== this.canvas) {
      if (!this.chosen.length) this.open(this.homes.get(key));
      if (this.chosen.length) this.approach(this.chosen);
      // Stepping through a table, or clicking in the one beside the picture, must not scroll it away.
      if (!source.matches(".scroll, .split > .table *")) this.root.scrollIntoView({ block: "nearest" });
    }
    this.describe();
    this.redraw();
  }

  approach(figures) {
    const [x0, y0, x1, y1] = [Math.min, Math.min, Math.max, Math.max].map((limit, side) =>
      figures.map(({ box }) => box[side]).reduce((a, b) => limit(a, b)));
    const room = Math.min(this.canvas.clientWidth, this.canvas.clientHeight);
    this.look((x0 + x1) / 2, (y0 + y1) / 2, room / Math.max(3.5 * (x1 - x0), 3.5 * (y1 - y0), 800));
  }

  // Painting.

  redraw() {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.paint();
    });
  }

  paint() {
    const { canvas, context, scale } = this;
    const corner = this.toDrawing(0, 0);
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.lineJoin = context.lineCap = "round";
    context.save();
    context.scale(scale, scale);
    context.translate(-corner[0], -corner[1]);
    context.imageSmoothingQuality = "medium";
    for (const [image, place] of this.images.filter(([image]) => image.naturalWidth)) {
      context.imageSmoothingEnabled = (place[2] * scale) / image.naturalWidth < 6;
      context.drawImage(image, ...place);
    }
    if (this.outlined) {
      const figures = this.figuresIn(corner, this.toDrawing(canvas.clientWidth, canvas.clientHeight));
      for (const figure of figures) this.sketch(figure);
      for (const { shape, pen } of this.chosen) {
        this.trace(shape, { colour: "#fff", width: pen.width + 4 });
        this.trace(shape, { ...pen, width: pen.width + 1 });
      }
      context.restore();
      this.label(figures, corner);
    }
  }

  /** Trace a figure. An outline that is a speck at this zoom is filled as a box, which is much quicker. */
  sketch({ shape, path, pen, box: [x0, y0, x1, y1] }) {
    if (Math.max(x1 - x0, y1 - y0) * this.scale > 3 || !path.endsWith("z")) return this.trace(shape, pen);
    const rim = (pen.width - 1) / this.scale;
    this.context.fillStyle = pen.colour;
    this.context.fillRect(x0 - rim, y0 - rim, x1 - x0 + 2 * rim, y1 - y0 + 2 * rim);
  }

  trace(shape, { colour, width, fill, dashed }) {
    const { context, scale } = this;
    context.strokeStyle = context.fillStyle = colour;
    if (fill) {
      context.globalAlpha = fill;
      context.fill(shape, "evenodd");
      context.globalAlpha = 1;
    }
    context.lineWidth = width / scale;
    context.setLineDash(dashed ? [3 / scale, 4 / scale] : []);
    context.stroke(shape);
  }

  /** Put labels above their figures, unless they would hide the picture or one another. */
  label(figures, [left, top]) {
    const { context, scale } = this;
    const labelled = figures.filter(({ label }) => label);
    const crowded = labelled.length > Math.min(MOST_LABELS, (this.canvas.clientWidth * this.canvas.clientHeight) / 2500);
    const taken = [];
    context.font = `600 11px ${getComputedStyle(this.root).fontFamily}`;
    context.textAlign = "center";
    for (const { label, box, pen } of crowded ? this.chosen.filter(({ label }) => label) : labelled) {
      const width = context.measureText(label).width + 9;
      const x = ((box[0] + box[2]) / 2 - left) * scale;
      const y = Math.max(1, (box[1] - top) * scale - LABEL_HEIGHT - 3);
      if (taken.some((at) => 2 * Math.abs(at.x - x) < at.width + width && Math.abs(at.y - y) < LABEL_HEIGHT)) continue;
      taken.push({ x, y, width });
      context.fillStyle = pen.colour;
      context.beginPath();
      context.roundRect(x - width / 2, y, width, LABEL_HEIGHT, 4);
      context.fill();
      context.fillStyle = "#0b0e14";
      context.fillText(label, x, y + 12);
    }
  }
}

for (const root of document.querySelectorAll(".viewer")) root.viewer = new Viewer(root);
