// The timeline: a column for each step and a lane for each switch. Only the columns that fit are drawn, so it costs
// the same on a trace of any length.

const NARROWEST_COLUMN = 20;
const LABELLED_COLUMN = 52;
const ALL_LANES = 12; // with more switches than this, only those with something in view get a lane

const CIRCLE = "M-5,0a5,5 0 1,0 10,0a5,5 0 1,0 -10,0";
const MARKS = {
  change: { shape: "M0,-7L7,0L0,7L-7,0Z", meaning: "network changes" },
  collect: { shape: "M-4,-4H4V4H-4Z", meaning: "collector acts" },
  arrived: { shape: CIRCLE, meaning: "report arrives" },
  held: { shape: CIRCLE, meaning: "is held" },
  late: { shape: CIRCLE, meaning: "arrives late" },
  lost: { shape: "M-5,-5L5,5M-5,5L5,-5", meaning: "is lost" },
  query: { shape: "M-7,-6H7L0,7Z", meaning: "query" },
};

/** Each kind of span: how far below the middle of its lane it starts, and how high it is. */
const SPANS = {
  hold: { top: -9, height: 18, meaning: "holding" },
  lose: { top: -9, height: 18, meaning: "losing" },
  crash: { top: -9, height: 18, meaning: "crashed" },
  subscribe: { top: -1, height: 2, meaning: "subscribed" },
  skew: { top: 7, height: 2, meaning: "clock skewed" },
};

/** Returns the entry of SPANS for kind, or a line above the middle of the lane for any other fault. */
const getSpanStyle = (kind) => SPANS[kind] ?? { top: -7, height: 2, meaning: kind };

/** Picks the columns to show. They stay as they were, from the step first, for as long as the cursor is among them. */
function timelineGrid(story, cursor, first, width) {
  const left = 16 + Math.max(textWidth("fabric"), ...story.switches.map((name) => textWidth(shorten(name))));
  const columns = clamp(Math.floor((width - left) / NARROWEST_COLUMN), 1, story.steps.length);
  if (cursor < first || cursor >= first + columns) first = cursor - Math.floor(columns * (cursor < first ? 0.5 : 0.8));
  first = clamp(first, 0, story.steps.length - columns);
  const shown = range(columns).map((i) => first + i);
  const lanes =
    story.switches.length <= ALL_LANES
      ? story.switches
      : [...new Set(shown.flatMap((i) => story.steps[i].lanes ?? []))];
  lanes.sort((a, b) => story.switches.indexOf(a) - story.switches.indexOf(b));
  const column = Math.min(170, (width - left) / columns);
  const row = column >= LABELLED_COLUMN ? 42 : lanes.length <= 8 ? 34 : 22;
  const x = (step) => left + (step - first + 0.5) * column;
  const y = (lane) => 20 + (lanes.indexOf(lane) + 1.5) * row;
  return { first, shown, lanes, left, width, column, row, x, y, height: 30 + (lanes.length + 1) * row };
}

function drawTimeline(story, grid, { cursor, query, goTo }) {
  const columnBox = (i) => ({ x: grid.x(i), y: grid.height / 2, w: grid.column, h: grid.height });
  const handle = (i) =>
    fill(svgBox(columnBox(i), { class: "column", click: () => goTo(i) }), {}, [tooltip(story.steps[i].text)]);
  return svg(
    "svg",
    { class: "timeline", width: grid.width, height: grid.height, "aria-label": "The timeline" },
    svgBox(columnBox(cursor), { class: "cursor", rx: 4 }),
    [undefined, ...grid.lanes].map((lane) => drawLane(grid, lane)),
    story.spans.map((span) => drawSpan(grid, span)),
    drawTimes(story, grid),
    story.steps.map((step, i) => step.kind === "late" && drawDelay(grid, step, i)),
    grid.shown.map((i) => drawStep(grid, story.steps[i], i, query)),
    grid.shown.map(handle),
  );
}

/** The lane with no switch is the fabric's: it has the queries, and whatever else names no switch. */
function drawLane(grid, lane) {
  const y = grid.y(lane);
  return [
    svgText({ x: grid.left - 10, y }, shorten(lane ?? "fabric"), classes("end", !lane && "small")),
    svgLine(
      [
        { x: grid.left, y },
        { x: grid.width, y },
      ],
      "rule",
    ),
  ];
}

function drawSpan(grid, span) {
  const [from, to] = [Math.max(grid.left, grid.x(span.from)), Math.min(grid.width, grid.x(span.to))];
  if (from >= to || !grid.lanes.includes(span.lane)) return null;
  return spanBox(span.kind, from, to, grid.y(span.lane));
}

const spanBox = (kind, from, to, y) =>
  svg("rect", { class: `span ${kind}`, x: from, width: to - from, y: y + getSpanStyle(kind).top, height: getSpanStyle(kind).height });

/** Names each new time that there is room for. */
function drawTimes(story, grid) {
  let [edge, latest] = [0, ""];
  return grid.shown.map((i) => {
    const { when } = story.steps[i];
    const half = textWidth(when, 11) / 2;
    if (when === latest || grid.x(i) - half < edge || grid.x(i) + half > grid.width) return null;
    [edge, latest] = [grid.x(i) + half + 14, when];
    return svgText({ x: grid.x(i), y: 9 }, when, "small");
  });
}

/** An arch from where a report was made to where it arrives. */
function drawDelay(grid, step, i) {
  const [from, to] = [Math.max(grid.left, grid.x(step.made ?? 0)), Math.min(grid.width, grid.x(i))];
  if (from >= to || !grid.lanes.includes(step.lanes[0])) return null;
  const [y, bend] = [grid.y(step.lanes[0]), Math.min(20, (to - from) / 2)];
  const rise = from > grid.left ? `M${from},${y}Q${from},${y - 10} ${from + bend},${y - 10}` : `M${from},${y - 10}`;
  const fall = to < grid.width ? `H${to - bend}Q${to},${y - 10} ${to},${y}` : `H${to}`;
  return svg("path", { class: "delay", d: rise + fall });
}

const verdictClass = (query) => query && (query.failed ? "failed" : query.verdict);
const drawMark = (kind, at, query) =>
  svg("path", { class: classes("mark", kind, verdictClass(query)), d: MARKS[kind].shape, transform: placed(at) });

function drawStep(grid, step, i, query) {
  const points = (step.lanes ?? [undefined]).map((lane) => ({ x: grid.x(i), y: grid.y(lane) }));
  const lowest = cheapest(points, (point) => -point.y);
  const cited = citation(step, query);
  const room = Math.floor(grid.column / textWidth("0", 11));
  const label =
    grid.column >= LABELLED_COLUMN && (step.label.length <= room ? step.label : step.label.slice(0, room - 1) + "…");
  return [
    points.length > 1 && svgLine(points, "tie"),
    cited && svg("circle", { class: `citation-ring ${cited}`, cx: lowest.x, cy: lowest.y, r: 8.5 }),
    points.map((point) => drawMark(step.kind, point, step.query)),
    cited &&
      svgText(
        { x: lowest.x, y: lowest.y + 17 },
        cited,
        classes("cited", cited, !label && (cited === "claim" ? "end" : "start")),
      ),
    !cited && label && svgText({ x: lowest.x, y: lowest.y + 15 }, label, "small"),
  ];
}

/** Whether a step is the arrival of a query's claim or of its witness. */
function citation(step, query) {
  if (!query?.witness || !["arrived", "late"].includes(step.kind)) return "";
  return ["witness", "claim"].find((role) => query[role].report === step.id) ?? "";
}

function timelineLegend(story) {
  const occurs =
    (items) =>
    ([kind]) =>
      items.some((item) => item.kind === kind);
  return [
    Object.entries(MARKS)
      .filter(occurs(story.steps))
      .map(([kind, { meaning }]) => legendEntry(meaning, drawMark(kind, { x: 0, y: 0 }))),
    [...new Set([...Object.keys(SPANS), ...story.spans.map((span) => span.kind)])]
      .map((kind) => [kind, getSpanStyle(kind)])
      .filter(occurs(story.spans))
      .map(([kind, { meaning }]) => legendEntry(meaning, spanBox(kind, -12, 12, -1))),
  ];
}

/** The strip above the slider: a tall tick for each failure, and a short one for each late or lost report. */
function drawOverview(story) {
  const ticks = (name, top, has) =>
    svg("path", { class: name, d: story.steps.map((step, i) => (has(step) ? `M${i},${top}V9` : "")).join("") });
  byId("overview").setAttribute("viewBox", `0 0 ${Math.max(1, story.steps.length - 1)} 9`);
  const short = ["late", "lost"].map((kind) => ticks(kind, 6, (step) => step.kind === kind));
  setChildren(
    "overview",
    short,
    ticks("failed", 0, (step) => step.query?.failed),
  );
}
