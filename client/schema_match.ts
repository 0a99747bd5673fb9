/**
 * A page reads by the room's schema, and finds what it knows there by name. So either side can be a
 * deploy ahead of the other, as long as that only added things.
 *
 * @module
 */
import type { FieldSpec, FieldSpecs } from "../wire/schema/fields.ts";
import { type Json, mapValues } from "../wire/json.ts";
import { Layout, type MoveFunction, type SchemaDescription } from "../wire/schema/layout.ts";
import { SessionError } from "./errors.ts";
import { createCodec } from "../wire/schema/codec.ts";

type Named = Readonly<Record<string, unknown>>;

/** How the room's schema differs from the page's. */
class Comparison {
  /** Differences that the page cannot play through. */
  readonly conflicts: string[] = [];
  readonly only = { room: 0, page: 0 };

  constructor(page: SchemaDescription, room: SchemaDescription) {
    if (page.tickRate !== room.tickRate) {
      this.conflicts.push(
        `tickRate is ${page.tickRate} in the page and ${room.tickRate} on the server`,
      );
    }
    this.#each(page.entities, room.entities, "entities", (a, b, path) => this.#fields(a, b, path));
    this.#each(page.events, room.events, "events", (a, b, path) => this.#fields(a, b, path));
    this.#each(
      page.actions,
      room.actions,
      "actions",
      (a, b, path) => this.#fields(a.fields, b.fields, path),
    );
    this.#each(page.grids ?? {}, room.grids ?? {}, "grids", (a, b, path) => {
      if (a.size.length !== b.size.length) {
        this.conflicts.push(
          `${path} has ${a.size.length} axes in the page and ${b.size.length} on the server`,
        );
      }
      this.#field(a.cell, b.cell, path);
    });
    this.#fields(page.input, room.input, "input");
    this.#fields(page.options, room.options, "options");
  }

  #each<T>(
    page: Readonly<Record<string, T>>,
    room: Readonly<Record<string, T>>,
    path: string,
    compare: (a: T, b: T, path: string) => void,
    nested = false,
  ): void {
    const [pages, rooms] = [extraKeys(page, room), extraKeys(room, page)];
    this.only.page += pages.length;
    this.only.room += rooms.length;
    // Each having what the other lacks is a renaming. Nor can a part be filled in deep inside a value.
    if (pages.length > 0 && (rooms.length > 0 || nested)) {
      this.conflicts.push(
        `${path} has ${pages.join(", ")} in the page, ${
          rooms.length > 0 ? `and ${rooms.join(", ")}` : "but not"
        } on the server`,
      );
    }
    for (const name in page) {
      if (Object.hasOwn(room, name)) compare(page[name], room[name], `${path}.${name}`);
    }
  }

  #fields(page: FieldSpecs, room: FieldSpecs, path: string, nested = false): void {
    this.#each(page, room, path, (a, b, path) => this.#field(a, b, path), nested);
  }

  /** Bounds, precisions and defaults may differ: the room's hold. */
  #field(a: FieldSpec, b: FieldSpec, path: string): void {
    const [pages, rooms] = [a, b].map((spec) =>
      `${spec.visibility ? "owner's " : ""}${"axes" in spec ? "2D " : ""}${spec.type}`
    );
    if (pages !== rooms) {
      this.conflicts.push(`${path} is ${pages} in the page and ${rooms} on the server`);
    } else if ("of" in a && "of" in b) this.#field(a.of, b.of, path);
    else if ("fields" in a && "fields" in b) this.#fields(a.fields, b.fields, path, true);
    else if ("values" in a && "values" in b) {
      this.#each(
        ...[a, b].map(({ values }) => Object.fromEntries(values.map((it) => [it, it]))) as [
          Named,
          Named,
        ],
        path,
        () => {},
      );
    }
  }
}

function extraKeys(of: Named, other: Named): string[] {
  return Object.keys(of).filter((name) => !Object.hasOwn(other, name));
}

/** Why the page cannot play by the room's schema, if it cannot. `deployed` says that the room's has changed under it. */
export function conflictOf(
  page: Layout,
  room: SchemaDescription,
  deployed: boolean,
): SessionError | undefined {
  const { conflicts, only } = new Comparison(page.description, room);
  if (conflicts.length === 0) return undefined;
  const advice = deployed || only.room > only.page
    ? "The server is newer: reload the page"
    : only.page > only.room
    ? "The page is newer: the server has yet to be updated"
    : "Reload the page, and if that does not help, update the server";
  return new SessionError(
    "schema_mismatch",
    `${advice}. ${conflicts.slice(0, 3).join("; ")}${
      conflicts.length > 3 ? `; and ${conflicts.length - 3} more` : ""
    }`,
  );
}

/** The room's schema with the page's code. Whatever either side cannot know of takes its default. */
export function layoutFor(page: Layout, room: SchemaDescription): Layout {
  const entities = mapValues(room.entities, (specs, name) => {
    // As secrets they are on no wire, yet `move` finds them.
    const own = page.kinds.get(name)?.columns.filter(({ name }) => !Object.hasOwn(specs, name)) ??
      [];
    return {
      ...specs,
      ...Object.fromEntries(
        own.map((
          { name: field },
        ) => [field, { ...page.full.entities[name][field], visibility: "secret" as const }]),
      ),
    };
  });
  const actions = mapValues(
    room.actions,
    (action, name) => ({
      ...action,
      fields: withDefaults(action.fields, page.description.actions[name]?.fields),
    }),
  );
  const move = mapValues(room.entities, (_, name): MoveFunction | undefined => {
    const own = room.predicted.includes(name) ? page.kinds.get(name)?.move : undefined;
    return own &&
      ((body, input, context) => own(body, { ...page.input.initial, ...input }, context));
  });
  const layout = new Layout(
    {
      ...room,
      entities,
      actions,
      input: withDefaults(room.input, page.description.input),
      // The page's own come after the room's, which keep their numbers, so that its `move` can emit them.
      events: mapValues(
        { ...room.events, ...page.description.events, ...room.events },
        (specs, name) => withDefaults(specs, page.description.events[name]),
      ),
    },
    { move, level: page.level, shared: page.shared, timers: {}, commands: {} },
  );
  for (const kind of layout.kindList) {
    const own = page.kinds.get(kind.name);
    kind.foreign = !own;
    kind.unsent = Object.fromEntries(
      (own?.ownerColumns ?? []).filter(({ name }) => !Object.hasOwn(room.entities[kind.name], name))
        .map(({ name, codec }) => [name, codec.initial]),
    );
  }
  return layout;
}

/** Gives a default to each field that the page would not know to fill in, at any depth. */
function withDefaults(room: FieldSpecs, page: FieldSpecs = {}): FieldSpecs {
  const fill = (spec: FieldSpec, own: FieldSpec | undefined): FieldSpec => {
    if (!own) return { ...spec, default: createCodec(spec, "a field").initial as Json };
    if ("of" in spec && "of" in own) return { ...spec, of: fill(spec.of, own.of) };
    return "fields" in spec && "fields" in own
      ? { ...spec, fields: withDefaults(spec.fields, own.fields) }
      : spec;
  };
  return mapValues(room, (spec, name) => fill(spec, page[name]));
}
