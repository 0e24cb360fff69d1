// Where the switches go. Distances on the page are first made to follow distances in hops (stress layout, by
// stochastic gradient descent). A small fabric is then untangled, and a large one spread over a grid.

const SMALL_FABRIC = 32;
const SWITCH_HEIGHT = 30;

/** Places the named switches, given every link part that will be drawn among them. */
function layOut(names, links) {
  const large = names.length > SMALL_FABRIC;
  const boxes = names.map((name) => switchBox(name, large));
  const edges = edgesOf(names, links);
  const random = seededRandom();
  const hops = hopCounts(boxes, edges);
  if (boxes.length > 0) {
    relax(boxes, hops, random);
    turnFlat(boxes);
    const room = roomFor(boxes, large);
    if (large) snapToGrid(spread(boxes, room), room);
    else untangle({ boxes, edges, hops, room, scale: stretch(boxes, room) }, random);
  }
  return buildLayout(names, boxes, edges, large);
}

/**
 * Returns a layout in which each switch that has a point in positions, a Map by name, stays there. Any other switch gets
 * a free point. If there is no position to keep, or the switches change size, all of them are arranged anew.
 */
function extendLayout(positions, names, links) {
  const large = names.length > SMALL_FABRIC;
  if (!names.some((name) => positions.has(name)) || large !== positions.size > SMALL_FABRIC) return layOut(names, links);
  const boxes = names.map((name) => ({ ...switchBox(name, large), ...positions.get(name) }));
  const fixedBoxes = boxes.filter((_, i) => positions.has(names[i]));
  const edges = edgesOf(names, links);
  const linkedPairs = edges.map(([i, j]) => [boxes[i], boxes[j]]);
  for (const box of boxes.filter((_, i) => !positions.has(names[i]))) {
    Object.assign(box, findFreePoint(box, fixedBoxes, linkedPairs, large));
    fixedBoxes.push(box);
  }
  return buildLayout(names, boxes, edges, large);
}

/**
 * Returns a point for box near fixedBoxes, clear of them and of linkedPairs. In a small fabric, it also avoids being in
 * line with any two switches, so that a later link is unlikely to pass through a third.
 */
function findFreePoint(box, fixedBoxes, linkedPairs, large) {
  const extent = bounds(fixedBoxes);
  const gap = large ? 6 : 70;
  const pairs = large ? [] : fixedBoxes.flatMap((a, i) => fixedBoxes.slice(0, i).map((b) => [a, b]));
  const measureRadius = (point) => Math.hypot((point.x - extent.x) / 1.75, point.y - extent.y);
  const measureCost = (point) => {
    const candidate = { ...box, ...point };
    const overlapCount = sum(fixedBoxes, (other) => overlap(grown(candidate, gap), other));
    if (overlapCount > 0) return 1e9 * overlapCount;
    const collinearity = sum(pairs, ([a, b]) => nearness([a, b], candidate) + nearness([a, candidate], b) + nearness([b, candidate], a));
    return 1e4 * sum(linkedPairs, (pair) => nearness(pair, candidate)) + 100 * collinearity + measureRadius(point);
  };
  const maxRadius = Math.max(...fixedBoxes.map(measureRadius)) + widest([box, ...fixedBoxes]) + 2 * gap;
  const points = range(16).flatMap((ring) =>
    range(32).map((turn) => {
      const [radius, angle] = [(maxRadius * (ring + 1)) / 16, (turn * Math.PI) / 16];
      return { x: extent.x + 1.75 * radius * Math.cos(angle), y: extent.y + radius * Math.sin(angle) };
    }),
  );
  return cheapest(points, measureCost);
}

/** Returns the centre of each switch of layout, by name. */
const getPositions = (layout) => new Map([...layout.boxes].map(([name, { x, y }]) => [name, { x, y }]));

function buildLayout(names, boxes, edges, large) {
  const segments = edges.map(([i, j]) => [boxes[i], boxes[j]]);
  return { large, boxes: new Map(names.map((name, i) => [name, boxes[i]])), segments, view: viewOf(boxes, large) };
}

const widest = (boxes) => Math.max(0, ...boxes.map((box) => box.w));

function switchBox(name, large) {
  const width = textWidth(shorten(name));
  return large ? { x: 0, y: 0, w: width + 10, h: 22 } : { x: 0, y: 0, w: Math.max(46, width + 18), h: SWITCH_HEIGHT };
}

/** The pairs of switches that are linked, by index, each once, and how far their parallel links extend to each side. */
function edgesOf(names, links) {
  const index = new Map(names.map((name, i) => [name, i]));
  const getPair = (link) => [index.get(link.near.switch), index.get(link.far.switch)].sort((i, j) => i - j);
  return [...Map.groupBy(links, (link) => getPair(link).join()).values()].map((parallel) => {
    const linkCount = new Set(parallel.map((link) => link.near.port)).size; // links has each version of a link
    return [...getPair(parallel[0]), ((linkCount - 1) / 2) * getCableGap(linkCount, SWITCH_HEIGHT)];
  });
}

/** Returns the distance between neighbours among linkCount parallel links, at a switch of the given height. */
const getCableGap = (linkCount, height) => Math.min(16, (height - 8) / Math.max(1, linkCount - 1));

/** The hops between each two switches. Those with no way between them count as the farthest apart. */
function hopCounts(boxes, edges) {
  const neighbors = boxes.map(() => []);
  for (const [i, j] of edges) {
    neighbors[i].push(j);
    neighbors[j].push(i);
  }
  const hops = boxes.map((_, start) => hopsFrom(start, neighbors));
  const apart = Math.max(2, ...hops.map((row) => Math.max(...row)));
  return hops.map((row) => row.map((n) => (n < 0 ? apart : n)));
}

function hopsFrom(start, neighbors) {
  const hops = neighbors.map((_, i) => (i === start ? 0 : -1));
  const queue = [start];
  for (const i of queue) {
    for (const j of neighbors[i]) {
      if (hops[j] >= 0) continue;
      hops[j] = hops[i] + 1;
      queue.push(j);
    }
  }
  return hops;
}

function relax(boxes, hops, random) {
  const rounds = 30;
  const pairs = boxes.flatMap((a, i) => range(i).map((j) => ({ a, b: boxes[j], hops: hops[i][j], turn: random() })));
  pairs.sort((p, q) => p.turn - q.turn);
  for (const box of boxes) Object.assign(box, { x: random(), y: random() });
  const boldest = pairs.reduce((most, pair) => Math.max(most, pair.hops ** 2), 1);
  for (const round of range(rounds)) {
    const rate = boldest * (0.02 / boldest) ** (round / (rounds - 1));
    for (const pair of pairs) pull(pair, Math.min(1, rate / pair.hops ** 2));
  }
}

function pull({ a, b, hops }, strength) {
  const [dx, dy] = [a.x - b.x, a.y - b.y];
  const share = (strength * (1 - hops / (Math.sqrt(dx * dx + dy * dy) || 1))) / 2;
  a.x -= dx * share;
  a.y -= dy * share;
  b.x += dx * share;
  b.y += dy * share;
}

/** Turns the picture so that it is widest from left to right, with the first switch on the left. */
function turnFlat(boxes) {
  const centre = { x: sum(boxes, (b) => b.x) / boxes.length, y: sum(boxes, (b) => b.y) / boxes.length };
  for (const box of boxes) Object.assign(box, { x: box.x - centre.x, y: box.y - centre.y });
  const angle =
    Math.atan2(
      2 * sum(boxes, (b) => b.x * b.y),
      sum(boxes, (b) => b.x ** 2 - b.y ** 2),
    ) / 2;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const flip = boxes[0].x * cos + boxes[0].y * sin > 0 ? -1 : 1;
  for (const box of boxes) Object.assign(box, { x: flip * (box.x * cos + box.y * sin), y: box.y * cos - box.x * sin });
}

/** The box that the switches' centres may fill. */
function roomFor(boxes, large) {
  const area = boxes.length * (large ? (widest(boxes) + 12) * 80 : (widest(boxes) + 90) * 150);
  return { x: 0, y: 0, w: Math.max(360, Math.sqrt(area * 1.75)), h: Math.sqrt(area / 1.75) };
}

/** Scales the picture to the room, and returns how long a hop is across and down. */
function stretch(boxes, room) {
  const longestHop = 260 + widest(boxes);
  const now = bounds(boxes);
  const [across, down] = [Math.min(longestHop, room.w / now.w), Math.min(longestHop, room.h / now.h)];
  const scale = { x: Math.min(across, 2.2 * down), y: Math.min(down, 1.8 * across) };
  for (const box of boxes) Object.assign(box, { x: (box.x - now.x) * scale.x, y: (box.y - now.y) * scale.y });
  return scale;
}

/** Spaces the switches evenly along each axis, in the order that they have. */
function spread(boxes, room) {
  for (const [axis, size] of [
    ["x", room.w],
    ["y", room.h],
  ]) {
    boxes
      .toSorted((a, b) => a[axis] - b[axis])
      .forEach((box, rank) => (box[axis] = (rank / boxes.length - 0.5) * size));
  }
  return boxes;
}

/** Gives each switch the nearest free cell, so that no two overlap. Odd rows are staggered. */
function snapToGrid(boxes, room) {
  const cell = { w: widest(boxes) + 12, h: 36 };
  const [columns, rows] = [Math.ceil(room.w / cell.w), Math.ceil(room.h / cell.h)];
  const centreOf = (column, row) => ({
    x: (column + (row % 2) / 2) * cell.w - room.w / 2,
    y: row * cell.h - room.h / 2,
  });
  const free = new Set(range(rows).flatMap((row) => range(columns).map((column) => centreOf(column, row))));
  for (const box of boxes) {
    const nearest = cheapest(free, (centre) => distance(centre, box));
    free.delete(nearest);
    Object.assign(box, nearest);
  }
}

/** What is shown: the switches, and room around them for hosts. */
function viewOf(boxes, large) {
  const all = boxes.length > 0 ? bounds(boxes) : { x: 0, y: 0, w: 0, h: 0 };
  return {
    ...all,
    w: Math.max(620, all.w + widest(boxes) + (large ? 60 : 190)),
    h: Math.max(210, all.h + (large ? 100 : 140)),
  };
}
