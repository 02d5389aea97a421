/* Hotlap's robot. Each tick it sends every car's state down a socket and waits for the controls.
 * It senses nothing and decides nothing. wire.py has the other side of the three messages. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "layout.h"

enum { MAX_CARS = 40, STEP_MS = 2, SETTLING_STEPS = 500 };
static const float DROP_HEIGHT_M = 0.2f;

typedef struct {
    int layout_holds, car_count;
    float length_m;
    Point start_right_m;
} Greeting;

typedef struct {
    Axes pose;
    float speed_m_s[3], world_speed_m_s[2], height_m, revs_rad_s, spin_rad_s[4], fuel_l;
    int gear, state, new_damage, touched, hit_barrier, elapsed_ms;
    Controls controls;
} Report;

typedef struct {
    Controls controls;
    int finished, eliminated, place;
    float station_m, x_m, y_m, yaw_rad;
} Order;

typedef void Advance(void *situation, double step_s, int telemetry);
typedef void Configure(void *car, void *race);

/* TORCS's own, by their C++ names. */
extern char *ReInfo;
float ground_height_m(void *place) __asm__("_Z14RtTrackHeightLP10tTrkLocPos");
void find_place(void *segment, float x, float y, void *place, int kind) __asm__(
    "_Z19RtTrackGlobal2LocalP8trackSegffP10tTrkLocPosi");
static Advance *advance_physics;
static void (*free_engine)(void *body), (*free_shape)(void *body, int car_count);
static char **bodies;

__attribute__((visibility("hidden"))) int is_racing;
static int channel, car_count, unharmed;
static void *situation, *track;
static long reported_ms;
static char ours[MAX_CARS], finished[MAX_CARS];
static int reported_damage[MAX_CARS], collisions[MAX_CARS];

static void *car_at(int index) { return AT(char *, ReInfo, RACE_CARS) + index * CAR_BYTES; }

static void *body_at(int index) { return *bodies + index * BODY_BYTES; }

static void say(const void *message, size_t size) {
    if (send(channel, message, size, MSG_NOSIGNAL) < 0) _exit(0);
}

/* Damage is counted even where it does no harm, which TORCS's own damage factor cannot do. */
static int take_new_damage(int index) {
    int *damage = &AT(int, body_at(index), BODY_DAMAGE);
    int taken = *damage - reported_damage[index];
    if (unharmed && ours[index]) *damage = 0;
    reported_damage[index] = *damage;
    return taken;
}

static Report describe(int index, int elapsed_ms) {
    void *car = car_at(index);
    Motion own = AT(Motion, car, CAR_MOTION), world = AT(Motion, car, CAR_WORLD_MOTION);
    Report report = {
        .pose = own.pose,
        .speed_m_s = {own.velocity.x, own.velocity.y, own.velocity.z},
        .world_speed_m_s = {world.velocity.x, world.velocity.y},
        .height_m = own.pose.z - ground_height_m(&AT(char, car, CAR_TRACK_PLACE)),
        .revs_rad_s = AT(float, car, CAR_REVS_RAD_S),
        .fuel_l = AT(float, car, CAR_FUEL_L),
        .gear = AT(int, car, CAR_GEAR),
        .state = AT(int, car, CAR_STATE),
        .new_damage = take_new_damage(index),
        .touched = !!(collisions[index] & HIT_A_CAR),
        .hit_barrier = !!(collisions[index] & HIT_A_BARRIER),
        .elapsed_ms = elapsed_ms,
        .controls = AT(Controls, car, CAR_CONTROLS),
    };
    collisions[index] = 0;
    for (int wheel = 0; wheel < 4; wheel++)
        report.spin_rad_s[wheel] = AT(float, car, CAR_FIRST_SPIN_RAD_S + wheel * CAR_WHEEL_BYTES);
    return report;
}

/* TORCS moves its clock before its cars, so the cars are one step behind it. */
static long cars_clock_ms(void) {
    return lround(AT(double, situation, SITUATION_CLOCK_S) * 1000) - STEP_MS;
}

static void send_reports(void) {
    Report reports[MAX_CARS];
    for (int index = 0; index < car_count; index++)
        reports[index] = describe(index, cars_clock_ms() - reported_ms);
    reported_ms = cars_clock_ms();
    say(reports, car_count * sizeof(Report));
}

static void rebuild_car(int index, const Order *order) {
    void *car = car_at(index), *place = &AT(char, car, CAR_TRACK_PLACE);
    void *segment = AT(void *, track, TRACK_LAST_SEGMENT);
    while (AT(float, segment, SEGMENT_STATION_M) > fmaxf(order->station_m, 0))
        segment = AT(void *, segment, SEGMENT_PREVIOUS);
    find_place(segment, order->x_m, order->y_m, place, ON_MAIN_TRACK);
    float z_m = ground_height_m(place) + DROP_HEIGHT_M;
    AT(Motion, car, CAR_MOTION) = (Motion){.pose = {order->x_m, order->y_m, z_m, .yaw = order->yaw_rad}};
    AT(int, car, CAR_STATE) = 0;
    AT(Controls, car, CAR_CONTROLS) = (Controls){.brake = 1};
    /* Configuring a car allocates these anew, and would leak the old ones. */
    free_engine(body_at(index));
    free_shape(body_at(index), car_count);
    AT(Configure *, ReInfo, RACE_CONFIGURE_CAR)(car, ReInfo);
}

/* The placed cars settle on their springs, as on a grid. The others wait as if in their pits. */
static void place_cars(const Order *orders) {
    int states[MAX_CARS], placed = 0;
    for (int index = 0; index < car_count; index++) {
        states[index] = AT(int, car_at(index), CAR_STATE);
        AT(int, car_at(index), CAR_STATE) = CAR_IN_PIT;
        if (orders[index].place) rebuild_car(index, &orders[index]), placed++;
    }
    for (int step = 0; step < SETTLING_STEPS; step++) advance_physics(situation, STEP_MS / 1000.0, -1);
    for (int index = 0; index < car_count; index++) {
        if (orders[index].place)
            reported_damage[index] = AT(int, body_at(index), BODY_DAMAGE) = 0;
        else
            AT(int, car_at(index), CAR_STATE) = states[index];
    }
    /* The length of a tick follows the clock, so only a fresh clock gives the same race again. */
    if (placed == car_count) {
        AT(double, situation, SITUATION_CLOCK_S) = AT(double, ReInfo, RACE_LAST_TICK_S) = 0;
        reported_ms = cars_clock_ms();
    }
}

static int asks_to_place(const Order *orders) {
    for (int index = 0; index < car_count; index++)
        if (orders[index].place) return 1;
    return 0;
}

static void take_orders(void) {
    Order orders[MAX_CARS];
    ssize_t size = car_count * sizeof(Order);
    is_racing = 1;
    for (;;) {
        send_reports();
        if (recv(channel, orders, sizeof orders, 0) != size) _exit(0);
        if (!asks_to_place(orders)) break;
        place_cars(orders);
    }
    for (int index = 0; index < car_count; index++) {
        if (ours[index]) AT(Controls, car_at(index), CAR_CONTROLS) = orders[index].controls;
        if (orders[index].eliminated) AT(int, car_at(index), CAR_STATE) |= CAR_ELIMINATED;
        finished[index] = orders[index].finished;
    }
}

/* Hotlap counts the laps and ends the race. TORCS sets no limit on a human's lap. */
static void keep_racing(void) {
    int *state = &AT(int, situation, SITUATION_STATE);
    if (*state == RACE_FINISHING) *state = RACE_RUNNING;
    for (int index = 0; index < car_count; index++) {
        AT(int, car_at(index), CAR_STATE) &= ~CAR_FINISHED;
        if (ours[index] && AT(double, situation, SITUATION_CLOCK_S) > 0) {
            AT(int, car_at(index), CAR_DRIVER_TYPE) = HUMAN_DRIVER;
            if (AT(int, car_at(index), CAR_LAPS_LEFT) < 1) AT(int, car_at(index), CAR_LAPS_LEFT) = 1;
        }
    }
}

/* This stands in for the physics step, since TORCS stops calling a robot whose car has retired. */
static void advance(void *same_situation, double step_s, int telemetry) {
    double clock_s = AT(double, situation, SITUATION_CLOCK_S);
    keep_racing();
    if (clock_s != 0 && clock_s == AT(double, ReInfo, RACE_LAST_TICK_S)) take_orders();
    /* The physics slows a finisher and spares it damage. The rest of TORCS would end the race. */
    for (int index = 0; index < car_count; index++)
        if (finished[index]) AT(int, car_at(index), CAR_STATE) |= CAR_FINISHED;
    advance_physics(same_situation, step_s, telemetry);
    for (int index = 0; index < car_count; index++) {
        AT(int, car_at(index), CAR_STATE) &= ~CAR_FINISHED;
        collisions[index] |= AT(int, body_at(index), BODY_COLLISIONS);
    }
}

static int find_physics(void) {
    Dl_info found;
    advance_physics = AT(Advance *, ReInfo, RACE_ADVANCE_PHYSICS);
    if (!dladdr(advance_physics, &found)) return 0;
    void *module = dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    bodies = dlsym(module, "SimCarTable");
    free_engine = dlsym(module, "_Z17SimEngineShutdownP4tCar");
    free_shape = dlsym(module, "_Z19SimCollideRemoveCarP4tCari");
    return bodies && free_engine && free_shape &&
           advance_physics == dlsym(module, "_Z9SimUpdateP9Situationdi");
}

/* Each test makes the next one's reads safe. */
static int layout_holds(int robot, void *car) {
    int index = AT(int, car, CAR_INDEX);
    return AT(void *, ReInfo, RACE_SITUATION) == situation && AT(void *, ReInfo, RACE_TRACK) == track &&
           index < car_count && car_count <= MAX_CARS && car_at(index) == car &&
           AT(int, car, CAR_SKILL) == SEMI_PRO && AT(int, car, CAR_ROBOT_INDEX) == robot &&
           !strcmp(&AT(char, car, CAR_MODULE_NAME), "hotlap") && find_physics() &&
           AT(void *, body_at(index), BODY_CAR) == car &&
           AT(void *, body_at(index), 0) == &AT(char, car, CAR_CONTROLS);
}

static void new_race(int robot, void *car, void *new_situation) {
    if (!situation) {
        situation = new_situation;
        car_count = AT(int, situation, SITUATION_CAR_COUNT);
        Greeting greeting = {layout_holds(robot, car), car_count, AT(float, track, TRACK_LENGTH_M)};
        if (greeting.layout_holds) {
            void *first = AT(void *, AT(void *, track, TRACK_LAST_SEGMENT), SEGMENT_NEXT);
            greeting.start_right_m = AT(Point, first, SEGMENT_START_RIGHT);
        }
        say(&greeting, sizeof greeting);
        if (!greeting.layout_holds) _exit(1);
        AT(Advance *, ReInfo, RACE_ADVANCE_PHYSICS) = advance;
    }
    ours[AT(int, car, CAR_INDEX)] = 1;
}

static void new_track(int robot, void *new_track, void *car_file, void **setup, void *unused) {
    track = new_track;
    *setup = NULL;
}

static void drive(int robot, void *car, void *unused) {}

/* Abandoning or restarting the race in the window ends the game. */
static void leave(int robot) { _exit(0); }

static int start_robot(int robot, void *callbacks) {
    AT(void *, callbacks, ROBOT_NEW_TRACK) = new_track;
    AT(void *, callbacks, ROBOT_NEW_RACE) = new_race;
    AT(void *, callbacks, ROBOT_DRIVE) = drive;
    AT(void *, callbacks, ROBOT_LEAVE) = leave;
    AT(int, callbacks, ROBOT_INDEX) = robot;
    return 0;
}

/* A paused game reads no orders, and a forked Python may hold the socket open after a kill. */
static void *watch_parent(void *parent) {
    struct pollfd hang_up = {.fd = channel};
    while (getppid() == (long)parent && poll(&hang_up, 1, 250) <= 0) continue;
    _exit(0);
}

__attribute__((constructor)) static void connect_to_parent(void) {
    pthread_t watcher;
    channel = atoi(getenv("HOTLAP_CHANNEL"));
    unharmed = getenv("HOTLAP_UNHARMED") != NULL;
    pthread_create(&watcher, NULL, watch_parent, (void *)(long)getppid());
}

/* TORCS calls the function that is named after the module. */
int hotlap(char *entries) {
    for (int robot = 0; robot < MODULE_ROBOTS; robot++) {
        char *entry = entries + robot * MODULE_ENTRY_BYTES;
        AT(char *, entry, MODULE_NAME) = strdup("Hotlap");
        AT(char *, entry, MODULE_DESCRIPTION) = strdup("");
        AT(void *, entry, MODULE_START) = start_robot;
        AT(int, entry, MODULE_INDEX) = robot;
    }
    return 0;
}
