// Canvases, the style sheet's colours, and the few shapes that every drawing uses.

const style = getComputedStyle(document.documentElement);
const NAMES =
  "ground card raised line text muted learner attacker hit splash dodge miss heal against";

export const colours = Object.fromEntries(
  NAMES.split(" ").map((name) => [name, style.getPropertyValue(`--${name}`).trim()]),
);
export const font = (size, weight = 400) => `${weight} ${size}px ${style.fontFamily}`;
export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
export const mix = (from, to, share) => from + (to - from) * share;

/** A `#rrggbb` colour with an opacity from 0 to 1. */
export function faded(colour, opacity) {
  return (
    colour +
    Math.round(255 * clamp(opacity, 0, 1))
      .toString(16)
      .padStart(2, "0")
  );
}

/** A canvas that is sharp on any screen, and is painted again when its size changes. */
export class Surface {
  width = 0;
  height = 0;
  #canvas;
  #painter = () => {};

  constructor(canvas) {
    this.#canvas = canvas;
    new ResizeObserver(([{ contentRect }]) => {
      ({ width: this.width, height: this.height } = contentRect);
      const density = Math.min(2, devicePixelRatio);
      canvas.width = Math.round(this.width * density);
      canvas.height = Math.round(this.height * density);
      this.paint(this.#painter);
    }).observe(canvas);
  }

  /** Calls `painter(context, width, height)` on a clean canvas, in CSS pixels. */
  paint(painter) {
    this.#painter = painter;
    if (!this.width || !this.height) return;
    const context = this.#canvas.getContext("2d");
    context.clearRect(0, 0, this.#canvas.width, this.#canvas.height);
    context.save();
    context.scale(this.#canvas.width / this.width, this.#canvas.height / this.height);
    context.lineCap = context.lineJoin = "round";
    painter(context, this.width, this.height);
    context.restore();
  }
}

/** Starts a path through points, each with `x` and `y`. */
export function trace(context, points) {
  context.beginPath();
  for (const { x, y } of points) context.lineTo(x, y);
}

export function stroke(context, colour, width = 1) {
  context.strokeStyle = colour;
  context.lineWidth = width;
  context.stroke();
}

export function fill(context, colour) {
  context.fillStyle = colour;
  context.fill();
}

export function line(context, points, colour, width = 1) {
  trace(context, points);
  stroke(context, colour, width);
}

export function disc(context, { x, y }, radius, colour) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  fill(context, colour);
}

/** A circle, or the share of it that `turns` gives, clockwise from the top. */
export function ring(context, { x, y }, radius, colour, width = 1, turns = 1) {
  context.beginPath();
  context.arc(x, y, radius, -Math.PI / 2, 2 * Math.PI * turns - Math.PI / 2);
  stroke(context, colour, width);
}

/** Light that fades outwards. `flatness` below 1 lays it on the floor. */
export function glow(context, { x, y }, radius, colour, opacity, flatness = 1) {
  const light = context.createRadialGradient(0, 0, 0, 0, 0, radius);
  light.addColorStop(0, faded(colour, opacity));
  light.addColorStop(0.4, faded(colour, opacity * 0.4));
  light.addColorStop(1, faded(colour, 0));
  context.save();
  context.transform(1, 0, 0, flatness, x, y);
  disc(context, { x: 0, y: 0 }, radius, light);
  context.restore();
}

/** Colours spread evenly from one point to another. */
export function gradient(context, from, to, ...stops) {
  const shading = context.createLinearGradient(from.x, from.y, to.x, to.y);
  stops.forEach((colour, index) => shading.addColorStop(index / (stops.length - 1), colour));
  return shading;
}

export function label(context, text, { x, y }, options = {}) {
  const { colour = colours.muted, size = 11, weight = 400, align = "center" } = options;
  context.font = font(size, weight);
  context.fillStyle = colour;
  context.textAlign = align;
  context.textBaseline = "middle";
  context.fillText(text, x, y);
}
