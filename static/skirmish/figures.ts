import {
  AdditiveBlending,
  BoxGeometry,
  CapsuleGeometry,
  Color,
  Group,
  Mesh,
  MeshBasicMaterial,
  MeshPhongMaterial,
  RingGeometry,
  SphereGeometry,
} from "three";
import type { SeenEntity } from "tickwire";
import { HEALTH_MAX, type Skirmish, teamOf } from "../../games/skirmish/shared.ts";
import { el, setText } from "../dom.ts";
import { type Camera, GUN_M } from "./camera.ts";
import { TEAMS } from "./teams.ts";

/** A fighter as this viewer has it. */
export type Fighter = SeenEntity<Skirmish, "fighter">;

const TORSO = new CapsuleGeometry(0.42, 0.35, 4, 14).scale(0.9, 1, 1.2).translate(0, 0.6, 0);
const HEAD = new SphereGeometry(0.3, 14, 10).translate(0.04, 1.3, 0);
const VISOR = new BoxGeometry(0.24, 0.16, 0.42).translate(0.24, 1.36, 0);
const GUN = new BoxGeometry(0.95, 0.18, 0.18).translate(0.65, GUN_M, 0);
const PACK = new BoxGeometry(0.3, 0.6, 0.6).translate(-0.42, 0.8, 0);
const RING = new RingGeometry(0.66, 0.76, 32).rotateX(-Math.PI / 2).translate(0, 0.03, 0);
const BUBBLE = new SphereGeometry(1, 20, 12).translate(0, 0.7, 0);
const STEEL = new MeshPhongMaterial({ color: 0xdfe6f8 });
const DARK = new MeshPhongMaterial({ color: 0x151a2c });
const WHITE = new Color(0xffffff);
const FALLEN = new Color(0x3a4058);

/** One seat's fighter on screen, with its name and health above it. */
export class Figure {
  readonly group: Group = new Group();
  readonly tag: HTMLElement;
  readonly #name = el("span");
  readonly #health = el("i");
  readonly #body = new Group();
  readonly #colour: Color;
  readonly #armour = new MeshPhongMaterial({ shininess: 60 });
  readonly #ring: Mesh;
  readonly #bubble: Mesh;
  readonly #own: boolean;
  /** Each fades from 1 to 0. */
  #flash = 0;
  #recoil = 0;

  constructor(player: number | null, own: boolean) {
    const { colour, className } = TEAMS[teamOf(player)];
    this.#own = own;
    this.#colour = new Color(colour);
    this.#ring = new Mesh(RING, new MeshBasicMaterial({ color: own ? WHITE : colour }));
    const glow = { color: colour, transparent: true, opacity: 0.22, blending: AdditiveBlending };
    this.#bubble = new Mesh(BUBBLE, new MeshBasicMaterial({ ...glow, depthWrite: false }));
    this.#body.add(new Mesh(TORSO, this.#armour), new Mesh(HEAD, STEEL), new Mesh(GUN, STEEL));
    this.#body.add(new Mesh(VISOR, DARK), new Mesh(PACK, DARK));
    this.group.add(this.#body, this.#ring, this.#bubble);
    this.group.visible = false;
    this.tag = el("div", { className: `tag ${className}` }, this.#name, el("b", {}, this.#health));
  }

  /** Shows that it was hit. */
  flash(): void {
    this.#flash = 1;
  }

  /** Shows that it fired. */
  recoil(): void {
    this.#recoil = 1;
  }

  /** Takes it off the screen, when the viewer loses sight of it. */
  hide(): void {
    this.group.visible = false;
    this.tag.hidden = true;
  }

  /** Poses it for one display frame. */
  show(fighter: Fighter, name: string, camera: Camera, elapsedMs: number): void {
    const alive = fighter.health > 0;
    const ease = this.group.visible ? 1 - Math.exp(-elapsedMs / 55) : 1;
    const { rotation, position } = this.group;
    // Bots turn in a single tick, which would look like a glitch.
    const turn = -fighter.aim - rotation.y;
    rotation.y += Math.atan2(Math.sin(turn), Math.cos(turn)) * (this.#own ? 1 : ease);
    position.set(fighter.x, 0, fighter.z);
    this.group.visible = true;

    this.#body.rotation.z += ((alive ? 0 : 1.45) - this.#body.rotation.z) * ease;
    this.#body.position.x = -0.18 * this.#recoil;
    this.#armour.color.copy(alive ? this.#colour : FALLEN).lerp(WHITE, this.#flash);
    this.#armour.emissive.copy(this.#armour.color).multiplyScalar(0.25 + this.#flash);
    this.#ring.visible = alive;
    this.#bubble.visible = fighter.shield > 0;
    this.#flash *= Math.exp(-elapsedMs / 90);
    this.#recoil *= Math.exp(-elapsedMs / 70);

    this.tag.hidden = !alive;
    setText(this.#name, name);
    this.#health.style.scale = `${fighter.health / HEALTH_MAX} 1`;
    camera.pin(this.tag, fighter, GUN_M);
  }
}
