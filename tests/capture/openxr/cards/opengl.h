/* As OpenXR allows, this leaves its context unbound between frames, and its scissor and packing awkwardly set. */
#include <GL/gl.h>
#include <GL/glext.h>
#ifndef _WIN32
#include <GL/glx.h>
#define XR_USE_PLATFORM_XLIB
#endif
#define XR_USE_GRAPHICS_API_OPENGL
#include <openxr/openxr_platform.h>

#define EXTENSION "XR_KHR_opengl_enable"
#define IMAGE_TYPE XR_TYPE_SWAPCHAIN_IMAGE_OPENGL_KHR
#define ROWS_RUN_UPWARD 1

#ifdef _WIN32
#define GL(type, name) ((type)wglGetProcAddress(#name))
static XrGraphicsBindingOpenGLWin32KHR gl = {XR_TYPE_GRAPHICS_BINDING_OPENGL_WIN32_KHR};
static void bind_context(int is_bound) { wglMakeCurrent(gl.hDC, is_bound ? gl.hGLRC : 0); }
static void create_context(void) {
    gl.hDC = GetDC(CreateWindowA("static", "cards", 0, 0, 0, 16, 16, 0, 0, 0, 0));
    PIXELFORMATDESCRIPTOR format = {sizeof format, 1, PFD_DRAW_TO_WINDOW | PFD_SUPPORT_OPENGL};
    SetPixelFormat(gl.hDC, ChoosePixelFormat(gl.hDC, &format), &format);
    gl.hGLRC = wglCreateContext(gl.hDC);
}
#else
#define GL(type, name) ((type)glXGetProcAddress((const GLubyte *)#name))
static XrGraphicsBindingOpenGLXlibKHR gl = {XR_TYPE_GRAPHICS_BINDING_OPENGL_XLIB_KHR};
static void bind_context(int is_bound) { glXMakeCurrent(gl.xDisplay, is_bound ? gl.glxDrawable : 0, is_bound ? gl.glxContext : 0); }
static void create_context(void) {
    check((gl.xDisplay = XOpenDisplay(0)) != 0, "no display");
    gl.glxFBConfig = *glXChooseFBConfig(gl.xDisplay, 0, (int[]){GLX_DRAWABLE_TYPE, GLX_PBUFFER_BIT, 0}, &(int){0});
    gl.glxDrawable = glXCreatePbuffer(gl.xDisplay, gl.glxFBConfig, (int[]){GLX_PBUFFER_WIDTH, 16, GLX_PBUFFER_HEIGHT, 16, 0});
    gl.glxContext = glXCreateNewContext(gl.xDisplay, gl.glxFBConfig, GLX_RGBA_TYPE, 0, 1);
}
#endif

enum { ODD_ROW_LENGTH = 4001 };

static int is_depth(int64_t format) {
    return (format >= GL_DEPTH_COMPONENT16 && format <= GL_DEPTH_COMPONENT32) || format == GL_DEPTH24_STENCIL8 ||
           format == GL_DEPTH_COMPONENT32F || format == GL_DEPTH32F_STENCIL8;
}

static const void *open_device(void) {
    GLuint framebuffer;
    XR(GetOpenGLGraphicsRequirementsKHR, instance, system_id, &(XrGraphicsRequirementsOpenGLKHR){XR_TYPE_GRAPHICS_REQUIREMENTS_OPENGL_KHR});
    create_context();
    bind_context(1);
    GL(PFNGLGENFRAMEBUFFERSPROC, glGenFramebuffers)(1, &framebuffer);
    GL(PFNGLBINDFRAMEBUFFERPROC, glBindFramebuffer)(GL_FRAMEBUFFER, framebuffer);
    glEnable(GL_SCISSOR_TEST);
    glEnable(GL_FRAMEBUFFER_SRGB);
    glPixelStorei(GL_PACK_ROW_LENGTH, ODD_ROW_LENGTH);
    bind_context(0);
    return &gl;
}

static void attach(Target target, GLenum place, GLuint texture) {
    if (target.layers > 1) GL(PFNGLFRAMEBUFFERTEXTURELAYERPROC, glFramebufferTextureLayer)(GL_FRAMEBUFFER, place, texture, 0, target.layer);
    else GL(PFNGLFRAMEBUFFERTEXTUREPROC, glFramebufferTexture)(GL_FRAMEBUFFER, place, texture, 0);
}

static void paint(Target target, Fill *fills, int count) {
    GLint row_length;
    bind_context(1);
    glGetIntegerv(GL_PACK_ROW_LENGTH, &row_length);
    check(row_length == ODD_ROW_LENGTH && glIsEnabled(GL_SCISSOR_TEST) && !glGetError(), "the runtime changed our state");
    attach(target, GL_COLOR_ATTACHMENT0, target.colour.handle);
    attach(target, GL_DEPTH_ATTACHMENT, target.depth.handle);
    for (Fill *fill = fills; fill < fills + count; fill++) {
        glScissor(fill->x, fill->y, fill->width, fill->height);
        glClearColor(fill->light[0], fill->light[1], fill->light[2], fill->light[3]);
        glClearDepth(fill->depth);
        glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    }
    bind_context(0);
}
