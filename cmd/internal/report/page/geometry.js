// Points are {x, y}, segments are pairs of points, and boxes are {x, y, w, h} around their centres.

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const range = (n) => Array.from({ length: n }, (_, i) => i);
const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
const grown = (box, by) => ({ x: box.x, y: box.y, w: box.w + 2 * by, h: box.h + 2 * by });

/** The item with the lowest cost, the first of equals. */
function cheapest(items, cost) {
  let [best, lowest] = [undefined, Infinity];
  for (const item of items) {
    const price = cost(item);
    if (price < lowest) [best, lowest] = [item, price];
  }
  return best;
}

/** The point that lies a way along a segment from its start, and a way to the right of it. */
function along([a, b], forward, right = 0) {
  const length = distance(a, b) || 1;
  const [dx, dy] = [(b.x - a.x) / length, (b.y - a.y) / length];
  return { x: a.x + dx * forward - dy * right, y: a.y + dy * forward + dx * right };
}

const lengthOf = ([a, b]) => distance(a, b);
const reversed = ([a, b]) => [b, a];
const shifted = (segment, right) => [along(segment, 0, right), along(segment, lengthOf(segment), right)];

/** How far a segment that starts in a box runs before it leaves it. */
function exit([a, b], box) {
  const leaves = (from, to, centre, size) =>
    to === from ? Infinity : (centre + (Math.sign(to - from) * size) / 2 - from) / (to - from);
  return distance(a, b) * clamp(Math.min(leaves(a.x, b.x, box.x, box.w), leaves(a.y, b.y, box.y, box.h)), 0, 0.5);
}

/** The part of a segment that shows between the boxes at its ends. */
function between(segment, from, to) {
  return [along(segment, exit(segment, from)), along(reversed(segment), exit(reversed(segment), to))];
}

const overlap = (a, b) => 2 * Math.abs(a.x - b.x) < a.w + b.w && 2 * Math.abs(a.y - b.y) < a.h + b.h;
const side = (a, b, p) => (b.x - a.x) * (p.y - a.y) - (b.y - a.y) * (p.x - a.x);
const cross = ([a, b], [c, d]) => side(a, b, c) * side(a, b, d) < 0 && side(c, d, a) * side(c, d, b) < 0;

function pierces([a, b], box) {
  const [w, h] = [Math.abs(a.x - b.x), Math.abs(a.y - b.y)];
  return (
    overlap({ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, w, h }, box) &&
    2 * Math.abs(side(a, b, box)) < box.w * h + box.h * w
  );
}

function bounds(points) {
  const [xs, ys] = [points.map((p) => p.x), points.map((p) => p.y)];
  const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
  return { x: (left + right) / 2, y: (top + bottom) / 2, w: right - left, h: bottom - top };
}

/** Numbers from 0 to 1 that are the same every time, so that a fabric always looks the same. */
function seededRandom() {
  let state = 1;
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
}
