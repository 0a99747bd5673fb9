/**
 * The contract between the page's shell and one game's part of the page.
 *
 * The shell owns the URL, connecting, errors, the message for a viewer with no seat, the lobby and
 * the network panel. A view draws a session and gives it input, whatever the session's source.
 *
 * @module
 */
import type { Game, Schema } from "tickwire";
import type { GameSession } from "tickwire/client";

/** What the shell does for a view. */
export interface Shell {
  /** Shows a short message for a few seconds. */
  toast(message: string): void;
  /** Asks for a seat. The view is then given a new session, which may still have none. */
  play(): void;
  /** Gives up the seat. The view is then given a new session. */
  watch(): void;
}

/** One game's part of the page. */
export interface GameView<S extends Schema = Schema> {
  /** The game's schema. The generic view has none, and gets untyped entities. */
  readonly schema?: S;
  /** The game's rules. With them the page can host it, take over as its host, or run it offline. */
  readonly game?: Game<S>;
  /** The game's name in the lobby. */
  readonly title: string;
  /** One sentence for the lobby. */
  readonly summary: string;
  /** The names of its variations, from 0, for the lobby to offer. */
  readonly variations?: readonly string[];
  /** Whether to play as a guest, though the schema has no profile or board. */
  readonly guest?: true;
  /** Whether a visitor watches until the view calls `shell.play`. By default they ask for a seat. */
  readonly watchFirst?: boolean;
  /** The queue that the lobby offers, and its button's caption. */
  readonly queue?: { readonly name: string; readonly caption: string };
  /** Loads whatever the game needs before a session can start. */
  prepare?(): Promise<void>;
  /** With `watchFirst`: whether to ask for a seat at once, now that the game's schema is known. */
  wantsSeat?(session: GameSession<S>): boolean;
  /** A player's name, for the shell to say who hosts. */
  nameOf?(session: GameSession<S>, player: number): string | undefined;
  /**
   * Draws `session` in `container`, an empty element that fills the window, and returns what undoes
   * that. A new session (another seat, room or format) means a new mount; a reconnection does not.
   *
   * The shell draws over the top `--bar-height` of the window, and opens its panel at the top right.
   */
  mount(container: HTMLElement, session: GameSession<S>, shell: Shell): () => void;
}
