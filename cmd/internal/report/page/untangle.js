// Untangling a small fabric: each switch in turn tries spots ever nearer to its own, and keeps any that is better.

function untangle(fabric, random) {
  const { boxes, edges, room } = fabric;
  const rounds = clamp(Math.round(3e6 / (edges.length ** 2 + 1)), 10, 250);
  for (const round of range(rounds)) {
    const reach = room.w * (1 - round / rounds) ** 2;
    boxes.forEach((box, i) => {
      const [before, cost] = [{ ...box }, tangle(fabric, i)];
      box.x = clamp(box.x + (random() - 0.5) * reach, -room.w / 2, room.w / 2);
      box.y = clamp(box.y + (random() - 0.5) * reach, -room.h / 2, room.h / 2);
      if (tangle(fabric, i) >= cost - 0.5) Object.assign(box, before);
    });
  }
  clearLinks(fabric, rounds, random);
}

/**
 * Moves each switch that a link still passes through, or whose own link passes through another. untangle leaves such
 * local minima, because it tries few distant points and trades an obstruction against crossings. Each pass tries
 * sampleCount points per switch, and moves all switches 3% further apart than the pass before.
 */
function clearLinks(fabric, sampleCount, random) {
  const { boxes, room } = fabric;
  const isObstructed = (box) => listNearness(boxes, box, splitSegments(fabric, box)).includes(OBSTRUCTED);
  for (const pass of range(12)) {
    const scale = 1.03 ** pass;
    if (!boxes.some(isObstructed)) return;
    if (pass > 0) for (const box of boxes) Object.assign(box, { x: 1.03 * box.x, y: 1.03 * box.y });
    for (const box of boxes) {
      if (!isObstructed(box)) continue;
      const segments = splitSegments(fabric, box);
      const origin = { x: box.x, y: box.y };
      const samplePoint = () => {
        const reach = room.w * random() ** 2;
        const sample = (centre, size) => clamp(centre + (2 * random() - 1) * reach, (-size * scale) / 2, (size * scale) / 2);
        return { x: sample(origin.x, room.w), y: sample(origin.y, room.h) };
      };
      const measureCost = (point) => {
        Object.assign(box, point);
        const obstruction = sum(listNearness(boxes, box, segments), (value) => value ** 2);
        return 1e6 * measureCrowding(boxes, box, 30) + obstruction + distance(origin, point) / 100;
      };
      Object.assign(box, cheapest([origin, ...range(sampleCount).map(samplePoint)], measureCost));
    }
  }
}

/** Returns the segments of the links of box, and those of all other links. */
function splitSegments({ boxes, edges }, box) {
  const segments = edges.map(([a, b, halfWidth]) => Object.assign([boxes[a], boxes[b]], { halfWidth }));
  return [segments.filter((s) => s.includes(box)), segments.filter((s) => !s.includes(box))];
}

/** Returns the nearness of box to each other link, and of each other switch to each link of box. */
const listNearness = (boxes, box, [own, rest]) => [
  ...rest.map((s) => nearness(s, box)),
  ...own.flatMap((s) => boxes.map((other) => nearness(s, other))),
];

/** Returns how many other boxes are within margin of box. */
const measureCrowding = (boxes, box, margin) => sum(boxes, (other) => other !== box && overlap(grown(box, margin), other));

/** What one switch adds to the mess. An overlap is far worse than a crossing, and that than an uneven link. */
function tangle({ boxes, edges, hops, scale }, i) {
  const box = boxes[i];
  const [own, rest] = splitSegments({ boxes, edges }, box);
  const crowding = 10 * measureCrowding(boxes, box, 14) + measureCrowding(boxes, box, 56);
  const piercing = sum(listNearness(boxes, box, [own, rest]), (value) => value);
  const crossings = sum(own, (s) => sum(rest, (other) => cross(s, other)));
  const apart = (other) => Math.hypot((box.x - other.x) / scale.x, (box.y - other.y) / scale.y);
  const strain = (j) => (j === i ? 0 : (apart(boxes[j]) / hops[i][j] - 1) ** 2);
  return 40 * crowding + 12 * piercing + 2 * crossings + 3 * sum(range(boxes.length), strain);
}

/** The nearness of a link that touches a switch. */
const OBSTRUCTED = 10;

/** Parallel links are drawn up to segment.halfWidth to each side of their segment. */
function nearness(segment, box) {
  const halfWidth = segment.halfWidth ?? 0;
  if (segment.includes(box) || !pierces(segment, grown(box, 14 + halfWidth))) return 0;
  return pierces(segment, grown(box, 4 + halfWidth)) ? OBSTRUCTED : 1;
}
