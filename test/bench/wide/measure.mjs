/** Times one feature in one venue at one size, in a process of its own, so that the peak memory is its own. */
import { FEATURES } from "./features.mjs";
import { http, library } from "./venues.mjs";

const [name, venueName, size] = process.argv.slice(2);
// A simulated feature sets up its own cloud.
const venue = { http, library }[venueName]?.();
const [timings, figures] = [[], []];
const figure = (label, value) => figures.push({ label, via: venue?.name ?? "simulated AWS", value });
const report = (label, ms, growth, via = venue.name) => timings.push({ label, via, ms, growth });
const timer = (growth, via) => async (label, work) => {
  const began = performance.now();
  const result = await work();
  report(label, performance.now() - began, growth, via);
  return result;
};
const cli = (label, ...args) => venue.command && timer(10, "CLI")(label, () => venue.command(args));

await venue?.open();
await venue?.caller.run("loop", { input: { n: 30 } });
await FEATURES[name].measure(venue, Number(size), { time: timer(10), flat: timer(1), cli, report, figure });
await venue?.close();
process.stdout.write(JSON.stringify({ timings, figures, peakMb: venue?.peakMb() }), () => process.exit(0));
