// What package profiler writes. Times are in nanoseconds, and lines, kernels and programs are known by their indices.

/**
 * @typedef {{of: number, time: number}} Share
 * @typedef {{value: number, ofLimit: number}} Rate
 * @typedef {{topic: string, text: string, advice: string, lines: number[] | null}} Finding
 * @typedef {{file: number, line: number, time: number, inclusive: number, estimated: boolean, kernels: Share[] | null, communication: number}} Line
 * @typedef {{lines: number[] | null, depth: number, lanes: number, scalar: string}} Loop
 * @typedef {{
 *   program: number, name: string, kind: string, target: string, parent: number, graph: number, wave: number, needs: number[] | null,
 *   runs: number, time: number, busy: number[], waiting: number, deviceTime: number, transferTime: number, uploaded: number,
 *   downloaded: number, allocated: number, elements: number, moved: number, bandwidth: Rate, arithmetic: Rate,
 *   lines: Share[] | null, estimated: boolean, loops: Loop[] | null, findings: Finding[] | null,
 * }} Kernel
 * @typedef {{
 *   name: string, line: number, target: string, threads: number, calls: number, failures: number, time: number, outside: number,
 *   phases: {name: string, start: number, end: number}[] | null, builds: number, cacheHits: number, buildTime: number, compile: number,
 *   first: number, steps: number, communication: number, findings: Finding[] | null,
 * }} Program
 * @typedef {{name: string, runs: number, time: number, staged: boolean}} Region
 * @typedef {{runs: number, time: number, waiting: number, sent: number, received: number}} Cost
 * @typedef {Cost & {kind: string, within: string, line: number}} Collective
 * @typedef {Cost & {number: number, of: number, steps: Collective[], findings: Finding[] | null}} Rank
 * @typedef {[text: string, kernel: number, lines: number[] | null]} Listed
 * @typedef {[kind: string, subject: number, label: string, start: number, end: number, bytes: number]} Span
 * @typedef {{label: string, text: string, line: number, before: number, after: number, estimated: boolean}} Change
 * @typedef {{
 *   command: string, started: string, cpu: string, cores: number, warnings: string[] | null, time: number,
 *   limits: {threads: number, bytes: number, flops: number, deviceBytes: number} | null,
 *   files: SourceFile[] | null, lines: Line[] | null, programs: Program[] | null, kernels: Kernel[] | null, regions: Region[] | null,
 *   ir: Listed[][], code: Listed[][], tracks: {name: string, spans: Span[]}[] | null, spansOmitted: number,
 *   ranks: Rank[] | null, elapsed: number,
 *   comparison: {programs: Change[] | null, lines: Change[] | null} | null,
 * }} Profile
 */

/** @type {Profile} */
const data = pageData();
const files = list(data.files), lines = list(data.lines), programs = list(data.programs), kernels = list(data.kernels), ranks = list(data.ranks);

/** @param {{time: number}[]} xs @returns {number[]} the indices of those that took any time, the slowest first */
function slowest(xs) {
  return [...xs.keys()].filter((i) => xs[i].time > 0).sort((i, j) => xs[j].time - xs[i].time);
}

const hotLines = slowest(lines), hotKernels = slowest(kernels);
const kernelRanks = new Map(hotKernels.map((k, rank) => [k, rank]));

/** @param {number[]} xs */
function sum(xs) {
  return xs.reduce((a, b) => a + b, 0);
}

/** @param {number} line */
function lineLabel(line) {
  return `${files[lines[line].file].name}:${lines[line].line}`;
}

/** @param {number} line */
function lineText(line) {
  return files[lines[line].file].text?.[lines[line].line - 1]?.trim() ?? "";
}

/** @param {number} kernel */
function kernelName(kernel) {
  const k = kernels[kernel];
  return (programs.length > 1 ? `${k.program + 1}.` : "") + (k.name || k.kind);
}

/** @param {number} kernel @returns {number} its slowest line, or -1 */
function mainLine(kernel) {
  return kernels[kernel].lines?.[0]?.of ?? -1;
}

/** @param {Kernel} k @returns {number} how many were busy on average */
function busyThreads(k) {
  return sum(k.busy) / (k.time - k.deviceTime - k.transferTime) || 0;
}

/** @param {number} kernel @returns {string} a CSS variable; the slowest kernels have colours of their own */
function kernelColour(kernel) {
  const rank = kernelRanks.get(kernel) ?? Infinity;
  return rank < 7 ? `--kernel${rank}` : "--other";
}
