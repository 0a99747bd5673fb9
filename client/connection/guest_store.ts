import type { TokenStorage } from "../session_types.ts";
import { tabStorage } from "../platform.ts";

/** Guests that the tabs of one developer's browser may be at once. */
const TABS_MAX = 16;

/** Which guest this tab is. It is the same for every session of the page. */
let tabSlot: Promise<number> | undefined;

/** Keeps a guest's credential from one visit to the next. Storage that is forbidden only loses that. */
export class GuestStore {
  #key: string;

  /** `storage` is a page's `localStorage` unless the program gave its own. */
  constructor(private readonly storage: TokenStorage | null, private readonly server: string) {
    this.#key = `tickwire guest ${server}`;
  }

  async recall(): Promise<string | undefined> {
    // People on a real site want one account in all their tabs. A developer wants a player in each.
    if (isLoopbackPage()) {
      this.#key = `tickwire guest ${this.server} ${await (tabSlot ??= claimSlot())}`;
    }
    return this.#read();
  }

  /**
   * Keeps a new guest in place of the one `recalled`, and gives the guest to play as. Another call or
   * tab may have minted one meanwhile, and then that one stays, since it may have progress already.
   */
  keep(minted: string, recalled: string | undefined): string {
    const stored = this.#read();
    if (stored !== undefined && stored !== recalled) return stored;
    try {
      this.storage?.setItem(this.#key, minted);
    } catch {
      // The guest lasts as long as the session.
    }
    return minted;
  }

  #read(): string | undefined {
    try {
      return this.storage?.getItem(this.#key) ?? undefined;
    } catch {
      return undefined;
    }
  }
}

function isLoopbackPage(): boolean {
  return "document" in globalThis && /^(localhost|127\.[\d.]+|\[::1\])$/.test(location.hostname);
}

/** The slot that this tab had before a reload, or else the lowest that no open tab has. */
async function claimSlot(): Promise<number> {
  const last = Number(tabStorage()?.getItem("tickwire guest slot") ?? 0);
  for (const slot of [last, ...Array(TABS_MAX).keys()]) {
    const held = await new Promise<boolean>((resolve) => {
      // The browser gives the lock up when the tab closes.
      navigator.locks.request(`tickwire guest ${slot}`, { ifAvailable: true }, (lock) => {
        resolve(lock !== null);
        return lock && new Promise(() => {});
      }).catch(() => resolve(true));
    });
    if (!held) continue;
    tabStorage()?.setItem("tickwire guest slot", String(slot));
    return slot;
  }
  return 0;
}
