import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { BEFORE, ingestShop, pushLive, shop } from "./data.js";
import {
  CHROMIUM_ONLY,
  Database,
  Graph,
  download,
  enter,
  eventually,
  functionRows,
  launch,
  open,
  panel,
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
const selection = (page) => panel(page, "Selection");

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
  await enter(box, 'cpu{service="shop"');
  await shows(selection(page).getByRole("alert"), /end of the query/);
  assert.equal(
    (await selection(page).locator(".excerpt").innerText()).trim(),
    'cpu{service="shop"',
  );

  await enter(box, `${shop("base")}; # the old build`);
  await shows(selection(page), /10 profiles · 15\.9 s/);
  assert.equal(await page.getByRole("alert").count(), 0);
});

test("a mistyped stage stays in its box, a chip can be edited, and Focus takes what Search does", async (t) => {
  const page = await open(t, browser, explore(shop("base")), { expected: /status of 400/ });
  const box = page.getByLabel("Add a stage");
  await enter(box, "tpo 5");
  await shows(page.getByRole("alert"), /did you mean 'top'/);
  assert.equal(await box.inputValue(), "tpo 5");
  await enter(box, 'hide "("');
  await shows(page.locator(".notice .excerpt"), /^cpu\{service="shop", arm="base"\} \| hide "\("$/);
  await press(page, 'hide "("');
  await enter(page.getByLabel("Stage", { exact: true }), "top 5");
  await shows(page.locator(".functions"), /^5 of \d+ functions/);
  await eventually(async () => assert.equal(await functionRows(page).count(), 5));

  for (const [text, pattern] of [
    ["(*Regexp).backtrack", /tryBacktrack/],
    ["applydiscounts", /applyDiscounts/],
  ]) {
    await enter(page.getByLabel("Focus"), text);
    await shows(selection(page), /s of 15\.9 s/);
    await shows(functionRows(page).first(), pattern);
    assert.equal(await page.getByLabel("Focus").inputValue(), text);
  }
});

test(
  "the header, table and files take in late profiles together, and new ones on Refresh",
  CHROMIUM_ONLY,
  async (t) => {
    const push = (count, time) =>
      database.ingest(`main;work ${count}\n`, { service: "late" }, `2020-01-01T${time}Z`);
    const agreeOn = async (profiles, total) => {
      await shows(functionRows(page).first(), new RegExp(`^work\\s+${total}\\s`));
      assert.match(
        await selection(page).innerText(),
        new RegExp(`${profiles} profiles · ${total}\\s`),
      );
    };
    push(1, "00:00");
    push(2, "00:10");
    const page = await open(t, browser, explore('{service="late"}'));
    await agreeOn(2, 3);
    push(10, "00:05");
    push(9000, "00:20");
    await press(page, "Invert");
    await agreeOn(3, 13);
    push(20, "00:06");
    assert.equal(await download(page, "folded"), "main;work 33\n");
    await agreeOn(4, 33);
    push(100, "00:07");
    await functionRows(page).first().click();
    await agreeOn(5, 133);
    await shows(panel(page, "Callers"), /main\s+133\s/);
    await press(page, "Refresh");
    await agreeOn(6, "9,133");
  },
);

test("the pickers offer only what leads somewhere, and messages name them", async (t) => {
  const store = (type, file) =>
    database.run(
      ["ingest", "--as", type, "-l", "service=mixed", "-l", `file=${file}`, "-"],
      BEFORE,
    );
  store("delay:ms", "a");
  store("delay:count", "b");
  const page = await open(t, browser, explore('{service="mixed"}'), { expected: /status of 400/ });
  await shows(page.getByRole("alert"), /Name one with Type/);
  const options = page.getByLabel("Type").locator("option");
  await page.getByLabel("Type").selectOption((await options.allInnerTexts())[1]);
  await new Graph(page).frame("steady");

  await page.goto(explore('delay{service="mixed", file="a"}[1h]'));
  await shows(selection(page), /1 profile/);
  assert.deepEqual(await options.allInnerTexts(), ["delay"]);
  await page.getByLabel("Service").selectOption("shop");
  await shows(selection(page), /20 profiles/);
});

test(
  "the chart marks a change, dragging selects a range, and a profile opens alone",
  CHROMIUM_ONLY,
  async (t) => {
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
  },
);

test("the time picker takes presets and times in UTC", async (t) => {
  const page = await open(t, browser, explore('{service="live"}'));
  await press(page, "All time");
  await press(page, "Last hour");
  await shows(selection(page), /60 profiles/);
  await press(page, "Last hour");
  await page.getByLabel("From (UTC)").fill("2001-02-03 4:05");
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
  await eventually(async () => assert.equal(await functionRows(page).count(), 2));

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
  await page.goto(explore(`${shop("base")} | series 1d`));
  await shows(page.getByRole("table", { name: "Rows" }), /\d m?s\/s\s+15\.9 s/);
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
  const url = await empty.serve("--max-body", "4096");
  const page = await open(t, browser, url, { expected: /status of 4\d\d/ });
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
  let release;
  const held = new Promise((resolve) => (release = resolve));
  await page.route(/api\/ingest/, (route) => held.then(() => route.continue()));
  await drop("notes.txt", "no profile here\n");
  await shows(page.locator(".toasts"), /Storing 1 of 1: notes\.txt/);
  release();
  await shows(page.getByRole("alert"), /^notes\.txt: /);
  await press(page, "Close");
  assert.equal(await page.locator(".toasts p").count(), 0);
  await drop("large.folded", BEFORE.repeat(100));
  await shows(page.getByRole("alert"), /^large\.folded: .*the server's --max-body/);
  await press(page, "Close");
  await drop("cpu.folded", BEFORE);
  await new Graph(page).frame("steady");

  const sample = "app 1 1.5: 1 cycles:\n\t1 work (/app)\n\n";
  await drop("perf.txt", `${sample}Warning: lost 3 chunks\n${sample}`);
  await shows(page.getByRole("dialog"), /perf\.txt: .*perf's own warnings/);
  await page.getByRole("link", { name: "Open", exact: true }).click();
  await new Graph(page).frame("work");
});

test(
  "uploads go by name: three files, a second of one name, and dropped folders",
  CHROMIUM_ONLY,
  async (t) => {
    const page = await open(t, browser, explore('{service="tiny"}'));
    const choose = async (counts) => {
      await press(page, "Upload");
      const chooser = page.waitForEvent("filechooser");
      await page.getByRole("button", { name: /^Files/ }).click();
      const files = Object.entries(counts).map(([name, count]) => ({
        name,
        mimeType: "text/plain",
        buffer: Buffer.from(`work ${count}\n`),
      }));
      await (await chooser).setFiles(files);
    };
    await choose({ one: 1, "t|wo": 2, three: 4 });
    await shows(selection(page), /3 profiles · 7[^]*three/);
    await choose({ one: 50 });
    await shows(selection(page), /1 profile · 50[^]*one \(2\)/);

    const files = ["old", "new"].map((name, side) => {
      const folder = join(database.folder, name);
      mkdirSync(join(folder, "deep"), { recursive: true });
      for (const path of ["1", "deep/2"]) writeFileSync(join(folder, path), `work ${side + 1}\n`);
      return folder;
    });
    // Only the browser itself can make a drop that has folders in it.
    const devtools = await page.context().newCDPSession(page);
    for (const type of ["dragEnter", "dragOver", "drop"])
      await devtools.send("Input.dispatchDragEvent", {
        type,
        x: 300,
        y: 500,
        data: { items: [], files, dragOperationsMask: 1 },
      });
    await shows(panel(page, "Baseline"), /2 profiles · 2[^]*folder = old/);
    await shows(panel(page, "Comparison"), /2 profiles · 4[^]*folder = new/);
  },
);

test("a refused embed says how to allow it", async (t) => {
  const site = createServer((_, reply) =>
    reply.setHeader("Content-Type", "text/html").end(`<iframe src="${server}/?embed=1"></iframe>`),
  ).listen(0, "127.0.0.1");
  await once(site, "listening");
  t.after(() => site.close().closeAllConnections());
  const page = await open(t, browser, `http://127.0.0.1:${site.address().port}/`, {
    expected: /status of 40[34]/,
  });
  await shows(page.frameLocator("iframe").getByRole("main"), /cannot show this[^]*--allow-origin/);
});

test("signing in and out, behind a path prefix; a reader is offered no upload", async (t) => {
  for (const name of ["writer", "reader"])
    writeFileSync(join(database.folder, name), `the-${name}s-tökén\n`, { mode: 0o600 });
  const guarded = await database.serve("--token-file", "writer", "--read-token-file", "reader");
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
  const page = await open(t, browser, url, { expected: /status of 401/ });
  await enter(page.getByLabel("Token"), "a guess");
  await shows(page.getByRole("alert"), /That token is wrong/);
  await enter(page.getByLabel("Token"), "the-readers-tökén");
  await page.getByRole("link", { name: "Compare with" }).click();
  await press(page, "arm = slower");
  await shows(verdict(page), /Regressed/);
  await page.getByRole("button", { name: "Sign out" }).waitFor();
  assert.equal(await page.getByRole("button", { name: "Upload" }).count(), 0);

  await press(page, "Sign out");
  await enter(page.getByLabel("Token"), "the-writers-tökén");
  await page.getByRole("button", { name: "Upload" }).waitFor();
  await shows(verdict(page), /Regressed/);
  await page.context().clearCookies();
  await press(page, "Invert");
  await press(page, "Sign in");
  await page.getByLabel("Token").waitFor();
});
