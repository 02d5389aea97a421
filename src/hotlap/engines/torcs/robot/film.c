/* Filming the 3D game. Preloaded into it, this sends each frame down a pipe, and gives the game a
 * clock that moves by one frame at a time. A slow machine then makes the same film as a fast one.
 * screen.py has the other side. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { GL_UNSIGNED_BYTE = 0x1401, GL_RGBA = 0x1908 };
enum { BLANK_FRAMES = 1 }; /* The game shows a scene one frame after it draws it. */

extern __attribute__((visibility("hidden"))) int is_racing;
void glReadPixels(int x, int y, int width, int height, int format, int type, void *pixels);
double game_clock_s(void) __asm__("_Z11GfTimeClockv");

static double (*wall_clock_s)(void);
static FILE *film;
static int width, height, frames_per_s;
static long frames, racing_frames;

__attribute__((constructor)) static void open_film(void) {
    const char *order = getenv("HOTLAP_FILM");
    int pipe;
    wall_clock_s = dlsym(RTLD_NEXT, "_Z11GfTimeClockv");
    if (order && sscanf(order, "%d %d %d %d", &pipe, &width, &height, &frames_per_s) == 4)
        film = fdopen(pipe, "w");
}

double game_clock_s(void) { return film ? (double)frames / frames_per_s : wall_clock_s(); }

static void send_frame(void) {
    static char *pixels;
    static double sent_s;
    if (!pixels) pixels = calloc(width * height, 4);
    glReadPixels(0, 0, width, height, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    if (!fwrite(pixels, 4 * width * height, 1, film) || fflush(film)) _exit(1);
    /* Someone may be watching. */
    double early_s = sent_s + 1.0 / frames_per_s - wall_clock_s();
    if (early_s > 0) usleep(1e6 * early_s);
    sent_s = wall_clock_s();
}

void glutSwapBuffers(void) {
    static void (*show)(void);
    if (!show) show = dlsym(RTLD_NEXT, "glutSwapBuffers");
    if (film && is_racing && racing_frames++ >= BLANK_FRAMES) send_frame();
    frames++;
    show();
}
