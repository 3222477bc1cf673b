// The learner's body. It fills the cylinder that rockets can hit: 50 units wide and 88 high.

import { clamp, colours, disc, faded, fill, glow, gradient, line } from "../shared/paint.js";

const TOP_SPEED = 440;
const CROUCHED = 58 / 88;
const JOINT = "#3a4a6e";
const VISOR = "#0b1324";

export function drawBot({ context, camera, bot, time }, flinch) {
  const floor = camera.project([bot.x, bot.y, 0]);
  const feet = camera.project([bot.x, bot.y, bot.feet]);
  const run = clamp(bot.speed / TOP_SPEED, -1, 1);
  glow(context, floor, 95 * floor.scale, colours.learner, 0.22, 1.4 * floor.flatness);
  glow(context, floor, 42 * floor.scale, "#000000", 0.9, 1.4 * floor.flatness);

  context.save();
  context.translate(feet.x, feet.y);
  context.scale(feet.scale, feet.scale * (bot.crouching ? CROUCHED : 1));
  drawStreaks(context, run);
  if (flinch.strength) glow(context, { x: 0, y: -46 }, 85, flinch.colour, 0.7 * flinch.strength);
  drawFigure(context, { time, run, flinch });
  context.restore();
}

/** In game units, from between the feet. */
export function drawFigure(context, { time = 0, run = 0, flinch = { strength: 0 } } = {}) {
  const light = flinch.strength ? flinch.colour : colours.learner;
  const stride = Math.sin(time * 24) * Math.abs(run);
  const shell = gradient(
    context,
    { x: -22, y: 0 },
    { x: 24, y: 0 },
    "#f4f8ff",
    "#cfdaf0",
    "#8d9fc6",
  );
  const plate = (x, y, width, height, radius, colour = shell) => {
    context.beginPath();
    context.roundRect(x - width / 2, y, width, height, radius);
    fill(context, colour);
  };

  for (const side of [-1, 1]) {
    const foot = { x: side * (10 + 6 * stride) - 4 * run, y: -6 * Math.max(0, side * stride) };
    const knee = { x: (foot.x + side * 9) / 2 + 3 * run, y: foot.y - 17 };
    line(context, [{ x: side * 7, y: -31 }, knee], JOINT, 7);
    line(context, [knee, { x: foot.x, y: foot.y - 6 }], shell, 9.5);
    plate(foot.x + side, foot.y - 5.5, 15, 5.5, [4, 4, 1.5, 1.5], JOINT);
  }

  // Above the hips it breathes, leans into a run, and reels from a blow.
  context.translate(0, -29 + 0.6 * Math.sin(time * 3));
  context.rotate(0.2 * run + 0.14 * flinch.strength * Math.sin(time * 45));
  for (const side of [-1, 1]) {
    const hand = {
      x: side * (22 + 3 * Math.abs(run) + 5 * flinch.strength),
      y: -6 + 3 * side * stride,
    };
    line(context, [{ x: side * 19, y: -25 }, hand], JOINT, 5.5);
    disc(context, hand, 4, shell);
    plate(side * 19, -32, 11, 11, 5);
  }
  plate(0, -7, 20, 9, 4, JOINT);
  plate(0, -37, 10, 8, 2, JOINT);
  plate(0, -33, 31, 28, [7, 7, 11, 11]);
  disc(context, { x: 0, y: -21 }, 6.5, VISOR);
  disc(context, { x: 0, y: -21 }, 4, light);
  glow(context, { x: 0, y: -21 }, 15, light, 0.55);

  plate(0, -52, 35, 9, 3, JOINT);
  plate(0, -59, 30, 23, 9);
  plate(1.5 * run, -54, 23, 13, 6, VISOR);
  const squint = flinch.strength > 0 || time % 3.7 > 3.58;
  for (const side of [-1, 1]) {
    const [width, height] = squint ? [6, 1.8] : [4.2, 6.5];
    plate(side * 5 + 3.5 * run, -47.5 - height / 2, width, height, 2, light);
  }
}

function drawStreaks(context, run) {
  if (Math.abs(run) < 0.3) return;
  for (const [y, length] of [
    [-70, 36],
    [-52, 62],
    [-34, 46],
  ]) {
    const [from, to] = [24, 24 + length].map((behind) => ({ x: -behind * run, y }));
    const streak = gradient(
      context,
      from,
      to,
      faded(colours.learner, 0.6),
      faded(colours.learner, 0),
    );
    line(context, [from, to], streak, 2);
  }
}
