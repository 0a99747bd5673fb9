import type { TokenStorage } from "../session_types.ts";

/** Keeps a host's checkpoint in browser storage, which holds only text. */
export class HostStore {
  readonly #storage: TokenStorage | null;
  readonly #key: string;
  #warned = false;

  constructor(storage: TokenStorage | null, game: string, room: string) {
    this.#storage = storage;
    this.#key = `tickwire host ${game} ${room}`;
  }

  /** What was kept under `label`. Text that is not base64 gives bytes that are no checkpoint. */
  load(label: string): Uint8Array | undefined {
    const text = this.#quietly((storage) => storage.getItem(this.#key));
    if (!text) return undefined;
    const [keptAs, base64] = text.split(" ");
    if (base64 !== undefined && keptAs !== label) return undefined;
    try {
      return Uint8Array.from(atob(base64), (char) => char.charCodeAt(0));
    } catch {
      return new Uint8Array();
    }
  }

  /** `label` names the room's instance and term, so that an outdated checkpoint is never taken up. */
  save(label: string, checkpoint: Uint8Array): void {
    try {
      this.#storage?.setItem(this.#key, `${label} ${toBase64(checkpoint)}`);
    } catch (error) {
      // An older checkpoint would take the room back in time on a reload.
      this.clear();
      if (!this.#warned) console.warn(`Cannot keep the hosted room for a reload: ${error}`);
      this.#warned = true;
    }
  }

  clear(): void {
    this.#quietly((storage) => storage.removeItem(this.#key));
  }

  /** Moves a checkpoint that cannot be used out of the next try's way, without destroying it. */
  setAside(): void {
    const text = this.#quietly((storage) => storage.getItem(this.#key));
    this.clear();
    if (text) this.#quietly((storage) => storage.setItem(`${this.#key} (unusable)`, text));
  }

  /** Storage that is forbidden is as good as none. */
  #quietly<T>(use: (storage: TokenStorage) => T): T | undefined {
    try {
      return this.#storage ? use(this.#storage) : undefined;
    } catch {
      return undefined;
    }
  }
}

/** Node 22 and older browsers lack `Uint8Array.prototype.toBase64`. */
function toBase64(bytes: Uint8Array): string {
  let binary = "";
  for (let at = 0; at < bytes.length; at += 8192) {
    binary += String.fromCharCode(...bytes.subarray(at, at + 8192));
  }
  return btoa(binary);
}
