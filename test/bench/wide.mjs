/** Every feature at its usual size and at ten times that: `wide.mjs [FEATURE...] [--via library|http|simulated]`. */
import { spawnSync } from "node:child_process";
import { parseArgs } from "node:util";
import { HARDWARE, pathOf, printTable } from "./rig.mjs";
import { FEATURES } from "./wide/features.mjs";

const PATIENCE_MS = 300_000;
const VENUES = ["library", "http", "simulated"];
const { values, positionals } = parseArgs({ allowPositionals: true, options: { via: { type: "string" } } });
const names = positionals.length > 0 ? positionals : Object.keys(FEATURES);
const venues = values.via ? [values.via] : VENUES;
if (!names.every((name) => Object.hasOwn(FEATURES, name)) || !VENUES.includes(venues[0])) {
  console.error(`Features: ${Object.keys(FEATURES).join(", ")}. --via: ${VENUES.join(", ")}.`);
  process.exit(2);
}

function measure(name, venue, size) {
  const began = performance.now();
  const args = [pathOf("wide/measure.mjs"), name, venue, size];
  const { status, stdout } = spawnSync(process.execPath, args, {
    stdio: ["ignore", "pipe", "inherit"],
    timeout: PATIENCE_MS,
  });
  console.error(
    `${name}, ${venue}, ${size}: ${status === 0 ? `${Math.round(performance.now() - began)} ms` : "FAILED"}`,
  );
  if (status === 0) return JSON.parse(stdout);
  process.exitCode = 1;
}

const times = [["Feature", "Work", "Through", "Usual (ms)", "Ten times (ms)", "Growth", "Work grows"]];
const figures = [["Feature", "Measure", "Through", "Usual", "Ten times"]];
const memory = [["Feature", "Process", "Usual (MB)", "Ten times (MB)"]];
for (const name of names) {
  const { size = 0, unit, venues: own = ["library", "http"] } = FEATURES[name];
  const title = size ? `\`${name}\`, ${size.toLocaleString("en")} ${unit}` : `\`${name}\``;
  for (const venue of venues.filter((each) => own.includes(each))) {
    const [usual, large] = [measure(name, venue, size), size ? measure(name, venue, size * 10) : undefined];
    for (const [index, { label, via, value }] of usual?.figures.entries() ?? [])
      figures.push([title, label, via, value, large?.figures[index].value ?? (size ? "FAILED" : "")]);
    if (!usual?.timings.length) continue;
    for (const [index, { label, via, ms, growth }] of usual.timings.entries()) {
      const more = large?.timings[index].ms;
      times.push([
        title,
        label,
        via,
        ms,
        ...(large ? [more, (more / ms).toFixed(1), growth] : [size ? "FAILED" : "", "", ""]),
      ]);
    }
    memory.push([title, venue === "http" ? "dev" : venue, usual.peakMb, large?.peakMb ?? ""]);
  }
}

console.log(HARDWARE);
printTable("Times", times);
printTable("Other figures", figures);
printTable("Peak memory", memory);
