// Draws the arena on every frame of the screen, from far to near.

import { Surface, clamp, colours } from "../shared/paint.js";
import { drawBot } from "./bot.js";
import { CHEST, Camera } from "./camera.js";
import { drawBlast, drawVerdict } from "./impacts.js";
import { drawCrosshair, drawLauncher } from "./launcher.js";
import { drawReturnFire, drawRocket, position } from "./rockets.js";
import { drawFloorRing, drawScenery } from "./scenery.js";
import { Sight } from "./sight.js";

const AFTERMATH = 1.4; // seconds for which a settled shot leaves something to see
const FLINCH = 0.5;

export class Stage {
  #surface;
  #sight;
  #setup;
  #timeline;
  #camera;
  #scene = null;

  /** `onFire` gets the point that the player shoots at and the bot as he saw it, or null. */
  constructor(root, onFire) {
    this.#surface = new Surface(root.querySelector("canvas"));
    this.#sight = new Sight(root, () => onFire(this.#shot()));
    let before = 0;
    const frame = (now) => {
      requestAnimationFrame(frame);
      this.#update(Math.min(0.25, (now - before) / 1000));
      before = now;
    };
    requestAnimationFrame(frame);
  }

  show(setup, timeline) {
    this.#setup = setup;
    this.#timeline = timeline;
    this.#camera = new Camera(setup.range);
    this.#scene = null;
    this.#surface.paint(() => {});
  }

  #update(seconds) {
    const before = this.#scene;
    const scene = this.#surface.width ? this.#timeline?.advance(seconds) : null;
    if (!scene || scene.time === before?.time) return;
    this.#scene = scene;
    this.#sight.move(seconds);
    this.#camera.resize(this.#surface.width, this.#surface.height);
    this.#camera.follow(scene.bot, seconds);
    this.#surface.paint((context, width, height) => {
      if (!this.#scene) return;
      this.#camera.resize(width, height);
      this.#draw({ context, camera: this.#camera, ...this.#scene });
    });
  }

  #aim() {
    const { bot } = this.#scene;
    const spot = this.#sight.spot(this.#camera.project([bot.x, bot.y, CHEST]));
    return { spot, target: this.#camera.pick(spot, bot) };
  }

  #shot() {
    if (!this.#scene) return null;
    const { x, y, feet, crouching } = this.#scene.bot;
    return { target: this.#aim().target, seen: { x, y, feet, crouching } };
  }

  #draw(view) {
    const { time, bot, shots } = view;
    const { spot, target } = this.#aim();
    const tint = view.healing ? colours.heal : colours.attacker;
    const isOver = (shot) => shot.verdict && time > shot.settled + AFTERMATH;
    const visible = shots.filter((shot) => shot.fired <= time && !isOver(shot));
    const settled = visible.filter((shot) => shot.verdict && shot.settled <= time);
    const isBehind = (shot) =>
      Math.hypot(...position(shot, time).slice(0, 2)) > Math.hypot(bot.x, bot.y);
    const drawShot = (shot) => {
      drawRocket(view, shot, tint);
      if (shot.exploded && shot.settled <= time) drawBlast(view, shot, this.#setup.blast);
    };

    drawScenery(view);
    if (target[2] < 1) drawFloorRing(view, target, this.#setup.blast, tint, 0.5);
    visible.filter(isBehind).forEach(drawShot);
    drawBot(view, flinch(settled, time));
    visible.filter((shot) => !isBehind(shot)).forEach(drawShot);
    drawReturnFire(view);

    const newest = shots.findLast((shot) => shot.fired <= time);
    const loaded = newest ? clamp((time - newest.fired) / this.#setup.reload, 0, 1) : 1;
    drawLauncher(view, view.automatic ? [bot.x, bot.y] : target, loaded, tint);
    settled.forEach((shot, index) => drawVerdict(view, shot, settled[index + 1]));
    drawCrosshair(view, spot, loaded, tint);
  }
}

/** How strongly the bot still feels the latest rocket that reached it, and in what colour. */
function flinch(settled, time) {
  const shot = settled.findLast(({ health }) => health);
  if (!shot) return { strength: 0, colour: colours.hit };
  const strength = Math.max(0, 1 - (time - shot.settled) / FLINCH);
  return { strength, colour: shot.health > 0 ? colours.heal : colours.hit };
}
