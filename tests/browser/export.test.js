import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { AFTER, AWKWARD, BEFORE, MARKUP } from "./data.js";
import {
  CHROMIUM_ONLY,
  Database,
  Graph,
  SHOP,
  eventually,
  functionRows,
  hueOf,
  launch,
  open,
  press,
  shows,
  verdict,
} from "./support.js";

const database = new Database();
let browser;
let exports = 0;

before(async () => {
  writeFileSync(join(database.folder, "before.folded"), BEFORE);
  writeFileSync(join(database.folder, "after.folded"), AFTER);
  browser = await launch();
});

after(async () => {
  await browser?.close();
  await database.close();
});

function exported(t, args, options = {}) {
  const file = join(database.folder, `${exports++}.html`);
  database.run([...args, "-o", file]);
  return open(t, browser, pathToFileURL(file).href, { offline: true, ...options });
}

const TINY = ["diff", "before.folded", "after.folded", "scale absolute"];

test("a diff has its verdict, both views and the table, with no server", async (t) => {
  const page = await exported(t, ["diff", join(SHOP, "base"), join(SHOP, "slower"), "tree 60"]);
  await shows(verdict(page), /Regressed[^]*main\.applyDiscounts/);
  await shows(
    page.getByRole("main"),
    /base.*10 profiles · 15\.9 s[^]*slower.*10 profiles · 16\.9 s/,
  );
  await shows(functionRows(page).first(), /main\.applyDiscounts\s+1\.04 s\s+2\.24 s.*▲ grew/s);
  // The table is not trimmed with the tree.
  await shows(page.locator(".functions h3"), /^4\d\d functions/);

  await press(page, "Invert");
  const graph = new Graph(page);
  await eventually(async () => assert.equal((await graph.frame("main.scoreProduct")).y, 20));
  assert.equal(hueOf(await graph.frame("main.scoreProduct")), "white");
  await press(page, "Colour noise");
  assert.notEqual(hueOf(await graph.frame("main.scoreProduct")), "white");

  await press(page, "Side by side");
  await page.reload();
  await new Graph(page, "Baseline flame graph").hover("main.scoreProduct");
  assert.deepEqual(await new Graph(page, "Comparison flame graph").ringed(), ["main.scoreProduct"]);
});

test("under `within`, what the file works out is on the basis that was compared", async (t) => {
  const page = await exported(t, [
    "diff",
    join(SHOP, "base"),
    join(SHOP, "mix"),
    "within endpoint",
  ]);
  await press(page, "Invert");
  await eventually(async () =>
    assert.equal((await new Graph(page).frame("main.scoreProduct")).y, 20),
  );
  await new Graph(page).hover("main.scoreProduct");
  // The table's row, which the engine gave.
  await shows(functionRows(page).first(), /scoreProduct\s+3\.3 s\s+2\.99 s\s+−306 ms/);
  await shows(page.getByRole("tooltip"), /Total\s+3\.3 s\s+2\.99 s\s+−306 ms/);
});

test("Escape closes the details from anywhere, and gives the keyboard back", async (t) => {
  const page = await exported(t, TINY);
  const row = functionRows(page).first();
  for (const inside of [false, true]) {
    await row.press("Enter");
    if (inside) await page.getByRole("button", { name: "Close details" }).focus();
    await page.keyboard.press("Escape");
    await page.getByRole("complementary").waitFor({ state: "detached" });
    assert(await row.evaluate((element) => element === document.activeElement));
  }
});

test("one file against one is coloured by the raw change, and says so", async (t) => {
  const page = await exported(t, [
    "diff",
    ...["base", "slower"].map((arm) => join(SHOP, arm, "01.pb.gz")),
  ]);
  await shows(verdict(page), /Inconclusive/);
  await shows(page.getByRole("list", { name: "Legend" }), /raw change/);
  assert.equal(hueOf(await new Graph(page).frame("main.handleCheckout")), "red");
});

test("palettes, and widths that show what vanished", async (t) => {
  const page = await exported(t, TINY);
  const graph = new Graph(page);
  const hues = () =>
    Promise.all(["parse", "read", "steady", "legacy"].map((name) => graph.frame(name).then(hueOf)));
  assert.deepEqual(await hues(), ["red", "blue", "white", "violet"]);
  await page.getByLabel("Palette").selectOption("Green and red");
  assert.deepEqual(await hues(), ["red", "green", "grey", "violet"]);
  assert.match((await graph.frame("read")).text, /^▼ read {2}−50%$/);

  const shareOf = async (name) =>
    Math.round((100 * (await graph.frame(name)).width) / (await graph.frame("main")).width);
  assert.deepEqual([await shareOf("parse"), await shareOf("legacy")], [15, 10]);
  await page.getByLabel("Width").selectOption("Baseline");
  assert.deepEqual([await shareOf("parse"), await shareOf("legacy")], [10, 20]);
  await page.getByLabel("Width").selectOption("Comparison");
  assert.equal(await shareOf(AWKWARD), 20);
  assert(!(await graph.names()).includes("legacy"));

  await press(page, "Side by side");
  assert.equal(hueOf(await new Graph(page, "Baseline flame graph").frame("read")), "teal");
});

test("a diff has the same colours as a page and as an SVG", async (t) => {
  const graph = new Graph(await exported(t, TINY));
  const svg = database.run([...TINY, "--format", "svg"]);
  for (const name of ["main", "load", "parse", "read", "steady", "legacy"]) {
    const [, fill] = new RegExp(`<title>${name}\\n[^]*? fill="(#\\w+)"`).exec(svg);
    assert.equal((await graph.frame(name)).fill, fill, name);
  }
});

test(
  "--palette is the file's first choice, and it follows a dark system",
  CHROMIUM_ONLY,
  async (t) => {
    const page = await exported(t, [...TINY, "--palette", "green"], { colorScheme: "dark" });
    const graph = new Graph(page);
    assert.equal(hueOf(await graph.frame("read")), "green");
    const dark = (await graph.frame("steady")).fill;
    await press(page, "Switch between light and dark");
    await eventually(async () => assert((await graph.frame("steady")).fill > dark));
  },
);

test("markup, control codes and bad UTF-8 are shown as text", async (t) => {
  const stacks = `${MARKUP} 5\nesc\x1b[31m\0nul 3\nbad\xff 2\n`;
  writeFileSync(join(database.folder, "odd.folded"), `main;x 1\n${stacks}`, "latin1");
  const page = await exported(t, ["query", '"odd.folded"']);
  const graph = new Graph(page);
  for (const name of [MARKUP, "esc\\x1b[31m\\x00nul", "bad\\xff"]) {
    await graph.frame(name);
    assert.equal(await functionRows(page).filter({ hasText: name }).count(), 1);
  }
  assert.equal(await page.locator("img").count(), 0);
});

test("backticks in a name stay in the verdict", async (t) => {
  const name = "app`List`1.Add";
  for (const [side, cost] of Object.entries({ cheap: 1000, dear: 4000 })) {
    mkdirSync(join(database.folder, side));
    for (const run of [1, 2, 3, 4, 5])
      writeFileSync(join(database.folder, side, `${run}`), `rest 900${run}\n${name} ${cost}\n`);
  }
  await shows(verdict(await exported(t, ["diff", "cheap", "dear"])), /app`List`1\.Add grew/);
});

test("callers and callees count a recursive stack once; negative costs have a width", async (t) => {
  const stacks = "main;walk;walk;walk;leaf 50\nmain;walk 20\nmain;free -5\nmain 35\n";
  writeFileSync(join(database.folder, "walk.folded"), stacks);
  const page = await exported(t, ["query", '"walk.folded"']);
  const graph = new Graph(page);
  await graph.hover("free");
  await shows(page.getByRole("tooltip"), /Total\s+−5\s+−5\.00%/);
  await graph.click("walk", ["Shift"]);
  await shows(
    page.getByRole("region", { name: "Callers" }),
    /main\s+70\s+70\.00%\s+walk\s+50\s+50\.00%/,
  );
  await shows(
    page.getByRole("region", { name: "Callees" }),
    /leaf\s+50\s+50\.00%\s+walk\s+50\s+50\.00%/,
  );
});

test("a tree that `only` has thinned does not pass for a whole one", async (t) => {
  const arms = ["base", "slower"].map((arm) => join(SHOP, arm));
  const page = await exported(t, ["diff", ...arms, "only grew"]);
  await page.getByPlaceholder("Search functions").fill("handleSearch");
  await shows(page.locator(".toolbar"), /No frame matches, trimmed ones aside/);
});

test("a stack far deeper than the window scrolls", async (t) => {
  const frames = Array.from({ length: 3000 }, (_, depth) => `f${depth}`);
  writeFileSync(join(database.folder, "deep.folded"), `${frames.join(";")} 1\n`);
  const page = await exported(t, ["query", '"deep.folded"']);
  const graph = new Graph(page);
  await graph.hover("f1");
  // A busy browser drops a turn of the wheel that comes before it has shown the page.
  await eventually(async () => {
    await page.mouse.wheel(0, 100000);
    assert((await graph.names()).includes("f2999"));
  });
  await graph.hover("f2999");
  await shows(page.getByRole("tooltip"), /^f2999/);
});

test("other views are a table", async (t) => {
  const page = await exported(t, ["query", '"before.folded" | top 2']);
  await shows(page.getByRole("table", { name: "Rows" }), /steady\s+400\s+40\.00%\s+400\s+40\.00%/);
});

// `target` is 61 frames down in A and 101 in B, far below the first screenful of either.
function sunken(t, options) {
  const chain = (length) => Array.from({ length }, (_, depth) => `f${depth}`).join(";");
  for (const [name, depth] of Object.entries({ high: 60, low: 100 }))
    writeFileSync(join(database.folder, name), `${chain(depth)};target 5\nbeside 5\n`);
  return exported(t, ["diff", "high", "low"], options);
}

test("a chosen row is brought into sight: out of a zoom, and clear of the drawer", async (t) => {
  const page = await sunken(t);
  await page.setViewportSize({ width: 1366, height: 680 });
  t.after(() => page.setViewportSize({ width: 1440, height: 1000 }));
  const graph = new Graph(page);
  await graph.click("beside");
  await functionRows(page).filter({ hasText: "target" }).click();
  await eventually(async () => assert.deepEqual(await graph.ringed(), ["target"]));
  const [area, drawer] = await Promise.all(
    [graph.element, page.getByRole("complementary")].map((part) => part.boundingBox()),
  );
  assert(area.y >= 0 && area.y + area.height <= drawer.y);

  await page.mouse.move(0, 0);
  await page.getByPlaceholder("Search functions").fill("beside");
  await eventually(async () => assert.deepEqual(await graph.ringed(), ["beside"]));
});

test("hover scrolls the other graph to where the function went", async (t) => {
  const page = await sunken(t);
  await press(page, "Side by side");
  const [a, b] = ["Baseline", "Comparison"].map((side) => new Graph(page, `${side} flame graph`));
  await a.element.evaluate((element) => (element.scrollTop = 1000));
  assert(!(await b.names()).includes("target"));
  await a.hover("target");
  await eventually(async () => assert.deepEqual(await b.ringed(), ["target"]));
});

test("a long method keeps its class, and the legend names the type", async (t) => {
  const method = `${"org.example.".repeat(20)}Worker.run`;
  writeFileSync(join(database.folder, "java"), `${method} 1000\n`);
  const page = await exported(t, ["diff", "java", "before.folded"]);
  await new Graph(page).frame("Worker.run");
  await shows(page.getByRole("list", { name: "Legend" }), /Width: samples in A \+ B/);
});

test("where values cancel, the table has amounts and no shares", async (t) => {
  writeFileSync(join(database.folder, "net"), "main;up 30\nmain;down -20\n");
  const page = await exported(t, ["query", '"net"']);
  await shows(functionRows(page).first(), /^up\s+30\s+30$/);
});

test("so has a diff, even if a side's total is 0", async (t) => {
  writeFileSync(join(database.folder, "nought"), "main;up 30\nmain;down -30\n");
  writeFileSync(join(database.folder, "some"), "main;up 50\nmain;down -30\n");
  const page = await exported(t, ["diff", "nought", "some", "scale absolute"]);
  await page.getByPlaceholder("Search functions").fill("up");
  await shows(page.locator(".toolbar"), /Matched 30 in A, 50 in B/);
  await shows(functionRows(page), /^up\s+30\s+50\s/);
  await new Graph(page).hover("up");
  await shows(page.getByRole("tooltip"), /Total\s+30\s+50\s+\+20/);
});
