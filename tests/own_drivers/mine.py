import math

import hotlap


def drive(senses, grip=5.0, braking=4.0, centring=0.4, aim=0.3, top_m_s=35.0, slip_m_s=2.0):
    beams, speed = senses.beams_m, senses.speed_x_m_s
    longest = max(range(5, 14), key=beams.__getitem__)
    bearing_rad = math.radians(10 * (9 - longest))
    steer = 2 * senses.angle_rad - centring * senses.track_position + aim * bearing_rad

    # It must be able to slow down to a corner's speed within the road that it sees.
    ahead_m = max(beams[9], 1.0)
    target = min(math.sqrt(20 * grip + 2 * braking * ahead_m), top_m_s)
    spinning_m_s = 0.33 * max(senses.spin_rad_s[2:]) - speed
    throttle = min(0.5 * (target - speed), 1 - 0.5 * (spinning_m_s - slip_m_s))
    return hotlap.Controls(steer=steer, throttle=throttle, brake=min(0.1 * (speed - target), 0.6))
