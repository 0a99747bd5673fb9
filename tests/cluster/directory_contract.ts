/** What every Directory must do. */
import { type Directory, RPC_BYTES_MAX } from "../../server/store/directory.ts";
import { assert, assertEquals, assertRejects } from "../support/assert.ts";

/** Separate connections to one new, empty directory. The suite closes each, then calls `dispose`. */
export interface DirectoryRig {
  connect(): Promise<Directory>;
  dispose(): Promise<void>;
}

/** Runs the contract as steps of a test. */
export async function directoryContract(t: Deno.TestContext, rig: DirectoryRig) {
  const [a, b, c] = [await rig.connect(), await rig.connect(), await rig.connect()];
  try {
    await entries(t, a, b, c);
    await questions(t, a, b, await rig.connect());
  } finally {
    for (const directory of [a, b, c]) await directory.close();
    await rig.dispose();
  }
}

async function entries(t: Deno.TestContext, a: Directory, b: Directory, c: Directory) {
  await t.step("an entry changes only for whoever quotes its revision", async () => {
    const key = "my-game/Room_1";
    assertEquals(await a.get("rooms", key), undefined);
    assertEquals(await a.put("rooms", key, "early", 1), undefined);
    const first = (await a.put("rooms", key, "één"))!;
    assertEquals(await b.get("rooms", key), { key, value: "één", revision: first });
    assertEquals(await b.get("nodes", key), undefined);
    assertEquals(await b.get("rooms", key.toLowerCase()), undefined);
    assertEquals(await b.put("rooms", key, "again"), undefined);
    const second = (await b.put("rooms", key, "two", first))!;
    assertEquals(await a.put("rooms", key, "late", first), undefined);
    assertEquals(await a.remove("rooms", key, first), false);
    assertEquals(await a.get("rooms", key), { key, value: "two", revision: second });
    assertEquals(await a.remove("rooms", key, second), true);
    assertEquals(await b.get("rooms", key), undefined);
  });

  await t.step("a removed entry cannot be renewed, and its revisions never return", async () => {
    const first = (await a.put("nodes", "n", "up"))!;
    assertEquals(await b.remove("nodes", "n", first), true);
    assertEquals(await b.remove("nodes", "n", first), false);
    assertEquals(await a.put("nodes", "n", "still up", first), undefined);
    const second = await b.put("nodes", "n", "another");
    assert(second !== undefined && second !== first);
    assertEquals(await a.put("nodes", "n", "still up", first), undefined);
    assertEquals(await a.remove("nodes", "n", second!), true);
  });

  await t.step("of many who race to make or change an entry, one wins", async () => {
    let expected: number | undefined;
    for (const round of ["make", "change"]) {
      const revisions = await Promise.all(Array.from(
        { length: 30 },
        (_, at) => [a, b, c][at % 3].put("rooms", "g/race", `${round} ${at}`, expected),
      ));
      assertEquals(revisions.filter((it) => it !== undefined).length, 1);
      const winner = revisions.findIndex((it) => it !== undefined);
      assertEquals((await c.get("rooms", "g/race"))?.value, `${round} ${winner}`);
      expected = revisions[winner];
    }
    assertEquals(await a.remove("rooms", "g/race", expected!), true);
  });

  await t.step("a list soon shows what others wrote and removed", async () => {
    for (const bucket of ["nodes", "rooms"] as const) {
      await listed(c, bucket, []);
      const gone = (await a.put(bucket, "gone", "1"))!;
      const revision = (await a.put(bucket, "kept", "2", await b.put(bucket, "kept", "1")))!;
      await b.remove(bucket, "gone", gone);
      await listed(c, bucket, [{ key: "kept", value: "2", revision }]);
    }
  });
}

async function questions(t: Deno.TestContext, a: Directory, b: Directory, leaver: Directory) {
  const released = Promise.withResolvers<string>();
  const atA = await a.listen((it) => it === "wait" ? released.promise : Promise.resolve(`a${it}`));
  const atLeaver = await leaver.listen((it) => Promise.resolve(`l${it}`));

  await t.step("a question reaches the node at its address, whole", async () => {
    assertEquals(await b.ask(atA, "é", 5000), "aé");
    assertEquals(await a.ask(atLeaver, "é", 5000), "lé");
    const long = "x".repeat(RPC_BYTES_MAX - 1);
    assert(await b.ask(atA, long, 5000) === `a${long}`);
  });

  await t.step("a slow answer times out, and holds up no other", async () => {
    const slow = assertRejects(() => b.ask(atA, "wait", 200));
    assertEquals(await b.ask(atA, "1", 5000), "a1");
    await slow;
    released.resolve("late");
  });

  await leaver.close();
  await t.step("a node that has gone does not answer", async () => {
    await assertRejects(() => b.ask(atLeaver, "?", 500));
  });
}

async function listed(directory: Directory, bucket: "nodes" | "rooms", expected: unknown[]) {
  for (const deadline = Date.now() + 5000;;) {
    try {
      return assertEquals(await directory.list(bucket), expected);
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
  }
}
