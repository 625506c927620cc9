// Times Mesa on the same programs as native.rs, and prints the same lines.
// The environment chooses the driver and the chip; a stub stands in for the GPU.

#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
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
}

static char *read_file(const char *path) {
    char *text = NULL;
    size_t capacity = 0;
    FILE *file = fopen(path, "r");
    if (!file || getdelim(&text, &capacity, '\0', file) < 0) fail(path);
    fclose(file);
    return text;
}

static void attach_sections(GLuint program, const char *text, const char *header, GLenum stage) {
    for (const char *start = text; (start = strstr(start, header));) {
        start += strlen(header);
        const char *end = strstr(start, "\n[");
        GLint length = end ? end - start : (GLint)strlen(start);
        GLuint shader = glCreateShader(stage);
        glShaderSource(shader, 1, &start, &length);
        glCompileShader(shader);
        glAttachShader(program, shader);
        glDeleteShader(shader);
    }
}

static bool compile(const char *text) {
    GLuint program = glCreateProgram();
    attach_sections(program, text, "[vertex shader]", GL_VERTEX_SHADER);
    attach_sections(program, text, "[fragment shader]", GL_FRAGMENT_SHADER);
    glLinkProgram(program);
    GLint linked;
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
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

int main(int count, char **paths) {
    setvbuf(stderr, complaints, _IOFBF, sizeof complaints - 1);
    make_context();
    for (int index = 1; index < count; index++) {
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
}
