/**
 * The playground's page. Its URL says what it shows: `?game=&room=`, `?recording=`, or the list of rooms.
 *
 * @module
 */
import type {
  Catalog,
  PlaygroundMessage,
  PlaygroundRequest,
} from "../../wire/protocol/playground_types.ts";
import { askForToken } from "../dashboard/sign_in.ts";
import { el, fill, saveFile, serverUrl } from "../dom.ts";
import { adminToken } from "../replay/api.ts";
import { RoomPage } from "./room_page.ts";
import { RoomPicker } from "./room_picker.ts";

const RETRY_MS = 1000;
const LIST_MS = 2000;
const OPENING = ["create", "open", "open_recording"];

const notice = el("p", { className: "panel alert", role: "alert" });
const content = el("div");
const main = el(
  "main",
  {},
  el(
    "header",
    { className: "top" },
    el("img", { src: "icon.svg", alt: "", width: 28, height: 28 }),
    el("h1", {}, "playground"),
    el("span", { className: "summary" }),
    el("a", { className: "button", href: "?list" }, "Rooms"),
  ),
  notice,
  content,
);

let token = adminToken();
let socket: WebSocket;
let catalog: Catalog | undefined;
let shown: RoomPage | RoomPicker | undefined;
/** Whether the room that is about to open is one that this page asked for. */
let isNew = new URLSearchParams(location.search).has("new");

function send(request: PlaygroundRequest): void {
  if (request.type === "create") isNew = true;
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(request));
}

function show(next: RoomPage | RoomPicker): void {
  fill(content, (shown = next).element);
}

function say(message: string, url?: string): void {
  const dismiss = el("button", { className: "button", onclick: () => fill(notice) }, "Dismiss");
  fill(notice, url ? el("a", { href: url }, message) : el("span", {}, message), dismiss);
}

function showPicker(): void {
  history.replaceState(null, "", "?list");
  show(new RoomPicker(catalog!, send));
}

/** A server of one game needs no choosing, unless a room has failed, which matters more. */
function start({ games, ended }: Catalog): void {
  const query = new URLSearchParams(location.search);
  const [game, room, recording] = ["game", "room", "recording"].map((key) => query.get(key));
  const needsNoChoice = games.length === 1 && !token && !ended.some(({ failed }) => failed);
  if (recording) send({ type: "open_recording", recording });
  else if (game && room) send({ type: "open", game, room });
  else if (needsNoChoice && !query.has("list")) {
    send({ type: "create", game: games[0].name, variation: 0, options: {} });
  } else showPicker();
}

function hear(message: PlaygroundMessage): void {
  if (message.type === "catalog") {
    const isFirst = !catalog;
    catalog = message;
    if (isFirst) start(message);
    else if (shown instanceof RoomPicker) shown.update(message);
  } else if (message.type === "opened") {
    const { game, room, recording, live } = message;
    const query = new URLSearchParams(live ? { game, room } : { recording });
    if (shown instanceof RoomPicker) history.pushState(null, "", `?${query}`);
    else history.replaceState(null, "", `?${query}`);
    if (!live && shown instanceof RoomPage && shown.recording === recording) return shown.end();
    const forms = catalog!.games.find(({ name }) => name === game)!;
    show(new RoomPage(message, forms, catalog!.runner, isNew, send));
    isNew = false;
  } else if (message.type === "test") {
    saveFile(message.name, new Blob([message.text]));
  } else if (message.type === "problem") {
    if (message.url && message.request === "create") return location.assign(`${message.url}&new`);
    say(
      message.url ? "That room is on another node. Open it there." : message.message,
      message.url,
    );
    if (shown instanceof RoomPage && message.request === "seek") shown.seekFailed();
    if (OPENING.includes(message.request) && !(shown instanceof RoomPicker)) showPicker();
  } else if (message.type !== "error" && shown instanceof RoomPage) shown.update(message);
}

function connect(): void {
  let refusal: { code: string; message: string } | undefined;
  socket = new WebSocket(new URL("playground/socket", serverUrl()).href.replace(/^http/, "ws"));
  socket.onopen = () => socket.send(JSON.stringify({ type: "join", auth: { adminToken: token } }));
  socket.onmessage = ({ data }) => {
    const message: PlaygroundMessage = JSON.parse(data);
    if (message.type === "error") return void (refusal = message);
    if (!catalog) {
      fill(notice);
      content.inert = false;
      if (!main.isConnected) fill(document.body, main);
    }
    hear(message);
  };
  socket.onclose = async () => {
    catalog = undefined;
    content.inert = true;
    if (refusal?.code === "unauthorized") {
      token = await askForToken("Playground", token && refusal.message);
      return connect();
    }
    if (!main.isConnected) fill(document.body, main);
    say(`${refusal?.message ?? "The server is not answering"}. Trying again.`);
    setTimeout(connect, RETRY_MS);
  };
}

addEventListener("popstate", () => location.reload());
setInterval(() => catalog && shown instanceof RoomPicker && send({ type: "list" }), LIST_MS);
connect();
