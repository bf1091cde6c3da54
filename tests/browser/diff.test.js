import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { after, before, test } from "node:test";
import { AFTER, AWKWARD, BEFORE, MARKUP, ingestShop, pushLive, shop } from "./data.js";
import {
  CHROMIUM_ONLY,
  Database,
  Graph,
  download,
  enter,
  eventually,
  functionRows,
  hueOf,
  launch,
  open,
  panel,
  press,
  shows,
  verdict,
} from "./support.js";

const database = new Database();

const REFUSED = { expected: /status of 4\d\d/ };
let browser, server;

before(async () => {
  ingestShop(database, ["base", "slower", "mix", "moved"]);
  database.ingest(BEFORE, { service: "tiny", side: MARKUP });
  database.ingest(AFTER, { service: "tiny", side: "after" });
  [browser, server] = await Promise.all([launch(), database.serve()]);
  await pushLive(server);
  await pushLive(server, "stopped", Date.parse("2020-01-01T12:00Z"));
});

after(async () => {
  await browser?.close();
  await database.close();
});

const diffUrl = (baseline, comparison, more = {}) =>
  `${server}/diff?${new URLSearchParams({ baseline, new: comparison, ...more })}`;
const shopDiff = (arm, more) => diffUrl(shop("base"), shop(arm), more);

async function copied(page, item) {
  await press(page, "Share");
  await page.getByRole("button", { name: item }).click();
  await shows(page.locator(".toasts"), /Copied/);
  return page.evaluate(() => navigator.clipboard.readText());
}

test("Explore, Compare with, and slower names applyDiscounts", async (t) => {
  const page = await open(t, browser, `${server}/`);
  await page.getByRole("link", { name: "Explore" }).click();
  await page.getByLabel("Service").selectOption("shop");
  await shows(panel(page, "Selection"), /40 profiles/);
  await press(page, "Filter");
  await page.getByRole("button", { name: /^arm/ }).click();
  await page.getByRole("button", { name: /^base/ }).click();
  await shows(panel(page, "Selection"), /10 profiles · 15\.9 s/);

  await page.getByRole("link", { name: "Compare with" }).click();
  await panel(page, "Baseline").waitFor();
  assert.equal(await page.getByLabel("Baseline selector").inputValue(), shop("base"));
  await press(page, "arm = slower");
  await shows(verdict(page), /Regressed[^]*main\.applyDiscounts[^]*\+6\.6%/);
  // 1,036 ms, and 2,216 ms times 1.009.
  await shows(
    functionRows(page).first(),
    /main\.applyDiscounts\s+1\.04 s\s+2\.24 s\s+\+1\.2 s\s+▲ grew/,
  );
  const graph = new Graph(page);
  assert.equal(hueOf(await graph.frame("main.handleCheckout")), "red");
  assert.equal(hueOf(await graph.frame("main.scoreProduct")), "white");

  await functionRows(page).first().click();
  await shows(panel(page, "Callers"), /main\.\w*[cC]heckout|main\.price/);
  await shows(panel(page, "Lines"), /\.go:\d+/);
  await shows(panel(page, "Share over time, as recorded"), /Peak \d+\.\d\d%/);
  await page.getByRole("button", { name: "Close details" }).click();

  await press(page, "Swap sides");
  await shows(verdict(page), /Improved/);
  await shows(functionRows(page).first(), /main\.applyDiscounts.*▼ shrank/s);
  await page.goBack();
  await shows(verdict(page), /Regressed/);
});

test("mix is not comparable, which one click clears; the rows then say so too", async (t) => {
  const page = await open(t, browser, shopDiff("mix"));
  await shows(verdict(page), /Not comparable[^]*By endpoint/);
  await page.getByRole("button", { name: "Apply: within endpoint" }).dblclick();
  await shows(verdict(page), /Unchanged/);
  assert.equal(new URL(page.url()).searchParams.get("stages"), "within endpoint");
  assert.doesNotMatch(await verdict(page).innerText(), /waived/);
  await press(page, "Checks");
  await shows(verdict(page), /mix: waived/);

  // As recorded, it went from 3.3 s to 1.26 s.
  await shows(functionRows(page).first(), /scoreProduct\s+3\.3 s\s+2\.99 s\s+−306 ms/);
  await shows(page.locator(".functions"), /B as reweighted to the baseline's mix of endpoint/);
  await shows(page.getByRole("list", { name: "Legend" }), /B as reweighted/);
  await new Graph(page).hover("main.scoreProduct");
  await shows(
    page.getByRole("tooltip"),
    /^main\.scoreProduct\s+−9\.\d% [^]*Self\s+3\.3 s\s+2\.99 s/,
  );
  await press(page, "Remove within endpoint");
  await shows(verdict(page), /Not comparable/);
});

test("a heap diff is of mean bytes, whatever the number of snapshots", async (t) => {
  for (const [age, mebibytes, count] of [
    ["young", 4, 6],
    ["old", 12, 3],
  ]) {
    for (let run = 0; run < count; run++) {
      const stacks = `main;cache ${mebibytes * 2 ** 20}\nmain;buffers ${8 * 2 ** 20 + run}\n`;
      const labels = ["-l", "service=leaky", "-l", `age=${age}`];
      database.run(["ingest", "--as", "inuse_space:bytes", ...labels, "-"], stacks);
    }
  }
  const [young, old] = ["young", "old"].map((age) => `inuse_space{service="leaky", age="${age}"}`);
  const page = await open(t, browser, diffUrl(young, old));
  await shows(verdict(page), /Regressed[^]*cache/);
  await shows(panel(page, "Baseline"), /6 profiles · 12 MiB on average/);
  await shows(functionRows(page).first(), /^cache\s+4 MiB\s+12 MiB\s+\+8 MiB\s+▲ grew 200%/);
  assert.equal(hueOf(await new Graph(page).frame("cache")), "red");
});

test("at 1280x720 the graph and the names have room, and a link's function is in sight", async (t) => {
  const page = await open(t, browser, "about:blank");
  t.after(() => page.setViewportSize({ width: 1440, height: 1000 }));
  await page.setViewportSize({ width: 1280, height: 720 });
  await page.goto(shopDiff("slower"));
  const graph = new Graph(page);
  await graph.frame("main.scoreProduct");
  assert((await graph.element.boundingBox()).y < 720 / 2);
  const cut = await page
    .locator(".functions td.name > span")
    .evaluateAll(
      (names) => names.slice(0, 20).filter((name) => name.scrollWidth > name.clientWidth).length,
    );
  assert(cut <= 2, `${cut} names are cut`);

  for (const size of [
    { width: 1280, height: 720 },
    { width: 390, height: 760 },
  ]) {
    await page.setViewportSize(size);
    await page.goto(shopDiff("slower", { function: "main.scoreProduct" }));
    const drawer = page.getByRole("complementary");
    await shows(panel(page, "Callers"), /rankHits/);
    const top =
      (await graph.element.boundingBox()).y +
      (await graph.element.locator("canvas + canvas").evaluate(({ rings }) => rings[0].y));
    assert(top >= 0 && top + 20 <= (await drawer.boundingBox()).y, `the frame is at ${top}`);
    const [figures, button] = await Promise.all(
      [drawer.locator(".costs"), drawer.getByRole("button", { name: "Focus" })].map((part) =>
        part.boundingBox(),
      ),
    );
    assert(figures.x + figures.width <= button.x || figures.y >= button.y + button.height);
    assert((await page.evaluate(() => document.documentElement.scrollWidth)) <= size.width);
  }
});

test("moved: hover is linked, and withMetrics is only in B", async (t) => {
  const page = await open(t, browser, shopDiff("moved"));
  await shows(verdict(page), /Inconclusive[^]*only moved/);
  await press(page, "Side by side");
  const [a, b] = ["Baseline", "Comparison"].map((side) => new Graph(page, `${side} flame graph`));
  const [here, there] = await Promise.all([a, b].map((graph) => graph.frame("main.scoreProduct")));
  assert(there.y > here.y, "it is one level deeper in B");
  assert(!(await a.names()).includes("main.withMetrics"));
  assert.equal(hueOf(await b.frame("main.withMetrics")), "orange");

  await a.hover("main.scoreProduct");
  await eventually(async () => assert.deepEqual(await b.ringed(), ["main.scoreProduct"]));
  await shows(
    page.getByRole("tooltip"),
    /\+5\.7% \(\+187 ms\) self, over all paths[^]*All paths, self\s+3\.3 s\s+3\.49 s\s+\+187 ms/,
  );
  await b.hover("main.withMetrics");
  await shows(page.getByRole("tooltip"), /This function is only in B/);
  assert.deepEqual(await a.ringed(), []);
  await shows(page.getByRole("list", { name: "Legend" }), /less[^]*more[^]*only in A[^]*only in B/);

  await b.click("main.withMetrics");
  await eventually(async () => assert((await b.frame("main.withMetrics")).width > 2 * there.width));
  assert.equal((await a.frame("main.scoreProduct")).width, here.width, "A zooms by itself");
});

test("Auto-select, and a link with its times pinned", async (t) => {
  const live = '{service="live"}';
  const page = await open(t, browser, diffUrl(live, live));
  await press(page, "Auto-select");
  await shows(panel(page, "Baseline"), /15 profiles[^]*15m, ending 1h ago/);
  await shows(panel(page, "Comparison"), /15 profiles[^]*Last 15 minutes/);
  await shows(verdict(page), /Regressed[^]*encode/);

  const link = new URL(await copied(page, "Copy link"));
  const [baseline, comparison] = ["baseline", "new"].map((side) =>
    /\[(\S+) ?\.\. ?(\S+)\]$/.exec(link.searchParams.get(side)).slice(1).map(Date.parse),
  );
  assert.equal(baseline[1] - baseline[0], 15 * 60e3);
  assert.equal(comparison[0] - baseline[0], 3600e3);
  await page.goto(link.href);
  await shows(verdict(page), /Regressed[^]*encode/);
});

test("details and a link keep to the profiles shown; the link warns of a late one", async (t) => {
  const push = (stacks, time) => database.ingest(stacks, { service: "growing" }, time);
  push("main;work 1\n", "2020-01-01T00:00:00Z");
  push("main;work 2\n", "2020-01-01T00:01:00Z");
  const page = await open(t, browser, `${server}/?q={service="growing"}`);
  await shows(functionRows(page).first(), /^work\s+3\s/);
  push("main;work 40\n", "2020-01-01T00:01:00.5Z");
  await functionRows(page).first().click();
  await shows(panel(page, "Callers"), /main\s+3\s/);

  await page.goto(await copied(page, "Copy link"));
  await shows(functionRows(page).first(), /^work\s+3\s/);
  assert.equal(await page.locator(".warning").count(), 0);
  await press(page, "2020-01-01 00:00 to 00:01 UTC");
  await press(page, "Apply");
  await page.getByRole("dialog").waitFor({ state: "hidden" });
  assert.match(await page.getByLabel("Selection selector").inputValue(), /00:01:00\.001Z\]$/);
  push("main;work 500\n", "2020-01-01T00:00:30Z");
  await page.reload();
  await shows(page.locator(".warning"), /it selected 2, and now 3/);
  await press(page, "2020-01-01 00:00 to 00:01 UTC");
  await press(page, "All time");
  await shows(functionRows(page).first(), /^work\s+543\s/);
  assert.equal(await page.locator(".warning").count(), 0);
});

test("old profiles: a step, the two halves, and Auto-select from the newest", async (t) => {
  const stopped = '{service="stopped"}';
  const page = await open(t, browser, diffUrl(stopped, stopped), REFUSED);
  await page.getByRole("link", { name: /◆ encode.*2020-01-01 11:30/ }).waitFor();
  await press(page, "The first half of the time, against the second");
  await shows(panel(page, "Baseline"), /50 profiles/);
  await shows(panel(page, "Comparison"), /50 profiles/);

  await press(page, "Auto-select");
  await press(page, "Count back from the end of the data, 2020-01-01 12:09:30 UTC");
  await shows(panel(page, "Baseline"), /15 profiles[^]*10:54:31 to 11:09:31/);
  await shows(verdict(page), /Regressed[^]*encode/);
});

test("`top by total` leaves no choice of self cost", async (t) => {
  const page = await open(t, browser, shopDiff("slower", { stages: "top by total" }));
  await shows(page.locator(".functions"), /by total cost/);
});

test("Swap sides turns a scale factor over", async (t) => {
  const page = await open(t, browser, shopDiff("slower", { stages: "scale 4" }));
  await press(page, "Swap sides");
  await shows(page.locator(".functions"), /scaled by 0\.25/);
});

test("the table and the graph agree when a late profile comes between them", async (t) => {
  const page = await open(t, browser, "about:blank");
  const push = (stacks, time) => database.ingest(stacks, { service: "racing" }, time);
  push("main;early 1\n", "2020-01-01T00:00:00.9Z");
  const treeAnswered = page.waitForResponse(/\+tree&/);
  await page.route(
    /\+top\+/,
    async (route) => {
      await treeAnswered;
      push("main;late 3\n", "2020-01-01T00:00:00.1Z");
      await route.continue();
    },
    { times: 1 },
  );
  await page.goto(`${server}/?${new URLSearchParams({ q: '{service="racing"}' })}`);
  await shows(functionRows(page).first(), /late\s+3\s+75\.00%/);
  await new Graph(page).frame("late");
});

test("a reloaded link shows the same, and Back undoes a zoom", async (t) => {
  const page = await open(t, browser, shopDiff("slower"));
  const graph = new Graph(page);
  await page.getByLabel("Palette").selectOption("Green and red");
  await page.getByLabel("Width").selectOption("Baseline");
  await page.getByPlaceholder("Search functions").fill("score|discount");
  await shows(page.locator(".functions h3"), /^\d functions/);
  await press(page, "Baseline");
  const whole = await graph.frame("main.rankHits");
  await graph.click("main.rankHits");
  await shows(page.getByRole("navigation", { name: "Zoom" }), /main\.rankHits/);
  const seen = async () => [await graph.frames(), await page.locator(".viewer").innerText()];
  await page.mouse.move(0, 0);
  const first = await seen();
  await page.reload();
  await eventually(async () => assert.deepEqual(await seen(), first));
  await page.goBack();
  await eventually(async () =>
    assert.equal((await graph.frame("main.rankHits")).width, whole.width),
  );
});

test("names and labels that look like markup or syntax are text", async (t) => {
  const page = await open(
    t,
    browser,
    diffUrl('{service="tiny"}', '{service="tiny", side="after"}'),
  );
  await press(panel(page, "Baseline"), "Filter");
  await page.getByRole("dialog").getByRole("button", { name: /^side/ }).click();
  await page.getByRole("button", { name: MARKUP }).click();
  await shows(panel(page, "Baseline"), /1 profile/);
  await functionRows(page).filter({ hasText: AWKWARD }).click();
  await shows(panel(page, "Callers"), /save\s+0\s+\d+\s+\+\d+/);
  await functionRows(page).filter({ hasText: MARKUP }).click();
  await press(page.getByRole("complementary"), "Focus");
  const graph = new Graph(page);
  await eventually(async () => assert.deepEqual(await graph.names(), ["(root)", "main", MARKUP]));
  await graph.hover(MARKUP);
  assert((await page.getByRole("tooltip").innerText()).startsWith(MARKUP));
  assert.equal(await page.locator("main img, main script").count(), 0);
});

test(
  "each side has its own sample count; the statement and downloads are what is shown",
  CHROMIUM_ONLY,
  async (t) => {
    const page = await open(t, browser, shopDiff("slower"));
    await panel(page, "Baseline").getByLabel("Sample").selectOption("5");
    await shows(panel(page, "Baseline"), /5 of 10 profiles/);
    await page.getByLabel("Scale").selectOption("absolute");
    await shows(page.locator(".functions"), /B as recorded/);
    const result = JSON.parse(
      database.run(["query", "--format", "json", await copied(page, "Copy statement")]),
    );
    assert.deepEqual(
      [result.baseline.profiles, result.new.profiles, result.scale.mode],
      [5, 10, "absolute"],
    );

    for (const [format, start] of [
      ["csv", "name,"],
      ["svg", "<"],
      ["html", "<!doctype"],
      ["pprof", "\x1f"],
    ])
      assert((await download(page, format)).startsWith(start), format);

    await page.goto(await copied(page, "Copy link"));
    await shows(panel(page, "Baseline"), /5 of 10 profiles/);
    await panel(page, "Baseline").getByLabel("Sample").selectOption("All");
    await shows(panel(page, "Baseline"), /Baseline\s+10 profiles · 15\.9 s/);
  },
);

test(
  "with Invert and Total, files have upright stacks and the table that is shown",
  CHROMIUM_ONLY,
  async (t) => {
    const sides = ['{service="tiny", side!="after"}', '{service="tiny", side="after"}'];
    const page = await open(
      t,
      browser,
      diffUrl(...sides, { stages: "scale absolute", invert: "1", by: "total" }),
    );
    assert.equal((await new Graph(page).frame("parse")).y, 20);
    const table = await functionRows(page).allInnerTexts();
    assert.match(await download(page, "folded"), /^main;load;parse 100 200$/m);
    const file = join(database.folder, "shared.html");
    writeFileSync(file, await download(page, "html"), "latin1");
    await page.goto(pathToFileURL(file).href);
    assert.equal((await new Graph(page).frame("parse")).y, 20);
    assert.deepEqual(await functionRows(page).allInnerTexts(), table);
    await shows(functionRows(page).filter({ hasText: "main" }), /^main\s+1,000\s+1,000/);
  },
);

test("all parts fail together, and recover together", async (t) => {
  const page = await open(t, browser, shopDiff("slower"), { expected: /ERR_FAILED/ });
  await shows(panel(page, "Baseline"), /10 profiles/);
  await page.route("**/api/**", (route) => route.abort());
  await page.getByLabel("Type").selectOption("samples");
  await shows(page.getByRole("alert"), /The server did not answer/);
  assert.doesNotMatch(await page.getByRole("main").innerText(), /10 profiles|Peak|Regressed/);
  await page.unrouteAll();
  await press(page, "Try again");
  await shows(verdict(page), /Regressed/);
  assert.match(await panel(page, "Baseline").innerText(), /10 profiles · 3,970[^]*Peak/);
  assert.equal(await page.getByRole("alert").count(), 0);
});

test("a side's box takes a comment, a last semicolon and stages", async (t) => {
  const page = await open(t, browser, shopDiff("mix"));
  await enter(page.getByLabel("Comparison selector"), `${shop("slower")} | top 5; # the new build`);
  await shows(verdict(page), /Regressed/);
  assert.equal(await functionRows(page).count(), 5);
});

test("a slow answer does not overwrite a newer one", async (t) => {
  const page = await open(t, browser, shopDiff("moved"));
  await shows(verdict(page), /Inconclusive[^]*only moved/);
  const held = [];
  await page.route(/api\/query.*mix/, (route) => held.push(route));
  const box = page.getByLabel("Comparison selector");
  for (const arm of ["mix", "slower"]) {
    await enter(box, shop(arm));
    await eventually(() => assert(held.length >= 2));
  }
  await shows(verdict(page), /Regressed/);
  await Promise.all(held.map((route) => route.continue()));

  await functionRows(page).first().click();
  await shows(panel(page, "Lines"), /\.go:\d+/);
  assert.match(await verdict(page).innerText(), /Regressed/);
  assert.match(await panel(page, "Comparison").innerText(), /16\.9 s/);
});

test("a side that matches nothing says why, and offers a way out", async (t) => {
  const page = await open(
    t,
    browser,
    diffUrl(`${shop("base")}[2001-01-01 .. 2001-01-02]`, shop("slower")),
    REFUSED,
  );
  await shows(page.getByRole("alert"), /2001-01-01/);
  await press(panel(page, "Baseline"), "Try all time");
  await shows(verdict(page), /Regressed/);
});

test("each gives a choice of parts", async (t) => {
  const page = await open(t, browser, shopDiff("slower", { stages: "each endpoint" }));
  await page.getByRole("combobox", { name: "Each endpoint" }).selectOption("checkout");
  await shows(functionRows(page).first(), /main\.applyDiscounts/);
  await shows(panel(page, "Baseline"), /10 profiles · 3\.19 s of 15\.9 s/);
  await page.getByRole("combobox", { name: "Each endpoint" }).selectOption("search");
  await shows(panel(page, "Baseline"), /10 profiles · 10\.4 s of 15\.9 s/);
  await new Graph(page).frame("main.scoreProduct");
  await shows(verdict(page), /Inconclusive/);
  await shows(page.getByRole("main"), /By endpoint: 1 regressed, 2 inconclusive/);
});

test("sides with little code in common are inconclusive, in the legend too", async (t) => {
  for (const side of ["a", "b"])
    for (const run of [1, 2, 3])
      database.ingest(`${side}1 ${3000 + run}\n${side}2 2000\n`, { service: "apart", side });
  const [a, b] = ["a", "b"].map((side) => `{service="apart", side="${side}"}`);
  const page = await open(t, browser, diffUrl(a, b));
  await shows(verdict(page), /Inconclusive[^]*little code in common/);
  await shows(page.getByRole("list", { name: "Legend" }), /inconclusive/);
});

test("embed=1 shows the graph alone, filling a small frame", async (t) => {
  const page = await open(
    t,
    browser,
    shopDiff("slower", { embed: "1", stages: 'focus "Checkout"' }),
    {
      viewport: { width: 900, height: 400 },
      deviceScaleFactor: 2,
    },
  );
  const graph = new Graph(page);
  await graph.frame("main.applyDiscounts");
  await shows(
    page.locator(".sets"),
    /"base"}\s*10 profiles · 3\.19 s of 15\.9 s[^]*focus "Checkout"/,
  );
  assert.equal(await page.getByRole("combobox").count(), 0);
  assert.equal(await page.evaluate(() => document.documentElement.scrollHeight), 400);
  assert.equal(
    await page
      .locator("canvas")
      .first()
      .evaluate((canvas) => canvas.width / canvas.clientWidth),
    2,
  );
});
