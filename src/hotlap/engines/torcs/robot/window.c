/* The 3D game has no option to start a race. Preloaded into it, this starts one where the game
 * would show its splash screen, so that no menu has to be driven. */
#include <stdlib.h>
#include <string.h>

#include "layout.h"

enum { READ_ONCE = 1, FIRST_FRAME_MS = 100 };

/* TORCS's own, by their C++ names. */
extern char *ReInfo;
void open_race_engine(void) __asm__("_Z6ReInitv");
void open_results(void) __asm__("_Z13ReInitResultsv");
void enter_stage(long stage) __asm__("_Z12ReStateApplyPv");
void *read_settings(const char *file, int mode) __asm__("_Z14GfParmReadFilePKci");
int build_menus(void) __asm__("_Z17TorcsMainMenuInitv");
int show_splash_screen(void) __asm__("_Z12SplashScreenv");
void glutDisplayFunc(void (*draw)(void));
void glutTimerFunc(unsigned delay_ms, void (*call)(int), int argument);

static void draw_nothing(void) {}

static void start_race(int unused) {
    open_race_engine();
    AT(void *, ReInfo, RACE_SETTINGS) = read_settings(getenv("HOTLAP_RACE"), READ_ONCE);
    AT(char *, ReInfo, RACE_FILE_NAME) = strdup("race");
    AT(const char *, ReInfo, RACE_TITLE) = "Hotlap";
    open_results();
    enter_stage(STAGE_OPEN_EVENT);
}

/* No menu is shown, and the players' menu crashes on a car whose category has no file. */
int build_menus(void) { return 0; }

int show_splash_screen(void) {
    glutDisplayFunc(draw_nothing);
    glutTimerFunc(FIRST_FRAME_MS, start_race, 0);
    return 0;
}
