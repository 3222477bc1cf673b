// What each symbol of a map looks like.

import { colours, faded, fill, label } from "../shared/paint.js";

export const FLOOR = "#1a2540";
export const TILES = {
  "#": { name: "wall", colour: "#46557c" },
  "?": { name: "fringe", colour: faded(colours.learner, 0.2), mark: "?", ink: colours.learner },
  "+": { name: "useful item", colour: "#3fbf7f", mark: "+", ink: colours.ground },
  "-": { name: "harmful item", colour: colours.hit, mark: "−", ink: colours.ground },
  "~": { name: "drop", colour: "#02040a", mark: "≈", ink: colours.against },
  x: { name: "unreachable", colour: faded(colours.hit, 0.15), mark: "×", ink: colours.hit },
  T: { name: "teleporter", colour: "#7a5cc7", mark: "T", ink: colours.text },
};

export function drawTile(context, symbol, centre, size) {
  const { colour = FLOOR, mark, ink } = TILES[symbol] ?? {};
  const side = size > 8 ? size - Math.max(1, size / 24) : size;
  context.beginPath();
  context.roundRect(centre.x - side / 2, centre.y - side / 2, side, side, size > 8 ? size / 10 : 0);
  fill(context, colour);
  if (mark && size > 10)
    label(context, mark, centre, { colour: ink, size: Math.min(40, 0.62 * size), weight: 700 });
}
