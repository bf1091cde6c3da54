// Profiles small enough to add up by hand.

import { join } from "node:path";
import { SHOP } from "./support.js";

export const MARKUP = "<img src=x onerror=alert(1)></script><!--<script>";
export const AWKWARD = 'say "a|b" \\d+ (é)';

export const shop = (arm) => `cpu{service="shop", arm="${arm}"}`;

export function ingestShop(database, arms) {
  for (const arm of arms) database.ingest(join(SHOP, arm), { service: "shop", arm });
}

const folded = (stacks) =>
  Object.entries(stacks)
    .map(([stack, count]) => `${stack} ${count}\n`)
    .join("");

// Each adds up to 1,000.
export const BEFORE = folded({
  "main;steady": 400,
  "main;load;parse": 100,
  "main;load;read": 200,
  "main;save;legacy": 200,
  [`main;${MARKUP}`]: 100,
});
export const AFTER = folded({
  "main;steady": 400,
  "main;load;parse": 200,
  "main;load;read": 100,
  [`main;save;${AWKWARD}`]: 200,
  [`main;${MARKUP}`]: 100,
});

/**
 * One profile a minute for the last 90 minutes, and for the next 10 so that relative ranges stay
 * full while the tests run. `encode` trebled half an hour ago.
 */
export async function pushLive(server, service = "live", now = Date.now()) {
  const pushes = Array.from({ length: 100 }, async (_, i) => {
    const age = i - 10;
    const jitter = (seed) => (i * seed) % 41;
    const body = folded({
      "main;route": 5000 + jitter(7),
      "main;log": 3000 + jitter(11),
      "main;encode": (age < 30 ? 3000 : 1000) + jitter(13),
    });
    const time = new Date(now - (age + 0.5) * 60e3).toISOString();
    const reply = await fetch(`${server}/api/ingest?label=service=${service}&time=${time}`, {
      method: "POST",
      body,
    });
    if (!reply.ok) throw new Error(await reply.text());
  });
  await Promise.all(pushes);
}
