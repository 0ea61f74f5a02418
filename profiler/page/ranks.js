/** @param {Rank} r */
function rankName(r) {
  return `rank ${r.number} of ${r.of}`;
}

/** @returns {View} the collective steps of each rank */
function ranksView() {
  /** @type {(title: string, key: (c: Collective) => number, format: (x: number) => string) => Column<Collective>} */
  const number = (title, key, format) => ({ title, key, cell: (c) => orDash(key(c), format) });
  /** @type {Column<Collective>[]} */
  const columns = [
    { title: "Step", text: true, cell: (c) => [c.kind, c.within && h("span", { class: "faint" }, ` in ${c.within}`)] },
    { title: "Line", text: true, cell: (c) => (c.line < 0 ? "–" : h("span", { class: "link" }, lineLabel(c.line))) },
    { title: "Of the run", text: true, cell: (c) => bar(c.time / data.elapsed, "--transfer") },
    number("Runs", (c) => c.runs, count), number("Time", (c) => c.time, duration), number("Waiting", (c) => c.waiting, duration),
    number("Sent", (c) => c.sent, bytes), number("Received", (c) => c.received, bytes),
  ];
  const element = h("section", { id: "ranks", class: "scroll pad" },
    ranks.map((r) => h("div", {},
      h("h3", {}, rankName(r)),
      h("p", {}, `${count(r.runs)} steps took ${duration(r.time)} of the run's ${duration(data.elapsed)}, of which ${duration(r.waiting)} was waiting. `,
        `It sent ${bytes(r.sent)} and received ${bytes(r.received)}.`),
      findingList(r.findings),
      table(columns, r.steps, (c) => (c.line < 0 ? {} : item(() => showSource(c.line)))))),
    aside("A step waits until the last rank has arrived, and then moves its data. None of this is in the time of a kernel."));
  return { element, update() {} };
}
