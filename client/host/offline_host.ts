import { uniqueName } from "../../arena/room/names.ts";
import type { Creation } from "../../arena/room/open_room.ts";
import { LEAVE, parseMessage, readJoin } from "../../wire/protocol/client_messages.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import type { Dial, SocketListener } from "../session_types.ts";
import { HostStore } from "./host_store.ts";
import type { HostConfig, HostRuntime } from "./hosted_game.ts";
import { LocalArena } from "./local_arena.ts";
import { LoopbackClient } from "./loopback_client.ts";
import { openHostState, sealHostState } from "./saved_state.ts";

const LABEL = "offline";

/** One person and the game's bots, with no server. */
export class OfflineHost implements HostRuntime {
  readonly #config: HostConfig;
  readonly #room: string;
  readonly #store: HostStore;
  #local: LocalArena | undefined;
  #seat: LoopbackClient | undefined;

  constructor(config: HostConfig, room: string) {
    this.#config = config;
    this.#room = room;
    this.#store = new HostStore(config.storage, config.game.schema.name, `(offline) ${room}`);
  }

  readonly dial: Dial = (_url, session) => {
    const { clock } = this.#config;
    let cancel = clock.after(0, () => session.open());
    let joined = false;
    return {
      send: (data) => {
        if (!joined) cancel = clock.after(0, () => this.#join(String(data), session));
        else if (data !== LEAVE) this.#seat?.receive(data);
        else this.#local?.arena.close();
        joined = true;
      },
      close: () => {
        cancel();
        this.#seat?.detach();
        this.#local?.settle();
      },
    };
  };

  hostState(): Uint8Array | undefined {
    return sealHostState(0, this.#local?.settle());
  }

  closeRoom(): void {
    this.#local?.arena.close();
    this.#seat?.flush();
  }

  stop(): void {
    this.#local?.stop();
  }

  #join(message: string, session: SocketListener): void {
    try {
      const { variation, options, name: wanted, format, role } = readJoin(parseMessage(message));
      const local = this.#local ??= this.#open({ id: this.#room, variation, options });
      const { arena } = local;
      if (role === "watch" || arena.seats === 0) {
        this.#seat = new LoopbackClient(local, {
          format,
          you: null,
          why: role === "watch" ? role : "full",
        }, session);
        return;
      }
      const seated = arena.simulation.world.player(0);
      const name = seated && !seated.bot ? seated.name : uniqueName(wanted, []);
      arena.reseat([{ player: 0, name, data: null }]);
      this.#seat = new LoopbackClient(
        local,
        { format, you: { player: 0, name, token: LABEL } },
        session,
      );
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      session.message(JSON.stringify(error.toEvent(true)));
    }
  }

  #open(creation: Creation): LocalArena {
    const { game, clock, entropy, hostState } = this.#config;
    const store = this.#store;
    const checkpoint = hostState ? openHostState(hostState, 0) : store.load(LABEL);
    let over = false;
    const end = (why: Refusal): void => {
      over = true;
      store.clear();
      this.#seat?.closeWithError(why);
    };
    try {
      const local = new LocalArena(game, { creation, checkpoint, hostPlayer: 0 }, clock, entropy, {
        saved: (bytes) => over || store.save(LABEL, bytes),
        event() {},
        kicked: (_player, reason) => end(new Refusal("kicked", reason)),
        ended: end,
        flush: () => this.#seat?.flush(),
      });
      if (checkpoint) store.save(LABEL, checkpoint);
      return local;
    } catch (error) {
      // The next try starts afresh.
      if (checkpoint && !hostState) store.setAside();
      throw error;
    }
  }
}
