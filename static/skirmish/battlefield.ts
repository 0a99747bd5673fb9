import { Color } from "three";
import type { GameSession } from "tickwire/client";
import { trace } from "../../games/skirmish/geometry.ts";
import { type Skirmish, teamOf } from "../../games/skirmish/shared.ts";
import { el } from "../dom.ts";
import type { Viewport } from "../viewport.ts";
import { Camera, GUN_M } from "./camera.ts";
import { Effects } from "./effects.ts";
import { type Fighter, Figure } from "./figures.ts";
import { Scenery } from "./scenery.ts";
import { TEAMS } from "./teams.ts";

/** Draws a session's arena, fighters and shots. */
export class Battlefield {
  readonly camera: Camera;
  /** Names and the hit marker, to lay over the canvas. */
  readonly overlay: HTMLElement = el("div");
  /** The viewer's fighter, as last drawn. */
  me: Fighter | undefined;
  readonly #viewport: Viewport;
  readonly #session: GameSession<Skirmish>;
  readonly #effects = new Effects();
  /** By seat, so there are never more than eight. */
  readonly #figures = new Map<number | null, Figure>();
  readonly #marker = el("div", { className: "marker" });
  #fighters: readonly Fighter[] = [];
  #scenery: Scenery;

  constructor(viewport: Viewport, session: GameSession<Skirmish>, signal: AbortSignal) {
    this.#viewport = viewport;
    this.#session = session;
    this.camera = new Camera(viewport);
    this.#scenery = new Scenery(session.level);
    this.overlay.append(this.#marker);
    viewport.scene.background = new Color(0x04050c);
    viewport.scene.add(this.#scenery.group, this.#effects.mesh);

    const stops = [
      session.onEvent("shot", ({ by, aim }) => this.#shot(by, aim)),
      session.onEvent("hit", ({ target }) => this.#hit(target)),
      session.onEvent("landed", ({ lethal }) => {
        this.#marker.classList.toggle("lethal", lethal);
        this.#marker.animate({ opacity: [1, 1, 0] }, lethal ? 600 : 250);
      }),
      // A standing room that has started afresh has another level.
      session.on("update", ({ full }) => {
        if (!full || this.#scenery.level === session.level) return;
        this.#scenery.dispose();
        this.#scenery = new Scenery(session.level);
        viewport.scene.add(this.#scenery.group);
      }),
    ];
    for (const stop of stops) signal.addEventListener("abort", stop);
  }

  /** Poses everything for one display frame. */
  update(elapsedMs: number, nameOf: (player: number | null) => string): void {
    const seen = this.#session.sample();
    this.#fighters = seen.all("fighter");
    this.me = seen.owned("fighter")[0];
    this.camera.follow(this.me, elapsedMs);
    this.#scenery.lookFrom(this.me);
    this.#effects.update(elapsedMs);
    for (const [player, figure] of this.#figures) {
      if (!this.#fighters.some(({ owner }) => owner === player)) figure.hide();
    }
    for (const fighter of this.#fighters) {
      this.#figureOf(fighter).show(fighter, nameOf(fighter.owner), this.camera, elapsedMs);
    }
  }

  #figureOf({ owner }: Fighter): Figure {
    let figure = this.#figures.get(owner);
    if (!figure) {
      figure = new Figure(owner, owner === this.#session.player);
      this.#figures.set(owner, figure);
      this.#viewport.scene.add(figure.group);
      this.overlay.prepend(figure.tag);
    }
    return figure;
  }

  /** A fighter where it is drawn, or where the server has it if it has only just come into view. */
  #find(id: number): Fighter | undefined {
    return this.#fighters.find((it) => it.id === id) ?? this.#session.entities.get(id);
  }

  #shot(by: number, aim: number): void {
    const shooter = this.#find(by);
    if (!shooter) return;
    const team = teamOf(shooter.owner);
    const enemies = this.#fighters.filter((it) => teamOf(it.owner) !== team && it.health > 0);
    const { lengthM, target } = trace(this.#session.level, shooter, aim, enemies);
    this.#effects.tracer(shooter, aim, lengthM, TEAMS[team].colour);
    this.#figureOf(shooter).recoil();
    // The marker waits, unseen, for the server to say that the shot landed.
    if (shooter.owner !== this.#session.player) return;
    const end = { x: shooter.x + Math.cos(aim) * lengthM, z: shooter.z + Math.sin(aim) * lengthM };
    this.camera.pin(this.#marker, target ?? end, GUN_M);
  }

  #hit(id: number): void {
    const target = this.#find(id);
    if (!target) return;
    this.#figureOf(target).flash();
    this.#effects.sparks(target, 8, 1.5);
    if (this.#session.entities.get(id)?.health !== 0) return;
    this.#effects.sparks(target, 28, 3.5, TEAMS[teamOf(target.owner)].colour);
  }
}
