// Rockets in flight. They fly straight, so a shot's start and velocity place it at any time.

import { clamp, colours, disc, faded, glow, gradient, line, mix } from "../shared/paint.js";

const SHELL = "#e6edfb";
const FIN = "#6879a6";
const PUFF_EVERY = 0.025;
const SMOKE_LASTS = 0.65;
const FADES_IN = 0.45; // the seconds after which a rocket that has flown past is out of sight

/** The same number from -1 to 1 for the same arguments, so that effects need keep no state. */
export const noise = (a, b) => (Math.sin(a * 127.1 + b * 311.7) * 43758.5453) % 1;

export function position({ start, velocity, fired, exploded, settled }, time) {
  const seconds = Math.max(0, (exploded ? Math.min(time, settled) : time) - fired);
  return start.map((from, axis) => from + velocity[axis] * seconds);
}

export function drawRocket(view, shot, tint) {
  const { context, time } = view;
  const past = shot.verdict ? Math.max(0, time - shot.settled) : 0;
  const ago = (seconds) => position(shot, time - seconds);
  context.save();
  context.globalAlpha = shot.exploded ? 1 : clamp(1 - past / FADES_IN, 0, 1);
  if (!(shot.exploded && past) && ago(0)[2] > 0) {
    drawShadow(view, ago(0), tint);
    drawProjectile(view, [ago(0), ago(0.055), ago(0.17)], tint);
  }
  drawSmoke(view, shot);
  context.restore();
}

function drawSmoke({ context, camera, time }, shot) {
  const burnt = (shot.exploded ? Math.min(time, shot.settled) : time) - shot.fired;
  for (let puff = Math.floor((burnt - 0.1) / PUFF_EVERY); puff > 0; puff--) {
    const moment = shot.fired + puff * PUFF_EVERY;
    const age = (time - moment) / SMOKE_LASTS;
    if (age > 1) break;
    const { x, y, scale } = camera.project(position(shot, moment));
    const spot = { x: x + 9 * age * scale * noise(shot.number, puff), y: y - 10 * age * scale };
    glow(context, spot, (4 + 14 * age) * scale, "#c8d3ea", 0.4 * (1 - age));
  }
}

export function drawReturnFire(view) {
  for (const [x, y, z, vx, vy, vz] of view.return_fire) {
    const ago = (seconds) => {
      const back = seconds + view.ahead;
      return [x - vx * back, y - vy * back, z - vz * back];
    };
    drawProjectile(view, [ago(0), ago(0.03), ago(0.12)], colours.learner);
  }
}

/** A patch of light under the rocket, which tells its distance and height. */
function drawShadow({ context, camera }, [x, y], tint) {
  const floor = camera.project([x, y, 0]);
  glow(context, floor, 55 * floor.scale, tint, 0.4, 1.5 * floor.flatness);
}

function drawProjectile({ context, camera }, points, tint) {
  const [nose, tail, flame] = points.map((point) => camera.project(point));
  const { scale } = tail;
  glow(context, tail, 26 * scale, tint, 0.55);
  disc(context, nose, 3.8 * scale, tint);
  line(
    context,
    [{ x: mix(nose.x, tail.x, 0.3), y: mix(nose.y, tail.y, 0.3) }, tail],
    SHELL,
    8 * scale,
  );
  for (const [dx, dy] of [
    [1, 1],
    [1, -1],
  ]) {
    const fin = [-6, 6].map((reach) => ({
      x: tail.x + reach * dx * scale,
      y: tail.y + reach * dy * scale,
    }));
    line(context, fin, FIN, 2 * scale);
  }
  disc(context, tail, 4.4 * scale, FIN);
  line(context, [tail, flame], gradient(context, tail, flame, tint, faded(tint, 0)), 5.5 * scale);
  disc(context, tail, 2.2 * scale, "#fff6e0");
}
