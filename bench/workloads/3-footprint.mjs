import { setTimeout as sleep } from "node:timers/promises";
import { endpoint, fn } from "../flows.mjs";
import { start } from "../runtime.mjs";

/** @param {import("../runtime.mjs").Side} side @returns {import("../run.mjs").Entrant} */
const startUp = (side) => async (dir, rounds) => {
  const starts = [];
  for (let round = 0; round < rounds; round++) {
    const runtime = await start(side, dir, endpoint("run", fn("return {payload: 1 + 1};")));
    const answer = await runtime.get("/run");
    await sleep(2000);
    await runtime.get("/run"); // The pages that a message needs count too.
    starts.push({ microseconds: runtime.startSeconds * 1e6, megabytes: runtime.residentMegabytes(), answer });
    await runtime.stop();
  }
  return starts.sort((a, b) => a.microseconds - b.microseconds)[Math.floor(rounds / 2)];
};

/** @type {import("../run.mjs").Workload[]} */
export default [{ name: "start to first reply; the memory is that of the idle flow", target: 10, ours: startUp("duckflow"), peer: startUp("node-red") }];
