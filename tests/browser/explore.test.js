import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { BEFORE, ingestShop, pushLive, shop } from "./data.js";
import {
  Database,
  Graph,
  eventually,
  functionRows,
  launch,
  open,
  press,
  shows,
  verdict,
} from "./support.js";

const database = new Database();
let browser, server;

before(async () => {
  ingestShop(database, ["base", "slower"]);
  database.ingest(BEFORE, { service: "tiny" });
  [browser, server] = await Promise.all([launch(), database.serve()]);
  await pushLive(server);
});

after(async () => {
  await browser?.close();
  await database.close();
});

const explore = (q) => `${server}/?${new URLSearchParams({ q })}`;
const selection = (page) => page.getByRole("region", { name: "Selection", exact: true });

test("the selector box completes, and shows errors in place", async (t) => {
  const page = await open(t, browser, explore("cpu{}"), { expected: /status of 400/ });
  const box = page.getByLabel("Selection selector");
  await box.fill('cpu{service="shop", arm="slo');
  await page.getByRole("option", { name: "slower" }).waitFor();
  await box.press("Tab");
  await box.pressSequentially("}");
  await box.press("Enter");
  await shows(selection(page), /10 profiles · 16\.9 s/);

  await box.fill('cpu{service="shop" oops}');
  await box.press("Enter");
  await shows(selection(page).getByRole("alert"), /expected/);
  assert.equal(await selection(page).locator("mark").innerText(), "oops");
});

test("the chart marks a change, dragging selects a range, and a profile opens alone", async (t) => {
  const page = await open(t, browser, explore('{service="live"}'));
  const chart = page.getByRole("group", { name: "Selection over time" });
  await shows(selection(page), /100 profiles[^]*Peak/);
  await chart.getByRole("link", { name: /^encode/ }).click();
  await shows(verdict(page), /Regressed[^]*encode/);
  await page.goBack();

  await shows(chart, /Peak/);
  const { x, y, width } = await chart.boundingBox();
  await page.mouse.move(x + 0.1 * width, y + 40);
  await page.mouse.down();
  await page.mouse.move(x + 0.3 * width, y + 40);
  await page.mouse.up();
  await shows(selection(page), /\b(1[7-9]|2\d) profiles[^]*to .* UTC/);

  await press(page, "Profiles");
  await page.getByRole("table", { name: "Selection profiles" }).getByRole("link").first().click();
  await shows(selection(page), /\b1 profile /);
});

test("the time picker takes presets and times in UTC", async (t) => {
  const page = await open(t, browser, explore('{service="live"}'));
  await press(page, "All time");
  await press(page, "Last hour");
  await shows(selection(page), /60 profiles/);
  await press(page, "Last hour");
  await page.getByLabel("From (UTC)").fill("2001-02-03 04:05");
  await page.getByLabel("To (UTC)").fill("now");
  await press(page, "Apply");
  await shows(selection(page), /\b9\d profiles/);
  assert.match(
    await page.getByLabel("Selection selector").inputValue(),
    /\[2001-02-03T04:05Z \.\. now\]$/,
  );
});

test("the controls show what the server reads, and lose no edit while it does", async (t) => {
  const q = `{service_name=tiny}[7d] # not | a stage\n| focus 'load|save' | hide "a|b"`;
  const page = await open(t, browser, explore(q));
  await page.getByRole("button", { name: "Last 7 days" }).waitFor();
  assert.equal(await page.getByLabel("Focus").inputValue(), "load|save");
  await eventually(async () => assert.equal(await page.getByLabel("Service").inputValue(), "tiny"));

  let answer;
  const answered = new Promise((resolve) => (answer = resolve));
  await page.route("**/api/parse*", (route) => answered.then(() => route.continue()));
  await page.getByLabel("Frames").selectOption("file");
  await page.getByLabel("Sample", { exact: true }).selectOption("5");
  await press(page, "Last 7 days");
  await press(page, "All time");
  answer();
  await eventually(async () =>
    assert.equal(
      new URL(page.url()).searchParams.get("q"),
      `{service_name=tiny} | focus 'load|save' | hide "a|b" | frames file | sample 5`,
    ),
  );
});

test("a page whose server was away comes back whole with Try again", async (t) => {
  const page = await open(t, browser, explore('{service="tiny"}'), { expected: /ERR_FAILED/ });
  await page.route("**/api/parse*", (route) => route.abort());
  await page.reload();
  await shows(page.getByRole("main"), /The server did not answer/);
  await page.unrouteAll();
  await press(page, "Try again");
  await shows(selection(page), /\b1 profile /);
  await new Graph(page).frame("steady");
});

test("search, invert and the keyboard", async (t) => {
  const page = await open(t, browser, explore('{service="tiny"}'));
  const graph = new Graph(page);
  await graph.frame("steady");
  await page.keyboard.press("/");
  // `read` is under `load`, and counts once.
  await page.keyboard.type("load|read");
  await shows(page.locator(".toolbar"), /Matched 30\.00%/);
  assert.deepEqual(await graph.ringed(), ["load", "read"]);
  assert.equal(await functionRows(page).count(), 2);

  for (const key of ["ArrowDown", "ArrowDown", "ArrowLeft"]) await graph.element.press(key);
  await shows(page.getByRole("tooltip"), /^save\s+Total\s+200\s+20\.00%/);
  await graph.element.press("Enter");
  await eventually(async () =>
    assert.deepEqual(await graph.names(), ["(root)", "main", "save", "legacy"]),
  );

  await press(page, "Invert");
  await eventually(async () => assert.equal((await graph.frame("legacy")).y, 20));
});

test("any statement works as q", async (t) => {
  const page = await open(t, browser, explore(`${shop("base")} | sum by endpoint`));
  await shows(page.getByRole("table", { name: "Rows" }), /search\s+10\.\d s/);
  await page.goto(explore('let s = cpu{service="shop"}\ndiff s{arm="base"} vs s{arm="slower"}'));
  await shows(verdict(page), /Regressed/);
});

test("each takes a label that is named as a field is", async (t) => {
  database.ingest("main;first 1\n", { service: "named", name: "a" });
  database.ingest("main;second 2\n", { service: "named", name: "b" });
  const page = await open(t, browser, explore('{service="named"} | each name'));
  await page.getByRole("combobox", { name: "Each name" }).selectOption("b");
  await shows(functionRows(page).first(), /^second\s+2\s+100\.00%/);
});

test("a negative total is charted, and has no share over time", async (t) => {
  database.ingest("main;up 10\nmain;down -30\n", { service: "net" });
  const page = await open(t, browser, `${explore('{service="net"}')}&function=up`);
  await shows(selection(page), /Peak −\d/);
  await shows(page.getByRole("region", { name: "Share over time" }), /no shares/);
});

test("a trimmed part loads on zoom", async (t) => {
  const page = await open(t, browser, explore('{service="tiny"} | tree 4'));
  const graph = new Graph(page);
  await graph.frame("load");
  assert(!(await graph.names()).includes("parse"));
  await graph.click("load");
  await graph.hover("parse");
  await shows(page.getByRole("tooltip"), /Total\s+100\s+10\.00%/);
  await graph.click("parse");
  await page.reload();
  await shows(page.getByRole("navigation", { name: "Zoom" }), /load\s+parse/);
});

test("an empty database says how to fill it, and takes dropped files, with their warnings", async (t) => {
  const empty = new Database();
  const page = await open(t, browser, await empty.serve(), { expected: /status of 4\d\d/ });
  t.after(() => empty.close());
  await shows(page.getByRole("main"), /no profiles yet[^]*profdb ingest/);
  const drop = async (name, content) => {
    const dataTransfer = await page.evaluateHandle(
      ([name, content]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([content], name));
        return transfer;
      },
      [name, content],
    );
    await page.dispatchEvent("main", "drop", { dataTransfer });
  };
  await drop("notes.txt", "no profile here\n");
  await shows(page.getByRole("alert"), /^notes\.txt: /);
  await drop("cpu.folded", BEFORE);
  await new Graph(page).frame("steady");

  const sample = "app 1 1.5: 1 cycles:\n\t1 work (/app)\n\n";
  await drop("perf.txt", `${sample}Warning: lost 3 chunks\n${sample}`);
  await shows(page.locator(".toasts"), /perf\.txt: .*perf's own warnings/);
  await page.getByRole("link", { name: "Open", exact: true }).click();
  await new Graph(page).frame("work");
});

test("behind a token and a path prefix", async (t) => {
  writeFileSync(join(database.folder, "token"), "a-token-for-this-test\n", { mode: 0o600 });
  const guarded = await database.serve("--token-file", "token");
  const prefix = "/tools/profdb";
  const proxy = createServer((incoming, outgoing) => {
    const { url, method, headers } = incoming;
    if (!url.startsWith(`${prefix}/`)) return void outgoing.writeHead(404).end();
    const relay = (reply) => reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers));
    incoming.pipe(request(guarded + url.slice(prefix.length), { method, headers }, relay));
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  t.after(() => proxy.close().closeAllConnections());

  const url = `http://127.0.0.1:${proxy.address().port}${prefix}/?q=${encodeURIComponent(shop("base"))}`;
  const page = await open(t, browser, url, {
    httpCredentials: { username: "any", password: "a-token-for-this-test" },
  });
  await page.getByRole("link", { name: "Compare with" }).click();
  await press(page, "arm = slower");
  await shows(verdict(page), /Regressed/);
});
