// The attacker's launcher and crosshair. `loaded` runs from 0 at a shot to 1 when it is ready.

import { colours, disc, faded, fill, glow, gradient, line, ring, stroke } from "../shared/paint.js";
import { polar } from "./camera.js";

const MUZZLE_HEIGHT = 82;
const LENGTH = 0.2; // as a share of the range, so that it looks the same at any
const ROUNDNESS = 0.55;
const STEEL = ["#232e4b", "#93a4cc", "#4e5e88", "#1a2340"];
const DARK_STEEL = ["#131a2f", "#52628e", "#2a3659", "#0e1426"];
// From the muzzle back: where each starts and ends, its radius, and its shades unless it is a lamp.
const PARTS = [
  [0, 0.06, 11.5, STEEL],
  [0.04, 0.07, 11.5],
  [0.07, 0.16, 11.5, DARK_STEEL],
  [0.19, 0.6, 9, STEEL],
  [0.48, 0.6, 13, DARK_STEEL],
  [0.56, 0.6, 13],
  [0.6, 1.1, 13, DARK_STEEL],
  [1.1, 2, 13.5, STEEL],
];

export function drawLauncher({ context, camera }, [x, y], loaded, tint) {
  const recoil = 0.16 * (1 - loaded) ** 2;
  const along = (share) =>
    camera.project(
      polar(-(share + recoil) * LENGTH * camera.range, Math.atan2(y, x), MUZZLE_HEIGHT),
    );
  const lamp = faded(tint, 0.3 + 0.7 * loaded);

  if (loaded < 0.5) glow(context, along(-0.1), 50 * along(0).scale, tint, 1 - 2 * loaded);
  for (const [from, to, radius, shades] of PARTS) {
    drawTube(context, along(from), along(to), radius, shades ?? [lamp, lamp]);
  }
}

/** A cylinder that points away from the camera, shaded across its axis. */
function drawTube(context, far, near, radius, shades) {
  const half = radius * near.scale;
  const tilt = Math.atan2(far.x - near.x, near.y - far.y);
  const edge = (side) => ({
    x: near.x + side * half * Math.cos(tilt),
    y: near.y + side * half * Math.sin(tilt),
  });
  context.beginPath();
  context.ellipse(
    far.x,
    far.y,
    radius * far.scale,
    ROUNDNESS * radius * far.scale,
    tilt,
    Math.PI,
    0,
  );
  context.ellipse(near.x, near.y, half, ROUNDNESS * half, tilt, 0, Math.PI);
  context.closePath();
  fill(context, gradient(context, edge(-1), edge(1), ...shades));
  stroke(context, "#070a1488");
}

export function drawCrosshair({ context }, spot, loaded, tint) {
  for (const [colour, width] of [
    [faded(colours.ground, 0.55), 4],
    [tint, 1.75],
  ]) {
    ring(context, spot, 13, colour, width, loaded);
    disc(context, spot, width * 0.8, colour);
    for (const [dx, dy] of [
      [1, 0],
      [-1, 0],
      [0, 1],
      [0, -1],
    ]) {
      const ends = [9, 19].map((reach) => ({ x: spot.x + dx * reach, y: spot.y + dy * reach }));
      line(context, ends, colour, width);
    }
  }
}
