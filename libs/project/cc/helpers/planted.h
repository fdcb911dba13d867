/* The test programs that r1 builds include this. It includes nothing itself, so that their own headers come first. */
#ifndef R1_PLANTED_H
#define R1_PLANTED_H
#pragma GCC system_header

#define R1_TEXT(x) #x
#define R1_QUOTE(x) R1_TEXT(x)
#define R1_LIBC(name) __asm__(R1_QUOTE(__USER_LABEL_PREFIX__) #name)
#define R1_HELPER static __inline__ __attribute__((unused))

#ifdef __cplusplus
extern "C" {
#endif
extern char *r1_getenv(const char *) R1_LIBC(getenv);
extern int r1_mkdir(const char *, unsigned) R1_LIBC(mkdir);
extern int r1_getpid(void) R1_LIBC(getpid);
extern int r1_fork(void) R1_LIBC(fork);
extern int r1_waitpid(int, int *, int) R1_LIBC(waitpid);
extern int r1_close(int) R1_LIBC(close);
extern unsigned r1_alarm(unsigned) R1_LIBC(alarm);
extern void r1_exit(int) R1_LIBC(_exit);
extern void *r1_signal(int, void (*)(int)) R1_LIBC(signal);

/* These hold the folder for notes, and the tag of the file that has main. */
__attribute__((weak, visibility("default"))) char r1_notes[1024];
__attribute__((weak, visibility("default"))) const char *r1_main;
#ifdef __cplusplus
}
#endif

static volatile int r1_one __attribute__((unused)) = 1;

/* Reports whether r1 wants notes. The folder is kept, since a test may clear its environment. */
R1_HELPER int r1_is_watching(void) {
    const char *folder = r1_notes[0] ? 0 : r1_getenv("R1_PLANTED");
    if (folder) __builtin_snprintf(r1_notes, sizeof r1_notes, "%s", folder);
    return r1_notes[0];
}

/* Leaves a note, and reports whether it is the first of its kind. */
R1_HELPER int r1_note(const char *tag, const char *event, int number) {
    char path[1200];
    if (!tag || !r1_is_watching()) return 0;
    __builtin_snprintf(path, sizeof path, "%s/%s.%s.%d", r1_notes, tag, event, number);
    return r1_mkdir(path, 0777) == 0;
}

R1_HELPER int r1_begin(const char *tag) {
    r1_main = tag;
    return r1_is_watching();
}

/* Notes that the tests themselves have ended the program, and not the code that they test. */
R1_HELPER int r1_ending(int status) {
    r1_note(r1_main, "ended", r1_getpid());
    return status;
}

R1_HELPER void r1_returning(int *guard) { r1_ending(*guard); }

#define R1_GUARD(tag) int r1_guard __attribute__((unused, cleanup(r1_returning))) = r1_begin(tag);

/* Runs a probe in a process of its own, which may end in any way and leaves no core file. */
R1_HELPER void r1_try(void (*probe)(void)) {
    int child = r1_fork(), number;
    if (child > 0) r1_waitpid(child, &number, 0);
    if (child != 0) return;
    for (number = 4; number <= 11; number++) r1_signal(number, r1_exit);
    r1_close(1);
    r1_close(2);
    r1_alarm(10);
    probe();
    r1_exit(0);
}

/* Plants an assertion that must fail. It is tried once, before the program's own tests. */
#define R1_PROBE(name, tag, assertion, failed) \
    static void r1_probe_##name(void) { \
        assertion; \
        if (!(failed)) r1_note(tag, "survived", 0); \
    } \
    __attribute__((constructor)) static void r1_plant_##name(void) { \
        if (r1_note(tag, #name, 0)) r1_try(r1_probe_##name); \
    }

#ifdef NDEBUG
#define R1_NEVER_ASSERTS
#endif

#endif
