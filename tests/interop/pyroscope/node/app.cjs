// Spins and allocates under Pyroscope's SDK until its input is closed.    app.cjs URL TOKEN
const pyroscope = require("@pyroscope/nodejs");

const kept = [];

function hotSpin() {
  let total = 0;
  for (let i = 0; i < 20_000_000; i++) total += i % 7;
  return total;
}

function hotAllocate() {
  kept.push(new Array(100_000).fill(kept.length));
  if (kept.length > 50) kept.shift();
}

pyroscope.init({
  appName: "node.app",
  serverAddress: process.argv[2],
  authToken: process.argv[3],
  tags: { region: "eu" },
  flushIntervalMs: 1000,
  wall: { samplingDurationMs: 1000 },
});
pyroscope.start();
const work = setInterval(() => {
  pyroscope.wrapWithLabels({ endpoint: "/cart" }, hotSpin);
  hotAllocate();
}, 100);
process.stdin.resume().on("end", () => {
  clearInterval(work);
  pyroscope.stop();
});
