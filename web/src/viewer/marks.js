// What is drawn over a slice besides its labels. Contexts here draw in CSS pixels.

/** @import { Place, TopologyEvent } from "../types.js" */
/** @import { View } from "./view.js" */

/** Each kind has a sign as well as a color, so that color vision is not needed. */
export const EVENT_STYLES = {
  birth: { sign: "+", color: "#4ade80" },
  death: { sign: "×", color: "#fb923c" },
  split: { sign: "÷", color: "#38bdf8" },
  merge: { sign: "∪", color: "#c4a5fd" },
  swap: { sign: "~", color: "#cbd5e1" },
};

const INK = "#10141a";

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Place} point
 * @param {{sign: string, color: string}} style
 */
export function drawBadge(context, [x, y], { sign, color }, radius = 8) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(context, { fillStyle: color, strokeStyle: INK, lineWidth: 1.5 });
  context.fill();
  context.stroke();
  const font = `700 ${(1.7 * radius) / Math.max(1, sign.length ** 0.6)}px system-ui, sans-serif`;
  Object.assign(context, { font, fillStyle: INK, textAlign: "center", textBaseline: "middle" });
  context.fillText(sign, x, y + 0.5);
}

/**
 * Swaps are many and seldom wrong, so they show only up close.
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 * @param {TopologyEvent[]} events
 */
export function drawEvents(context, view, events) {
  for (const { kind, x, y } of events) {
    if (kind === "swap" && view.scale < 2.5) continue;
    drawBadge(context, view.pointOf([x, y]), EVENT_STYLES[kind], view.scale < 2.5 ? 6 : 8);
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Place[]} points
 * @param {string} color
 * @param {number} width
 */
export function drawLine(context, points, color, width) {
  context.beginPath();
  for (const [x, y] of [points[0], ...points]) context.lineTo(x, y);
  // A line of no length is not drawn at all.
  context.lineTo(points[points.length - 1][0] + 0.01, points[points.length - 1][1]);
  Object.assign(context, { strokeStyle: color, lineWidth: width });
  Object.assign(context, { lineCap: "round", lineJoin: "round" });
  context.stroke();
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Place} point
 * @param {number} radius
 */
export function drawRing(context, [x, y], radius) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  for (const style of [
    { strokeStyle: INK, lineWidth: 3.5 },
    { strokeStyle: "white", lineWidth: 1.5 },
  ]) {
    Object.assign(context, style).stroke();
  }
}

/**
 * A round length that is at most 120 CSS pixels on the screen.
 * @param {number} scale
 * @param {number} [pixelSize] In micrometers.
 */
export function scaleBar(scale, pixelSize) {
  const longest = (120 / scale) * (pixelSize ?? 1);
  const power = 10 ** Math.floor(Math.log10(longest));
  const length = power * ([5, 2].find((digit) => digit * power <= longest) ?? 1);
  const [factor, unit] = length >= 1000 ? [0.001, "mm"] : length < 1 ? [1000, "nm"] : [1, "µm"];
  const text = pixelSize ? `${Number((length * factor).toPrecision(1))} ${unit}` : `${length} px`;
  return { text, width: (120 * length) / longest };
}
