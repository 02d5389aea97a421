"""Drag, wings and ground effect."""

from hotlap.compiled.kernel import inline
from hotlap.compiled.maths import clamp, decay, small_sin
from hotlap.compiled.vectors import Vector, maximum, sqrt
from hotlap.engines.sim.block import MAX_DAMAGE, Block
from hotlap.engines.sim.wheels import total

WING_LIFT_PER_DRAG = 4.0
GAP_PER_M, SUCTION_FADE = 1.5, 3.0


@inline
def air_forces(car: Block, ride_m: Vector) -> tuple[Vector, Vector, Vector]:
    """Drag and downforce in N, and the moment in Nm that lowers the nose."""
    # They are held for a tick, so they go by the speed in its middle.
    spec, speed_m_s = car.spec, car.speed_x_m_s + car.gain_x_m_s
    forward_m_s = maximum(speed_m_s, 0.0)
    squared = forward_m_s * forward_m_s
    sideways = car.speed_y_m_s * car.speed_y_m_s + car.speed_z_m_s * car.speed_z_m_s
    per_speed = 1.0 / maximum(sqrt(squared + sideways), 1.0)

    attack_rad = clamp(car.pitch_rad + car.speed_z_m_s * per_speed, -0.5, 0.5)
    front_n = spec.front_wing_kg_m * squared * small_sin(attack_rad + spec.front_wing_rad)
    rear_n = spec.rear_wing_kg_m * squared * small_sin(attack_rad + spec.rear_wing_rad)

    # The floor sucks less as the car rises, and as it slides.
    gap = GAP_PER_M * total(ride_m)
    suction = (
        2.0 * squared * forward_m_s * per_speed * decay(SUCTION_FADE * (gap * gap) * (gap * gap))
    )

    dented = 1.0 + car.suffers * car.damage * (1 / MAX_DAMAGE)
    return (
        dented * (car.drag_share * spec.drag_kg_m * speed_m_s * abs(speed_m_s) + front_n + rear_n),
        WING_LIFT_PER_DRAG * (front_n + rear_n) + spec.ground_effect_kg_m * suction,
        front_n * spec.front_wing_arm_m
        + rear_n * spec.rear_wing_arm_m
        + spec.ground_effect_moment_kg * suction,
    )
