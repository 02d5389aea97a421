"""All that Bullet itself does: rigid bodies, their collisions, and the wheels' rays."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hotlap.compiled.records import Array
from hotlap.engines.bullet import step as port
from hotlap.engines.bullet.barriers import HALF_SLAB_M
from hotlap.engines.bullet.ground import Ground, Mesh
from hotlap.engines.bullet.parts import GRAVITY_M_S2, TICK_S
from hotlap.errors import needs_extra
from hotlap.world.cars.vdrift_car import VDriftCar

with needs_extra("bullet", "engine bullet"):
    from panda3d import bullet, core

_BODY_FRICTION, _BARRIER_FRICTION, _FLOOR_FRICTION = 0.5, 0.2, 1.0  # A pair's are multiplied.
_FLOOR_BIT, _BARRIER_BIT = 0, 1  # Bodies meet if their masks share a bit, and a car has all.
_TICKS_PER_SWEEP = 256


def _vectors(rows: Any) -> Any:
    return core.PTA_LVecBase3f(np.ascontiguousarray(rows, np.float32).view(np.uint8).ravel())


def _shape(mesh: Mesh) -> Any:
    triangles = bullet.BulletTriangleMesh()
    indices = core.PTA_int(mesh.triangles.astype(np.int32).ravel())
    triangles.add_array(_vectors(mesh.points_m), indices, False)
    return bullet.BulletTriangleMeshShape(triangles, False)


def _fixture(shape: Any, bit: int, friction: float) -> Any:
    node = bullet.BulletRigidBodyNode("")
    node.add_shape(shape)
    node.friction, node.into_collide_mask = friction, core.BitMask32.bit(bit)
    return node


def _new_world() -> Any:
    # Without this, a body that has sunk into a barrier is thrown out at speed. Panda3D reads it
    # only here, so a host game's own worlds keep their setting.
    page = core.load_prc_file_data("", "bullet-split-impulse true")
    world = bullet.BulletWorld()
    core.unload_prc_file(page)
    world.set_gravity(0, 0, -GRAVITY_M_S2)
    return world


def _transform(axes_and_place: Array) -> Any:
    matrix = core.Mat4(*np.column_stack([axes_and_place, (0, 0, 0, 1)]).ravel())
    return core.TransformState.make_mat(matrix)


def _chassis(car: VDriftCar, axes_and_place: Array) -> Any:
    centres_m, radii_m = zip(*car.hull_m, strict=True)
    node = bullet.BulletRigidBodyNode(car.name)
    node.add_shape(bullet.BulletMultiSphereShape(_vectors(centres_m), core.PTA_float(radii_m)))
    node.mass = car.mass_kg
    node.inertia = core.Vec3(*car.inertia_kg_m2)
    node.friction, node.deactivation_enabled = _BODY_FRICTION, False
    node.set_transform(_transform(axes_and_place))
    return node


class Scene:
    """Bullet's world. `ports` shares memory with Panda3D's vectors, so they are quick to pass."""

    def __init__(self, ground: Ground, cars: Sequence[VDriftCar]) -> None:
        self._cars = cars
        self._floor_shapes = [_shape(stretch.floor) for stretch in ground.stretches]
        self._slab_shape = bullet.BulletBoxShape(core.Vec3(*HALF_SLAB_M))
        # Rays have a world of their own, so that they meet neither cars nor barriers.
        self._terrain, self._materials = _new_world(), {}
        for index, shape in enumerate(self._floor_shapes):
            self._terrain.attach(node := _fixture(shape, index, _FLOOR_FRICTION))
            self._materials[node.this] = ground.stretches[index].materials
        self._rows = core.PTA_LVecBase3f.empty_array(len(cars) * port.PORT_ROWS)
        self.ports = np.asarray(self._rows).reshape(len(cars), port.PORT_ROWS, 3)
        self.hits = np.zeros(4 * len(cars), np.int64)
        self._hits, self._ticks = self.hits.data, 0

    def ground_under(self, above_m: Sequence[float], stretches: int) -> tuple[Array, Array] | None:
        """The point straight below, and its normal."""
        start, end = core.Point3(*above_m), core.Point3(*above_m[:2], above_m[2] - 1000)
        hit = self._terrain.ray_test_closest(start, end, core.BitMask32(stretches))
        return (np.array(hit.hit_pos), np.array(hit.hit_normal)) if hit.has_hit() else None

    def stand(self, poses: Sequence[Array]) -> None:
        """Start a new world, so that no earlier contact or order of bodies shows in this run."""
        self._world, self._floors = _new_world(), list[Any]()
        self._bodies = [_chassis(car, pose) for car, pose in zip(self._cars, poses, strict=True)]
        self._slabs = [_fixture(self._slab_shape, _BARRIER_BIT, _BARRIER_FRICTION) for _ in poses]
        self._masks = [core.BitMask32(0)] * len(self._bodies)
        for node in (*self._bodies, *self._slabs):
            self._world.attach(node)
        self.ports[:], self._ticks = 0.0, 0
        # Panda3D swaps a new pose for any nearly equal one that it still holds.
        core.TransformState.garbage_collect()
        self.read_poses()

    def stand_one(self, car: int, pose: Array) -> None:
        body = self._bodies[car]
        body.set_transform(_transform(pose))
        body.linear_velocity = body.angular_velocity = core.Vec3()
        self.read_poses()

    def set_stretches(self, car: int, stretches: int) -> None:
        """Let a car's rays meet the stretches that have a bit here."""
        self._masks[car] = core.BitMask32(stretches)

    def set_solid_floor(self, stretches: int) -> None:
        """Let bodies meet these stretches. That doubles a tick's cost, so it is seldom done."""
        for node in self._floors:
            self._world.remove(node)
        shapes = (shape for k, shape in enumerate(self._floor_shapes) if stretches >> k & 1)
        self._floors = [_fixture(shape, _FLOOR_BIT, _FLOOR_FRICTION) for shape in shapes]
        for node in self._floors:
            self._world.attach(node)

    def move_barriers(self) -> None:
        for car, slab in enumerate(self._slabs):
            row = car * port.PORT_ROWS
            place, turn = self._rows[row + port.BARRIER], self._rows[row + port.BARRIER_TURN]
            slab.set_transform(core.TransformState.make_pos_hpr(place, turn))

    def cast_rays(self) -> None:
        rows, hits, cast = self._rows, self._hits, self._terrain.ray_test_closest
        for car, mask in enumerate(self._masks):
            for wheel in range(4):
                row = car * port.PORT_ROWS + wheel
                hit = cast(rows[row + port.RAY_FROM], rows[row + port.RAY_TO], mask)
                if hit.has_hit():
                    rows[row + port.HIT], rows[row + port.NORMAL] = hit.hit_pos, hit.hit_normal
                    hits[4 * car + wheel] = self._materials[hit.node.this][hit.triangle_index]
                else:
                    hits[4 * car + wheel] = port.NO_HIT

    def advance(self) -> None:
        rows = self._rows
        for car, body in enumerate(self._bodies):
            body.apply_central_impulse(rows[car * port.PORT_ROWS + port.IMPULSE])
            body.apply_torque_impulse(rows[car * port.PORT_ROWS + port.TWIST])
        self._world.do_physics(TICK_S, 0)
        self.read_poses()
        self._ticks += 1
        if self._ticks % _TICKS_PER_SWEEP == 0:
            # Panda3D keeps every pose until its main loop, which we do not run, frees them.
            core.TransformState.garbage_collect()

    def read_poses(self) -> None:
        rows = self._rows
        for car, body in enumerate(self._bodies):
            first, row_of = car * port.PORT_ROWS, body.get_transform().get_mat().get_row3
            for row in (port.AHEAD, port.LEFT, port.UP, port.POSITION):
                rows[first + row] = row_of(row)
            rows[first + port.VELOCITY] = body.linear_velocity
            rows[first + port.SPIN] = body.angular_velocity

    def cars_in_contact(self) -> list[bool]:
        touched = set()
        for manifold in self._world.manifolds:
            pair = manifold.node0, manifold.node1
            is_pressed = any(point.applied_impulse > 0 for point in manifold.manifold_points)
            if is_pressed and all(node.mass for node in pair):
                touched |= {node.this for node in pair}
        return [body.this in touched for body in self._bodies]
