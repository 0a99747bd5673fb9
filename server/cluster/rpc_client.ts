import { show, ValueError } from "../../wire/errors.ts";
import { Refusal } from "../../wire/protocol/connection.ts";
import type { Logger } from "../base/log.ts";
import { refusalFor, unavailable } from "../base/refusals.ts";
import type { Directory } from "../store/directory.ts";
import type { ClusterMember, Membership } from "./membership.ts";
import type { RpcHandlers } from "./rpc_handlers.ts";

/** How long a node has to answer, unless the caller says otherwise. */
const ANSWER_MS = 2000;

interface Reply {
  readonly value?: unknown;
  readonly refusal?: Pick<Refusal, "code" | "message" | "extra">;
  /** The message of a `ValueError`. */
  readonly invalid?: string;
}

/** Calls nodes, this one included, and answers their calls. */
export class RpcClient {
  #handlers!: RpcHandlers;

  constructor(
    readonly directory: Directory,
    readonly membership: Membership,
    readonly log: Logger,
  ) {}

  /** Throws what the answering function throws, or {@link unavailable} if the node is silent. */
  async ask<Name extends keyof RpcHandlers>(
    node: ClusterMember,
    name: Name,
    argument: Parameters<RpcHandlers[Name]>[0],
    timeoutMs = ANSWER_MS,
  ): Promise<Awaited<ReturnType<RpcHandlers[Name]>>> {
    if (node.id === this.membership.id) {
      return await this.#handlers[name](argument as never) as never;
    }
    const request = JSON.stringify([name, argument]);
    const { value, refusal, invalid }: Reply = await this.directory
      .ask(node.address, request, timeoutMs).then(JSON.parse).catch((error) => {
        this.log.debug("A node did not answer", { node: node.url, name, why: error.message });
        this.membership.suspect(node);
        throw unavailable();
      });
    if (invalid !== undefined) throw new ValueError(invalid);
    if (!refusal) return value as never;
    if (refusal.code === "restarting") this.membership.suspect(node);
    throw new Refusal(refusal.code, refusal.message, refusal.extra);
  }

  /** Starts answering, and gives this node's address. */
  listen(handlers: RpcHandlers): Promise<string> {
    this.#handlers = handlers;
    return this.directory.listen(async (request) => JSON.stringify(await this.#reply(request)));
  }

  async #reply(request: string): Promise<Reply> {
    try {
      const [name, argument] = JSON.parse(request) as [keyof RpcHandlers, never];
      if (Object.hasOwn(this.#handlers, name)) {
        return { value: await this.#handlers[name](argument) };
      }
      throw new Refusal("internal", `A node runs a release that cannot answer ${show(name)}`);
    } catch (error) {
      if (error instanceof ValueError) return { invalid: error.message };
      const { code, message, extra } = refusalFor(error, this.log);
      return { refusal: { code, message, extra } };
    }
  }
}
