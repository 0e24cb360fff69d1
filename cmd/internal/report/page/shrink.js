// The shrink curve of a finding (campaign.Finding): the inputs that were left after each pass, against replays.

const CHART = { width: 480, height: 230, left: 52, right: 464, top: 14, bottom: 190 };

const unitOf = (finding) => (finding.imported ? "rows" : "inputs");

function drawShrink(finding) {
  const points = [{ replays: 0, inputs: finding.inputs_before, name: "the original" }];
  for (const pass of finding.passes ?? []) {
    points.push({ replays: points.at(-1).replays + pass.replays, inputs: pass.inputs_after, name: pass.name });
  }
  const gains = points.filter((point, i) => i === 0 || point.inputs < points[i - 1].inputs);
  return [shrinkCurve(points, gains, unitOf(finding)), shrinkTable(gains)];
}

function shrinkCurve(points, gains, unit) {
  const [replays, decades] = [Math.max(1, points.at(-1).replays), Math.log10(Math.max(10, points[0].inputs))];
  const at = (point) => ({
    x: CHART.left + ((CHART.right - CHART.left) * point.replays) / replays,
    y: CHART.bottom - ((CHART.bottom - CHART.top) * Math.log10(Math.max(1, point.inputs))) / decades,
  });
  return svg(
    "svg",
    { viewBox: `0 0 ${CHART.width} ${CHART.height}`, "aria-label": "The shrink curve" },
    range(Math.floor(decades) + 1).map((decade) => gridLine(10 ** decade, at({ replays: 0, inputs: 10 ** decade }).y)),
    [0, Math.round(replays / 2), replays].map((n) =>
      svgText({ x: at({ replays: n }).x, y: CHART.bottom + 12 }, `${n}`, "small"),
    ),
    svgText({ x: (CHART.left + CHART.right) / 2, y: CHART.bottom + 30 }, `${unit} left, against replays`, "small"),
    svg("path", {
      class: "curve",
      d:
        "M" +
        points
          .map(at)
          .map(({ x, y }) => `${x},${y}`)
          .join("L"),
    }),
    gains.map((point) =>
      svg(
        "circle",
        { class: "dot", cx: at(point).x, cy: at(point).y, r: 3.5 },
        tooltip(`${point.name}: ${point.inputs}`),
      ),
    ),
  );
}

const gridLine = (value, y) => [
  svgLine(
    [
      { x: CHART.left, y },
      { x: CHART.right, y },
    ],
    "rule",
  ),
  svgText({ x: CHART.left - 8, y }, `${value}`, "small end"),
];

function shrinkTable(gains) {
  const row = (tag, name, ...numbers) =>
    html(
      "tr",
      {},
      html(tag, {}, name),
      numbers.map((n) => html(tag, { class: "number" }, `${n}`)),
    );
  return html(
    "table",
    {},
    row("th", "After", "Left", "Replays"),
    gains.map((point) => row("td", point.name, point.inputs, point.replays)),
  );
}
