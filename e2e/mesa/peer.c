// Has Mesa compile and link the shaders of .shader_test files.
//
//   peer log FILE...    links each once, so that the driver prints its log
//   peer time FILE...   times them, and prints the same lines as benchmarks/native.rs
//
// The environment chooses the driver and the chip; a stub stands in for the GPU.

#define _GNU_SOURCE
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

enum { ROUNDS = 3 };

// The stub prints a warning at every link. Buffering stderr keeps that out of Mesa's time.
static char complaints[1 << 20];

static void fail(const char *what) {
    fprintf(stderr, "mesa: %s\n", what);
    exit(1);
}

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static void make_context(void) {
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    if (!eglInitialize(display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API)) fail("no EGL display");
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, NULL);
    if (!context || !eglMakeCurrent(display, NULL, NULL, context)) fail("no OpenGL context");
    const char *renderer = (const char *)glGetString(GL_RENDERER);
    if (!strstr(renderer, getenv("RADEON_GPU_ID"))) fail("the renderer is not the chip asked for");
    printf("version\t%s\n", strstr((const char *)glGetString(GL_VERSION), "Mesa"));
    fflush(stdout);
}

static char *read_file(const char *path) {
    char *text = NULL;
    size_t capacity = 0;
    FILE *file = fopen(path, "r");
    if (!file || getdelim(&text, &capacity, '\0', file) < 0) fail(path);
    fclose(file);
    return text;
}

static const struct {
    const char *header;
    GLenum stage;
} SECTIONS[] = {
    {"[vertex shader]", GL_VERTEX_SHADER},
    {"[tessellation control shader]", GL_TESS_CONTROL_SHADER},
    {"[tessellation evaluation shader]", GL_TESS_EVALUATION_SHADER},
    {"[geometry shader]", GL_GEOMETRY_SHADER},
    {"[fragment shader]", GL_FRAGMENT_SHADER},
};

static const char PASSTHROUGH[] =
    "#if __VERSION__ >= 130\nin\n#else\nattribute\n#endif\n"
    "vec4 piglit_vertex;\nvoid main() { gl_Position = piglit_vertex; }\n";

// Writes the `#version` line that the test's requirements imply.
static void default_version(const char *text, char line[static 32]) {
    const char *desktop = strstr(text, "\nGLSL >="), *es = strstr(text, "\nGLSL ES >=");
    unsigned char major = 1, minor = 10;
    if (es || desktop) sscanf(strchr(es ? es : desktop, '=') + 1, "%hhu.%hhu", &major, &minor);
    sprintf(line, "#version %d%s\n", 100 * major + minor, es && major > 1 ? " es" : "");
}

static void attach(GLuint program, GLenum stage, const char *version, const char *start, GLint length) {
    const char *parts[] = {memmem(start, length, "#version", 8) ? "" : version, start};
    GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 2, parts, (GLint[]){-1, length});
    glCompileShader(shader);
    GLint compiled;
    glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    if (!compiled) {
        char message[4096];
        glGetShaderInfoLog(shader, sizeof message, NULL, message);
        fprintf(stderr, "Failed to compile: %s\n", message);
    }
    glAttachShader(program, shader);
    glDeleteShader(shader);
}

static bool compile(const char *text) {
    GLuint program = glCreateProgram();
    char version[32];
    default_version(text, version);
    if (strstr(text, "[vertex shader passthrough]"))
        attach(program, GL_VERTEX_SHADER, version, PASSTHROUGH, sizeof PASSTHROUGH - 1);
    for (size_t index = 0; index < sizeof SECTIONS / sizeof *SECTIONS; index++) {
        for (const char *start = text; (start = strstr(start, SECTIONS[index].header));) {
            start += strlen(SECTIONS[index].header);
            const char *end = strstr(start, "\n[");
            attach(program, SECTIONS[index].stage, version, start, end ? end - start : strlen(start));
        }
    }
    if (strstr(text, "\nSSO ENABLED")) glProgramParameteri(program, GL_PROGRAM_SEPARABLE, GL_TRUE);
    glLinkProgram(program);
    GLint linked;
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    if (!linked) {
        char message[4096];
        glGetProgramInfoLog(program, sizeof message, NULL, message);
        fprintf(stderr, "Failed to link: %s\n", message);
    }
    glDeleteProgram(program);
    return linked;
}

// A program links even when the back end gives up on it.
static bool back_end_succeeded(void) {
    bool failed = strstr(complaints, "Failed to build shader");
    __fpurge(stderr);
    memset(complaints, 0, strlen(complaints));
    return !failed;
}

// Mesa flushes stderr after every word that it prints, which takes as long as compiling does.
int fflush(FILE *stream) { return stream == stderr ? 0 : fflush_unlocked(stream); }

static void flush_and_crash(int number) {
    fflush_unlocked(stderr);
    signal(number, SIG_DFL);
    raise(number);
}

static int print_logs(int count, char **paths) {
    setvbuf(stderr, complaints, _IOFBF, sizeof complaints);
    const int crashes[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};
    for (size_t index = 0; index < sizeof crashes / sizeof *crashes; index++)
        signal(crashes[index], flush_and_crash);
    bool linked = true;
    for (int index = 0; index < count; index++) {
        char *text = read_file(paths[index]);
        linked &= compile(text);
        free(text);
    }
    return !linked;
}

static int print_times(int count, char **paths) {
    setvbuf(stderr, complaints, _IOFBF, sizeof complaints - 1);
    for (int index = 0; index < count; index++) {
        char *text = read_file(paths[index]);
        double best = 1e300;
        bool compiled = true;
        for (int round = 0; round < ROUNDS && compiled; round++) {
            double start = milliseconds();
            compiled = compile(text);
            double taken = milliseconds() - start;
            compiled &= back_end_succeeded();
            if (taken < best) best = taken;
        }
        if (compiled) printf("%s\t%.4f\n", paths[index], best);
        free(text);
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("peak_kib\t%ld\n", usage.ru_maxrss);
    return 0;
}

int main(int count, char **arguments) {
    if (count < 2) fail("usage: peer log|time FILE...");
    make_context();
    return (strcmp(arguments[1], "time") ? print_logs : print_times)(count - 2, arguments + 2);
}
