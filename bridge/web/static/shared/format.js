// Numbers as people read them. A missing one is a dash.

const orDash = (format) => (value) => (value === null || value === undefined ? "–" : format(value));

export const count = orDash((value) => value.toLocaleString("en"));
export const decimal = orDash((value) =>
  Math.abs(value) < 1e4 ? value.toFixed(2) : value.toExponential(1),
);
export const percent = orDash((share) => `${Math.round(100 * share)}%`);
export const milliseconds = orDash(
  (seconds) => `${(1000 * seconds).toFixed(seconds < 0.01 ? 2 : 0)} ms`,
);
export const clock = orDash((seconds) => {
  const whole = Math.floor(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
});
