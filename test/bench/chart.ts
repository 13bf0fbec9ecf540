const [WIDTH, LEFT, RIGHT, PANEL, GAP] = [760, 50, 20, 120, 50];

const PANELS = [
  [
    "Requests a second",
    {
      refused: ["seller, refused", "#e0605a"],
      accepted: ["seller, accepted", "#2a9d8f"],
      neighbour: ["second merchant, accepted", "#5b6ee1"],
    },
  ],
  ["Undecided payments and unsent events", { backlog: ["", "#e9a23b"] }],
  ["Memory of the whole local system, MB", { memoryMb: ["", "#55615e"] }],
];

/** The flash sale by the second, as SVG. The time in which the PSP is slow is shaded. */
export function chartOf(seconds) {
  const x = (second) => Math.round(LEFT + (second * (WIDTH - LEFT - RIGHT)) / (seconds.length - 1));
  const isSlow = ({ latencyMs }) => latencyMs > seconds[0].latencyMs;
  const [slowFrom, slowTo] = [x(seconds.findIndex(isSlow)), x(seconds.findLastIndex(isSlow) + 1)];

  const panels = PANELS.map(([title, series], index) => {
    const top =
      100 * Math.ceil(Math.max(...Object.keys(series).flatMap((name) => seconds.map((second) => second[name]))) / 100);
    const y = (value) => Math.round(PANEL * (1 - value / top));
    const legend = Object.values(series).map(([label, colour]) => `<tspan dx="16" fill="${colour}">${label}</tspan>`);
    const grid = [0, top / 2, top].map(
      (value) =>
        `<path d="M${LEFT} ${y(value)}H${WIDTH - RIGHT}" stroke="#ddd"/><text x="${LEFT - 8}" y="${y(value) + 4}" text-anchor="end">${value}</text>`,
    );
    const lines = Object.entries(series).map(
      ([name, [, colour]]) =>
        `<polyline points="${seconds.map((second, at) => `${x(at)},${y(second[name])}`).join(" ")}" fill="none" stroke="${colour}" stroke-width="2"/>`,
    );
    return `<g transform="translate(0 ${35 + index * (PANEL + GAP)})">
<rect x="${slowFrom}" width="${slowTo - slowFrom}" height="${PANEL}" fill="#f3f1ea"/>
<text x="${LEFT}" y="-12"><tspan font-weight="bold">${title}</tspan>${legend.join("")}</text>
${[...grid, ...lines].join("\n")}</g>`;
  });

  const height = PANELS.length * (PANEL + GAP) + 15;
  const ticks = seconds.flatMap((_, second) =>
    second % 5 ? [] : `<text x="${x(second)}" y="${height - 10}" text-anchor="middle">${second} s</text>`,
  );
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" font-family="sans-serif" font-size="12" fill="#222">
<title>The flash sale</title><rect width="100%" height="100%" fill="#fff"/>
${[...panels, ...ticks].join("\n")}
</svg>
`;
}
