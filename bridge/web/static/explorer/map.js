// The map, with the policy's arrows and the path walked.

import { clamp, colours, disc, faded, glow, label, line, mix, ring, stroke } from "../shared/paint.js";
import { FLOOR, TILES, drawTile } from "./tiles.js";

const LARGEST_CELL = 180; // pixels
const SMALLEST_ARROW = 9;
const SMALLEST_NUMBER = 56;
const SMALLEST_LETTER = 20;
const START_COLOUR = "#5cc8ff";
const FRESH_STEPS = 12;
const STEEPNESS = 3; // spreads utilities from -1 to 1 over most of the colours
const ARROWS = { "^": [0, -1], ">": [1, 0], v: [0, 1], "<": [-1, 0] };
const SCALE = [colours.hit, colours.attacker, colours.learner].map((hex) =>
  [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)),
);

export function drawMap(context, width, height, chart) {
  const { map, utilities, policy, origin, spacing, start, path } = chart;
  const [rows, columns] = [map.length, map[0].length];
  const size = Math.min(LARGEST_CELL, width / columns, height / rows);
  const centre = (row, column) => ({
    x: width / 2 + (column - (columns - 1) / 2) * size,
    y: height / 2 + (row - (rows - 1) / 2) * size,
  });
  const cells = map.flatMap((symbols, row) =>
    [...symbols].flatMap((symbol, column) => {
      const [utility, arrow] = [utilities[row][column], policy[row][column]];
      return symbol === " " ? [] : { symbol, utility, arrow, spot: centre(row, column) };
    }),
  );
  const walked = path.map(([x, y]) => centre((origin[1] - y) / spacing, (x - origin[0]) / spacing));

  for (const { symbol, spot } of cells) drawTile(context, symbol, spot, size);
  line(context, walked, faded(colours.text, 0.1), clamp(size / 14, 1, 4));
  line(context, walked.slice(-FRESH_STEPS), faded(colours.text, 0.25), clamp(size / 14, 1, 4));
  for (const cell of cells) if (!(cell.symbol in TILES)) drawState(context, cell, size);
  drawStart(context, centre(...start), size);
  if (walked.length) drawBot(context, walked.at(-1), size);
}

function drawState(context, { utility, arrow, spot }, size) {
  const colour = utility === null ? colours.muted : utilityColour(utility);
  if (size < SMALLEST_ARROW) {
    context.fillStyle = utility === null ? FLOOR : colour;
    context.fillRect(spot.x - 0.3 * size, spot.y - 0.3 * size, 0.6 * size, 0.6 * size);
  } else if (arrow) {
    const [dx, dy] = ARROWS[arrow].map((step) => step * Math.min(0.24 * size, 22));
    const at = (along, across) => ({
      x: spot.x + along * dx - across * dy,
      y: spot.y + along * dy + across * dx,
    });
    const width = Math.min(4, size / 13 + 0.3);
    line(context, [at(-1, 0), at(1, 0)], colour, width);
    line(context, [at(0.3, -0.7), at(1, 0), at(0.3, 0.7)], colour, width);
  }
  if (utility !== null && size >= SMALLEST_NUMBER) {
    label(
      context,
      utility.toFixed(3),
      { x: spot.x + 0.42 * size, y: spot.y + 0.36 * size },
      { size: size > 90 ? 13 : 11, align: "right" },
    );
  }
}

/** A frame round the cell, which leaves its arrow to be seen. */
export function drawStart(context, { x, y }, size) {
  const half = Math.max(4, 0.45 * size);
  context.beginPath();
  context.roundRect(x - half, y - half, 2 * half, 2 * half, half / 5);
  stroke(context, START_COLOUR, 2);
  if (size >= SMALLEST_LETTER) {
    const style = { colour: START_COLOUR, size: clamp(size / 4, 9, 18), weight: 700 };
    const corner = half - 0.7 * style.size;
    label(context, "S", { x: x - corner, y: y - corner }, style);
  }
}

export function drawBot(context, spot, size) {
  const radius = Math.max(4, Math.min(16, 0.28 * size));
  glow(context, spot, 3 * radius, colours.text, 0.4);
  disc(context, spot, radius, colours.text);
  ring(context, spot, radius / 2, colours.ground, radius / 3);
}

function utilityColour(utility) {
  const place = (SCALE.length - 1) / (1 + Math.exp(-STEEPNESS * utility));
  const lower = Math.min(SCALE.length - 2, Math.floor(place));
  const channels = SCALE[lower].map((from, channel) =>
    mix(from, SCALE[lower + 1][channel], place - lower),
  );
  return `rgb(${channels.map(Math.round).join()})`;
}
