/**
 * The page: a shell that connects to whichever room the URL names, around that game's view.
 *
 * @module
 */
import { describeWait, PARTY_GAME } from "./party/bar.ts";
import { type GameSession, type QueueStatus, slowDial } from "tickwire/client";
import type { GameListing } from "../wire/protocol/api_types.ts";
import type { Shell } from "./game_view.ts";
import { fetchGames } from "./shell/api.ts";
import { Bar } from "./shell/bar.ts";
import { CurrentRoom } from "./shell/current_room.ts";
import { HostNotice } from "./shell/hosting.ts";
import { LobbyDialog } from "./shell/lobby.ts";
import { nameField, playerName, setPlayerName } from "./shell/player_name.ts";
import { Messages } from "./shell/messages.ts";
import { NetworkPanel } from "./network/network_panel.ts";
import { type Destination, parseRoute, routeUrl } from "./shell/route.ts";
import { Traffic } from "./network/traffic.ts";
import { viewOf } from "./views.ts";

const SAMPLE_EVERY_MS = 250;
/** Where visitors to the bare address meet, if the game has no standing room. */
const COMMON_ROOM = "main";

const container = document.getElementById("view")!;
const latency = { roundTripMs: 0, jitterMs: 0 };
const traffic = new Traffic();
const lobby = new LobbyDialog(travel);
const hosting = new HostNotice();
const messages = new Messages(
  { retry: () => current.retry(), lobby: () => lobby.open() },
  hosting.banners,
);
const network = new NetworkPanel(latency, (format) => current.setFormat(format));
const bar = new Bar(
  { lobby: () => lobby.open(), invite, network: () => network.toggle() },
  hosting.chip,
);
const shell: Shell = {
  toast: (message) => messages.toast(message),
  play: () => current.setSeat("play"),
  watch: () => current.setSeat("watch"),
};
const current = new CurrentRoom({
  viewOf,
  dial: slowDial(latency),
  name: playerName,
  isStanding,
  arrived,
  failed,
  note: (words) => messages.note(words),
  travelling,
});
/** The server's games, as last listed. */
let games: readonly GameListing[] = [];
let unmount: (() => void) | undefined;

function isStanding({ game, room = "" }: Destination): boolean {
  return games.some(({ name, standingRooms }) => name === game && standingRooms.includes(room));
}

function arrived(session: GameSession, destination: Destination): void {
  // A match or a new room has only now got its id. The bare address stays bare, until a transfer.
  if (location.search !== "" || destination.private) {
    history.replaceState(null, "", routeUrl(destination));
  }
  const view = viewOf(session.room.game);
  document.title = `${view.title} · Tickwire`;
  unmount?.();
  container.replaceChildren();
  unmount = view.mount(container, session, shell);
  messages.clear();
  session.on("warning", ({ message }) => messages.toast(message));
  hosting.follow(session, shell.toast);
  session.on("status", refresh);
  session.on("host", refresh);
  refresh();
}

function failed(error: unknown, retrying: boolean): void {
  messages.fail(error, retrying);
  refresh();
}

function refresh(): void {
  const { session, destination, format } = current;
  traffic.sample(session, format, performance.now());
  bar.show(session, destination, traffic);
  hosting.show(session, destination?.home);
  network.show(session, format, traffic);
  messages.explainSeat(session, shell.play);
}

function travelling(status?: QueueStatus): void {
  unmount?.();
  unmount = undefined;
  container.replaceChildren();
  traffic.forget();
  messages.connecting(status && describeWait(status));
}

function go(destination: Destination): void {
  messages.dismissNote();
  travelling();
  current.go(destination);
}

function travel(destination: Destination): void {
  const { session, destination: here } = current;
  const isOwnRoom = session?.status === "connected" && session.player !== null &&
    !destination.watch && destination.game === here?.game && destination.room !== undefined &&
    destination.room === here.room;
  // Joining again would give up the seat, and the score with it.
  if (isOwnRoom) return;
  history.pushState(null, "", routeUrl(destination));
  go(destination);
}

async function followUrl(): Promise<void> {
  const route = parseRoute(location.search);
  if (route?.invited && !playerName()) setPlayerName(await messages.askName());
  if (route) go(route);
  // If the list cannot be had, connecting fails too, and says why and tries again.
  games = await fetchGames().catch(() => games);
  if (parseRoute(location.search)) return;
  const served = games.filter(({ name, homes }) => homes.includes("server") && name !== PARTY_GAME);
  const first = served.find(({ name }) => name === "galaxy") ?? served[0];
  if (!first && games.length > 0) return lobby.open();
  go({ game: first?.name ?? "galaxy", room: first?.standingRooms[0] ?? COMMON_ROOM });
}

function invite(): void {
  if (!current.destination) return;
  messages.invite(
    new URL(routeUrl({ ...current.destination, watch: false, invited: true }), location.href).href,
  );
}

document.body.append(bar.element, network.element, messages.element, lobby.element);
// For the browser's console, and for tests.
Object.assign(globalThis, {
  tickwire: {
    get session(): GameSession | undefined {
      return current.session;
    },
  },
});
nameField.onchange = () => {
  if (current.session?.player == null || current.destination?.home === "offline") return;
  messages.note("Your new name comes with your next seat.", {
    caption: "Take a new seat now",
    run: shell.play,
  });
};
addEventListener("popstate", followUrl);
setInterval(refresh, SAMPLE_EVERY_MS);
followUrl();
