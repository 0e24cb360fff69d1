// Hosts and the names of ports, which go wherever the switches and links leave room.

/** Adds a host beside its switch. A ghost is a host where the tracer believes it to be. */
function addPill(scene, part, ghost = false) {
  const home = scene.layout.boxes.get(part.near.switch);
  const text = shorten(part.host, 20) + (ghost ? "?" : "");
  const ports = [part.near, part.far].filter(Boolean); // a dual host has two
  const homes = ports.map((port) => scene.layout.boxes.get(port.switch));
  const size = { w: textWidth(text) + 18, h: 22 };
  const centers = part.far ? [{ ...bounds(homes), w: home.w, h: home.h }, ...homes] : homes;
  const spots = centers.flatMap((center) => spotsAround(center, size));
  const measureImbalance = (spot) => Math.abs(distance(spot, home) - distance(spot, homes.at(-1))) / 20;
  const box = cheapest(spots, (spot) => sum(homes, (from) => clutter(scene, from, spot)) + measureImbalance(spot));
  const ends = ports.map((port, i) => ({ ...port, segment: segmentOf({ from: homes[i], to: box }, 0) }));
  const pill = { ...part, ghost, text, box, ends };
  scene.pills.push(pill);
  scene.taken.push(box);
  scene.lines.push(...homes.map((from) => [from, box]));
  return pill;
}

function spotsAround(home, size) {
  return [44, 26, 66, 14, 90, 120, 160, 210].flatMap((gap) =>
    range(32).map((turn) => {
      const angle = (turn / 16 + 1) * Math.PI;
      const ray = [home, { x: home.x + 1e4 * Math.cos(angle), y: home.y + 1e4 * Math.sin(angle) }];
      return { ...along(ray, exit(ray, { ...home, w: home.w + size.w, h: home.h + size.h }) + gap), ...size, gap };
    }),
  );
}

/** How bad a spot is for a host. Among clear spots, the best points away from the switch's other lines. */
function clutter(scene, home, spot) {
  const { view } = scene.layout;
  const outside =
    2 * Math.abs(spot.x - view.x) + spot.w + 6 > view.w || 2 * Math.abs(spot.y - view.y) + spot.h + 6 > view.h;
  const [wire, margin] = [[home, spot], grown(spot, 5)];
  const covered = sum(scene.taken, (box) => 3 * overlap(margin, box) + (box !== home && pierces(wire, box)));
  const lines = sum(scene.lines, (line) => 20 * pierces(line, margin) + 60 * pierces(line, spot) + 2 * cross(line, wire) + alignment(line, wire));
  return 1000 * outside + 100 * covered + lines + Math.abs(spot.gap - 44) / 20;
}

function alignment(line, wire) {
  if (!line.includes(wire[0])) return 0;
  const away = line[0] === wire[0] ? line : reversed(line);
  return 3 * (1 - distance(along(away, 1), along(wire, 1)) / 2) ** 2;
}

function drawHost(scene, pill) {
  const where = pill.ends
    .map((end) => classes(`${end.switch}:${end.port}`, end.endpoint && `via ${end.endpoint}`))
    .join(" and ");
  const drawAttachment = (end) => [
    svgLine(end.segment, classes("link", pill.tagged ? "edge-trunk" : "access", end.suspended && "down")),
    end.suspended && drawSuspension(reserveMark(scene, along(end.segment, 12))),
  ];
  return [
    !pill.ghost && pill.ends.map(drawAttachment),
    svg(
      "g",
      {
        class: classes(
          "host",
          pill.ghost && "ghost",
          pill.silent && "silent",
          !pill.ghost && scene.marked.has(`host ${pill.host}`) && "marked",
        ),
      },
      tooltip(pill.ghost ? `The tracer has ${pill.host} on ${where}` : `${pill.host} on ${where}, VLAN ${pill.vlan}`),
      svgBox(pill.box, { rx: 11 }),
      svgText(pill.box, pill.text),
    ),
  ];
}

/** Names the ports of the paths and, if there are few, all the others. */
function portLabels(scene) {
  const used = (end) => scene.hops.some((hop) => hop.switch === end.switch && [hop.in, hop.out].includes(end.port));
  const named = listDrawnEnds(scene).filter((end) => end.port && (used(end) || scene.cables.length <= FEW_LINKS));
  const labels = named.map((end) =>
    placeLabel(scene, end.segment, end.port, { forward: [9, 20, 32], clear: end.blocks & scene.vlanBit ? 5 : 0 }),
  );
  const restricted = named.filter((end) => end.allowed_vlans);
  const vlanLabels = [...Map.groupBy(restricted, (end) => `${end.switch} ${end.bundle ?? end.port}`).values()].map(
    ([end]) =>
      placeLabel(scene, end.segment, `vlan ${end.allowed_vlans}`, { forward: [9, 24, 40, 56], clear: 5 }, "allowed"),
  );
  const endpointLabels = named
    .filter((end) => end.endpoint)
    .map((end) => placeLabel(scene, end.segment, `via ${end.endpoint}`, { forward: [9, 20, 32, 0, 48], clear: 10 }));
  return [labels, vlanLabels, endpointLabels];
}

/** Returns each port that has a line in the scene, with that line as it runs from the port. */
const listDrawnEnds = (scene) => [...scene.pills.flatMap((pill) => pill.ends), ...scene.cables.flatMap(endsOf)];

/** Draws an arrowhead on each port that has a learned row for a host of scene.hosts, and labels it with the host. */
function drawLearnedRows(scene) {
  const rows = scene.learnedRows.filter((row) => scene.hosts.has(row.host));
  const ends = rows.length > 0 ? listDrawnEnds(scene) : [];
  return rows.map((row) => {
    const end = ends.find((other) => other.switch === row.near.switch && onPort(other, row.near.port));
    const description = `${row.near.switch} has learned ${row.host} on ${row.near.port}`;
    return (
      end && [
        drawLearnedMark(end.segment, tooltip(description)),
        !scene.layout.large && placeLabel(scene, end.segment, row.host, { forward: [14, 28], clear: 3 }, "learned-host"),
      ]
    );
  });
}

function drawLearnedMark(segment, ...children) {
  const corners = [along(segment, 8, -5), along(segment, 18), along(segment, 8, 5)];
  return svg("polygon", { class: "learned", points: corners.map(({ x, y }) => `${x},${y}`).join(" ") }, children);
}

/** Puts a label beside a segment, or nowhere if every spot is taken. The tooltips have it anyway. */
function placeLabel(scene, segment, name, { forward, clear }, className) {
  const text = shorten(name, 14);
  const size = { w: textWidth(text, 11) + 2, h: 13 };
  const unit = along(
    [
      { x: 0, y: 0 },
      { x: segment[1].x - segment[0].x, y: segment[1].y - segment[0].y },
    ],
    1,
  );
  const reach = (across, down) => (Math.abs(across) * size.w + Math.abs(down) * size.h) / 2;
  const [lead, aside] = [Math.max(0, reach(unit.x, unit.y) - 6), reach(unit.y, unit.x) + 5 + clear];
  const spots = forward.flatMap((f) =>
    [-aside, aside, -aside - 9, aside + 9].map((right) => ({ ...along(segment, f + lead, right), ...size })),
  );
  const { view } = scene.layout;
  const isInView = (spot) =>
    2 * Math.abs(spot.x - view.x) + spot.w + 6 < view.w && 2 * Math.abs(spot.y - view.y) + spot.h + 6 < view.h;
  const free = spots.filter(isInView).find(
    (spot) => !scene.taken.some((box) => overlap(spot, box)) && !scene.lines.some((line) => pierces(line, spot)),
  );
  if (!free) return null;
  scene.taken.push(free);
  return svgText(free, text, classes("small", className));
}
