// Lets Python call the part of an exported header that needs no VDrift.
#define HOTLAP_WITHOUT_VDRIFT
#include "bot.h"

#include <cstring>

using namespace hotlap_bot;

static Car read_car(const double *v) {
    Car car = Car();
    std::memcpy(&car.centre, v, 5 * sizeof(Point));
    std::copy_n(v + 15, 4, car.treads_m_s);
    car.revs_rad_s = v[19], car.steer_lock_rad = v[20], car.brake = v[21], car.gear = (int)v[22];
    car.ratios.assign(v + 24, v + 24 + (int)v[23]);
    return car;
}

extern "C" {

Pilot *new_pilot(const Patch *patches, int count, double *length_m) {
    Road road({patches, patches + count});
    *length_m = road.length_m;
    return Pilot::fits(road) ? new Pilot(road) : nullptr;
}

void sense(Pilot *pilot, const double *car, const Point *others, int count, bot_Senses *senses) {
    *senses = pilot->sense(read_car(car), {others, others + count});
}

void drive(Pilot *pilot, double tick_s, const double *car, double *out) {
    Orders o = pilot->drive(tick_s, read_car(car), {});
    const double values[] = {o.throttle, o.brake, o.steer, 1.0 * o.gear, 1.0 * o.is_automatic, 1.0 * o.is_overturned};
    std::copy_n(values, 6, out);
}
}
