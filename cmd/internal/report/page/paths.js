// The two paths of a query (story.Query): the true one as a band under the links, the tracer's as arrows beside them.

function pathsOf(scene, query) {
  const truth = route(scene, query, query.truth, { reached: true });
  const claimed = route(scene, query, query.claimed, { reached: query.reached, ghosts: true });
  const arrows = claimed.map((leg) => segmentOf(leg, leg.bare ? 0 : 9));
  scene.lines.push(...arrows);
  scene.taken.push(...arrows.map((arrow) => ({ ...along(reversed(arrow), 8), w: 12, h: 12 }))); // their heads
  const otherLegs = query.other_true_paths
    .flatMap((hops) => route(scene, query, hops, { reached: true }))
    .filter((leg) => !truth.some(({ from, to }) => from === leg.from && to === leg.to));
  const band = [drawBand(otherLegs, "other-true-path"), drawBand(truth, "true-path")];
  return { band, arrows: arrows.map(drawArrow) };
}

function drawBand(legs, className) {
  const d = legs
    .map((leg) => segmentOf(leg, 0))
    .map(([a, b]) => `M${a.x},${a.y}L${b.x},${b.y}`)
    .join("");
  return d && svg("path", { class: className, d });
}

/** Returns query with a hop added to each path for each unmanaged switch that it crosses, since paths omit those. */
function addUnmanagedHops(parts, query) {
  const unmanaged = new Set(switchNames(parts.filter((part) => part.unmanaged)));
  const attachments = ofKind(parts, "link")
    .flatMap(({ near, far }) => [
      { end: near, segmentEnd: far },
      { end: far, segmentEnd: near },
    ])
    .filter(({ segmentEnd }) => unmanaged.has(segmentEnd.switch));
  const findSegmentEnd = (name, port) =>
    attachments.find(({ end }) => end.switch === name && onPort(end, port))?.segmentEnd;
  const expandPath = (hops) =>
    hops.flatMap((hop, i) => {
      const next = hops[i + 1];
      const ingress = next && findSegmentEnd(hop.switch, hop.out);
      const egress = next && findSegmentEnd(next.switch, next.in);
      if (!ingress || ingress.switch !== egress?.switch) return [hop];
      return [hop, { switch: ingress.switch, in: ingress.port, out: egress.port }];
    });
  const otherPaths = (query.other_true_paths ?? []).map(expandPath);
  return { ...query, truth: expandPath(query.truth), claimed: expandPath(query.claimed), other_true_paths: otherPaths };
}

/** A leg runs from one box to another, a way to the right of their centres. It is bare if no line lies under it. */
const segmentOf = ({ from, to, right = 0 }, further) => between(shifted([from, to], right + further), from, to);

/** Where a path runs between switches, which may be where no link does. */
function linesOf(layout, hops) {
  const boxes = hops.map((hop) => layout.boxes.get(hop.switch));
  return boxes.slice(1).flatMap((box, i) => (box && boxes[i] && box !== boxes[i] ? [[boxes[i], box]] : []));
}

/** The legs of a path, from its source to wherever it ends. */
function route(scene, query, hops, { reached, ghosts }) {
  if (hops.length === 0) return [];
  const first = pillAt(scene, query.src, { switch: hops[0].switch, port: hops[0].in }, ghosts);
  const last = reached && pillAt(scene, query.dst, { switch: hops.at(-1).switch, port: hops.at(-1).out }, ghosts);
  const legs = hops.slice(1).map((hop, i) => legBetween(scene, hops[i], hop));
  const home = (hop) => scene.layout.boxes.get(hop.switch);
  const [entry, delivery] = [
    first && { from: first.box, to: home(hops[0]), bare: first.ghost },
    last && { from: home(hops.at(-1)), to: last.box, bare: last.ghost },
  ];
  return [entry, ...legs, delivery].filter(Boolean);
}

/** A path that people stated has no ports, and then any port will do. */
const onPort = (end, port) => !port || end.port === port || end.bundle === port;

function pillAt(scene, host, near, ghosts) {
  const real = scene.pills.find(
    (pill) => pill.host === host && endAt(pill, near.switch) && onPort(pill.near, near.port),
  );
  return real ?? (ghosts && scene.layout.boxes.has(near.switch) && addPill(scene, { host, near }, true));
}

/** From one hop to the next: along the middle of their link or bundle, or straight if there is none. */
function legBetween(scene, hop, next) {
  const [from, to] = [scene.layout.boxes.get(hop.switch), scene.layout.boxes.get(next.switch)];
  if (!from || !to || from === to) return null;
  const joining = scene.cables.filter((cable) => [cable.near, cable.far].some((end) => end.switch === next.switch));
  const used = joining.flatMap(endsOf).filter((end) => end.switch === hop.switch && onPort(end, hop.out));
  return { from, to, right: sum(used, (end) => end.right / used.length), bare: used.length % 2 === 0 };
}

function drawArrow(segment) {
  const length = lengthOf(segment);
  const [start, tip] = [along(segment, 3), along(segment, length - 3)];
  const [left, right] = [along(segment, length - 10, -4), along(segment, length - 10, 4)];
  const d = `M${start.x},${start.y}L${tip.x},${tip.y}M${left.x},${left.y}L${tip.x},${tip.y}L${right.x},${right.y}`;
  return svg("path", { class: "claimed-path", d });
}
