/* Where TORCS 1.3.7 keeps things on a 64-bit Linux, in bytes. Debian ships no headers for it.
 * robot.c tests these against the running game before it trusts them. */
#pragma once

#define AT(type, record, offset) (*(type *)((char *)(record) + (offset)))

enum { /* The race engine's ReInfo. */
    RACE_CARS = 0,
    RACE_SITUATION = 8,
    RACE_TRACK = 16,
    RACE_SETTINGS = 24,
    RACE_CONFIGURE_CAR = 208,
    RACE_ADVANCE_PHYSICS = 224,
    RACE_FILE_NAME = 256,
    RACE_TITLE = 264,
    RACE_LAST_TICK_S = 296,
};

enum { SITUATION_CAR_COUNT = 0, SITUATION_STATE = 8, SITUATION_CLOCK_S = 40 };
enum { RACE_RUNNING = 1, RACE_FINISHING = 2, STAGE_OPEN_EVENT = 1 };

enum { TRACK_LENGTH_M = 56, TRACK_LAST_SEGMENT = 144 };
enum { SEGMENT_STATION_M = 40, SEGMENT_START_RIGHT = 84, SEGMENT_NEXT = 232, SEGMENT_PREVIOUS = 240 };

enum { /* A car as robots see it. */
    CAR_BYTES = 2672,
    CAR_INDEX = 0,
    CAR_DRIVER_TYPE = 140,
    CAR_SKILL = 144,
    CAR_MOTION = 328, /* Velocities along the car's axes. */
    CAR_WORLD_MOTION = 400,
    CAR_TRACK_PLACE = 544,
    CAR_STATE = 576,
    CAR_LAPS_LEFT = 744,
    CAR_ROBOT_INDEX = 856,
    CAR_MODULE_NAME = 860,
    CAR_FIRST_SPIN_RAD_S = 920,
    CAR_WHEEL_BYTES = 88,
    CAR_GEAR = 1344,
    CAR_FUEL_L = 1348,
    CAR_REVS_RAD_S = 1352,
    CAR_CONTROLS = 1536,
};
enum { HUMAN_DRIVER = 1, SEMI_PRO = 2, ON_MAIN_TRACK = 0 };
enum { CAR_IN_PIT = 0x1, CAR_FINISHED = 0x100, CAR_ELIMINATED = 0x800 };

/* A car as the physics module sees it. */
enum { BODY_BYTES = 3472, BODY_CAR = 16, BODY_COLLISIONS = 3276, BODY_DAMAGE = 3388 };
enum { HIT_A_BARRIER = 0x2, HIT_A_CAR = 0x4 };

enum { MODULE_ROBOTS = 10, MODULE_ENTRY_BYTES = 40 };
enum { MODULE_NAME = 0, MODULE_DESCRIPTION = 8, MODULE_START = 16, MODULE_INDEX = 28 };

enum { ROBOT_NEW_TRACK = 0, ROBOT_NEW_RACE = 8, ROBOT_DRIVE = 24, ROBOT_LEAVE = 40, ROBOT_INDEX = 48 };

typedef struct {
    float x, y;
} Point;

typedef struct {
    float x, y, z, roll, pitch, yaw;
} Axes;

typedef struct {
    Axes pose, velocity, acceleration;
} Motion;

typedef struct {
    float steer, throttle, brake, clutch;
    int gear;
} Controls;
