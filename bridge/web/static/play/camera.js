// Looks over the launcher at the bot. The world is in game units: the attacker is at the origin,
// and z points up from the floor.

import { clamp } from "../shared/paint.js";

export const CHEST = 50;
const HEIGHT = 255;
const BACK = 0.74; // behind the launcher, as a share of the range
const CHEST_ON_SCREEN = 0.39; // from the top
const LEAST_VIEW = { width: 480, height: 430 }; // in game units, at the bot
const LEASH = 0.3; // how far the bot may run from the middle, as a share of the view's width
const RECENTRING = 0.9; // per second

export class Camera {
  yaw = 0;

  constructor(range) {
    this.range = range;
    this.back = BACK * range;
  }

  resize(width, height) {
    const scale = Math.min(width / LEAST_VIEW.width, height / LEAST_VIEW.height);
    this.width = width;
    this.height = height;
    this.focal = scale * (this.back + this.range);
    this.horizon = CHEST_ON_SCREEN * height - scale * (HEIGHT - CHEST);
  }

  /** Turns lazily, so that a dodge is seen as the bot's movement and not the floor's. */
  follow(bot, seconds) {
    const distance = Math.hypot(bot.x, bot.y);
    const leash = (LEASH * this.width * (this.back + distance)) / this.focal / distance;
    const bearing = Math.atan2(bot.y, bot.x);
    const off = Math.atan2(Math.sin(bearing - this.yaw), Math.cos(bearing - this.yaw));
    const strain = Math.min(1, Math.abs(off) / leash) ** 4;
    const kept = Math.exp(-(RECENTRING + 2 * strain) * seconds);
    this.yaw = bearing - clamp(off * kept, -leash, leash);
  }

  /** A point on the screen, with the pixels that a unit covers there, and how flat the floor is. */
  project([x, y, z]) {
    const [cos, sin] = [Math.cos(this.yaw), Math.sin(this.yaw)];
    const depth = Math.max(1, x * cos + y * sin + this.back);
    const scale = this.focal / depth;
    return {
      x: this.width / 2 + (x * sin - y * cos) * scale,
      y: this.horizon + (HEIGHT - z) * scale,
      scale,
      flatness: Math.min(1, HEIGHT / depth),
    };
  }

  /** What lies under a point of the screen: the floor, or else the upright plane of the bot. */
  pick({ x, y }, bot) {
    const [cos, sin] = [Math.cos(this.yaw), Math.sin(this.yaw)];
    const [side, down] = [(x - this.width / 2) / this.focal, (y - this.horizon) / this.focal];
    const toFloor = down > 0 ? HEIGHT / down : Infinity;
    const toBot = bot.x * cos + bot.y * sin + this.back;
    const depth = Math.max(this.back + 0.1 * this.range, Math.min(toFloor, toBot));
    const [onward, right] = [depth - this.back, side * depth];
    const z = Math.max(0, HEIGHT - down * depth);
    return [onward * cos + right * sin, onward * sin - right * cos, z];
  }
}

export const polar = (radius, angle, z = 0) => [
  radius * Math.cos(angle),
  radius * Math.sin(angle),
  z,
];
