// A round hall with the attacker in its middle.

import { colours, faded, fill, glow, gradient, line, stroke, trace } from "../shared/paint.js";
import { polar } from "./camera.js";

const WALL = 1.9; // its radius, as a share of the range
const LANES = 72;
const RINGS = [0.15, 0.32, 0.52, 0.75, 1, 1.28, 1.58];
const PANELS = 90;
const GRID = "#7f9fe0";

export function drawScenery(view) {
  drawFloor(view);
  drawWall(view);
}

/** A circle lying on the floor. */
export function drawFloorRing({ context, camera }, [x, y], radius, colour, opacity) {
  const rim = Array.from({ length: 49 }, (_, step) => polar(radius, (step * Math.PI) / 24));
  trace(
    context,
    rim.map(([dx, dy]) => camera.project([x + dx, y + dy, 0])),
  );
  fill(context, faded(colour, 0.12 * opacity));
  stroke(context, faded(colour, opacity), 1.5);
}

/** The angles of `count` equal steps round the hall that lie within `reach` of the view. */
function anglesInView(camera, count, reach) {
  const step = (2 * Math.PI) / count;
  const first = Math.floor((camera.yaw - reach) / step);
  return Array.from({ length: Math.ceil((2 * reach) / step) + 2 }, (_, i) => (first + i) * step);
}

function arc(camera, radius, z = 0) {
  return anglesInView(camera, 120, 1.6).map((angle) => camera.project(polar(radius, angle, z)));
}

function drawFloor({ context, camera, bot }) {
  const { range } = camera;
  for (const angle of anglesInView(camera, LANES, 1.5)) {
    const ends = [0.15, WALL].map((share) => camera.project(polar(share * range, angle)));
    line(context, ends, faded(GRID, 0.1));
  }
  for (const share of RINGS) line(context, arc(camera, share * range), faded(GRID, 0.13));

  // The track on which the learner strafes.
  const [near, far] = [-0.055, 0.055].map((side) =>
    arc(camera, Math.hypot(bot.x, bot.y) + side * range),
  );
  trace(context, [...near, ...far.reverse()]);
  fill(context, faded(colours.learner, 0.06));
  for (const edge of [near, far]) line(context, edge, faded(colours.learner, 0.28));
}

function drawWall({ context, camera }) {
  const radius = WALL * camera.range;
  const base = arc(camera, radius);
  const foot = camera.project(polar(radius, camera.yaw));
  trace(context, [...base, { x: base.at(-1).x, y: 0 }, { x: base[0].x, y: 0 }]);
  fill(
    context,
    gradient(context, { x: 0, y: 0 }, { x: 0, y: foot.y }, "#0a0f1e", "#101a31", "#1a2848"),
  );
  line(context, arc(camera, radius, 22), faded(GRID, 0.14));

  for (const angle of anglesInView(camera, PANELS, 1.5)) {
    const at = (z) => camera.project(polar(radius, angle, z));
    const [floor, low, high] = [at(0), at(72), at(150)];
    if (floor.x < -100 || floor.x > camera.width + 100) continue;
    const pillar = 26 * floor.scale;
    context.fillStyle = "#070b1699";
    context.fillRect(floor.x - pillar / 2, 0, pillar, floor.y);
    line(context, [low, high], faded(GRID, 0.14), 10 * floor.scale);
    line(context, [low, high], "#a9c4ff99", 2.5 * floor.scale);
    glow(context, { x: floor.x, y: floor.y + 6 * floor.scale }, 80 * floor.scale, GRID, 0.25, 0.14);
  }
  line(context, base, faded(GRID, 0.12), 7);
  line(context, base, faded(GRID, 0.55), 1.5);
}
