import { SqliteDirectory } from "../../server/store/sqlite/sqlite_directory.ts";
import { testWith } from "../support/needs.ts";
import { spawnServer } from "../support/server.ts";
import { directoryContract } from "./directory_contract.ts";
import {
  Nodes,
  oneRoomFromManyCreates,
  ownerIsFrozen,
  ownerIsKilled,
  rollingRestart,
} from "./scenarios.ts";
import { WORKER_VARIABLE } from "../../server/process/worker.ts";

/** `LEASE_MS=5000` runs these with the default lease. */
const leaseMs = () => Number(Deno.env.get("LEASE_MS") ?? 2000);

testWith("permissions", "the SQLite directory keeps the contract", async (t) => {
  const folder = await Deno.makeTempDir();
  await directoryContract(t, {
    connect: () => Promise.resolve(new SqliteDirectory(`${folder}/directory.db`)),
    dispose: () => Deno.remove(folder, { recursive: true }),
  });
});

testWith("permissions", "processes that share a folder are a cluster", async (t) => {
  const data = await Deno.makeTempDir();
  const flags = ["--data", data, "--lease-ms", String(leaseMs())];
  // Workers with this test for their supervisor, which restarts none.
  const start = (args: string[]) =>
    spawnServer([...flags, ...args], { env: { [WORKER_VARIABLE]: "1:0" }, stdin: "piped" });
  try {
    await using nodes = await Nodes.start({ start, leaseMs: leaseMs() }, 3);
    await t.step("50 creates of one id make one room", () => oneRoomFromManyCreates(nodes));
    await t.step("a frozen owner writes nothing when it wakes", () => ownerIsFrozen(nodes));
    await t.step("a rolling restart loses no tick", () => rollingRestart(nodes));
    await t.step("players outlive kill -9 of the owner", async () => {
      console.log(await ownerIsKilled(nodes));
      await nodes.add();
      await ownerIsKilled(nodes, "turns");
    });
  } finally {
    await Deno.remove(data, { recursive: true });
  }
});
