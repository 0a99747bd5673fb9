import { type AccountService, banned } from "./accounts.ts";
import type { AuthRequest } from "../hooks/hooks.ts";
import { accountsOf, type Game } from "../../arena/game/game.ts";
import type { Forward } from "../persistence/forwards.ts";
import type { Guests } from "./guests.ts";
import type { HookRunner } from "../hooks/hook_runner.ts";
import type { HostedRoom } from "../rooms/hosted_room.ts";
import { type JoinMessage, readJoin, requireSchema } from "../../wire/protocol/client_messages.ts";
import type { JoinRequest, SeatRequest } from "../../arena/room/room_types.ts";
import type { Lobby, RoomLookup } from "../matchmaking/lobby.ts";
import type { RouteCall } from "../http/router.ts";
import { readJsonBody } from "../net/body.ts";
import type { Peer } from "../net/peer.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import type { Runtime } from "../base/runtime.ts";
import { sleep, within } from "../base/time.ts";
import { isDefaultName } from "../../arena/room/names.ts";
import { AccountQueue } from "./account_queue.ts";
import type { Profile } from "../../wire/schema/profile.ts";
import type { ProfileReader } from "../queues/enrol.ts";
import type { AccountInfo, UnfinishedRoom } from "../../wire/protocol/api_types.ts";

/** How long a seat that is being resumed waits to hear of a ban. The database may be away. */
const BAN_CHECK_MS = 500;
const BAN_RETRY_MS = 2000;

/** What a client asks with, before it is known who they are. */
export type Application =
  & Pick<JoinMessage, "auth" | "name" | "options" | "private" | "guest">
  & Pick<AuthRequest, "room" | "role">;

/** Decides who a client is, whether they may come in, and gets their profile. */
export class Admission {
  /** Two sign-ins of one account at once would each take the profile from the other. */
  readonly #signIns = new AccountQueue();

  /** A cluster that was given no database has no `accounts`. */
  constructor(
    private readonly hooks: HookRunner,
    private readonly guests: Guests,
    private readonly lobby: Lobby,
    private readonly runtime: Runtime,
    private readonly accounts: AccountService | undefined,
  ) {}

  get authenticates(): boolean {
    return this.hooks.authenticates;
  }

  /** The account of whoever posted `auth` or `guest`, if they have one. Throws a `Refusal`. */
  async accountOf(game: Game, { request, peer }: RouteCall): Promise<string | undefined> {
    const join = readJoin(await readJsonBody(request, this.runtime.limits.messageDepth));
    const asked = { ...join, private: false, room: null, role: "match" } as const;
    return (await this.identify(game, peer, asked)).request.account;
  }

  /** Gives what they ask a room for a seat with, and what to pass on if it is on another node. Throws a `Refusal`. */
  async identify(
    game: Game,
    peer: Peer,
    asked: Application,
  ): Promise<{ request: SeatRequest; authResult: NonNullable<RoomLookup["authResult"]> }> {
    const { room, role, auth, name, options } = asked;
    const policy = accountsOf(game);
    const guest = asked.guest === undefined ? undefined : this.guests.read(asked.guest);
    const context = { peer, game: game.schema.name, room, auth, name };
    const { headers, address } = peer;
    const identity = this.lobby.forwarded(context) ?? await this.hooks.authenticate(
      {
        game: context.game,
        room,
        auth,
        name,
        role,
        options,
        private: asked.private,
        guest,
        headers,
        address,
      },
    );
    if (policy === "required" && identity.account === undefined) {
      throw new Refusal("account_required", "This game is only for people who have signed in");
    }
    let account = identity.account ?? (policy === "guests" ? guest : undefined);
    let savedName: string | undefined;
    if (account !== undefined && this.accounts) {
      const { accounts } = this, own = account;
      account = await this.#withDatabase(async () => {
        let info = await this.#requireWelcome(own);
        if (identity.link && guest !== undefined) {
          await accounts.link(guest, own);
          info = await accounts.database.account(own);
        }
        if (info?.name && !isDefaultName(info.name)) savedName = info.name;
        if (room === null || !game.schema["~layout"].slow) return own;
        // A seat that they took as a guest is still in the guest's name.
        return (await accounts.database.slowRooms.of(own, { game: context.game, room }))[0]
          ?.account ?? own;
      });
    }
    const { session, network } = peer;
    const request = {
      name: identity.name ?? (name?.trim() ? name : savedName ?? name),
      nameFixed: identity.name !== undefined || undefined,
      data: identity.data,
      account,
      session,
      address: network,
      cookie: session !== undefined,
    };
    return { request, authResult: { context, identity } };
  }

  /** Throws a `Refusal` if there is no account, or the game is not slow. */
  async unfinishedRooms(account: string | undefined, { schema }: Game): Promise<UnfinishedRoom[]> {
    if (!schema["~layout"].slow) {
      throw new Refusal("not_found", `${schema.name} is not a slow game`);
    }
    if (account === undefined) {
      throw new Refusal("account_required", "Only an account, or a guest, has a list of rooms");
    }
    return await this.#withDatabase(() => this.accounts!.unfinishedRooms(account, schema.name));
  }

  /**
   * Throws a `Refusal` if a seat's account was banned while its room was not open. If the database is
   * slow or away, the seat resumes, and is taken if the answer comes to that while it is `connected`.
   */
  async recheck(account: string | undefined, connected: () => boolean, game: Game): Promise<void> {
    if (account === undefined || !this.accounts) return;
    const { clock } = this.runtime;
    const check = async (): Promise<Refusal | undefined> => {
      while (connected()) {
        try {
          // In a slow game, a guest's seat outlasts their signing up.
          const { slow } = game.schema["~layout"];
          return void await this.#requireWelcome(
            slow ? await this.accounts!.database.current(account) : account,
          );
        } catch (error) {
          if (error instanceof Refusal) return error;
          await sleep(clock, BAN_RETRY_MS);
        }
      }
    };
    const checking = check();
    const refusal = await within(clock, BAN_CHECK_MS, checking);
    if (refusal instanceof Refusal) throw refusal;
    checking.then((late) => late && this.lobby.kickAccount(account, late));
  }

  /**
   * Calls `admit` with the request, and with its account's profile if it is to get a new seat. That seat
   * is reserved before this returns, so that nobody can take it while the profile is fetched.
   */
  async enter(
    room: HostedRoom,
    request: JoinRequest,
    admit: (request: JoinRequest) => void,
  ): Promise<void> {
    const { name, profile: layout, fingerprint, description } = room.game.schema["~layout"];
    const claim = room.status.claimOf(request);
    const account = request.token === undefined ? request.account : claim?.account;
    const needsProfile = layout && room.creation.host === "server" &&
      !(request.watch && request.token === undefined);
    if (!needsProfile || account === undefined || claim?.seated) return admit(request);
    // Before the profile is taken from a room in which it is being played.
    requireSchema(request.schema, fingerprint, description);
    const reserved = request.token === undefined ? room.reserve(request) : { token: request.token };
    if ("why" in reserved) return admit(request);
    const held = { ...request, ...reserved };
    const holder = { game: name, room: room.creation.id, instance: room.instance };
    await this.#signIns.run(account, async () => {
      const claim = room.status.claimOf(held);
      if (!claim || claim.seated) return admit(held);
      const profile = await this.#withDatabase(async () => {
        await this.accounts!.database.note(account, claim.name);
        return await this.accounts!.leases.take(account, layout, holder);
      });
      admit({ ...held, profile });
    });
  }

  /** The account that a guest has become, or else the same one. Throws a `Refusal` if the database is away. */
  current(account: string): Promise<string> {
    return this.#withDatabase(() => this.accounts!.database.current(account));
  }

  /**
   * The seat that an account still has in a match from this queue. The
   * room is known only in a game with a profile, as that profile's holder. Throws a `Refusal`.
   */
  async unfinishedMatch(
    account: string | undefined,
    { schema }: Game,
    queue: string,
  ): Promise<Forward | undefined> {
    const { name: game, profile } = schema["~layout"];
    if (account === undefined || !profile) return undefined;
    const { holder } =
      await this.#withDatabase(() =>
        this.accounts!.database.profiles.read(account, profile.name)
      ) ?? {};
    if (holder?.game !== game) return undefined;
    // A room that has ended, or cannot be reached, must not keep them out of the queue.
    const [token] = await this.lobby.order({ game, id: holder.room, resume: { account, queue } })
      .catch((error) => error instanceof Refusal ? [] : Promise.reject(error));
    return token === undefined ? undefined : { game, room: holder.room, token };
  }

  /** Throws a `Refusal` if the database is away. */
  readonly readProfile: ProfileReader = (account, game) =>
    this.#withDatabase(() =>
      this.accounts!.profile(account, { "~layout": game.schema["~layout"].profile } as Profile)
    );

  /** Gives what is stored of the account, if anything is. */
  async #requireWelcome(account: string): Promise<AccountInfo | undefined> {
    const info = await this.accounts!.database.account(account), { ban, linkedTo } = info ?? {};
    if (ban) throw banned(ban);
    if (linkedTo) {
      throw new Refusal(
        "bad_guest",
        "That guest has become an account: sign in, or POST /api/guest for another",
      );
    }
    return info;
  }

  async #withDatabase<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      if (error instanceof Refusal) throw error;
      this.runtime.log.warn("A sign-in failed for want of the player database", {
        why: (error as Error).message,
      });
      throw new Refusal("profile_unavailable", "Accounts cannot be reached just now: try again", {
        retry: true,
      });
    }
  }
}
