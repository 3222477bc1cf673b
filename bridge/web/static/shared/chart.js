// A value over game time.

import { clock } from "./format.js";
import { colours, disc, faded, fill, gradient, label, line, mix, trace } from "./paint.js";

const MARGIN = { left: 36, right: 6, top: 7, bottom: 20 };
const MAX_DOTS = 60;

/**
 * `points` have `time`, `value` and perhaps a `colour` of their own. The axes cover `from` to
 * `until`, and the values in `axis` or else at least 0 to 1.
 */
export function drawChart(surface, points, options) {
  const { from, until, axis, colour, format, formatTime = clock, empty } = options;
  surface.paint((context, width, height) => {
    const values = points.map(({ value }) => value);
    const low = axis?.[0] ?? Math.floor(2 * Math.min(0, ...values)) / 2;
    const high = axis?.[1] ?? Math.ceil(2 * Math.max(1, ...values)) / 2;
    const marks = [low, (low + high) / 2, high];
    const left = Math.max(MARGIN.left, ...marks.map((mark) => 8 + 7 * format(mark).length));
    const place = (time, value) => ({
      x: mix(left, width - MARGIN.right, (time - from) / (until - from)),
      y: mix(height - MARGIN.bottom, MARGIN.top, (value - low) / (high - low)),
    });

    for (const value of marks) {
      const start = place(from, value);
      line(context, [start, place(until, value)], colours.line);
      label(context, format(value), { x: start.x - 6, y: start.y }, { align: "right" });
    }
    label(context, formatTime(from), { x: left, y: height - 6 }, { align: "left" });
    label(context, formatTime(until), { x: width - MARGIN.right, y: height - 6 }, { align: "right" });
    if (!points.length) {
      label(context, empty, place((from + until) / 2, 0.75), { size: 12 });
      return;
    }

    const curve = points.map(({ time, value }) => place(time, value));
    const [top, bottom] = [place(from, high), place(from, low)];
    trace(context, [{ ...curve[0], y: bottom.y }, ...curve, { ...curve.at(-1), y: bottom.y }]);
    fill(context, gradient(context, top, bottom, faded(colour, 0.22), faded(colour, 0)));
    line(context, curve, faded(colour, 0.85), 1.75);
    if (points.length <= MAX_DOTS) {
      curve.forEach((spot, index) => disc(context, spot, 3, points[index].colour ?? colour));
    }
  });
}
