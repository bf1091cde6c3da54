import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { MARKUP } from "./data.js";
import { Database, functionRows, launch, open, panel, shows, verdict } from "./support.js";

const OLD = ["def price(items):", "    total = add(items)", "    return total", ""];
const NEW = OLD.toSpliced(1, 0, `    check(items, "${MARKUP}")`);

const database = new Database();
const checkout = join(database.folder, "checkout");
let browser, server;

function deploy(version, lines, costs) {
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=Tester", "-c", "user.email=t@example.com", ...args], {
      cwd: checkout,
      env: { PATH: process.env.PATH },
      stdio: "pipe",
    });
  writeFileSync(join(checkout, "cart.py"), lines.join("\n"));
  git("init");
  git("add", "cart.py");
  git("commit", "--message", `Release ${version} ${MARKUP}`);
  git("tag", version);
  for (let run = 0; run < 4; run++) {
    const stacks = costs.map((cost, i) => `main;price (/srv/cart.py:${i + 2}) ${cost + run}\n`);
    const rest = `main;draw ${4000 - run}\nmain;send ${3000 + run}\n`;
    database.ingest(stacks.join("") + rest, { service: "shop", version });
  }
}

before(async () => {
  mkdirSync(checkout);
  deploy("v1", OLD, [1000]);
  deploy("v2", NEW, [2000, 1000]);
  [browser, server] = await Promise.all([launch(), database.serve(`--source=shop=${checkout}`)]);
});

after(async () => {
  await browser?.close();
  await database.close();
});

const diff = (stages) =>
  `${server}/diff?${new URLSearchParams({ baseline: '{version="v1"}', new: '{version="v2"}', stages })}`;

test("a function's details, and the views, show its source and the commit as text", async (t) => {
  const page = await open(t, browser, diff(""));
  const both = /\+8,006\s+2\s+\+\s+check\(items, "<img[^]*2\s+3\s+total = add/;
  await functionRows(page).first().click();
  await shows(panel(page, "Source"), both);
  await page.goto(diff('source "price"'));
  await shows(page.getByRole("table", { name: /^Source of price/ }), both);
  await page.goto(diff("commits"));
  await shows(verdict(page), /likeliest commit is \w{10} "Release v2 <img/);
  assert.equal(await page.locator("main img").count(), 0);
});
