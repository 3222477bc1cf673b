// Explosions, and the word that tells what came of a shot.

import { clamp, colours, disc, faded, glow, label, line } from "../shared/paint.js";
import { noise, position } from "./rockets.js";
import { drawFloorRing } from "./scenery.js";

const BLAST_LASTS = 0.7;
const VERDICT_LASTS = 1.2;
const SPARKS = 18;
const FIREBALLS = 6;
const WORDS = { hit: "HIT", splash: "SPLASH", heal: "HEALED", dodge: "DODGED", miss: "MISS" };

const easeOut = (share) => 1 - (1 - clamp(share, 0, 1)) ** 3;

export function drawBlast(view, shot, radius) {
  const { context, camera, time } = view;
  const age = (time - shot.settled) / BLAST_LASTS;
  if (age > 1) return;
  const heals = shot.health ? shot.health > 0 : view.healing;
  const [flame, ember] = heals ? [colours.heal, colours.learner] : [colours.attacker, "#ff5a36"];
  const place = position(shot, time);
  const centre = camera.project(place);
  const [spread, left] = [easeOut(age) * centre.scale, 1 - age];
  const scatter = (seed, reach) => ({
    x: centre.x + reach * spread * noise(shot.number, seed),
    y:
      centre.y -
      reach *
        spread *
        (place[2] > 1 ? noise(seed, shot.number) : Math.abs(noise(seed, shot.number))),
  });

  drawFloorRing(view, place, radius * easeOut(1.6 * age), flame, left);
  context.save();
  context.globalCompositeOperation = "lighter";
  glow(context, centre, 150 * centre.scale, ember, 0.4 * left ** 2);
  for (let ball = 1; ball <= FIREBALLS; ball++) {
    glow(
      context,
      scatter(ball, 34),
      14 * centre.scale + 34 * spread,
      ball % 2 ? flame : ember,
      left ** 1.5,
    );
  }
  disc(context, centre, 16 * centre.scale * Math.max(0, 1 - 4 * age), "#fff6e0");
  for (let spark = FIREBALLS + 1; spark <= FIREBALLS + SPARKS; spark++) {
    line(context, [scatter(spark, 120 - 35 * left), scatter(spark, 120)], faded(flame, left), 2);
  }
  context.restore();
}

/** Rises over the bot's head, and makes way for that of the `next` shot. */
export function drawVerdict({ context, camera, time, bot }, shot, next) {
  const age = (time - shot.settled) / VERDICT_LASTS;
  const pushed = next ? easeOut((time - next.settled) / 0.2) : 0;
  const opacity = clamp(4 * (1 - age), 0, 1) * (1 - pushed);
  const head = camera.project([bot.x, bot.y, 104]);
  const size = clamp(15 * head.scale, 15, 28) * (1.35 - 0.35 * easeOut(6 * age));
  const amount = Math.max(1, Math.round(Math.abs(shot.health)));
  const change = shot.health ? ` ${shot.health > 0 ? "+" : "−"}${amount}` : "";
  const [text, colour] = [WORDS[shot.verdict] + change, colours[shot.verdict]];
  const spot = { x: head.x, y: head.y - 14 * easeOut(age) - size * pushed };
  context.save();
  context.globalAlpha = opacity;
  label(context, text, { x: spot.x, y: spot.y + 2 }, { colour: colours.ground, size, weight: 800 });
  label(context, text, spot, { colour, size, weight: 800 });
  context.restore();
}
