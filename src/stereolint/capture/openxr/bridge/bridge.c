/* The native part of stereolint's OpenXR runtime. scripts/build_openxr_bridge.py builds it.
 *
 * It knows no OpenXR or graphics structure. Each entry point sends its number and its arguments to stereolint, and then
 * reads memory, writes memory and calls functions on the app's own thread, as asked, until it is told to return.
 * thread.py is the other end.
 *
 * Whoever is at that end controls the app. So the library connects only to the address in the ticket, a file beside the
 * manifest that only its owner can read, and obeys only once it has been sent the ticket's secret. */

#define _GNU_SOURCE
#include <stdatomic.h>
#include <stdint.h>

typedef uint64_t word;
struct ticket { char secret[32], address[108]; };

#ifdef _WIN32
#include <windows.h>
#define EXPORT __declspec(dllexport)
typedef HANDLE channel;

static void *find_symbol(const char *library, const char *name) {
    HMODULE module = LoadLibraryA(library);
    return module ? (void *)GetProcAddress(module, name) : 0;
}
static word process_id(void) { return GetCurrentProcessId(); }
static void hang_up(channel line) { CloseHandle(line); }
static int move_some(channel line, char *data, int size, int sending) {
    DWORD moved;
    return (sending ? WriteFile(line, data, size, &moved, 0) : ReadFile(line, data, size, &moved, 0)) ? (int)moved : 0;
}
static int read_ticket(struct ticket *ticket) {
    WCHAR path[1024];
    DWORD length = GetEnvironmentVariableW(L"XR_RUNTIME_JSON", path, 1000);
    if (!length || length >= 1000) return 0;
    HANDLE file = CreateFileW(lstrcatW(path, L".ticket"), GENERIC_READ, FILE_SHARE_READ, 0, OPEN_EXISTING, 0, 0);
    if (file == INVALID_HANDLE_VALUE) return 0;
    int size = move_some(file, (char *)ticket, sizeof *ticket, 0);
    CloseHandle(file);
    return size == sizeof *ticket;
}
static int dial(channel *line, const char *address) {
    DWORD no_impersonation = SECURITY_SQOS_PRESENT | SECURITY_ANONYMOUS;
    do *line = CreateFileA(address, GENERIC_READ | GENERIC_WRITE, 0, 0, OPEN_EXISTING, no_impersonation, 0);
    while (*line == INVALID_HANDLE_VALUE && GetLastError() == ERROR_PIPE_BUSY && WaitNamedPipeA(address, 10000));
    return *line != INVALID_HANDLE_VALUE;
}

#else
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#define EXPORT __attribute__((visibility("default")))
typedef int channel;

static void *find_symbol(const char *library, const char *name) {
    void *module = dlopen(library, RTLD_NOW);
    return module ? dlsym(module, name) : 0;
}
static word process_id(void) { return getpid(); }
static void hang_up(channel line) { close(line); }
static int move_some(channel line, char *data, int size, int sending) {
    int moved;
    do moved = sending ? send(line, data, size, MSG_NOSIGNAL) : recv(line, data, size, 0);
    while (moved < 0 && errno == EINTR);
    return moved;
}
static int read_ticket(struct ticket *ticket) {
    char path[4096];
    const char *manifest = secure_getenv("XR_RUNTIME_JSON");
    if (!manifest || snprintf(path, sizeof path, "%s.ticket", manifest) >= (int)sizeof path) return 0;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return 0;
    int size = read(file, ticket, sizeof *ticket);
    close(file);
    return size == sizeof *ticket;
}
static int dial(channel *line, const char *address) {
    struct sockaddr_un to = {.sun_family = AF_UNIX};
    memcpy(to.sun_path, address, sizeof to.sun_path);
    *line = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connect(*line, (struct sockaddr *)&to, sizeof to) == 0) return 1;
    close(*line);
    return 0;
}
#endif

enum { RETURN, READ, WRITE, CALL };
enum { XR_ERROR_LIMIT_REACHED = -10, XR_ERROR_INSTANCE_LOST = -13 };
enum { FLOAT_ENTRY = 128, NEGOTIATION_ENTRY, CONNECTIONS = 32, LARGEST_MOVE = 1 << 22 };

/* A call holds one connection for as long as it lasts, so threads do not wait for each other here. */
static struct connection {
    atomic_flag busy;
    int open;
    channel line;
    /* For each entry point and argument, how much of what it points at is sent with the call, to save round trips. */
    uint16_t sent_ahead[NEGOTIATION_ENTRY + 1][6];
    _Alignas(16) char scratch[1 << 18]; /* for the arguments of the functions that stereolint calls */
} connections[CONNECTIONS];

static void disconnect(struct connection *c) {
    if (c->open) hang_up(c->line);
    c->open = 0;
}

static int move(struct connection *c, void *data, word size, int sending) {
    for (char *next = data; size && c->open;) {
        int moved = move_some(c->line, next, size < LARGEST_MOVE ? size : LARGEST_MOVE, sending);
        if (moved <= 0) disconnect(c);
        else next += moved, size -= moved;
    }
    return c->open;
}
#define SEND(c, value) move(c, &(value), sizeof(value), 1)
#define RECEIVE(c, value) move(c, &(value), sizeof(value), 0)

/* 128 entry points that differ only in their number, which is written in octal. No OpenXR function has more than six
 * arguments, and only one has a float. */
static int32_t forward(word entry, word a, word b, word c, word d, word e, word f);
#define DEFINE(n) \
    static int32_t entry##n(word a, word b, word c, word d, word e, word f) { return forward(n, a, b, c, d, e, f); }
#define ADDRESS(n) (void *)entry##n,
#define TIMES_8(F, n) F(n##0) F(n##1) F(n##2) F(n##3) F(n##4) F(n##5) F(n##6) F(n##7)
#define TIMES_64(F, n) TIMES_8(F, n##0) TIMES_8(F, n##1) TIMES_8(F, n##2) TIMES_8(F, n##3) \
                       TIMES_8(F, n##4) TIMES_8(F, n##5) TIMES_8(F, n##6) TIMES_8(F, n##7)
TIMES_64(DEFINE, 00) TIMES_64(DEFINE, 01)

static int32_t float_entry(word handle, float value) {
    union { float value; uint32_t bits; } both = {value};
    return forward(FLOAT_ENTRY, handle, both.bits, 0, 0, 0, 0);
}
EXPORT int32_t xrNegotiateLoaderRuntimeInterface(word info, word request) {
    return forward(NEGOTIATION_ENTRY, info, request, 0, 0, 0, 0);
}
static void *entries[] = {TIMES_64(ADDRESS, 00) TIMES_64(ADDRESS, 01) (void *)float_entry};

static int reconnect(struct connection *c) {
    struct ticket ticket;
    char proof[sizeof ticket.secret], difference = 0;
    c->open = read_ticket(&ticket) && !ticket.address[sizeof ticket.address - 1] && dial(&c->line, ticket.address);
    if (!RECEIVE(c, proof)) return 0;
    for (unsigned i = 0; i < sizeof proof; i++) difference |= proof[i] ^ ticket.secret[i];
    if (difference) disconnect(c);
    word greeting[] = {process_id(), (word)c->scratch, sizeof c->scratch, (word)find_symbol};
    return SEND(c, greeting) && SEND(c, entries) && RECEIVE(c, c->sent_ahead);
}

static int announce(struct connection *c, word call[7]) {
    volatile char *end = c->scratch; /* or the compiler calls memcpy, which Windows itself does not have */
    for (unsigned i = 0; i < 7 * sizeof(word); i++) *end++ = ((char *)call)[i];
    for (int n = 0; n < 6 && c->open; n++)
        for (int i = 0; call[n + 1] && i < c->sent_ahead[call[0]][n]; i++) *end++ = ((char *)call[n + 1])[i];
    return move(c, c->scratch, end - c->scratch, 1);
}

static int32_t obey(struct connection *c) {
    struct { word kind, subject, size; } order;
    word x[12];
    while (RECEIVE(c, order)) {
        if (order.kind == RETURN) return (int32_t)order.subject;
        if (order.kind == READ || order.kind == WRITE) move(c, (void *)order.subject, order.size, order.kind == READ);
        if (order.kind == CALL && RECEIVE(c, x)) {
            /* On x86-64 a function ignores the arguments that it does not take. */
            typedef word function(word, word, word, word, word, word, word, word, word, word, word, word);
            word result = ((function *)order.subject)(
                x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9], x[10], x[11]);
            SEND(c, result);
        }
    }
    return XR_ERROR_INSTANCE_LOST;
}

static int32_t forward(word entry, word a, word b, word c, word d, word e, word f) {
    word call[] = {entry, a, b, c, d, e, f};
    for (struct connection *each = connections; each < connections + CONNECTIONS; each++) {
        if (atomic_flag_test_and_set(&each->busy)) continue;
        /* An editor outlives a capture, so its connection may be to one that has ended. */
        int sent = announce(each, call) || (reconnect(each) && announce(each, call));
        int32_t result = sent ? obey(each) : XR_ERROR_INSTANCE_LOST;
        atomic_flag_clear(&each->busy);
        return result;
    }
    return XR_ERROR_LIMIT_REACHED;
}

/* The loader unloads the library with each instance. */
static void unload(void) {
    for (struct connection *each = connections; each < connections + CONNECTIONS; each++)
        if (!atomic_flag_test_and_set(&each->busy)) disconnect(each);
}
#ifdef _WIN32
BOOL WINAPI DllMainCRTStartup(HINSTANCE library, DWORD reason, void *reserved) {
    if (reason == DLL_PROCESS_DETACH) unload();
    return TRUE;
}
#else
__attribute__((destructor)) static void on_unload(void) { unload(); }
#endif
