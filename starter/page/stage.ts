// The scenery: plain three.js, with nothing of Tickwire in it.
import * as THREE from "three";
import { ARENA_RADIUS } from "../shared.ts";

export const scene = new THREE.Scene();
export const camera = new THREE.PerspectiveCamera(45);
export const renderer = new THREE.WebGLRenderer({
  canvas: document.querySelector("canvas")!,
  antialias: true,
});
renderer.shadowMap.enabled = true;

const radius = ARENA_RADIUS + 1;
const floor = new THREE.Mesh(
  new THREE.CylinderGeometry(radius, radius - 2, 2, 96).translate(0, -1, 0),
  new THREE.MeshLambertMaterial({ color: "#262c66" }),
);
floor.receiveShadow = true;
const grid = new THREE.PolarGridHelper(radius, 12, 5, 96, "#3d469b", "#3d469b");
grid.position.y = 0.02;
const wall = new THREE.Mesh(
  new THREE.TorusGeometry(radius, 0.14, 8, 96).rotateX(Math.PI / 2),
  new THREE.MeshBasicMaterial({ color: "#7ee7ff" }),
);
const stars = new THREE.Points(
  new THREE.BufferGeometry().setFromPoints(
    Array.from({ length: 3000 }, () => new THREE.Vector3().randomDirection().setLength(150)),
  ),
  new THREE.PointsMaterial({ color: "#8f9bff", size: 0.8 }),
);
const sun = new THREE.DirectionalLight("white", 2.2);
sun.position.set(-8, 24, 6);
sun.castShadow = true;
sun.shadow.mapSize.setScalar(1024);
Object.assign(sun.shadow.camera, { left: -radius, right: radius, top: radius, bottom: -radius });
scene.background = new THREE.Color("#0b0d22");
scene.add(floor, grid, wall, stars, sun, new THREE.HemisphereLight("#cfd8ff", "#30205a", 1.4));

function resize(): void {
  renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
  renderer.setSize(innerWidth, innerHeight, false);
  camera.aspect = innerWidth / innerHeight;
  camera.zoom = Math.min(1, camera.aspect / 1.3);
  camera.updateProjectionMatrix();
}
addEventListener("resize", resize);
resize();
