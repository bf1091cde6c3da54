// Fixed work. `slower` doubles `distance`; `uniform` does 15% more of everything.
import { argv, stdout } from "node:process";

let seed = 1;
const next = () => (seed = (Math.imul(seed, 1103515245) + 12345) >>> 1);

/** @typedef {{name: string, x: number, y: number}} Stop */

/** @returns {Stop[]} */
function makeStops() {
  return Array.from({ length: 300 }, () => ({ name: `stop-${next() % 999}`, x: next(), y: next() }));
}

/** @param {Stop[]} stops @param {number} reach */
function distance(stops, reach) {
  let sum = 0;
  for (let i = 0; i < stops.length; i++) {
    for (let j = 0; j < reach; j++) sum = Math.sqrt(sum + Math.abs(stops[i].x - stops[j].y));
  }
  return sum;
}

/** @param {Stop[]} stops @returns {Stop[]} */
const copy = (stops) => JSON.parse(JSON.stringify(stops));

/** @param {Stop[]} stops */
const rank = (stops) => stops.sort((a, b) => (a.name < b.name ? -1 : a.name > b.name ? 1 : 0));

/** @param {Stop[]} stops */
const render = (stops) => stops.map((stop) => stop.name.replace(/\d+/, "<b>$&</b>")).join("");

let result = 0;
for (let trip = 0; trip < (argv[2] === "uniform" ? 2300 : 2000); trip++) {
  const stops = rank(copy(makeStops()));
  result += distance(stops, argv[2] === "slower" ? 50 : 25) + render(stops).length;
}
stdout.write(`${result}\n`);
