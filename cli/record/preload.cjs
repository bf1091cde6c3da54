// Loaded into every Node thread of a command, since older versions refuse --cpu-prof in NODE_OPTIONS.
// Each leaves its profile in the folder `pieces`, as one event of a Chrome trace.
"use strict";
const { writeFileSync } = require("fs");
const { Session } = require("inspector");
const { isMainThread, threadId } = require("worker_threads");

const session = new Session();
session.connect();
session.post("Profiler.enable");
session.post("Profiler.start");

/** Only the first call finds a profile. */
function save() {
  session.post("Profiler.stop", (error, answer) => {
    if (error) return;
    const { profile } = answer;
    const event = {
      ph: "P",
      name: "ProfileChunk",
      pid: process.pid,
      tid: threadId,
      id: threadId,
      ts: 0,
      args: { data: { cpuProfile: profile } },
    };
    writeFileSync(`${__dirname}/pieces/${process.pid}-${threadId}`, `${JSON.stringify(event)},`);
  });
}

process.on("exit", save);
// These end a program with no `exit` event, unless it listens for them itself.
for (const signal of isMainThread ? ["SIGINT", "SIGTERM"] : []) {
  process.prependOnceListener(signal, () => {
    save();
    if (!process.listenerCount(signal)) process.kill(process.pid, signal);
  });
}
