import game from "../../games/dice/game.ts";
import { untilSession } from "../browser/viewer.ts";
import { assertEquals } from "../support/assert.ts";
import { launchBrowser, openPage } from "../support/browser.ts";
import { testWith, until } from "../support/needs.ts";
import { getJson } from "../store/processes.ts";
import { localCluster } from "./rig.ts";
import { follow } from "./scenarios.ts";

testWith("chromium", "the page follows its room from node to node", async () => {
  await using cluster = await localCluster({ games: [game] });
  const owner = await cluster.add();
  await follow(`${owner.url}/play/dice/r`);
  const [front, successor] = [await cluster.add(), await cluster.add()];
  await using browser = await launchBrowser({ webgl: false });
  const address = `${front.url.replace("127.0.0.1", "localhost")}/?game=dice&room=r`;
  const { page, errors } = await openPage(browser, address);
  const token = await untilSession(page, "session.token");
  assertEquals((await getJson(`${owner.url}/healthz`)).connections, 2);
  assertEquals(errors, []);

  // The node that served the page goes too, and its origin must still be welcome.
  await front.close();
  await owner.close();
  await until(async () => (await getJson(`${successor.url}/healthz`)).connections === 1);
  assertEquals(await untilSession(page, 'session.status === "connected" && session.token'), token);
});
