// A session's score in words and numbers, whatever its task.

import { decimal } from "../shared/format.js";

/** Three digits, so that a small mean reward does not read as 0.00. */
export function figure(value) {
  if (!value || Math.abs(value) >= 0.1) return decimal(value);
  return Math.abs(value) < 1e-4 ? value.toExponential(1) : value.toPrecision(2);
}

/** The values that a curve's axis must cover. */
export function range({ measure, curve }) {
  const values = curve.filter((value) => value !== null);
  if (measure === "fitness" || !values.length) return [0, 1];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return low < high ? [low, high] : [low - 1, high + 1];
}

export const CAPTIONS = {
  fitness: ["Fitness per 20 s", "1 is no damage and no movement", "No shot has landed yet"],
  return: ["Return", "the mean sum of an episode's rewards", ""],
  reward: ["Reward", "the mean for a step; no episode has ended", "No step has been played yet"],
};
