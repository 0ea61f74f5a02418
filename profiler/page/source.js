/** @returns {View} the slowest lines, and the source with time in its margin */
function sourceView() {
  const top = hotLines.filter((line, rank) => rank === 0 || lines[line].time >= 0.005 * data.time).slice(0, 6);
  const lineItem = (/** @type {number} */ line) => ({ ...item(() => chooseLine(line)), "data-line": line });
  const hot = roving(h("div", { id: "hot" }, top.map((line) =>
    h("div", lineItem(line),
      bar(lines[line].time / data.time), h("b", {}, percent(lines[line].time / data.time)), h("span", {}, duration(lines[line].time, lines[line].estimated)),
      h("span", { class: "link" }, lineLabel(line)), h("span", { class: "mono" }, highlight(lineText(line)))))));

  const timeOf = files.map(() => ({ time: 0 }));
  for (const l of lines) timeOf[l.file].time += l.time;
  const picker = h("select", { "aria-label": "File", onchange: () => show(Number(picker.value)) },
    [...files.keys()].sort((a, b) => timeOf[b].time - timeOf[a].time).map((f) => h("option", { value: f }, `${files[f].name} (${percent(timeOf[f].time / data.time)})`)));
  const path = h("span", { class: "faint small path" }), pane = h("div", { id: "source", class: "listing mono" });
  let shown = -1;

  /** @param {number} f */
  function show(f) {
    const file = files[f], known = new Map(lines.flatMap((l, i) => (l.file === f ? [[l.line, i]] : [])));
    const numbers = new Set([...known.keys(), ...list(file.text).map((_, i) => i + 1)]);
    shown = f;
    picker.value = String(f);
    path.textContent = file.text ? file.path : `${file.path} (the source is missing)`;
    pane.replaceChildren(roving(h("div", { class: "rows" }, [...numbers].sort((a, b) => a - b).map((n) => {
      const line = known.get(n) ?? -1, l = lines[line];
      const communication = l?.communication > 0 && h("span", { class: "tag" }, `${duration(l.communication)} communicating`);
      return h("div", l?.kernels || communication ? lineItem(line) : {},
        margin(l), h("span", { class: "faint no" }, String(n)), h("span", {}, highlight(file.text?.[n - 1] ?? "")), communication);
    }))));
    mark();
    pane.scrollTop = pane.scrollHeight; // so that what is revealed is not at the bottom
    reveal(pane, pane.querySelector("[aria-current]") ?? pane.querySelector("[data-item]"));
  }

  /** @param {Line | undefined} l */
  function margin(l) {
    if (!l || l.inclusive < 0.0005 * data.time) return h("span", { class: "margin" });
    const own = l.time >= 0.0005 * data.time, time = own ? l.time : l.inclusive;
    const title = `${duration(l.time)} in this line, and ${duration(l.inclusive)} with what it calls`;
    return h("span", { class: own ? "margin" : "margin calls", title, style: `--share: ${100 * time / data.time}%` },
      h("span", {}, duration(time, l.estimated)), h("span", {}, percent(time / data.time)));
  }

  function mark() {
    const fused = new Set(list(kernels[state.kernel]?.lines).map((s) => s.of));
    for (const row of pane.querySelectorAll("[data-line]")) row.classList.toggle("fused", fused.has(Number(row.getAttribute("data-line"))));
    markChosen(element, "line");
  }

  const element = h("section", { class: "column" },
    h("div", { class: "pad" }, h("h3", {}, "Slowest lines"), hot, top.length === 0 && aside("No kernel has run."),
      top.some((line) => lines[line].estimated) && aside(estimateNote),
      programs.filter((p) => p.time > 0.2 * data.time).map((p) => h("div", {}, findingList(p.findings))),
      ranks.length === 1 && findingList(ranks[0].findings)),
    files.length > 0 && h("div", { class: "toolbar" }, picker, path), pane,
    h("div", { class: "toolbar faint small" }, "A stripe marks the lines of the chosen kernel. A grey time is that of the functions which the line calls."));
  return {
    element,
    update() {
      const f = lines[state.line]?.file ?? Math.max(shown, 0);
      if (files[f] && f !== shown) show(f);
      mark();
      reveal(pane, pane.querySelector("[aria-current]"));
    },
  };
}
