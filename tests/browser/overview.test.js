import { after, before, test } from "node:test";
import { BEFORE, MARKUP, pushLive } from "./data.js";
import { Database, launch, open, panel, shows, verdict } from "./support.js";

const database = new Database();
let browser, plain, watching;

before(async () => {
  database.ingest(BEFORE, { service: MARKUP, version: "1.9" }, "2020-01-01T12:00Z");
  [browser, plain] = await Promise.all([launch(), database.serve()]);
  await pushLive(plain);
  watching = await database.serve("--watch");
});

after(async () => {
  await browser?.close();
  await database.close();
});

test("a finding is one click from its diff, with or without --watch", async (t) => {
  const page = await open(t, browser, "about:blank");
  for (const server of [plain, watching]) {
    await page.goto(server);
    // 2,000 on top of 9,000 and a little.
    await shows(panel(page, "Findings"), /^1 open finding[^]*\+22%\s+encode in samples of live/);
    await panel(page, "Findings").getByRole("link").click();
    await shows(verdict(page), /Regressed[^]*encode/);
  }
});

test("each service has its cost and version, however old, and opens in Explore", async (t) => {
  const page = await open(t, browser, plain);
  const rows = page.getByRole("table", { name: "Services" }).locator("tbody tr");
  await shows(rows.first(), /^<img.*\s+1,000\s+samples[^]*1\.9\s+2020-01-01 12:00/);
  await rows.last().getByRole("img").waitFor();
  await page.getByRole("link", { name: MARKUP }).click();
  await shows(panel(page, "Selection"), /1 profile/);
  await page.getByRole("link", { name: "Overview" }).click();
  await panel(page, "Findings").waitFor();
});
