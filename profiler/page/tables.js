/** @returns {View} */
function kernelsView() {
  /** @type {(title: string, key: (k: Kernel) => number, format: (x: number) => string) => Column<number>} */
  const number = (title, key, format) => ({ title, key: (i) => key(kernels[i]), cell: (i) => orDash(key(kernels[i]), format) });
  const labels = (/** @type {number} */ i) => list(kernels[i].lines).map((s) => lineLabel(s.of));
  const rows = [...kernels.keys()].filter((i) => kernels[i].runs > 0 || kernels[i].time > 0).sort((i, j) => kernels[j].time - kernels[i].time);
  /** @type {Column<number>[]} */
  const columns = [
    { title: "Kernel", text: true, cell: kernelLabel },
    { title: "Slowest line", text: true, cell: (i) => [labels(i)[0], labels(i).length > 1 && h("span", { class: "faint", title: labels(i).join(" ") }, ` +${labels(i).length - 1}`)] },
    { title: "Kind", text: true, cell: (i) => `${kernels[i].kind}, ${kernels[i].target}` },
    { title: "Share", text: true, cell: (i) => bar(kernels[i].time / data.time, kernelColour(i)) },
    number("Time", (k) => k.time, duration), number("Runs", (k) => k.runs, count), number("Threads", busyThreads, (n) => n.toFixed(1)),
    number("Waiting", (k) => k.waiting, duration), number("~Elements", (k) => k.elements, roughly), number("Allocated", (k) => k.allocated, bytes),
    number("~Moved", (k) => k.moved, bytes),
  ];
  if (kernels.some((k) => k.transferTime > 0)) columns.push(number("Transferred", (k) => k.uploaded + k.downloaded, bytes));
  const all = table(columns, rows, kernelItem), pane = h("div", { class: "scroll" });
  const filter = h("input", {
    type: "search", placeholder: "Filter by name or file:line", "aria-label": "Filter",
    oninput: () => {
      const wanted = rows.filter((i) => [kernelName(i), ...labels(i)].some((text) => text.includes(filter.value)));
      pane.replaceChildren(table(columns, wanted, kernelItem));
    },
  });
  pane.append(all);
  const element = h("section", { class: "column" }, h("div", { class: "toolbar" }, filter, h("span", { class: "faint small" }, `${count(rows.length)} kernels ran. ~ marks an estimate.`)), pane);
  return {
    element,
    update() {
      markChosen(element, "kernel");
      reveal(pane, pane.querySelector("[aria-current]"));
    },
  };
}

/** @returns {View} the compiled functions, and the regions */
function functionsView() {
  /** @type {Column<Region>[]} */
  const regionColumns = [
    { title: "Region", text: true, cell: (r) => r.name }, { title: "Of", text: true, cell: (r) => (r.staged ? "staged operations" : "Go code") },
    { title: "Runs", key: (r) => r.runs, cell: (r) => orDash(r.runs, count) }, { title: "Time", key: (r) => r.time, cell: (r) => duration(r.time, r.staged) },
  ];
  const element = h("section", { class: "scroll pad" },
    data.regions && [h("h3", {}, "Regions"), table(regionColumns, data.regions)],
    h("h3", {}, "Compiled functions"),
    [...programs.keys()].sort((a, b) => programs[b].time - programs[a].time).map(functionDetails));
  return { element, update() {} };
}

/** @param {number} index @param {number} rank */
function functionDetails(index, rank) {
  const p = programs[index], hits = `${count(p.cacheHits)} of ${count(p.builds)} from the cache`;
  const phases = list(p.phases).map((phase) => ({ name: phase.name, time: phase.end - phase.start }));
  if (p.builds > 0) phases.push({ name: `build and load (${hits})`, time: p.buildTime });
  return h("details", { open: rank < 3 && "" },
    h("summary", {}, h("b", {}, programs.length > 1 ? `${index + 1}. ${p.name}` : p.name), h("span", { class: "faint" }, ` ${duration(p.time)} in ${count(p.calls)} calls`)),
    h("p", {}, "Compiled at ", lineLink(p.line), ` for target ${p.target} and ${p.threads} threads, in ${duration(p.compile)}. `,
      p.calls > 0 && `A call takes ${duration(p.time / p.calls)}, of which ${duration(p.outside / p.calls)} is outside kernels`,
      p.calls > 0 && (p.communication > 0 ? `, besides ${duration(p.communication / p.calls)} with other ranks.` : ".")),
    findingList(p.findings),
    h("div", { class: "phases small" }, phases.flatMap((phase) => [h("span", {}, phase.name), bar(phase.time / p.compile, "--accent"), h("span", {}, duration(phase.time))])));
}

/** @returns {View} */
function compareView() {
  /** @param {string} title @param {Change[]} changes */
  const changeTable = (title, changes) => {
    const longest = changes.reduce((most, c) => Math.max(most, c.before, c.after), 0);
    /** @type {Column<Change>[]} */
    const columns = [
      { title, text: true, cell: (c) => c.label },
      { title: "Before", key: (c) => c.before, cell: (c) => orDash(c.before, (t) => duration(t, c.estimated)) },
      { title: "Now", key: (c) => c.after, cell: (c) => orDash(c.after, (t) => duration(t, c.estimated)) },
      { title: "Both", text: true, cell: (c) => h("span", { class: "pair" }, bar(c.before / longest, "--other"), bar(c.after / longest, "--accent")) },
      { title: "Change", key: (c) => c.after - c.before, cell: verdict },
    ];
    if (changes.some((c) => c.text)) columns.push(title === "Line" ? { title: "Source", text: true, cell: (c) => h("span", { class: "mono" }, highlight(c.text)) } : { title: "Note", text: true, cell: (c) => c.text });
    return table(columns, changes, (c) => (c.line < 0 ? {} : item(() => showSource(c.line))));
  };
  const element = h("section", { class: "scroll pad" },
    h("h3", {}, "The time of one call, before and now"), changeTable("Function", list(data.comparison?.programs)),
    h("h3", {}, "By line"), changeTable("Line", list(data.comparison?.lines)),
    aside(`Lines are matched by their text, and failing that by their numbers. ${estimateNote}`));
  return { element, update() {} };
}

/** @param {Change} c */
function verdict({ before, after }) {
  const noise = 1.03, factor = Math.max(before / after, after / before);
  if (!before || !after) return h("span", { class: "faint" }, after ? "new" : "gone");
  return h("span", { class: factor < noise ? "faint" : after > before ? "worse" : "better" }, `${factor.toFixed(2)}× ${after > before ? "slower" : "faster"}`);
}
