import { defineGame, defineSchema, t } from "tickwire";
import { assert, assertEquals, assertStringIncludes } from "../support/assert.ts";
import { launchBrowser, openPage } from "../support/browser.ts";
import { testWith, until } from "../support/needs.ts";
import { type Loose, startServer } from "../support/server.ts";
import { brightness, countLit, press, untilSession } from "./viewer.ts";

/** A game that the page has never heard of. */
function walkers({ seats = 4, name = "walkers" } = {}) {
  const schema = defineSchema({
    name,
    tickRate: 20,
    entities: {
      walker: { ...t.position(), purse: t.u8().default(7).owner() },
      post: t.position(),
      rope: { a: t.entity(), b: t.entity() },
    },
    input: { moveX: t.axis(), moveZ: t.axis() },
    move: {
      walker(body, input, { dt }) {
        body.x += 4 * input.moveX * dt;
        body.z += 4 * input.moveZ * dt;
      },
    },
  });
  return defineGame(schema, {
    seats,
    create(world) {
      const [a, b] = [-6, 6].map((x) => world.spawn("post", { x, z: -3 }).id);
      world.spawn("rope", { a, b });
    },
    join: (world, player) => void world.spawn("walker", { z: 3 }, { owner: player }),
  });
}

const SEATED = "session.player !== null";

async function listedRooms(url: string): Promise<string[]> {
  const { rooms } = await (await fetch(`${url}/api/rooms`)).json();
  return rooms.map((it: Loose) => it.room);
}

testWith("chromium", "a game with no view is drawn from its schema, and steered", async () => {
  await using server = await startServer({ games: [walkers()] });
  await using browser = await launchBrowser();
  const { page, errors } = await openPage(browser, server.url);
  await untilSession(page, 'session.owned("walker").length === 1');
  await until(async () => countLit(await brightness(page)) > 100, "balls to be drawn");
  await until(async () => {
    // Nothing but the rope is an unbroken row of light between the posts.
    const levels = await brightness(page);
    const rope = (row: number) =>
      levels.slice(800 * row + 330, 800 * row + 470).every((it) => it > 75);
    return Array.from({ length: 500 }, (_, row) => row).some(rope);
  }, "the rope to be drawn");
  assertEquals(await page.locator(".inspector li").allTextContents(), [
    "walker1",
    "post2",
    "rope1",
  ]);

  assertEquals(await page.locator(".inspector .own").textContent(), "your purse: 7");

  await page.keyboard.down("d");
  await untilSession(page, 'session.owned("walker")[0].x > 1');
  await page.keyboard.up("d");

  // Changing format keeps the seat, and so the body.
  const body = await page.evaluate('tickwire.session.owned("walker")[0].id');
  await page.evaluate("void (globalThis.earlier = tickwire.session)");
  await page.locator("#status").click();
  await page.getByRole("button", { name: "plain" }).click();
  assertEquals(
    await untilSession(page, 'session !== earlier && session.owned("walker")[0]?.id'),
    body,
  );
  assertEquals(errors, []);
});

testWith("chromium", "the lobby lists, matches, creates and invites", async (t) => {
  await using server = await startServer({ games: [walkers(), walkers({ name: "other" })] });
  await using browser = await launchBrowser({ webgl: false });
  const { page, errors } = await openPage(browser, server.url);
  await untilSession(page, SEATED);
  const card = (name: string) => page.getByRole("region", { name });
  const start = async (game: string, button: string, from: string) => {
    if (!await page.locator("#lobby").isVisible()) await press(page, "Lobby");
    await card(game).getByRole("button", { name: button, exact: true }).click();
    return await untilSession(
      page,
      `${SEATED} && session.room.id !== "${from}" && session.room.id`,
    );
  };

  await t.step("games and rooms are listed", async () => {
    await press(page, "Lobby");
    await card("walkers").getByText("playing").first().waitFor();
    assertStringIncludes(await card("walkers").locator("li").innerText(), "1 of 4 playing");
    assertStringIncludes(await card("other").innerText(), "No public rooms yet");
  });

  let room = "main";
  await t.step("a quick match uses the name, and Back leaves it", async () => {
    await page.getByLabel("Your name").fill("<i>Ada</i>");
    room = await start("other", "Quick match", room);
    assertEquals(await page.evaluate("tickwire.session.name"), "<i>Ada</i>");
    assertEquals(new URL(page.url()).search, `?game=other&room=${room}`);
    await page.goBack();
    room = await untilSession(page, 'session.room.game === "walkers" && session.room.id');
  });

  await t.step("a new room is listed", async () => {
    room = await start("walkers", "New room", room);
    assert((await listedRooms(server.url)).includes(room));
  });

  await t.step("a private room is not, but its invite link leads there", async () => {
    room = await start("walkers", "New private room", room);
    assert(!(await listedRooms(server.url)).includes(room));
    await press(page, "Invite");
    const guest = await openPage(browser, await page.getByLabel("Invite link").inputValue());
    await guest.page.getByLabel("Name to play under").fill("Bo");
    await press(guest.page, "Join");
    assertEquals(await untilSession(guest.page, `${SEATED} && [session.room.id, session.name]`), [
      room,
      "Bo",
    ]);
    await untilSession(page, 'session.all("walker").length === 2');
  });
  assertEquals(errors, []);

  await t.step("an unknown game says so, and offers the lobby", async () => {
    await page.goto(`${server.url}/?game=nope&room=main`);
    await page.getByText("No such game").waitFor();
    await press(page, "Open the lobby");
    await card("walkers").waitFor();
  });
});

testWith("chromium", "whoever gets no seat is told what to do", async () => {
  const games = [walkers(), walkers({ name: "solo", seats: 1 })];
  await using open = await startServer({ games });
  await using rationed = await startServer({ games, seatsPerAddress: 1 });
  await using browser = await launchBrowser({ webgl: false });
  for (
    const [url, advice] of [
      [`${open.url}/?game=solo&room=r`, "this room is full"],
      [`${rationed.url}/?game=walkers&room=r`, "Close your other tab"],
    ]
  ) {
    const first = await openPage(browser, url);
    await untilSession(first.page, SEATED);
    const { page } = await openPage(browser, url);
    await page.locator("#why", { hasText: advice }).waitFor();
    assert(await first.page.locator("#why").isHidden());

    await press(first.page, "Just watch");
    await untilSession(first.page, "session.player === null");
    await press(page, "Try again");
    await untilSession(page, SEATED);
    assert(await page.locator("#why").isHidden());
  }
});
