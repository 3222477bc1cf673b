/* Plays the engine for us and for the peer, on loopback, at as little cost as possible.
 *
 * Usage: load xml|godot PORT CONNECTIONS AGENTS SECONDS PERIOD
 * With PERIOD 0 each connection ticks again as soon as it is answered. Otherwise each ticks once
 * a PERIOD, with the phases spread evenly. Prints its figures as one line of JSON.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

enum { PHASES = 50, FLIGHT = 10, MAX_MESSAGE = 1 << 22, MAX_SAMPLES = 1 << 22 };

typedef struct { int fd, waiting; long n; double sent; } Link;

static int godot, agents;
static char *bodies[PHASES], buffer[MAX_MESSAGE];
static double samples[MAX_SAMPLES];

static void fail(const char *what) {
    fprintf(stderr, "load: %s\n", what);
    exit(1);
}

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec * 1e-9;
}

/* A rocket flies for a second in every five, and hits. Both protocols carry the same numbers. */
static char *make_body(int phase) {
    char *end = buffer;
    if (godot) end += sprintf(end, "{\"type\":\"step\",\"obs\":[");
    for (int agent = 0; agent < agents; agent++) {
        int age = (phase + agent) % PHASES, p = age < FLIGHT;
        double t = p * (0.9537 - 0.1 * age), y = p * (agent % 17 * 5.3125 - 41.5), z = p * -12.25;
        if (godot)
            end += sprintf(end, "%s{\"obs\":[%d,%g,%g,%g]}", agent ? "," : "", p, t, y, z);
        else if (agents > 1)
            end += sprintf(end, "%d %d %g %g %g ", age == FLIGHT ? -80 : 0, p, t, y, z);
        else if (p)
            end += sprintf(end, " t=\"%g\" y=\"%g\" z=\"%g\"", t, y, z);
    }
    for (int agent = 0; godot && agent < agents; agent++)
        end += sprintf(end, "%s%d", agent ? "," : "],\"reward\":[",
                       (phase + agent) % PHASES == FLIGHT ? -80 : 0);
    for (int agent = 0; godot && agent < agents; agent++)
        end += sprintf(end, "%sfalse", agent ? "," : "],\"done\":[");
    if (godot) end += sprintf(end, "]}");
    return strndup(buffer, end - buffer);
}

static void transmit(Link *link, int length) {
    for (char *next = buffer; length;) {
        int count = write(link->fd, next, length);
        if (count <= 0) fail("the server has gone");
        next += count, length -= count;
    }
}

static void transmit_json(Link *link, const char *text) {
    uint32_t length = strlen(text);
    memcpy(buffer, &length, 4);
    memcpy(buffer + 4, text, length);
    transmit(link, length + 4);
}

static void receive(Link *link) {
    for (uint32_t length = 0, wanted;;) {
        int count = read(link->fd, buffer + length, MAX_MESSAGE - length);
        if (count <= 0) fail("the server has gone");
        length += count;
        memcpy(&wanted, buffer, 4);
        /* The peer may send two messages at once, but only in its handshake. */
        if (godot ? length >= 4 && length >= wanted + 4 : buffer[length - 1] == '\n') {
            buffer[length] = 0;
            break;
        }
    }
    if (!godot && !strncmp(buffer, "<error", 6)) fail(buffer);
}

static void tick(Link *link) {
    long n = link->n++;
    const char *body = bodies[n % PHASES];
    link->waiting = 1;
    if (godot)
        transmit_json(link, body);
    else if (agents > 1)
        transmit(link, sprintf(buffer, "<ticks n=\"%ld\">%s</ticks>\n", n, body));
    else
        transmit(link, sprintf(buffer,
            "<tick n=\"%ld\" time=\"%ld.%ld\" shots=\"%ld\" did=\"idle\" health=\"%ld\" vz=\"0\""
            " crouching=\"0\" jumping=\"0\"%s/>\n",
            n, n / 10, n % 10, n / PHASES + 1, 100000 - (n + PHASES - FLIGHT) / PHASES * 80, body));
}

static void greet_godot(Link *link) {
    char text[300];
    for (int length = 0; !memmem(buffer, length, "env_info", 8);) {
        int count = read(link->fd, buffer + length, 1000);
        if (count <= 0) fail("no handshake");
        length += count;
    }
    sprintf(text, "{\"type\":\"env_info\",\"n_agents\":%d,"
        "\"action_space\":{\"move\":{\"action_type\":\"discrete\",\"size\":3}},"
        "\"observation_space\":{\"obs\":{\"space\":\"box\",\"size\":[4]}}}", agents);
    transmit_json(link, text);
}

static void open_link(Link *link, int port) {
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
    for (double deadline = now() + 60;; usleep(500)) {
        link->fd = socket(AF_INET, SOCK_STREAM, 0);
        if (!connect(link->fd, (struct sockaddr *)&address, sizeof address)) break;
        close(link->fd);
        if (now() > deadline) fail("nothing listens");
    }
    setsockopt(link->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (godot) {
        greet_godot(link);
        return;
    }
    transmit(link, agents == 1 ? sprintf(buffer, "<hello version=\"1\" lockstep=\"1\"/>\n")
        : sprintf(buffer, "<hello version=\"1\" agents=\"%d\" inputs=\"4\" actions=\"3\""
            " low=\"0 0 -100 -100\" high=\"1 1 100 100\" reward_scale=\"100\""
            " reward_neutral=\"-0.5\"/>\n", agents));
    receive(link);
}

static int ascending(const void *a, const void *b) {
    return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b);
}

int main(int argc, char **argv) {
    if (argc != 7) fail("usage: load xml|godot PORT CONNECTIONS AGENTS SECONDS PERIOD");
    godot = !strcmp(argv[1], "godot"), agents = atoi(argv[4]);
    int count = atoi(argv[3]), poll = epoll_create1(0);
    double seconds = atof(argv[5]), period = atof(argv[6]);
    for (int phase = 0; phase < PHASES; phase++) bodies[phase] = make_body(phase);
    Link *links = calloc(count, sizeof *links);
    for (Link *link = links; link < links + count; link++) {
        open_link(link, atoi(argv[2]));
        if (count > 1 || period)
            epoll_ctl(poll, EPOLL_CTL_ADD, link->fd, &(struct epoll_event){EPOLLIN, {link}});
    }
    /* The peer speaks first, and may not be ready to. */
    for (Link *link = links; !period && link < links + count; link++) {
        if (godot) receive(link);
        tick(link);
    }

    long replies = 0, late = 0, turn = 0;
    double start = now(), time = start;
    while ((time = now()) < start + seconds) {
        for (; period && start + turn * period / count <= time; turn++) {
            Link *link = &links[turn % count];
            if (link->waiting) late++;
            else link->sent = now(), tick(link);
        }
        struct epoll_event events[256] = {{EPOLLIN, {links}}};
        struct timespec wait = {0, 100000};
        int ready = count == 1 && !period ? 1 : epoll_pwait2(poll, events, 256, period ? &wait : NULL, NULL);
        for (int i = 0; i < ready; i++, replies++) {
            Link *link = events[i].data.ptr;
            receive(link);
            link->waiting = 0;
            if (!period) tick(link);
            else if (replies < MAX_SAMPLES) samples[replies] = now() - link->sent;
        }
    }
    long kept = !period ? 1 : replies < MAX_SAMPLES ? replies : MAX_SAMPLES;
    if (!replies) fail("no reply at all");
    qsort(samples, kept, sizeof *samples, ascending);
    printf("{\"ticks\": %ld, \"rate\": %f, \"late\": %ld, \"p50\": %f, \"p99\": %f, \"max\": %f}\n",
           replies * agents, replies * agents / (time - start), late, samples[kept / 2],
           samples[kept * 99 / 100], samples[kept - 1]);
}
