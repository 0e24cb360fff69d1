// The picture of a fabric. It is drawn from the parts of one step (story.Part), on a layout.

/** Up to this many hosts are all drawn, and up to this many links have their ports named. */
const FEW_HOSTS = 10;
const FEW_LINKS = 10;

/**
 * Draws parts. Of the options, vlanBit picks the blocked ports, hosts names those that must be drawn, marked names
 * the switches and hosts to highlight, and query has the paths.
 */
function drawFabric(layout, parts, options) {
  options = { ...options, query: options.query && addUnmanagedHops(parts, options.query) };
  const scene = sceneOf(layout, parts, options);
  const { needed = [], others = [] } = Object.groupBy(scene.hostParts, (part) =>
    options.hosts.has(part.host) ? "needed" : "others",
  );
  for (const part of needed) addPill(scene, part);
  const paths = options.query ? pathsOf(scene, options.query) : {};
  if (scene.hostParts.length <= FEW_HOSTS && !layout.large) for (const part of others) addPill(scene, part);
  const { x, y, w, h } = layout.view;
  const viewBox = `${x - w / 2} ${y - h / 2} ${w} ${h}`;
  return svg(
    "svg",
    { class: classes("fabric", layout.large && "large"), viewBox, "aria-label": "The fabric" },
    layersOf(scene, paths),
  );
}

/** From the bottom up. The paths go over the switches that they only pass by. */
function layersOf(scene, paths) {
  const isCrossed = (part) => scene.hops.some((hop) => hop.switch === part.near.switch);
  const { aside = [], crossed = [] } = Object.groupBy(scene.switches, (part) =>
    isCrossed(part) ? "crossed" : "aside",
  );
  return [
    listPairs(scene.switches).map((pair) => drawPair(scene, pair)),
    scene.cables.map((cable) => drawCable(scene, cable)),
    drawLAGs(scene),
    aside.map((part) => drawSwitch(scene, part, scene.query && "aside")),
    paths.band,
    scene.pills.map((pill) => drawHost(scene, pill)),
    paths.arrows,
    crossed.map((part) => drawSwitch(scene, part, "crossed")),
    !scene.layout.large && portLabels(scene),
    drawLearnedRows(scene),
  ];
}

/** Gives each part its place. The scene keeps track of the boxes and lines that whatever comes next must avoid. */
function sceneOf(layout, parts, options) {
  const kinds = Object.groupBy(parts, (part) => part.kind);
  const scene = { ...options, layout, switches: kinds.switch ?? [], hostParts: kinds.host ?? [], pills: [] };
  Object.assign(scene, { taken: [...layout.boxes.values()], lines: [], cables: cablesOf(layout, kinds.link ?? []) });
  scene.crashed = new Set(scene.switches.filter((part) => part.down).map((part) => part.near.switch));
  scene.learnedRows = kinds.learned ?? [];
  scene.hops = options.query ? [options.query.truth, options.query.claimed, options.query.other_true_paths].flat(2) : [];
  scene.lines.push(...linesOf(layout, options.query?.truth ?? []), ...linesOf(layout, options.query?.claimed ?? []));
  if (!layout.large) scene.lines.push(...layout.segments, ...scene.cables.map((cable) => cable.segment));
  return scene;
}

/** Links between the same two switches run side by side. */
function cablesOf(layout, links) {
  const pairs = Map.groupBy(links, (link) => `${link.near.switch} ${link.far.switch}`);
  const order = (link) => `${link.near.bundle ?? ""} ${link.near.port.padStart(20)}`;
  return [...pairs.values()].flatMap((pair) => {
    const [from, to] = [layout.boxes.get(pair[0].near.switch), layout.boxes.get(pair[0].far.switch)];
    const gap = getCableGap(pair.length, from.h);
    pair.sort((a, b) => order(a).localeCompare(order(b)));
    return pair.map((link, i) => {
      const right = (i - (pair.length - 1) / 2) * gap;
      return { ...link, right, segment: segmentOf({ from, to }, right) };
    });
  });
}

/** Each end of a cable, with the cable as it runs from there. */
const endsOf = (cable) => [
  { ...cable.near, right: cable.right, segment: cable.segment },
  { ...cable.far, right: -cable.right, segment: reversed(cable.segment) },
];

const crossMark = (size) => `M${-size},${-size}L${size},${size}M${-size},${size}L${size},${-size}`;
const placed = (at) => `translate(${at.x},${at.y})`;
const drawBlock = (segment, size = 5) =>
  svgLine([along(segment, 2 + size, -size), along(segment, 2 + size, size)], "blocks");
const drawCut = (at) => svg("path", { class: "cut", d: crossMark(4), transform: placed(at) });
const drawMute = (at) => svg("circle", { class: "muted", cx: at.x, cy: at.y, r: 4 });
const drawSuspension = (at) => svgBox({ ...at, w: 8, h: 8 }, { class: "suspended" });
const drawPruning = (at) =>
  svg("path", { class: "pruned", d: "M-5,0a5,5 0 1 0 10,0a5,5 0 1 0 -10,0M-3.5,3.5L3.5,-3.5", transform: placed(at) });

/** Keeps labels off a mark at point, and returns point. */
function reserveMark(scene, point) {
  scene.taken.push({ ...point, w: 10, h: 10 });
  return point;
}

/** Draws a band behind both switches of an MLAG pair. */
function drawPair(scene, [primary, secondary]) {
  const boxes = [primary, secondary].map((name) => scene.layout.boxes.get(name));
  return svgLine(boxes, "mlag-pair", tooltip(`MLAG pair: ${primary} is the primary, ${secondary} the secondary`));
}

function drawCable(scene, cable) {
  const ends = endsOf(cable);
  const blocking = ends.filter((end) => end.blocks & scene.vlanBit);
  const dead = cable.down || ends.some((end) => end.suspended || scene.crashed.has(end.switch));
  const pruning = ends.filter((end) => end.prunes & scene.vlanBit);
  const describe = (end) =>
    classes(
      `${end.switch}:${end.port}`,
      end.bundle && `in ${end.bundle}`,
      end.muted && "(muted)",
      end.suspended && "(suspended)",
      end.allowed_vlans && `(allows ${end.allowed_vlans})`,
      blocking.includes(end) && "(blocks)",
    );
  return [
    svgLine(
      cable.segment,
      classes("link", cable.peer_link && "peer-link", dead ? "down" : blocking.length + pruning.length && "blocked"),
      tooltip(ends.map(describe).join(" – ")),
    ),
    cable.down
      ? drawCut(along(cable.segment, lengthOf(cable.segment) / 2))
      : blocking.map((end) => drawBlock(end.segment, scene.cables.length > FEW_LINKS ? 2.5 : 5)),
    ends.filter((end) => end.muted).map((end) => drawMute(along(end.segment, 20))),
    ends.filter((end) => end.suspended).map((end) => drawSuspension(reserveMark(scene, along(end.segment, 12)))),
    pruning.map((end) => drawPruning(reserveMark(scene, along(end.segment, 32)))),
  ];
}

/** Draws a ring for each LAG. One whose members lead to both peers of a pair has it at the switch where they meet. */
function drawLAGs(scene) {
  const memberEnds = scene.cables
    .flatMap((cable) => endsOf(cable).map((end, i) => ({ ...end, cable, remote: i === 0 ? cable.far : cable.near })))
    .filter((end) => end.bundle);
  const spanning = [...Map.groupBy(memberEnds, (end) => `${end.switch} ${end.bundle}`).values()].filter((ends) =>
    ends.some((end) => end.remote.switch !== ends[0].remote.switch),
  );
  const spanningCables = new Set(spanning.flat().map((end) => end.cable));
  return [
    spanning.map((ends) => drawSpanningLAG(scene, ends)),
    bundlesOf(scene.cables.filter((cable) => !spanningCables.has(cable))).map((cables) => drawBundle(scene, cables)),
  ];
}

function drawSpanningLAG(scene, ends) {
  const points = ends.map((end) => along(end.segment, Math.min(40, lengthOf(end.segment) / 3)));
  const chord = cheapest(
    points.flatMap((a) => points.map((b) => [a, b])),
    (pair) => -lengthOf(pair),
  );
  scene.lines.push(shifted(chord, -4), shifted(chord, 4));
  const center = bounds(chord);
  const degrees = (Math.atan2(chord[1].y - chord[0].y, chord[1].x - chord[0].x) * 180) / Math.PI;
  const names = [...new Set([ends[0].bundle, ends[0].remote.bundle])].filter(Boolean).join(":");
  const radius = lengthOf(chord) / 2 + 8;
  const transform = `${placed(center)} rotate(${degrees})`;
  const outward = [center, along([center, scene.layout.boxes.get(ends[0].switch)], -10)];
  return [
    svg("ellipse", { class: "bundle", rx: radius, ry: 5, transform }, tooltip(names)),
    !scene.layout.large && placeLabel(scene, outward, names, { forward: [0, -10, 10], clear: radius }),
  ];
}

const bundlesOf = (cables) => [
  ...Map.groupBy(
    cables.filter((c) => c.near.bundle),
    (c) => `${c.near.switch} ${c.near.bundle} ${c.far.switch}`,
  ).values(),
];

/** A ring round the members, as network diagrams have it. */
function drawBundle(scene, cables) {
  const [first, last] = [cables[0].segment, cables.at(-1).segment];
  const spine = [0, 1].map((end) => bounds([first[end], last[end]]));
  const [at, radius] = [
    along(spine, lengthOf(spine) * 0.38),
    Math.abs(side(...first, last[0])) / lengthOf(first) / 2 + 7,
  ];
  const degrees = (Math.atan2(spine[1].y - spine[0].y, spine[1].x - spine[0].x) * 180) / Math.PI;
  const names = [...new Set([cables[0].near.bundle, cables[0].far.bundle])].filter(Boolean).join(":");
  return [
    svg(
      "ellipse",
      { class: "bundle", rx: 4, ry: radius, transform: `${placed(at)} rotate(${degrees})` },
      tooltip(names),
    ),
    !scene.layout.large && placeLabel(scene, [at, spine[1]], names, { forward: [0, 20, -20], clear: radius }),
  ];
}

function drawSwitch(scene, part, role) {
  const name = part.near.switch;
  const box = scene.layout.boxes.get(name);
  const hosts = scene.hostParts
    .filter((host) => endAt(host, name))
    .map((host) => `\n${host.near.port}: ${host.host}`);
  const type = classes(part.unmanaged && "unmanaged", part.blind && "blind");
  return svg(
    "g",
    {
      class: classes("switch", type, part.down && "down", role, scene.marked.has(name) && "marked"),
      "data-name": name,
    },
    tooltip(classes(name, type && `(${type})`, part.down && "(crashed)") + hosts.slice(0, 30).join("")),
    svgBox(box, { rx: part.unmanaged ? 0 : 5 }),
    svgText(box, shorten(name)),
  );
}

/** Returns a legend entry for each mark of MLAG, pruning, segments, edge devices and learning that a timeline has. */
function listFeatureLegendEntries({ parts, steps }) {
  const origin = { x: 0, y: 0 };
  const makeSegment = (reach) => [-reach, reach].map((x) => ({ x, y: 0 }));
  const line = makeSegment(12);
  const drawBox = (className, rx) => svg("g", { class: className }, svgBox({ ...origin, w: 24, h: 13 }, { rx }));
  const hasPart = (key) => parts.some((part) => part[key]);
  const hasPort = (key) => parts.some((part) => part.near[key] || part.far?.[key]);
  return [
    steps.some((step) => step.query?.other_true_paths) &&
      legendEntry("another true path", svgLine(makeSegment(8), "other-true-path")),
    hasPart("mlag_peer") &&
      legendEntry("MLAG pair and peer link", svgLine(makeSegment(6), "mlag-pair"), svgLine(line, "link peer-link")),
    hasPort("suspended") && legendEntry("suspended port", svgLine(line, "link down"), drawSuspension(origin)),
    hasPort("prunes") && legendEntry("VLAN not allowed", svgLine(line, "link blocked"), drawPruning(origin)),
    hasPart("unmanaged") && legendEntry("unmanaged switch", drawBox("switch unmanaged", 0)),
    hasPart("blind") && legendEntry("blind switch", drawBox("switch blind", 3)),
    hasPart("tagged") && legendEntry("edge trunk", svgLine(line, "link edge-trunk")),
    hasPart("silent") && legendEntry("silent host", drawBox("host silent", 6)),
    ofKind(parts, "learned").length > 0 && legendEntry("learned row", svgLine(line, "link"), drawLearnedMark(line)),
  ];
}

function fabricLegend(parts, imported) {
  const segment = [
    { x: -12, y: 0 },
    { x: 12, y: 0 },
  ];
  const has = (test) =>
    parts.some((part) => part.kind === "link" && [part.near, part.far].some((end) => test(end, part)));
  return [
    legendEntry(
      imported ? "stated path" : "true path",
      svgLine(
        [
          { x: -8, y: 0 },
          { x: 8, y: 0 },
        ],
        "true-path",
      ),
    ),
    legendEntry("tracer's path", drawArrow(segment)),
    legendEntry(
      "where the tracer has a host",
      svg("g", { class: "host ghost" }, svgBox({ x: 0, y: 0, w: 24, h: 13 }, { rx: 6 })),
    ),
    has((end) => end.blocks) && legendEntry("blocking port", svgLine(segment, "link blocked"), drawBlock(segment)),
    has((_, link) => link.down) && legendEntry("link down", svgLine(segment, "link down"), drawCut({ x: 0, y: 0 })),
    has((end) => end.bundle) &&
      legendEntry("bundle", svgLine(segment, "link"), svg("ellipse", { class: "bundle", rx: 3, ry: 7 })),
    has((end) => end.muted) && legendEntry("muted port", svgLine(segment, "link"), drawMute({ x: 0, y: 0 })),
  ];
}
